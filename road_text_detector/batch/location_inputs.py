"""`--gpx`, `--calibration` and `--fov`: the camera and the poses that a recording itself lacks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..io.calibration import read_calibration
from ..io.gpx import TrackPoint, read_gpx
from ..location.time_series import SECOND_NS
from .planning import SourcePlan

_MAX_DURATION_DIFFERENCE_SECONDS = 3.0


class LocationInputs:
    """The constructor reads the files, and raises `InputError` if one is invalid."""

    def __init__(
        self,
        gpx_path: Path | None = None,
        gpx_offset_seconds: float | None = None,
        calibration_path: Path | None = None,
        field_of_view_degrees: float | None = None,
    ) -> None:
        if gpx_offset_seconds is not None and not gpx_path:
            raise InputError("--gpx-offset: needs --gpx")
        self.paths = [path for path in (gpx_path, calibration_path) if path]
        self.calibration = read_calibration(calibration_path) if calibration_path else None
        self.field_of_view_degrees = field_of_view_degrees
        self.track = read_gpx(gpx_path) if gpx_path else []
        self._offset_seconds = gpx_offset_seconds

    @property
    def has_camera(self) -> bool:
        return bool(self.calibration or self.field_of_view_degrees)

    def check_plans(self, plans: Sequence[SourcePlan]) -> None:
        """Raise `InputError` unless the track has a known time for each video's first frame."""
        videos = [plan for plan in plans if plan.source.kind == "video" and plan.tasks]
        if not (self.track and videos):
            return
        if not self.has_camera:
            raise InputError("--gpx: a video also needs --calibration or --fov")
        if len(videos) > 1:
            raise InputError(f"--gpx: one offset cannot fit {len(videos)} videos; pass only one")
        track_seconds = (self.track[-1].stamp_ns - self.track[0].stamp_ns) / SECOND_NS
        video_seconds = videos[0].frame_count / (videos[0].frame_rate or 1)
        difference = abs(track_seconds - video_seconds)
        if self._offset_seconds is None and difference > _MAX_DURATION_DIFFERENCE_SECONDS:
            raise InputError(
                f"--gpx: the track has {track_seconds:.0f} s and the video {video_seconds:.0f} s; "
                "set --gpx-offset to the seconds from the track's first point to the first frame"
            )

    def shift_track(self, plan: SourcePlan) -> list[TrackPoint]:
        """The track on the clock of the frames' stamps, which in a bag count from 1970."""
        shift_ns = round((self._offset_seconds or 0) * SECOND_NS)
        if self.track and plan.source.kind == "video":
            shift_ns += self.track[0].stamp_ns
        return [point._replace(stamp_ns=point.stamp_ns - shift_ns) for point in self.track]
