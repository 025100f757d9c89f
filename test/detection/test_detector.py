import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from support.scenes import (
    CLUTTER,
    compute_f_score,
    get_polygons,
    paint_mask,
    render_cluttered_sign,
    render_sign,
    render_small_print,
    render_text_mask,
    rotate_scene,
    serialize_lines,
)

from road_text_detector import Config, Detector, InputError
from road_text_detector.config import PRESETS
from road_text_detector.detection.grouping.lines import LINE
from road_text_detector.detection.postprocessing import build_text_lines
from road_text_detector.detection.presets import PRESET_STAGES
from road_text_detector.detection.regions.pyramid import HUE, build_pyramid
from road_text_detector.nn.jit import BufferPool
from road_text_detector.nn.model import load_model
from road_text_detector.synthetic.drive import Drive


@pytest.mark.parametrize("text", ["M-40", "500 m", "Xinzo de Limia", "80"])
@pytest.mark.parametrize("bright", [False, True])
def test_line_gives_one_detection(detector, text, bright):
    image, boxes = render_sign([text])
    assert compute_f_score(boxes, get_polygons(detector.detect(image if bright else ~image))) == 1


@pytest.mark.parametrize("height", [8, 12, 20, 45, 90, 180, 360])
def test_line_heights_from_8_pixels_to_half_the_frame(detector, height):
    image, boxes = render_sign(["BONN"], height, size=(1700, 720))
    assert compute_f_score(boxes, get_polygons(detector.detect(image))) == 1


@pytest.mark.parametrize("degrees", [-90, -60, -20, 10, 45, 90])
def test_rotated_line_has_clockwise_corners_and_matching_axis(detector, degrees):
    image, boxes = rotate_scene(*render_sign(["Salamanca"]), degrees)
    (line,) = detector.detect(image)
    assert compute_f_score(boxes, [line.polygon]) == 1
    assert cv2.contourArea(line.polygon, oriented=True) > 0
    assert abs(line.theta) <= np.pi / 4 + 1e-6
    assert (np.degrees(line.theta) - degrees + 45) % 90 - 45 == pytest.approx(0, abs=3)
    assert abs(line.axis) <= np.pi / 2
    assert (np.degrees(line.axis) - degrees + 90) % 180 - 90 == pytest.approx(0, abs=3)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("polarity", ["bright", "dark"])
def test_polarity_and_axis_of_horizontal_text(preset, polarity):
    image, _ = render_sign(["BURGOS"], 24, size=(1280, 800))
    (line,) = Detector(Config.preset(preset)).detect(image if polarity == "bright" else ~image)
    assert line.polarity == polarity and line.axis == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("grey_contrast", [-30, 30])
@pytest.mark.parametrize("is_redder", [False, True])
def test_polarity_of_hue_channel_line_follows_luminance(grey_contrast, is_redder):
    red, green = np.array((40, 40, 220)), np.array((40, 132, 40))
    foreground, background = (red, green) if is_redder else (green, red)
    image, (box,) = render_sign(["SALIDA"], 40, foreground + grey_contrast, background)
    rows = np.zeros(1, LINE)
    rows["x"], rows["y"] = box.mean(axis=0)
    rows["length"], rows["height"] = np.ptp(box, axis=0)
    rows["channel"], rows["bright"] = HUE, is_redder
    (line,) = build_text_lines(rows, build_pyramid(image, True, BufferPool()), (0, 0))
    assert line.polarity == ("bright" if grey_contrast > 0 else "dark")


@pytest.mark.parametrize("sagitta", [10, 18, 26])
def test_curved_line_gives_one_detection(detector, sagitta):
    image, (box,) = render_sign(["Santiago de Compostela"], 28, size=(640, 320))
    x, y = np.meshgrid(np.arange(640, dtype="f4"), np.arange(320, dtype="f4"))
    y -= sagitta * ((x - 320) / (320 - box[0, 0])) ** 2
    image = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    box[2:, 1] += sagitta
    assert compute_f_score([box], get_polygons(detector.detect(image))) == 1


