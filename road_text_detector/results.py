"""The result types of the pipeline.

An attribute that is annotated with `Export` appears in the output files, after the released keys.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from .enumerations import Category, Kind, Role

Format = Literal["frame", "record", "csv", "geojson"]
"""A row of `-o`, a row of `--signs`, a row of the catalogue's CSV, and a GeoJSON feature."""


@dataclass(frozen=True)
class Export:
    """How an attribute is written. JSON rows omit it if it is None."""

    formats: tuple[Format, ...] = ("frame", "record", "csv", "geojson")
    key: str = ""
    """The default is the attribute's name."""
    digits: int | None = None
    """The decimal places of a number. With 0, it is written as an integer."""
    csv_digits: int | None = None
    """Overrides `digits`."""
    separator: str = " | "
    """Joins a list of strings in CSV and GeoJSON."""
    is_inlined: bool = False
    """Whether the keys of a nested result are added to its parent's JSON object."""
    requires: str = ""
    """The name of an attribute without whose value JSON rows omit this one."""


_JSON: tuple[Format, ...] = ("frame", "record")
_RECORD_AND_CSV: tuple[Format, ...] = ("record", "csv")
_Polygon = Annotated[np.ndarray, Export(_JSON, digits=1)]
_Metres = Annotated[float, Export(digits=2)]
_SurveyMetres = Annotated[float | None, Export(("csv", "geojson"), digits=2)]
_Degrees = Annotated[float, Export(digits=7)]  # about a centimetre


@dataclass(frozen=True, eq=False)
class TextLine:
    """One line of text in one frame."""

    polygon: _Polygon
    """float32 of shape (4, 2): x and y of the box's corners, clockwise from the top left."""
    score: Annotated[float, Export(digits=4)]
    """The detection confidence, from 0 to 1."""
    track: Annotated[int | None, Export(("frame",))] = None
    """The id that a `Tracker` gives to this line in every frame."""
    text: Annotated[str | None, Export(requires="text")] = None
    """The recognised text. None if reading is disabled or the result is unreliable."""
    text_score: Annotated[float, Export(digits=4, requires="text")] = 0.0
    """The confidence of `text`, from 0 to 1."""
    axis: float | None = None
    """The baseline's angle in radians, counter-clockwise, in [-π/2, π/2]. None if unknown."""
    polarity: Literal["dark", "bright"] | None = None
    """The text's luminance relative to its background. None if it differs only in hue."""
    category: Annotated[Category | None, Export(("frame",))] = None
    """Set by `Pipeline`: a road sign's text, a number plate, or any other text."""
    sign: Annotated[int | None, Export(("frame",))] = None
    """The id of the line's sign, once that sign is confirmed."""
    role: Annotated[Role | None, Export(("record",))] = None
    """Only for a line of a direction sign or a route sign."""
    arrow: Annotated[str | None, Export(("record",))] = None
    """The direction of the arrow that applies to this line of a direction sign."""

    @property
    def centre(self) -> tuple[float, float]:
        (x0, y0), _, (x2, y2), _ = self.polygon.tolist()
        return (x0 + x2) / 2, (y0 + y2) / 2

    @property
    def theta(self) -> float:
        """The top edge's angle in radians, counter-clockwise as the image is displayed."""
        (x0, y0), (x1, y1), _, _ = self.polygon.tolist()
        return math.atan2(y0 - y1, x1 - x0)

    @property
    def hypotheses(self) -> list[tuple[str, float]]:
        """The classes and scores of a `Detection2D`: "text", then the recognised text, if any."""
        return [("text", self.score)] + ([(self.text, self.text_score)] if self.text else [])

    @property
    def size(self) -> tuple[float, float]:
        """The lengths of the top edge and of the right edge, in pixels."""
        (x0, y0), (x1, y1), (x2, y2), _ = self.polygon.tolist()
        return math.hypot(x1 - x0, y1 - y0), math.hypot(x2 - x1, y2 - y1)

    @property
    def is_vertical(self) -> bool:
        """Whether the text runs along the box's right edge, and not along its top edge."""
        width, height = self.size
        if self.axis is None:
            return height > 1.8 * width
        return height > width and abs(math.sin(self.axis - self.theta)) > math.sqrt(0.5)


@dataclass(frozen=True, eq=False)
class SignImages:
    """JPEG images of one view of a sign. All geometry is in the pixels of that view's frame."""

    sign_jpeg: bytes
    context_jpeg: bytes
    """The downscaled frame, in which all text that is not on a sign is blurred."""
    frame_size: tuple[int, int]
    """The width and height of the original frame, in pixels."""
    crop_box: tuple[int, int, int, int]
    """The left, top, right and bottom of what `sign_jpeg` shows."""
    sharpness: float
    """Of the sign's lines. It is comparable only between views of one sign."""
    blurred_boxes: np.ndarray
    """Of the lines that are blurred: left, top, right and bottom in each row."""
    panel_boxes: np.ndarray
    """The same for every panel in the frame."""
    frame: int = 0
    """The most legible view, which may differ from `Sign.frame`. Tracking sets this field and
    the following ones."""
    outline: np.ndarray | None = None
    line_polygons: list[np.ndarray | None] = field(default_factory=list)
    """Of each of `Sign.lines`. None if the crop cuts that line, or if it is blurred."""


@dataclass(frozen=True)
class Position:
    """The centre of a sign in a fixed frame, in metres."""

    frame_id: Annotated[str, Export()]
    x: _Metres
    y: _Metres
    z: _Metres
    std: _Metres
    """The true position is within 2 `std` about 95% of the time."""
    yaw: float | None = None
    """The direction of the sign's front in radians, counter-clockwise from the frame's x axis."""


