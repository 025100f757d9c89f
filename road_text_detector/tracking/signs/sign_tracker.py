"""Sign identity: which panels and lines are one physical sign, and when it begins and ends."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, zip_longest
from typing import NamedTuple

from ...geometry import Box, is_attached_plate
from ...results import SignImages
from ...signs.observations import FrameObservation, LineObservation
from ...signs.panels.finder import Panel
from ..lines.history import LineState
from ..lines.line_tracker import TrackedFrame
from .confirmation import is_confirmable
from .reidentification import OutlineMatcher
from .reporting import Message, SignPolicy, make_snapshot, select_message
from .snapshots import SignSnapshot, SnapshotEvent, TrackedSigns
from .track import SignTrack

_MAX_UNDETECTED_SECONDS = 1.5
_MIN_FRAMES_TO_MOVE = 3
"""A line changes its sign after this many frames on another one's panel."""
_MAX_PLATE_SEARCH_COUNT = 32


class _Detection(NamedTuple):
    panel: Panel
    states: list[LineState]
    images: SignImages | None = None
    missed_rows: Sequence[LineObservation] | None = None


class SignTracker:
    """Sign ids are never reused."""

    def __init__(self) -> None:
        self._sign_ids = count(1)
        self._tracks: list[SignTrack] = []
        self._messages: dict[SignTrack, Message] = {}
        """What has last been reported of each confirmed track."""

    def update_signs(
        self, frame: TrackedFrame, observation: FrameObservation, policy: SignPolicy
    ) -> TrackedSigns:
        events: list[SnapshotEvent] = []
        detected = _add_views(self._assign_panels(frame, observation, policy), frame, policy)
        signs = []
        for track in detected:
            if track.id is None and is_confirmable(track, policy, has_ended=False):
                events.append(SnapshotEvent("confirmed", self._report_track(track, policy)))
                signs.append(events[-1].snapshot)
            elif track.id and policy.list_lines(track):
                signs.append(self._report_track(track, policy))
        for track in list(self._tracks):
            is_expired = frame.info.time_s - track.last.time_s > _MAX_UNDETECTED_SECONDS
            if not track.lines or (is_expired and frame.live_tracks.isdisjoint(track.lines)):
                events += self._end_track(track, policy)
        return TrackedSigns(signs, events)

    def end_tracks(self, policy: SignPolicy) -> TrackedSigns:
        return TrackedSigns([], [e for x in list(self._tracks) for e in self._end_track(x, policy)])

    def list_sign_ids(self) -> dict[int | None, int | None]:
        """The id of each line's sign, by the id of the line's track."""
        return {key: track.id for track in self._tracks for key in track.lines}

    def make_still_signs(
        self, frame: TrackedFrame, observation: FrameObservation, policy: SignPolicy
    ) -> TrackedSigns:
        """Each panel is one sign."""
        detections = _list_detections(frame, observation)
        views = {SignTrack(frame.info, x.panel.polygon): x for x in detections}
        signs = []
        for track in _add_views(views, frame, policy):
            if (message := select_message(track, policy)).states:
                track.id = next(self._sign_ids)
                signs.append(make_snapshot(track, policy, message, in_best_view=True))
        return TrackedSigns(signs, [])

    def _assign_panels(
        self, frame: TrackedFrame, observation: FrameObservation, policy: SignPolicy
    ) -> dict[SignTrack, _Detection]:
        """Each detected track's panel and lines. One wrong panel moves no confirmed sign's line."""
        if not frame.lines:
            return {}
        owners = {key: track for track in self._tracks for key in track.lines}
        detections = _list_detections(frame, observation)
        detections.sort(key=lambda x: -sum(state.detection_count for state in x.states))
        # A sign's line that looks unlike a sign in this one frame has no panel, but still counts.
        on_panel = {state.key for x in detections for state in x.states}
        detections += [
            _Detection(Panel(state.line.polygon, [], [], False), [state])
            for state in frame.lines
            if state.key in owners and state.key not in on_panel and state.is_text
            if state.line.category in policy.categories
        ]
        matcher, panels = OutlineMatcher(self._tracks, frame.info), dict[SignTrack, Panel]()
        parts: dict[SignTrack, list[_Detection]] = {}
        detections.sort(key=lambda x: not any(state.key in owners for state in x.states))
        for detection in detections:
            panel, states = detection[:2]
            known = [owners[state.key] for state in states if state.key in owners]
            target = min(known, key=_get_priority) if known else matcher.find_track(panel, panels)
            if target is None or (known and _are_separate(panel, panels.get(target, panel))):
                self._tracks.append(target := SignTrack(frame.info, panel.polygon))
            panels.setdefault(target, panel)
            for state in states:
                owner = _move_line(state, owners.get(state.key, target), target, states)
                parts.setdefault(owner, []).append(detection._replace(states=[state]))
        return {track: _merge_detections(detections) for track, detections in parts.items()}

    def _report_track(self, track: SignTrack, policy: SignPolicy) -> SignSnapshot:
        track.id = track.id or next(self._sign_ids)
        message = self._messages[track] = select_message(track, policy, self._messages.get(track))
        return make_snapshot(track, policy, message)

    def _end_track(self, track: SignTrack, policy: SignPolicy) -> list[SnapshotEvent]:
        self._tracks.remove(track)
        events = []
        if track.id is None and is_confirmable(track, policy, has_ended=True):
            events.append(SnapshotEvent("confirmed", self._report_track(track, policy)))
        if self._messages.pop(track, None):
            message = select_message(track, policy)
            snapshot = make_snapshot(track, policy, message, in_best_view=True)
            events.append(SnapshotEvent("ended", snapshot, is_withdrawn=not message.states))
        return events