def test_box_excludes_adjacent_arrow(detector):
    image, (box,) = render_sign(["Burgos"])
    x = int(box[1, 0]) + 45
    cv2.arrowedLine(image, (x, 185), (x, 135), (245, 245, 245), 8, tipLength=0.45)
    (line,) = detector.detect(image)
    assert line.polygon[:, 0].max() < x - 20


def test_isoluminant_text_is_detected_without_polarity(detector):
    image, boxes = render_sign(["SALIDA"], 40, foreground=(40, 40, 220), background=(40, 132, 40))
    assert np.ptp(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) <= 2
    (line,) = detector.detect(image)
    assert compute_f_score(boxes, [line.polygon]) == 1 and line.polarity is None


@pytest.mark.parametrize("kind", CLUTTER)
def test_clutter_causes_no_miss_or_false_positive(detector, kind):
    image, boxes = render_cluttered_sign(kind)
    assert compute_f_score(boxes, get_polygons(detector.detect(image))) == 1


def test_dense_small_text_is_detected(detector):
    image, boxes = render_small_print()
    assert compute_f_score(boxes, get_polygons(detector.detect(image))) > 0.95


def test_result_is_independent_of_array_layout_and_depth(detector):
    image, _ = render_sign()
    expected, before = serialize_lines(detector.detect(image)), image.copy()
    assert len(expected) == 2
    read_only = image.copy()
    read_only.flags.writeable = False
    variants = [
        read_only,
        np.asfortranarray(image),
        np.pad(image, ((9, 9), (7, 7), (0, 0)))[9:-9, 7:-7],
        np.repeat(image, 2, axis=1)[:, ::2],
        image[..., ::-1].copy()[..., ::-1],
        cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        image.astype(np.uint16) * 257,
        image.astype(np.uint16) << 4,
        (image.astype(np.uint16) << 2).astype(">u2"),
    ]
    for variant in variants:
        assert serialize_lines(detector.detect(variant)) == expected
    assert image.flags.writeable and (image == before).all()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1, 3), (2, 2, 4), (100, 100, 1)])
def test_tiny_and_uniform_images_give_no_lines(preset, shape):
    detector = Detector(Config.preset(preset))
    assert [detector.detect(np.full(shape, v, np.uint8)) for v in (0, 90, 255)] == [[], [], []]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array, got NoneType"),
        (np.zeros((9, 9), np.float32), "float32"),
        (np.zeros((9, 9), np.int16), "int16"),
        (np.zeros(9, np.uint8), r"shape .* \(9,\)"),
        (np.zeros((3, 9, 9), np.uint8), "shape"),
        (np.zeros((0, 9), np.uint8), "empty"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit"),
    ],
)
def test_invalid_image_error_names_the_cause(detector, image, cause):
    with pytest.raises(InputError, match=f"^image: .*{cause}"):
        detector.detect(image)


def test_result_is_independent_of_threads_and_buffer_reuse(detector):
    frames = [Drive(*size).render_frame(25)[0] for size in ((1280, 720), (333, 201), (800, 600))]
    expected = [serialize_lines(Detector().detect(frame)) for frame in frames]
    assert expected[0]
    threaded = Detector(Config().updated({"runtime.threads": 3}))
    for shared in (detector, threaded):
        with ThreadPoolExecutor(4) as pool:
            assert list(map(serialize_lines, pool.map(shared.detect, frames * 12))) == expected * 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hsw"], 'config: expected a Config, got str; pass Config.preset("hsw")'),
        ([{}], "config: expected a Config, got dict; pass Config.preset(NAME)"),
        ([None, "signs.npz"], "model: expected a Model, got str"),
    ],
)
def test_invalid_constructor_argument_error_names_the_fix(arguments, message):
    with pytest.raises(InputError) as error:
        Detector(*arguments)
    assert message in str(error.value)


def test_every_preset_has_stages():
    assert set(PRESET_STAGES) == set(PRESETS)


def test_analysis_times_every_stage(detector):
    seconds = detector.analyse(render_sign()[0]).seconds
    assert list(seconds) == ["regions", "characters", "grouping", "verifier"]
    assert min(seconds.values()) > 0


