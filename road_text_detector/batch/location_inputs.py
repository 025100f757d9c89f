"""The options that give a recording its camera and its track, and their application."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ..errors import InputError
from ..io.sensors.calibration import read_calibration
from ..io.sensors.gpx import Track, TrackPoint, read_gpx
from ..location.time_series import SECOND_NS
from .photo_recordings import join_photos
from .planning import SourcePlan
from .recordings import CameraOptions, Part, Recording
from .video_recordings import join_videos

_MAX_DURATION_DIFFERENCE_SECONDS = 3.0
_CREATION_TIME_STD_SECONDS = 0.5
"""A video's creation time is in whole seconds."""
_MIN_ASSUMED_OFFSET_STD_SECONDS = 1.0
_MAX_OVERLAP_NS = 5 * SECOND_NS
"""Some dashcams repeat the last seconds of a file in the next."""
_TRACK_MARGIN_NS = 120 * SECOND_NS


class LocationInputs:
    """The constructor reads the files, and raises `InputError` if one is invalid."""

    def __init__(
        self,
        gpx_path: Path | None = None,
        gpx_offset_seconds: float | None = None,
        calibration_path: Path | None = None,
        field_of_view_degrees: float | None = None,
        camera_direction_degrees: float = 0.0,
        time_lapse_factor: float | None = None,
    ) -> None:
        if gpx_offset_seconds is not None and not gpx_path:
            raise InputError("--gpx-offset: needs --gpx")
        self.paths = [path for path in (gpx_path, calibration_path) if path]
        calibration = read_calibration(calibration_path) if calibration_path else None
        self._camera = CameraOptions(calibration, field_of_view_degrees, camera_direction_degrees)
        self.gpx_path, self.track = gpx_path, read_gpx(gpx_path) if gpx_path else None
        self._offset_seconds, self._time_scale = gpx_offset_seconds, time_lapse_factor

    def create_recordings(
        self, plans: Sequence[SourcePlan], needs_positions: bool
    ) -> list[Recording]:
        """In the order of `plans`. Raises `InputError` if a video has no time on the GPX track."""
        video_plans = [plan for plan in plans if plan.source.kind == "video"]
        photo_plans = [plan for plan in plans if plan.source.kind == "image" and needs_positions]
        videos = join_videos(video_plans, self._camera, self._time_scale, needs_positions)
        if self.track and videos:
            self._align_videos(self.track, videos)
        recordings = videos + join_photos(photo_plans, self._camera)
        joined_plans = {*video_plans, *photo_plans}
        recordings += [self._create_recording(plan) for plan in plans if plan not in joined_plans]
        indices = {plan: index for index, plan in enumerate(plans)}
        return sorted(recordings, key=lambda x: min(indices[part.plan] for part in x.parts))

    def _create_recording(self, plan: SourcePlan) -> Recording:
        recording = Recording([Part(plan)], self._camera)
        if plan.source.kind == "bag":  # its stamps count from 1970
            recording.utc_start_ns = round((self._offset_seconds or 0) * SECOND_NS)
            if self.track:
                recording.track = _shift_points(self.track.points, recording.utc_start_ns)
        return recording

    def _align_videos(self, track: Track, videos: Sequence[Recording]) -> None:
        """Give each recording its part of `track`, in place of the GPS inside its videos."""
        if not all(video.camera.has_lens or video.track for video in videos):
            raise InputError("--gpx: a video also needs --calibration or --fov")
        has_utc = all(video.utc_start_ns for video in videos)
        starts_ns = {
            video: (video.utc_start_ns if has_utc else video.parts[0].plan.video.creation_ns) or 0
            for video in videos
        }
        first_ns, offset_seconds, offset_std = min(starts_ns.values()), self._offset_seconds, 0.0
        if not has_utc:
            _check_creation_times(starts_ns)
        if offset_seconds is None and not has_utc:
            end_ns = max(start_ns + x.duration_ns for x, start_ns in starts_ns.items())
            offset_seconds, offset_std = _infer_offset(track, first_ns, end_ns - first_ns)
        for video, start_ns in starts_ns.items():
            if offset_seconds is not None:
                is_exact = has_utc or start_ns == first_ns
                video.clock_std = max(offset_std, 0 if is_exact else _CREATION_TIME_STD_SECONDS)
                start_ns += track.start_ns + round(offset_seconds * SECOND_NS) - first_ns
            if offset_std:
                video.notices.append(
                    f"without --gpx-offset, each std includes {offset_std:.1f} s of travel"
                )
            first = bisect_left(track.points, (start_ns - _TRACK_MARGIN_NS,))
            stop = bisect_left(track.points, (start_ns + video.duration_ns + _TRACK_MARGIN_NS,))
            video.track = _shift_points(track.points[max(first - 1, 0) : stop + 1], start_ns)
            video.utc_start_ns, video.problem = start_ns, ""


def _shift_points(points: Sequence[TrackPoint], start_ns: int) -> list[TrackPoint]:
    return [point._replace(stamp_ns=point.stamp_ns - start_ns) for point in points]


def _check_creation_times(starts_ns: dict[Recording, int]) -> None:
    """Raise `InputError` unless the creation times put the recordings one after another."""
    for a, b in pairwise(sorted(starts_ns, key=starts_ns.__getitem__)):
        path, other_path = a.parts[0].plan.source.path, b.parts[0].plan.source.path
        overlap_ns = starts_ns[a] + a.duration_ns - starts_ns[b]
        cause = ""
        if not starts_ns[a]:
            cause = f"{path} has no creation time"
        elif overlap_ns > min(_MAX_OVERLAP_NS, a.duration_ns // 2):
            cause = f"by their creation times, {path} and {other_path} overlap"
        if cause:
            raise InputError(f"--gpx: one offset cannot fit several videos: {cause}; pass only one")


def _infer_offset(track: Track, creation_ns: int, duration_ns: int) -> tuple[float, float]:
    """The seconds from the track's first point to the first frame, and their std.

    Cameras write the start, the end or the local time as the creation time, and editors their own.
    So it is used only where the durations confirm it. It is 0 if it is unknown.
    """
    track_seconds = (track.points[-1].stamp_ns - track.start_ns) / SECOND_NS
    video_seconds = duration_ns / SECOND_NS
    difference = abs(track_seconds - video_seconds)
    offset = (creation_ns - track.start_ns) / SECOND_NS if creation_ns else math.inf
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
