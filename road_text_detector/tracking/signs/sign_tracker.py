"""Sign identity: which tracked lines form one physical sign, and the events of its life."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from ...geometry import Box, Similarity
from ...results import Sign, SignEvent, SignImages
from ...signs.observations import FrameInfo, FrameObservation, LineObservation
from ...signs.panels.finder import Panel
from ..lines.history import LineHistory
from ..lines.history_reader import HistoryReader
from .confirmation import is_confirmable, is_confirmable_at_end
from .reidentification import find_nearest_tracks, match_tracks
from .track import SignTrack

_MAX_UNDETECTED_SECONDS = 1.5
_MIN_FRAMES_TO_JOIN = 3
_MIN_FRAMES_TO_SPLIT = 6
_MAX_REIDENTIFICATION_CANDIDATES = 12


class PanelDetection(NamedTuple):
    panel: Panel
    histories: list[LineHistory]
    images: SignImages | None
    missed_rows: Sequence[LineObservation] = ()


def collect_panels(
    observation: FrameObservation, histories: Sequence[LineHistory]
) -> list[PanelDetection]:
    """The panels that have a verified line. `histories` has one item for each observed line."""
    detections = [
        PanelDetection(
            panel,
            [histories[i] for i in panel.line_indices if histories[i].is_verified],
            images,
            rows or (),
        )
        for panel, images, rows in zip_longest(
            observation.panels, observation.images, observation.missed_rows
        )
    ]
    return [detection for detection in detections if detection.histories]


class SignTracker:
    def __init__(self, sign_ids: Iterator[int]) -> None:
        self.accepted_categories = ["sign"]
        """The categories of the lines that form signs. Tracks share this list."""
        self.reader: HistoryReader | None = None
        self._sign_ids = sign_ids
        self._tracks: dict[SignTrack, None] = {}  # an ordered set
        self._owners: dict[LineHistory, SignTrack] = {}
        self._disagreements: Counter[LineHistory] = Counter()
        self._events: list[SignEvent] = []
        self._tracks_by_id: dict[int, SignTrack] = {}

    def get_track(self, sign_id: int) -> SignTrack:
        """The track of a sign that is open, or that the latest call has ended."""
        return self._tracks_by_id[sign_id]

    def get_sign_id(self, history: LineHistory) -> int | None:
        track = self._owners.get(history)
        return track.id if track and history.category in self.accepted_categories else None

    def update_signs(
        self,
        info: FrameInfo,
        histories: Sequence[LineHistory],
        detections: Sequence[PanelDetection],
        live: set[LineHistory],
    ) -> tuple[list[Sign], list[SignEvent]]:
        """Process one frame. Returns the confirmed signs in it, and its events.

        `histories` are those of the frame's lines, and `live` those whose tracks may continue.
        """
        self._forget_ended_tracks()
        for track in self._tracks:
            track.pool_categories()
        self._assign_lines(info, detections)
        # A sign's line that looks unlike a sign in this one frame has no panel, but still counts.
        on_panel = {history for detection in detections for history in detection.histories}
        others = [
            PanelDetection(Panel(history.line.polygon, [], [], False), [history], None)
            for history in histories
            if history not in on_panel
            and history in self._owners
            and history.category in self.accepted_categories
        ]
        self._add_views(info, [*others, *detections])
        self._add_rows(detections)
        self._reidentify_tracks(info)
        signs = [
            sign
            for track in self._tracks
            if track.last is info and (sign := self._report_track(track))
        ]
        for track in list(self._tracks):
            is_expired = info.time_s - track.last.time_s > _MAX_UNDETECTED_SECONDS
            if not track.histories or (is_expired and live.isdisjoint(track.histories)):
                self._end_track(track)
        self._owners = {history: track for track in self._tracks for history in track.histories}
        self._disagreements = Counter(
            {h: n for h, n in self._disagreements.items() if n and h in live}
        )
        events, self._events = self._events, []
        return signs, events

    def end_tracks(self) -> list[SignEvent]:
        self._forget_ended_tracks()
        for track in list(self._tracks):
            self._end_track(track)
        events, self._events, self._owners = self._events, [], {}
        return events

    def _forget_ended_tracks(self) -> None:
        self._tracks_by_id = {track.id: track for track in self._tracks if track.id}

    def _assign_lines(self, info: FrameInfo, detections: Sequence[PanelDetection]) -> None:
        """Give each line an owner. One wrong panel changes none: that takes several frames."""
        main_panels: dict[SignTrack, Panel] = {}
        for panel, histories, *_ in sorted(detections, key=_count_detections, reverse=True):
            owners = [self._owners[history] for history in histories if history in self._owners]
            owner = min(owners, key=_get_track_priority) if owners else self._start_track(info)
            for history in histories:
                self._owners.setdefault(history, owner)
            if _are_separate(panel, main_panels.setdefault(owner, panel)):
                self._disagreements.update(histories)
                if max(self._disagreements[h] for h in histories) >= _MIN_FRAMES_TO_SPLIT:
                    self._transfer_lines(histories, self._start_track(info))
            else:
                self._join_lines(histories, owner)

    def _join_lines(self, histories: Sequence[LineHistory], owner: SignTrack) -> None:
        """Move `histories`, which share a panel, to `owner` after enough such frames."""
        for history in histories:
            previous = self._owners[history]
            self._disagreements[history] = (
                0 if previous is owner else self._disagreements[history] + 1
            )
            if self._disagreements[history] < (1 if previous.id is None else _MIN_FRAMES_TO_JOIN):
                continue
            if not set(previous.visible) <= set(histories):
                self._transfer_lines([history], owner)
                continue
            # The whole track is part of `owner`, and so are its undetected lines.
            moved, previous.histories = previous.histories, []
            self._transfer_lines(moved, owner)
            if previous.last is owner.last:
                owner.histories += moved

    def _start_track(self, info: FrameInfo) -> SignTrack:
        track = SignTrack(info, self.accepted_categories)
        self._tracks[track] = None
        return track

    def _transfer_lines(self, histories: Sequence[LineHistory], track: SignTrack) -> None:
        for history in histories:
            self._owners[history].remove_history(history)
            self._owners[history], self._disagreements[history] = track, 0

    def _add_views(self, info: FrameInfo, detections: Sequence[PanelDetection]) -> None:
        visible: dict[SignTrack, list[LineHistory]] = {}
        main_detections: dict[SignTrack, PanelDetection] = {}
        for detection in sorted(detections, key=lambda d: (d.panel.is_outlined, len(d.histories))):
            for history in detection.histories:
                visible.setdefault(self._owners[history], []).append(history)
                main_detections[self._owners[history]] = detection
        for track, histories in visible.items():
            track.add_view(
                info, histories, main_detections[track].panel, main_detections[track].images
            )

    def _add_rows(self, detections: Sequence[PanelDetection]) -> None:
        for detection in detections:
            if self.reader and detection.missed_rows:
                track = self._owners[detection.histories[0]]
                self.reader.read_isolated_lines(track.add_rows(detection.missed_rows))

    def _reidentify_tracks(self, info: FrameInfo) -> None:
        """Merge each unconfirmed track of this frame into an earlier track of the same sign."""
        unconfirmed = [t for t in self._tracks if t.id is None and t.last is info]
        if not unconfirmed or len(self._tracks) < 2:
            return
        nearest = find_nearest_tracks(unconfirmed, list(self._tracks))
        for track, neighbours in zip(unconfirmed, nearest, strict=True):
            priority = _get_track_priority(track)
            candidates = [
                t
                for t in neighbours
                if t.histories and _get_track_priority(t) < priority and t in self._tracks
            ]
            matches: list[tuple[float, Similarity, SignTrack]] = [
                (*match, candidate)
                for candidate in candidates[:_MAX_REIDENTIFICATION_CANDIDATES]
                if (match := match_tracks(candidate, track))
            ]
            if matches:
                _, transform, earlier = min(matches, key=lambda match: match[0])
                earlier.absorb_track(track, transform)
                del self._tracks[track]

    def _report_track(self, track: SignTrack) -> Sign | None:
        if track.id is None:
            is_ready = is_confirmable(track, self.reader is not None)
            return self._announce_sign("confirmed", track) if is_ready else None
        if not track.accepted_histories:
            return None
        if track.has_new_text():
            return self._announce_sign("updated", track)
        return track.make_sign(self.reader is not None)

    def _announce_sign(self, kind: Literal["confirmed", "updated"], track: SignTrack) -> Sign:
        track.id = track.id or next(self._sign_ids)
        self._tracks_by_id[track.id] = track
        sign = track.make_sign(self.reader is not None)
        track.record_announcement(sign)
        self._events.append(SignEvent(kind, sign))
        return sign

    def _end_track(self, track: SignTrack) -> None:
        del self._tracks[track]
        if self.reader:
            self.reader.finish_lines(track.accepted_histories)
        if track.id is None and is_confirmable_at_end(track):
            self._announce_sign("confirmed", track)
        if track.id is not None:
            sign = track.make_sign(self.reader is not None, in_best_view=True)
            self._events.append(SignEvent("ended", sign, is_withdrawn=not sign.lines))


def _get_track_priority(track: SignTrack) -> tuple[bool, float]:
    """Sorts confirmed tracks first, and then older ones."""
    return track.id is None, track.first.time_s


def _count_detections(detection: PanelDetection) -> int:
    return sum(history.detection_count for history in detection.histories)


def _are_separate(first: Panel, second: Panel) -> bool:
    if first is second or not (first.is_outlined and second.is_outlined):
        return False
    a, b = Box.enclose_polygon(first.polygon), Box.enclose_polygon(second.polygon)
    return a.compute_intersection(b) < 0.3 * min(a.area, b.area)