def _list_detections(frame: TrackedFrame, observation: FrameObservation) -> list[_Detection]:
    """The panels that have a line of text or a symbol."""
    parts = zip_longest(observation.panels, observation.images, observation.missed_rows)
    return [
        _Detection(panel, states, images, rows)
        for panel, images, rows in parts
        for lines in [[frame.lines[index] for index in panel.line_indices]]
        if (states := [state for state in lines if state.is_text or state.is_symbol])
    ]


def _move_line(
    state: LineState, owner: SignTrack, target: SignTrack, neighbours: Sequence[LineState]
) -> SignTrack:
    """The sign of a line of `owner` that is on the panel of `target`, among `neighbours`."""
    if not (line := owner.lines.get(state.key)):
        return target
    line.disagreement_count = 0 if owner is target else line.disagreement_count + 1
    if line.disagreement_count < (1 if owner.id is None and target.lines else _MIN_FRAMES_TO_MOVE):
        return owner
    keys = {x.key for x in neighbours} & owner.lines.keys()
    if target.lines and {x.state.key for x in owner.visible} <= keys:
        target.absorb_lines(owner)  # the whole track is part of `target`
    else:
        del owner.lines[state.key]
    return target


def _merge_detections(parts: Sequence[_Detection]) -> _Detection:
    """The lines of all `parts`, on the best of their panels."""
    best = max(parts, key=lambda x: (x.panel.is_outlined, len(x.panel.line_indices)))
    return best._replace(states=[state for part in parts for state in part.states])


def _add_views(
    views: dict[SignTrack, _Detection], frame: TrackedFrame, policy: SignPolicy
) -> list[SignTrack]:
    for track, (panel, states, images, rows) in views.items():
        track.add_view(frame.info, states, panel, images)
        track.add_rows(rows or (), policy.reading)
    for track in views if len(views) <= _MAX_PLATE_SEARCH_COUNT else ():
        for other in views:
            if other is not track and is_attached_plate(other.box, track.box):
                track.plates[other] = track.plates.get(other, 0) + 1
    return list(views)


def _get_priority(track: SignTrack) -> tuple[bool, float]:
    """Sorts confirmed tracks first, and then older ones."""
    return track.id is None, track.first.time_s


def _are_separate(first: Panel, second: Panel) -> bool:
    if first is second or not (first.is_outlined and second.is_outlined):
        return False
    a, b = Box.enclose_polygon(first.polygon), Box.enclose_polygon(second.polygon)
    return a.compute_intersection(b) < 0.3 * min(a.area, b.area)
