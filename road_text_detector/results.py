"""The result types of the pipeline."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from .enumerations import Category, Kind, Role


@dataclass(frozen=True, eq=False)
class TextLine:
    """One line of text in one frame."""

    polygon: np.ndarray
    """float32 of shape (4, 2): x and y of the box's corners, clockwise from the top left."""
    score: float
    """The detection confidence, from 0 to 1."""
    track: int | None = None
    """The id that a `Tracker` gives to this line in every frame."""
    text: str | None = None
    """The recognised text. None if reading is disabled or the result is unreliable."""
    text_score: float = 0.0
    """The confidence of `text`, from 0 to 1."""
    axis: float | None = None
    """The baseline's angle in radians, counter-clockwise, in [-π/2, π/2]. None if unknown."""
    polarity: Literal["dark", "bright"] | None = None
    """The text's luminance relative to its background. None if it differs only in hue."""
    category: Category | None = None
    """Set by `Pipeline`: a road sign's text, a number plate, or any other text."""
    sign: int | None = None
    """The id of the line's sign, once that sign is confirmed."""
    role: Role | None = None
    """Only for a line of a direction sign or a route sign."""
    arrow: str | None = None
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
    """JPEG images of a sign's best view."""

    sign_jpeg: bytes
    context_jpeg: bytes
    """The downscaled frame, in which all text that is not on a sign is blurred."""
    frame_size: tuple[int, int]
    """The width and height of the original frame, in pixels."""


@dataclass(frozen=True)
class Position:
    """The centre of a sign in a fixed frame, in metres."""

    frame_id: str
    x: float
    y: float
    z: float
    std: float
    """The true position is within 2 `std` about 95% of the time."""


@dataclass(frozen=True)
class GeoPosition:
    """The centre of a sign in WGS 84 degrees."""

    latitude: float
    longitude: float
    std: float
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

    id: int
    """The sign's id in its first pass."""
    text: str
    arrows: list[str]
    score: float
    position: Position
    geo_position: GeoPosition | None
    pass_count: int = 1


@dataclass(frozen=True, eq=False)
class Sign:
    """One physical sign. All polygons are in the pixels of frame `frame`."""

    id: int
    polygon: np.ndarray
    """The convex outline: float32 of shape (n, 2), clockwise from the top left."""
    score: float
    """The confidence that this is a sign, from 0 to 1."""
    lines: list[TextLine]
    """In reading order, including lines that were detected only in other frames."""
    arrows: list[str]
    """Of up, up_right, right, down_right, down, down_left, left and up_left."""
    frame: int = 0
    first_frame: int = 0
    last_frame: int = 0
    first_stamp_ns: int | None = None
    last_stamp_ns: int | None = None
    images: SignImages | None = field(default=None, repr=False)
    position: Position | None = None
    """None without a camera model and poses, or if the views do not determine it."""
    geo_position: GeoPosition | None = None
    """Only with GPS fixes."""
    map_point: MapPoint | None = None
    """Only in the `ended` event of a located sign."""
    is_complete: bool | None = None
    """False if the sign visibly has text that was not read. None if reading is disabled."""
    position_failure: str | None = None
    """Only in an `ended` event: why there is no position, or with GPS no latitude."""
    kind: Kind | None = None
    value: float | None = None
    """A speed as it is written, tonnes or metres."""
    unit: str | None = None
    """km/h, mph, t or m."""
    conditions: list[str] | None = None
    """The texts of the plates and lines that qualify the sign. An unread one is empty."""
    exit: str | None = None
    distance_m: int | None = None
    facing: int | None = None
    """The compass bearing of the sign's front, in degrees, if it has a latitude."""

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

    value: float
    unit: str | None
    sign_id: int


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The output of `Pipeline` for one frame."""

    lines: list[TextLine]
    signs: list[Sign] = field(default_factory=list)
    """The confirmed signs that are detected in this frame."""
    events: list[SignEvent] = field(default_factory=list)
    stage_seconds: dict[str, float] = field(default_factory=dict)
    """The elapsed time of each stage."""
    speed_limit: SpeedLimit | None = None
    """None if it is unknown."""
