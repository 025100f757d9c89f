"""Joins consecutive video files into recordings, with the GPS tracks that they contain."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from ..errors import InputError
from ..io.sensors.embedded_gps import VideoMetadata, read_video_metadata
from ..location.time_series import SECOND_NS
from .planning import SourcePlan
from .recordings import CameraOptions, Part, Recording
from .tasks import scale_stamp

_MAX_GAP_NS = 9 * SECOND_NS // 10
"""A creation time is in whole seconds. From one second, the files overlap or have a gap."""
_MAX_RATE_RATIO = 1.05
_MAX_CANDIDATE_COUNT = 16


@dataclass(eq=False)
class _Video:
    plan: SourcePlan
    metadata: VideoMetadata
    time_scale: float

    @property
    def utc_start_ns(self) -> int | None:
        return self.metadata.track.utc_start_ns if self.metadata.track else None

    @property
    def start_ns(self) -> int:
        """By the receiver's clock, or else by the camera's. 0 if it is unknown."""
        return self.utc_start_ns or self.plan.video.creation_ns or 0

    @property
    def duration_ns(self) -> int:
        return scale_stamp(self.plan.video.duration_ns, self.time_scale)


def join_videos(
    plans: Sequence[SourcePlan], camera: CameraOptions, time_scale: float | None, reads_gps: bool
) -> list[Recording]:
    """Without `time_scale`, a video's is 1 unless its GPS shows it to be a time-lapse."""
    metadata = [VideoMetadata()] * len(plans)
    if reads_gps and plans:
        try:
            metadata = read_video_metadata(
                [plan.source.path for plan in plans],
                [plan.video.duration_ns / SECOND_NS for plan in plans],
                time_scale,
            )
        except InputError as error:
            metadata = [VideoMetadata(problem=str(error))] * len(plans)
    videos = [
        _Video(plan, item, time_scale or (item.track.time_scale if item.track else 1.0))
        for plan, item in zip(plans, metadata, strict=True)
    ]
    successors, groups = _find_successors(videos), []
    continuing = set(successors.values())
    for video in (video for video in videos if video not in continuing):
        groups.append([video])
        end_ns = video.start_ns + video.duration_ns
        while successor := successors.get(groups[-1][-1]):
            if abs(successor.start_ns - end_ns) > _MAX_GAP_NS:  # small gaps have added up
                groups.append([])
                end_ns = successor.start_ns
            groups[-1].append(successor)
            end_ns += successor.duration_ns
    return [_create_recording(group, camera) for group in groups]


def _find_successors(videos: Sequence[_Video]) -> dict[_Video, _Video]:
    """If several files start as one ends, as with a rear camera, the most similar path follows."""
    dated = sorted((video for video in videos if video.start_ns), key=lambda x: x.start_ns)
    starts_ns, pairs = [video.start_ns for video in dated], []
    for video in dated:
        end_ns = video.start_ns + video.duration_ns
        start = bisect_left(starts_ns, max(end_ns - _MAX_GAP_NS, video.start_ns + 1))
        candidates = dated[start : bisect_right(starts_ns, end_ns + _MAX_GAP_NS)]
        pairs += [(video, x) for x in candidates[:_MAX_CANDIDATE_COUNT] if _are_alike(video, x)]
    successors, continuing = dict[_Video, _Video](), set[_Video]()
    for video, successor in sorted(pairs, key=lambda pair: -_compare_paths(*pair)):
        if video not in successors and successor not in continuing:
            successors[video] = successor
            continuing.add(successor)
    return successors


def _are_alike(first: _Video, second: _Video) -> bool:
    rates = [video.plan.frame_rate / video.time_scale for video in (first, second)]
    return (
        first.plan.video.size == second.plan.video.size
        and max(rates) <= _MAX_RATE_RATIO * min(rates)
        and (first.time_scale == 1) == (second.time_scale == 1)
    )


def _compare_paths(first: _Video, second: _Video) -> float:
    paths = str(first.plan.source.path), str(second.plan.source.path)
    return SequenceMatcher(None, *paths, autojunk=False).ratio()


def _create_recording(videos: Sequence[_Video], camera: CameraOptions) -> Recording:
    first, start_ns, points = videos[0], 0, []
    if not camera.has_lens:
        camera = camera._replace(field_of_view_degrees=first.metadata.field_of_view_degrees)
    recording = Recording([], camera, first.time_scale, first.utc_start_ns)
    for video in videos:
        video.plan.tasks = [replace(x, time_scale=first.time_scale) for x in video.plan.tasks]
        recording.parts.append(Part(video.plan, start_ns))
        if track := video.metadata.track:
            shift_ns = start_ns
            if track.utc_start_ns and first.utc_start_ns:  # this leaves no step between the files
                shift_ns = track.utc_start_ns - first.utc_start_ns
            points += [x._replace(stamp_ns=x.stamp_ns + shift_ns) for x in track.points]
            recording.clock_std = max(recording.clock_std, track.clock_std)
        start_ns += scale_stamp(video.plan.video.duration_ns, first.time_scale)
    recording.track = sorted(points)
    if not points:
        recording.problem = first.metadata.problem or (
            "a video without GPS inside needs --gpx, and --calibration or --fov"
        )
    return recording
