"""Sign identity across geotagged photos, which are too far apart for tracking in the image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...signs.observations import FrameObservation
from ...tracking.lines.line_tracker import TrackedFrame
from ...tracking.signs.confirmation import MIN_SINGLE_VIEW_SCORE
from ...tracking.signs.snapshots import LineSnapshot, SignSnapshot, SnapshotEvent, TrackedSigns
from ...tracking.signs.views import LineView
from ..camera import CameraModel
from ..views import compute_view_rays
from .line_matching import MAX_COST, PhotoLine, compute_match_cost
from .poses import PhotoPoses

_MAX_MISS_COUNT = 3
_MAX_LINES_PER_SIGN, _MAX_LINES_PER_PHOTO = 4, 48
"""Only the largest lines are matched, which bounds the time for a page of text."""
_MAX_VIEW_COUNT = 64
_MIN_CONFIDENT_SCORE = 0.8


@dataclass(eq=False)
class _Line:
    latest: PhotoLine
    snapshot: LineSnapshot
    frame: int


@dataclass(eq=False)
class _Track:
    """A sign. Each sign of a photo starts as a track of one view."""

    first: SignSnapshot
    best: SignSnapshot
    latest: SignSnapshot
    is_whole: bool
    """Whether it has had an outline and a text, and so is no fragment of another sign."""
    lines: list[_Line] = field(default_factory=list)

    def make_snapshot(self, view: SignSnapshot) -> SignSnapshot:
        """The sign as it appears in `view`, with the id and the views of the whole track."""
        first, last, sign_id = self.first.first, self.latest.last, self.first.sign.id
        sign = replace(
            view.sign,
            id=sign_id,
            lines=[replace(line, sign=sign_id) for line in view.sign.lines],
            first_frame=first.frame,
            last_frame=last.frame,
        )
        lines = [line.snapshot for line in self.lines] or view.lines
        return view._replace(sign=sign, first=first, last=last, box=self.latest.box, lines=lines)


class PhotoTracker:
    """A sign keeps the id that it has in its first photo."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []

    def match_signs(
        self,
        tracked: TrackedSigns,
        frame: TrackedFrame,
        observation: FrameObservation,
        camera: CameraModel | None,
        poses: PhotoPoses,
    ) -> TrackedSigns:
        """`tracked` has the signs of one photo, each with its meaning."""
        detections = _create_tracks(tracked.signs, frame, observation, camera, poses)
        matches = _match_lines(self._tracks, detections)
        signs, events = [], []
        for detection in sorted(detections, key=lambda x: not x.is_whole):
            continued = {matches[line] for line in detection.lines if line in matches}
            known = [x for x in self._tracks if not continued.isdisjoint(x.lines)]
            known = [
                x
                for x in sorted(known, key=lambda x: not x.is_whole)
                if not (detection.is_whole and x.latest.last.frame == frame.info.frame)
            ]
            if not known:
                self._tracks.append(detection)
                signs.append(detection.make_snapshot(detection.latest))
                events.append(SnapshotEvent("confirmed", signs[-1]))
                continue
            track, *others = known
            for other in others:
                if not other.is_whole and other.latest.last.frame < frame.info.frame:
                    track.lines += other.lines
                    events.append(self._end_track(other, is_withdrawn=True))
            is_first_part = track.latest.last.frame < frame.info.frame
            _add_detection(track, detection, matches)
            if is_first_part:
                signs.append(track.make_snapshot(detection.latest))
        min_frame = frame.info.frame - _MAX_MISS_COUNT
        expired = [track for track in self._tracks if track.latest.last.frame < min_frame]
        return TrackedSigns(signs, events + [self._end_track(track) for track in expired])

    def end_tracks(self) -> list[SnapshotEvent]:
        return [self._end_track(track) for track in list(self._tracks)]

    def _end_track(self, track: _Track, is_withdrawn: bool = False) -> SnapshotEvent:
        self._tracks.remove(track)
        snapshot = track.make_snapshot(track.best)
        # As in a stream, one unread view of a low score is no sign.
        is_repeated = snapshot.first.frame != snapshot.last.frame
        sign = snapshot.sign
        is_withdrawn |= not (is_repeated or sign.text or sign.score >= MIN_SINGLE_VIEW_SCORE)
        lines = [replace(line, track=None) for line in sign.lines if not is_withdrawn]
        snapshot = snapshot._replace(sign=replace(sign, lines=lines))
        return SnapshotEvent("ended", snapshot, is_withdrawn)


