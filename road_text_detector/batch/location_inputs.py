"""`--gpx`, `--calibration` and `--fov`: the camera and the poses that a recording itself lacks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ..errors import InputError
from ..io.sensors.calibration import read_calibration
from ..io.sensors.gpx import Track, TrackPoint, parse_time, read_gpx
from ..location.time_series import SECOND_NS
from .planning import SourcePlan

_MAX_DURATION_DIFFERENCE_SECONDS = 3.0
_CREATION_TIME_STD_SECONDS = 0.5
"""A video's creation time is in whole seconds."""
_MIN_ASSUMED_OFFSET_STD_SECONDS = 1.0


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
        self.gpx_path, self.track = gpx_path, read_gpx(gpx_path) if gpx_path else None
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
        self.align_track(videos[0])

    def align_track(self, plan: SourcePlan) -> tuple[list[TrackPoint], float]:
        """The track on the clock of the frames' stamps, and the std of that clock in seconds.

        The stamps of a bag count from 1970, and those of a video from its start.
        """
        if not (track := self.track):
            return [], 0.0
        offset_seconds, clock_std, shift_ns = self._offset_seconds, 0.0, 0
        if plan.source.kind == "video":
            shift_ns = track.start_ns
            if offset_seconds is None:
                offset_seconds, clock_std = _infer_offset(track, plan)
        shift_ns += round((offset_seconds or 0) * SECOND_NS)
        return [p._replace(stamp_ns=p.stamp_ns - shift_ns) for p in track.points], clock_std


def _infer_offset(track: Track, plan: SourcePlan) -> tuple[float, float]:
    """The seconds from the track's first point to the video's first frame, and their std.

    Cameras write the start, the end or the local time as the creation time, and editors their own.
    So it is used only where the durations confirm it.
    """
    track_seconds = (track.points[-1].stamp_ns - track.start_ns) / SECOND_NS
    video_seconds = plan.frame_count / (plan.frame_rate or 1)
    difference = abs(track_seconds - video_seconds)
    creation_ns = _read_creation_time(plan.source.path)
    offset = math.inf if creation_ns is None else (creation_ns - track.start_ns) / SECOND_NS
    if difference > _MAX_DURATION_DIFFERENCE_SECONDS:
        is_inside = 0 <= offset <= track_seconds
        raise InputError(
            f"--gpx: the track has {track_seconds:.0f} s and the video {video_seconds:.0f} s; "
            "set --gpx-offset to the seconds from the track's first point to the first frame"
            + (f" (the video's creation time suggests {offset:.0f})" if is_inside else "")
        )
    if abs(offset) <= min(_MAX_DURATION_DIFFERENCE_SECONDS, 2 * video_seconds / 3):
        return offset, _CREATION_TIME_STD_SECONDS
    return 0.0, max(difference, _MIN_ASSUMED_OFFSET_STD_SECONDS)


def _read_creation_time(path: Path) -> int | None:
    from ..io.video.container import VideoContainer  # PyAV is slow to import

    with closing(VideoContainer(path)) as video:
        return parse_time(video.stream.container.metadata.get("creation_time", ""))
