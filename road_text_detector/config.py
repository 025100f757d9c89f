"""Every setting, with its default, range and description.

ROS parameters, launch arguments, `--set`, the files in `config/` and the reference page are all
generated from these classes.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from .enumerations import Category
from .errors import InputError

Value = bool | int | float | str


def _define_setting(default: Any, description: str, *allowed: Value) -> Any:
    """`allowed` is the minimum and maximum of a number, or the choices of a string."""
    return field(default=default, metadata={"description": description, "allowed": allowed})


@dataclass(frozen=True)
class Roi:
    left: float = _define_setting(0.0, "Left edge of the ROI, as a fraction of the width.", 0, 1)
    top: float = _define_setting(0.0, "Top edge of the ROI, as a fraction of the height.", 0, 1)
    right: float = _define_setting(1.0, "Right edge of the ROI, as a fraction of the width.", 0, 1)
    bottom: float = _define_setting(
        1.0, "Bottom edge of the ROI. Excluding the road saves time.", 0, 1
    )


@dataclass(frozen=True)
class Text:
    min_height: int = _define_setting(
        0, "Minimum line height in pixels. From 24 up, `road` skips the finest scale.", 0, 10_000
    )
    max_height: int = _define_setting(10_000, "Maximum line height in pixels.", 1, 10_000)


@dataclass(frozen=True)
class Mser:
    colour: bool = _define_setting(True, "`road` also searches for text that differs only in hue.")
    delta: int = _define_setting(
        1,
        "Levels over which a region must be stable: contrast steps of 19% for `road`, "
        "grey levels for the other presets. A higher value gives fewer regions.",
        1,
        100,
    )
    min_area: int = _define_setting(16, "Minimum region area in pixels.", 1, 1_000_000)
    min_area_share: float = _define_setting(
        0.0, "Minimum region area, as a fraction of the image.", 0, 1
    )
    max_area_share: float = _define_setting(
        0.3, "Maximum region area, as a fraction of the image.", 0, 1
    )
    max_variation: float = _define_setting(
        1.2, "Maximum relative change of a region's area over ±delta.", 0, 1e9
    )
    min_diversity: float = _define_setting(
        0.3, "Minimum relative difference in area between nested regions.", 0, 1
    )
    edge_weight: float = _define_setting(
        0.0, "Weight of the gradient that separates blurred letters. `road` ignores it.", 0, 4
    )


@dataclass(frozen=True)
class Characters:
    threshold: float = _define_setting(
        0.2, "Minimum character score. A lower value finds fainter text, more slowly.", 0, 1
    )
    strokes: str = _define_setting(
        "runs", "The stroke width method of `hsw`.", "runs", "swt", "distance"
    )
    normalise: str = _define_setting(
        "width", "The divisor of stroke widths in `hsw`: w, or min(w, h).", "width", "min"
    )


@dataclass(frozen=True)
class Grouping:
    max_distance: float = _define_setting(
        1.8, "Ray length in character heights (`hsw`: widths). A lower value splits lines.", 0, 10
    )


@dataclass(frozen=True)
class Verifier:
    enabled: bool = _define_setting(
        True, "If false, grouped lines are reported without verification."
    )
    threshold: float = _define_setting(
        0.4, "Minimum line score. A higher value trades recall for precision.", 0, 1
    )


@dataclass(frozen=True)
class ModelFile:
    path: str = _define_setting(
        "", "A model from `road-text train`. Empty selects the preset's model."
    )


@dataclass(frozen=True)
class Runtime:
    threads: int = _define_setting(
        1, "Detection threads per frame. Results do not depend on it.", 1, 16
    )


@dataclass(frozen=True)
class Search:
    interval: int = _define_setting(
        6,
        "Frames over which `road` divides a stream's search, while it follows known lines. Below "
        "30 Hz it takes fewer, in the same time. 1 searches each frame whole.",
        1,
        30,
    )


@dataclass(frozen=True)
class Tracking:
    max_missed: int = _define_setting(
        8, "Frames for which an undetected line keeps its id.", 0, 1000
    )


@dataclass(frozen=True)
class Reading:
    enabled: bool = _define_setting(True, "Recognise the text of signs.")
    script: str = _define_setting(
        "latin",
        "The script of the signs. The built-in recogniser reads `latin`, `cyrillic` and `greek` "
        "alike. PP-OCR downloads a model once for any but `latin`, which covers Chinese and "
        "Japanese.",
        *(
            "latin",
            "arabic",
            "cyrillic",
            "devanagari",
            "greek",
            "korean",
            "tamil",
            "telugu",
            "thai",
        ),
    )
    weights: str = _define_setting(
        "", "Directory with a PP-OCR recogniser. Empty selects RapidOCR's model for the script."
    )
    lexicon: str = _define_setting(
        "", "File of expected words, one per line, which correct near misses."
    )
    plates: bool = _define_setting(False, "Also read number plates, which are personal data.")
    recogniser: str = _define_setting(
        "auto",
        "`ppocr` needs the `read` extra. `auto` is `builtin`, unless the script or "
        "`reading.weights` needs PP-OCR.",
        *("auto", "builtin", "ppocr"),
    )

    @property
    def needs_ppocr(self) -> bool:
        return bool(self.weights) or self.script not in ("latin", "cyrillic", "greek")

    @property
    def uses_ppocr(self) -> bool:
        return self.recogniser == "ppocr" or self.needs_ppocr


@dataclass(frozen=True)
class Signs:
    include_other: bool = _define_setting(
        False, "Also report shop fronts, advertisements and other text as signs. Never plates."
    )
    speed_unit: str = _define_setting(
        "unknown", "The unit of a speed whose sign states none.", "unknown", "km/h", "mph"
    )

    @property
    def categories(self) -> tuple[Category, ...]:
        """Of the lines that form signs."""
        return ("sign", "other") if self.include_other else ("sign",)


@dataclass(frozen=True)
class Location:
    camera_info_topic: str = _define_setting(
        "", "The camera's calibration. Empty selects `camera_info` next to the image topic."
    )
    tf_topic: str = _define_setting(
        "", "TF, which is also read from this name plus `_static`. Empty selects the camera's `tf`."
    )
    odometry_topic: str = _define_setting(
        "", "Odometry, used if TF has no motion. Empty selects the only `Odometry` topic."
    )
    gps_topic: str = _define_setting("", "GPS fixes. Empty selects the only `NavSatFix` topic.")
    image_geometry: str = _define_setting(
        "auto",
        "Whether the images are already rectified. `auto` decides by the topic's name.",
        "auto",
        "raw",
        "rectified",
    )


@dataclass(frozen=True)
class Node:
    transport: str = _define_setting(
        "auto", "The image topic to subscribe to. `auto` prefers raw.", "auto", "raw", "compressed"
    )
    reliability: str = _define_setting(
        "auto", "QoS of the input. `auto` matches the publisher.", "auto", "reliable", "best_effort"
    )
    queue: int = _define_setting(
        1, "Maximum queued frames. 1 processes the newest; raise it for a replay.", 1, 10_000
    )
    autostart: bool = _define_setting(True, "Configure and activate the lifecycle node at start.")


PRESETS: dict[str, dict[str, Value]] = {
    "road": {},
    "hsw": {
        "mser.delta": 10,
        "mser.min_area": 1,
        "mser.min_area_share": 0.00001,
        "mser.max_variation": 1.0,
        "mser.min_diversity": 0.75,
        "characters.threshold": 0.5,
        "grouping.max_distance": 1.5,
        "verifier.threshold": 0.5,
    },
    "characterness": {
        "mser.delta": 8,
        "mser.min_area": 30,
        "mser.max_area_share": 0.1,
        "mser.max_variation": 0.8,
        "mser.min_diversity": 0.5,
        "mser.edge_weight": 0.5,
        "characters.threshold": 0.3,
        "grouping.max_distance": 1.0,
        "verifier.threshold": 0.35,
    },
}


@dataclass(frozen=True)
class Config:
    """The pipeline's settings. `Config()` is the preset `road`.

    >>> Config.preset("hsw").updated({"mser.delta": 5})["mser.delta"]
    5
    """

    preset_name: str = "road"
    roi: Roi = Roi()
    text: Text = Text()
    mser: Mser = Mser()
    characters: Characters = Characters()
    grouping: Grouping = Grouping()
    verifier: Verifier = Verifier()
    model: ModelFile = ModelFile()
    runtime: Runtime = Runtime()
    tracking: Tracking = Tracking()
    reading: Reading = Reading()
    signs: Signs = Signs()
    location: Location = Location()
    node: Node = Node()
    search: Search = Search()

    def __post_init__(self) -> None:
        object.__setattr__(self, "preset_name", PRESET.parse(self.preset_name))
        # A section that was not passed is still the class attribute, and takes the preset's values.
        omitted = {key for key, value in vars(self).items() if value is getattr(Config, key)}
        for name, value in PRESETS[self.preset_name].items():
            section, key = name.split(".")
            if section in omitted:
                object.__setattr__(self, section, replace(getattr(self, section), **{key: value}))
        for setting in SETTINGS.values():
            setting.validate(self[setting.name])
        for low, high in _ORDERED_PAIRS:
            if self[low] >= self[high]:
                raise InputError(f"{low}: {self[low]} must be below {high}, which is {self[high]}")
        if self.reading.recogniser == "builtin" and self.reading.needs_ppocr:
            cause = "reading.weights" if self.reading.weights else self.reading.script
            raise InputError(f"reading.recogniser: builtin cannot use {cause}; set it to auto")

    @classmethod
    def preset(cls, name: str) -> Config:
        """The defaults of `road`, `hsw` or `characterness`."""
        return cls(preset_name=name)

    def updated(self, values: Mapping[str, object]) -> Config:
        """A copy with `{"section.key": value}` applied. Values may be given as text.

        Under a new "preset", settings that were at the old preset's default take the new one's.
        """
        values = dict(values)
        preset = str(PRESET.parse(values.pop("preset", self.preset_name)))
        old, new = get_preset_defaults(self.preset_name), get_preset_defaults(preset)
        preset_changes = {k: new[k] for k in SETTINGS if old[k] != new[k] and self[k] == old[k]}
        changes: dict[str, Any] = {"preset_name": preset}
        for name, value in (preset_changes | values).items():
            if name not in SETTINGS:
                raise InputError(f"{name}: no such setting{format_suggestion(name, self.values())}")
            section, key = name.split(".")
            current = changes.get(section, getattr(self, section))
            changes[section] = replace(current, **{key: SETTINGS[name].parse(value)})
        return replace(self, **changes)

    def values(self) -> dict[str, Value]:
        """Every setting by name, as `updated` takes them."""
        return {"preset": self.preset_name} | {name: self[name] for name in SETTINGS}

    def __getitem__(self, name: str) -> Any:
        section, key = name.split(".")
        return getattr(getattr(self, section), key)


_ORDERED_PAIRS = (
    ("roi.left", "roi.right"),
    ("roi.top", "roi.bottom"),
    ("text.min_height", "text.max_height"),
    ("mser.min_area_share", "mser.max_area_share"),
)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Setting:
    """One setting's name, type, range and description."""

    name: str
    default: Value
    description: str
    allowed: tuple[Any, ...]

    @property
    def expected(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.default, str):
            free_text = "a topic" if self.name.endswith("_topic") else "a path"
            return "one of " + ", ".join(self.allowed) if self.allowed else free_text
        kind = "an integer" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.allowed[0]:.10g} to {self.allowed[1]:.10g}"

    def validate(self, value: object) -> None:
        if isinstance(self.default, bool):
            is_valid = isinstance(value, bool)
        elif isinstance(self.default, str):
            is_valid = isinstance(value, str) and (not self.allowed or value in self.allowed)
        else:
            is_valid = (
                isinstance(value, Real)
                and not isinstance(value, bool)
                and self.allowed[0] <= value <= self.allowed[1]
                and (isinstance(self.default, float) or value % 1 == 0)
            )
        if not is_valid:
            raise InputError(f"{self.name}: expected {self.expected}, got {value!r:.80}")

    def parse(self, value: Any) -> Value:
        """`value`, which may be text, converted to this setting's type."""
        if isinstance(value, str) and self.expected not in ("a path", "a topic"):
            value = value.strip().lower()
            if isinstance(self.default, bool):
                value = _BOOLEANS.get(value, value)
            elif not isinstance(self.default, str):
                value = _parse_number(value)
        self.validate(value)
        return type(self.default)(value)


def _parse_number(text: str) -> int | float | str:
    for number_type in (int, float):
        try:
            return number_type(text)
        except ValueError:
            continue
    return text


def get_preset_defaults(preset: str) -> dict[str, Value]:
    return {name: setting.default for name, setting in SETTINGS.items()} | PRESETS[preset]


def format_suggestion(name: str, known: Iterable[str]) -> str:
    """An error message suffix with the closest of the `known` names, or an empty string."""
    known = list(known)
    matches = [k for k in known if k.endswith(f".{name.lower()}")]
    matches = matches or difflib.get_close_matches(name.lower(), known, n=1)
    return f"; did you mean {matches[0]}?" if matches else ""


PRESET = Setting(
    "preset", "road", "Selects the detection stages and the other defaults.", tuple(PRESETS)
)
SETTINGS = {
    f"{section.name}.{key.name}": Setting(
        f"{section.name}.{key.name}",
        key.default,  # type: ignore[arg-type]
        **key.metadata,
    )
    for section in fields(Config)[1:]
    for key in fields(section.default)  # type: ignore[arg-type]
}