def _create_tracks(
    signs: Sequence[SignSnapshot],
    frame: TrackedFrame,
    observation: FrameObservation,
    camera: CameraModel | None,
    poses: PhotoPoses,
) -> list[_Track]:
    if not (camera and camera.fits_image(frame.info.size)):
        return [_Track(sign, sign, sign, True) for sign in signs]
    info, tracks, line_count = frame.info, [], 0
    trajectory = poses.compute_trajectory(camera.frame_id, np.array([info.stamp_ns]))
    pose = trajectory.poses[0] if trajectory else np.full((4, 4), np.nan)
    stds = poses.get_stds(info.stamp_ns or 0)
    polygons = np.array([state.line.polygon for state in frame.lines])
    outlined = observation.collect_outlined_indices()
    for sign in sorted(signs, key=lambda x: -x.box.area):
        tracks.append(track := _Track(sign, sign, sign, False))
        largest = sorted(sign.lines, key=lambda x: -np.ptp(x.polygon, axis=0).prod())
        for snapshot in largest[: min(_MAX_LINES_PER_SIGN, _MAX_LINES_PER_PHOTO - line_count)]:
            index = int(np.abs(polygons - snapshot.polygon).sum(axis=(1, 2)).argmin())
            (rays,) = compute_view_rays([LineView(info, snapshot.polygon, None)], camera)
            angle = min(math.dist(*rays[1:3]), math.dist(*rays[3:5]))
            if angle > 0:
                line = PhotoLine(
                    frame.lines[index].line, observation.lines[index].descriptor,
                    not snapshot.views, pose[:3, 3], pose[:3, :3] @ rays[0], angle, *stds,
                )  # fmt: skip
                track.lines.append(_Line(line, snapshot, info.frame))
            track.is_whole |= index in outlined and bool(sign.sign.text)
        line_count += len(track.lines)
    return tracks


def _match_lines(tracks: Sequence[_Track], detections: Sequence[_Track]) -> dict[_Line, _Line]:
    """The earlier line that each line of `detections` continues, if any."""
    old, new = ([line for x in items for line in x.lines] for items in (tracks, detections))
    costs = np.array([compute_match_cost(a.latest, b.latest) for a in old for b in new])
    costs = np.minimum(costs, MAX_COST).reshape(len(old), len(new))
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {new[column]: old[row] for row, column in pairs if costs[row, column] < MAX_COST}


def _add_detection(track: _Track, detection: _Track, matches: dict[_Line, _Line]) -> None:
    for line in detection.lines:
        if (earlier := matches.get(line)) and earlier in track.lines:
            track.lines.remove(earlier)
            views = earlier.snapshot.views + line.snapshot.views
            if len(views) > _MAX_VIEW_COUNT:  # during a stop, the views of the approach stay
                views = views[: _MAX_VIEW_COUNT - 1] + views[-1:]
            count = earlier.snapshot.detection_count + 1
            line.snapshot = line.snapshot._replace(views=views, detection_count=count)
        track.lines.append(line)
    track.lines.sort(key=lambda line: (-line.snapshot.detection_count, -line.frame))
    del track.lines[2 * _MAX_LINES_PER_SIGN + len(detection.lines) :]
    track.best = max(track.best, detection.best, key=_rank_view)
    track.latest, track.is_whole = detection.latest, track.is_whole or detection.is_whole


def _rank_view(view: SignSnapshot) -> tuple[bool, int, bool, float]:
    sign = view.sign
    confident = [x.text or "" for x in sign.lines if x.text_score >= _MIN_CONFIDENT_SCORE]
    return sign.value is not None, sum(map(len, confident)), sign.kind is not None, view.box.area
