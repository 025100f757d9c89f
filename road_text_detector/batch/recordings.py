"""A recording: the sources that pass through the ordered stages as one stream."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..io.images.geotags import Geotag
from ..io.sensors.calibration import Calibration
from ..io.sensors.gpx import TrackPoint
from .planning import SourcePlan
from .tasks import scale_stamp


class CameraOptions(NamedTuple):
    calibration: Calibration | None = None
    field_of_view_degrees: float | None = None
    direction_degrees: float = 0.0
    """Clockwise from the direction of travel."""

    @property
    def has_lens(self) -> bool:
        return bool(self.calibration or self.field_of_view_degrees)


class Part(NamedTuple):
    plan: SourcePlan
    start_ns: int = 0
    """The time of the source's stamp 0 on the recording's clock."""
    geotag: Geotag | None = None


@dataclass(eq=False)
class Recording:
    """Consecutive videos, a sequence of geotagged photos, or any one source."""

    parts: list[Part]
    camera: CameraOptions = CameraOptions()
    time_scale: float = 1.0
    """The real seconds in one second of the sources' stamps."""
    utc_start_ns: int | None = None
    """The UTC time of 0 on the recording's clock."""
    track: Sequence[TrackPoint] = ()
    """On the recording's clock. It replaces a bag's fixes."""
    clock_std: float = 0.0
    """Of `track`, in seconds."""
    problem: str = ""
    """Why there are no positions, if planning has shown that."""
    notices: list[str] = field(default_factory=list)
    """What makes its positions less accurate."""

    @property
    def kind(self) -> str:
        """`photos`, or the kind of its sources."""
        return "photos" if self.parts[0].geotag else self.parts[0].plan.source.kind

    @property
    def duration_ns(self) -> int:
        """Of videos, in real time."""
        return self.convert_stamp(self.parts[-1], self.parts[-1].plan.video.duration_ns)

    def convert_stamp(self, part: Part, stamp_ns: int) -> int:
        """From the stamps of `part` to the recording's clock."""
        return part.start_ns + scale_stamp(stamp_ns, self.time_scale)