@dataclass(frozen=True)
class GeoPosition:
    """The centre of a sign in WGS 84 degrees."""

    latitude: _Degrees
    longitude: _Degrees
    std: Annotated[float, Export(key="geo_std", digits=2)]
    """As `Position.std`, including the error of the GPS fixes."""


@dataclass(frozen=True)
class RoutePoint:
    """Where the vehicle was at a stamp."""

    stamp_ns: int
    position: Position | None
    """From TF or odometry."""
    degrees: tuple[float, float] | None
    """The latitude and the longitude, from GPS."""


@dataclass(frozen=True, eq=False)
class MapPoint:
    """A located sign, averaged over every pass so far."""

    id: Annotated[int, Export(key="map_point")]
    """The sign's id in its first pass."""
    sign: Sign
    """The pass with the most complete meaning and text, without its images."""
    position: Position
    geo_position: GeoPosition | None
    pass_count: int = 1

    @property
    def text(self) -> str:
        return self.sign.text

    @property
    def arrows(self) -> list[str]:
        return self.sign.arrows

    @property
    def score(self) -> float:
        return self.sign.score


@dataclass(frozen=True, eq=False)
class Sign:
    """One physical sign. All polygons are in the pixels of frame `frame`."""

    id: Annotated[int, Export(_RECORD_AND_CSV)]
    polygon: _Polygon
    """The convex outline: float32 of shape (n, 2), clockwise from the top left."""
    score: Annotated[float, Export(digits=4, csv_digits=2)]
    """The confidence that this is a sign, from 0 to 1."""
    lines: Annotated[list[TextLine], Export(_JSON)]
    """In reading order, including lines that were detected only in other frames."""
    arrows: Annotated[list[str], Export(separator=" ")]
    """Of up, up_right, right, down_right, down, down_left, left and up_left."""
    frame: Annotated[int, Export(_RECORD_AND_CSV)] = 0
    first_frame: Annotated[int, Export(_RECORD_AND_CSV)] = 0
    last_frame: Annotated[int, Export(_RECORD_AND_CSV)] = 0
    first_stamp_ns: Annotated[int | None, Export(_RECORD_AND_CSV)] = None
    last_stamp_ns: Annotated[int | None, Export(_RECORD_AND_CSV)] = None
    images: SignImages | None = field(default=None, repr=False)
    position: Annotated[Position | None, Export(_RECORD_AND_CSV)] = None
    """None without a camera model and poses, or if the views do not determine it."""
    geo_position: Annotated[GeoPosition | None, Export(_RECORD_AND_CSV, is_inlined=True)] = None
    """Only with GPS fixes."""
    map_point: Annotated[MapPoint | None, Export(_RECORD_AND_CSV, is_inlined=True)] = None
    """Only in the `ended` event of a located sign."""
    is_complete: Annotated[bool | None, Export(_JSON)] = None
    """False if the sign visibly has text that was not read. None if reading is disabled."""
    position_failure: Annotated[str | None, Export(("csv",))] = None
    """Only in an `ended` event: why there is no position, or with GPS no latitude."""
    kind: Annotated[Kind | None, Export()] = None
    value: Annotated[float | None, Export()] = None
    """A speed as it is written, tonnes or metres."""
    unit: Annotated[str | None, Export()] = None
    """km/h, mph, t or m."""
    conditions: Annotated[list[str] | None, Export()] = None
    """The texts of the plates and lines that qualify the sign. An unread one is empty."""
    exit: Annotated[str | None, Export()] = None
    distance_m: Annotated[int | None, Export()] = None
    facing: Annotated[int | None, Export()] = None
    """The compass bearing of the sign's front, in degrees, if it has a latitude."""
    width_m: _SurveyMetres = None
    height_m: _SurveyMetres = None
    """The size of the outline's box. None without a position, or if the range is only assumed."""
    utc_time: Annotated[str | None, Export()] = None
    """Of the frame `frame`, in ISO 8601 with milliseconds and `Z`, if the input gives the time."""
    source: str | None = None
    """In a batch run, the file or bag to which the frame numbers and the stamps refer."""

    @property
    def text(self) -> str:
        """The text of the lines that have any, separated by newlines."""
        return "\n".join(line.text for line in self.lines if line.text)


@dataclass(frozen=True, eq=False)
class SignEvent:
    """A change in a sign's state. Each sign has one `confirmed` and one `ended` event."""

    kind: Literal["confirmed", "updated", "ended"]
    sign: Sign
    """The current view, or for `ended` the best view of the whole track."""
    is_withdrawn: bool = False
    """Only for `ended`: the sign proved to be part of another one, or not to be a sign."""


@dataclass(frozen=True)
class SpeedLimit:
    """The limit of the last sign that the vehicle has passed."""

    value: Annotated[float, Export()]
    unit: Annotated[str | None, Export()]
    sign_id: Annotated[int, Export()]


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The output of `Pipeline` for one frame."""

    lines: Annotated[list[TextLine], Export(key="detections")]
    signs: list[Sign] = field(default_factory=list)
    """The confirmed signs that are detected in this frame."""
    events: list[SignEvent] = field(default_factory=list)
    stage_seconds: dict[str, float] = field(default_factory=dict)
    """The elapsed time of each stage."""
    speed_limit: Annotated[SpeedLimit | None, Export()] = None
    """None if it is unknown."""