@pytest.mark.parametrize("preset", PRESETS)
def test_pickled_detector_does_not_need_its_model_file(tmp_path, preset):
    path, (image, _) = tmp_path / "model.npz", render_sign(["BURGOS"], 24, size=(1280, 800))
    path.write_bytes(load_model("", preset).to_bytes())
    original = Detector(Config.preset(preset).updated({"model.path": str(path)}))
    path.unlink()
    restored = pickle.loads(pickle.dumps(original))
    assert restored.config == original.config
    assert serialize_lines(restored.detect(image)) == serialize_lines(original.detect(image)) != []


def test_detector_with_custom_model_runs_in_spawned_process(detector):
    model, (image, _) = load_model("", "road"), render_sign()
    model.networks["line"].parameters[-1] -= 1  # the output bias
    custom = Detector(Config().updated({"runtime.threads": 2}), model)
    expected = serialize_lines(custom.detect(image))
    assert expected and expected != serialize_lines(detector.detect(image))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert serialize_lines(pool.submit(custom.detect, image).result()) == expected


def test_region_of_interest_and_height_range():
    image = np.full((400, 800, 3), 230, np.uint8)
    small = paint_mask(image, render_text_mask("Hennef", 16), 60, 60, (20,) * 3)
    large = paint_mask(image, render_text_mask("Siegburg", 60), 440, 250, (20,) * 3)
    for values, boxes in [
        ({}, [small, large]),
        ({"roi.left": 0.5, "roi.top": 0.3}, [large]),
        ({"roi.bottom": 0.5}, [small]),
        ({"text.min_height": 30}, [large]),
        ({"text.max_height": 30}, [small]),
    ]:
        assert (
            compute_f_score(boxes, get_polygons(Detector(Config().updated(values)).detect(image)))
            == 1
        )


@pytest.mark.parametrize(
    "values",
    [{"preset": "characterness"}, {"preset": "hsw", "verifier.enabled": False}]
    + [
        {"preset": "hsw", "characters.strokes": strokes, "characters.normalise": normalise}
        for strokes in ("runs", "swt", "distance")
        for normalise in ("width", "min")
    ],
    ids=str,
)
def test_published_presets_detect_a_word(values):
    image, boxes = render_sign(["BURGOS"], 24, size=(1280, 800))
    assert (
        compute_f_score(boxes, get_polygons(Detector(Config().updated(values)).detect(image))) == 1
    )


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_detection_has_no_process_side_effects():
    program = """
import os, sys, cv2, numpy
import scipy.linalg  # numba imports it, and its BLAS starts idle threads as NumPy's does
state = lambda: (len(os.listdir("/proc/self/task")), cv2.getNumThreads(), dict(os.environ))
before = state()
from road_text_detector import Config, Detector
image = numpy.random.default_rng(0).integers(0, 30, (1080, 1920, 3), "u1")
for preset in ("road", "hsw", "characterness"):
    Detector(Config.preset(preset)).detect(image)
Detector().detect(image.astype("u2"))
assert state() == before, (state()[:2], before[:2])
assert not {"sklearn", "rclpy", "rosbags"} & set(sys.modules)
"""
    # An inherited thread limit would hide the threads that this test looks for.
    environment = {key: value for key, value in os.environ.items() if "THREADS" not in key}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment)


@pytest.mark.parametrize("values", [{"preset": p} for p in PRESETS] + [{"text.min_height": 99}])
def test_constructor_compiles_every_kernel_signature(values):
    program = f"""
import gc, numba
from road_text_detector import Config, Detector
from road_text_detector.synthetic.drive import Drive
detector = Detector(Config().updated({values}))
kernels = [x for x in gc.get_objects() if isinstance(x, numba.core.dispatcher.Dispatcher)]
before, image = [len(k.signatures) for k in kernels], Drive().render_frame(30)[0]
for variant in (image, image[..., 0], image[9:, 9:]):
    detector.detect(variant)
assert any(before) and [len(k.signatures) for k in kernels] == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
