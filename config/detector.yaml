# Every setting at its default, for `--params-file`, `params_file:=` and `road-text --config`.
# A setting whose default depends on the preset is commented out, so that the preset sets it.
/**:
  ros__parameters:
    ## Selects the detection stages and the other defaults.
    preset: "road"

    ## Left edge of the ROI, as a fraction of the width.
    roi.left: 0.0

    ## Top edge of the ROI, as a fraction of the height.
    roi.top: 0.0

    ## Right edge of the ROI, as a fraction of the width.
    roi.right: 1.0

    ## Bottom edge of the ROI. Excluding the road saves time.
    roi.bottom: 1.0

    ## Minimum line height in pixels. From 24 up, `road` skips the finest scale.
    text.min_height: 0

    ## Maximum line height in pixels.
    text.max_height: 10000

    ## `road` also searches for text that differs only in hue.
    mser.colour: true

    ## Levels over which a region must be stable: contrast steps of 19% for `road`, grey levels for
    ## the other presets. A higher value gives fewer regions.
    # mser.delta: 1

    ## Minimum region area in pixels.
    # mser.min_area: 16

    ## Minimum region area, as a fraction of the image.
    # mser.min_area_share: 0.0

    ## Maximum region area, as a fraction of the image.
    # mser.max_area_share: 0.3

    ## Maximum relative change of a region's area over ±delta.
    # mser.max_variation: 1.2

    ## Minimum relative difference in area between nested regions.
    # mser.min_diversity: 0.3

    ## Weight of the gradient that separates blurred letters. `road` ignores it.
    # mser.edge_weight: 0.0

    ## Minimum character score. A lower value finds fainter text, more slowly.
    # characters.threshold: 0.2

    ## The stroke width method of `hsw`.
    characters.strokes: "runs"

    ## The divisor of stroke widths in `hsw`: w, or min(w, h).
    characters.normalise: "width"

    ## Ray length in character heights (`hsw`: widths). A lower value splits lines.
    # grouping.max_distance: 1.8

    ## If false, grouped lines are reported without verification.
    verifier.enabled: true

    ## Minimum line score. A higher value trades recall for precision.
    # verifier.threshold: 0.4

    ## A model from `road-text train`. Empty selects the preset's model.
    model.path: ""

    ## Detection threads per frame. Results do not depend on it.
    runtime.threads: 1

    ## Frames for which an undetected line keeps its id.
    tracking.max_missed: 8

    ## Recognise the text of signs.
    reading.enabled: true

    ## The script of the signs. The built-in recogniser reads `latin`, `cyrillic` and `greek`
    ## alike. PP-OCR downloads a model once for any but `latin`, which covers Chinese and Japanese.
    reading.script: "latin"

    ## Directory with a PP-OCR recogniser. Empty selects RapidOCR's model for the script.
    reading.weights: ""

    ## File of expected words, one per line, which correct near misses.
    reading.lexicon: ""

    ## Also read number plates, which are personal data.
    reading.plates: false

    ## `ppocr` needs the `read` extra. `auto` is `builtin`, unless the script or `reading.weights`
    ## needs PP-OCR.
    reading.recogniser: "auto"

    ## Also report shop fronts, advertisements and other text as signs. Never plates.
    signs.include_other: false

    ## The unit of a speed whose sign states none.
    signs.speed_unit: "unknown"

    ## The camera's calibration. Empty selects `camera_info` next to the image topic.
    location.camera_info_topic: ""

    ## TF, which is also read from this name plus `_static`. Empty selects the camera's `tf`.
    location.tf_topic: ""

    ## Odometry, used if TF has no motion. Empty selects the only `Odometry` topic.
    location.odometry_topic: ""

    ## GPS fixes. Empty selects the only `NavSatFix` topic.
    location.gps_topic: ""

    ## Whether the images are already rectified. `auto` decides by the topic's name.
    location.image_geometry: "auto"

    ## The image topic to subscribe to. `auto` prefers raw.
    node.transport: "auto"

    ## QoS of the input. `auto` matches the publisher.
    node.reliability: "auto"

    ## Maximum queued frames. 1 processes the newest; raise it for a replay.
    node.queue: 1

    ## Configure and activate the lifecycle node at start.
    node.autostart: true

    ## Frames over which `road` divides a stream's search, while it follows known lines. Below 30
    ## Hz it takes fewer, in the same time. 1 searches each frame whole.
    search.interval: 6
