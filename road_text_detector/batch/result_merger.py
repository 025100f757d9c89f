"""Gives the recordings of a run unique ids and one map. They must arrive in input order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..location.sign_map import SignMap
from ..results import FrameResult, Sign, SignEvent, TextLine
from .recording_processor import SignPass


class ResultMerger:
    def __init__(self) -> None:
        self._map, self._recording_index = SignMap(), 0
        self._track_offset = self._sign_offset = self._max_track = self._max_sign = 0
        self._time_offset_s = self._max_time_s = 0.0

    def merge_frame(self, result: FrameResult, passes: Mapping[int, SignPass]) -> FrameResult:
        limit = result.speed_limit
        return replace(
            result,
            lines=list(map(self._shift_line, result.lines)),
            signs=list(map(self._shift_sign, result.signs)),
            events=self.merge_events(result.events, passes),
            speed_limit=limit and replace(limit, sign_id=limit.sign_id + self._sign_offset),
        )

    def merge_events(
        self, events: Iterable[SignEvent], passes: Mapping[int, SignPass]
    ) -> list[SignEvent]:
        merged_events = []
        for event in events:
            sign = self._shift_sign(event.sign)
            if event.kind == "ended" and event.sign.id in passes:
                estimate, (first_s, last_s) = passes[event.sign.id]
                estimate = estimate._replace(buffer_id=self._recording_index)
                times_s = first_s + self._time_offset_s, last_s + self._time_offset_s
                sign = replace(sign, map_point=self._map.add_sign(sign, estimate, times_s))
                self._max_time_s = max(self._max_time_s, times_s[1])
            merged_events.append(replace(event, sign=sign))
        return merged_events

    def end_recording(self) -> None:
        self._track_offset, self._sign_offset = self._max_track, self._max_sign
        self._recording_index, self._time_offset_s = self._recording_index + 1, self._max_time_s + 1

    def _shift_line(self, line: TextLine) -> TextLine:
        track = line.track and line.track + self._track_offset
        self._max_track = max(self._max_track, track or 0)
        return replace(line, track=track, sign=line.sign and line.sign + self._sign_offset)

    def _shift_sign(self, sign: Sign) -> Sign:
        sign_id = sign.id + self._sign_offset
        self._max_sign = max(self._max_sign, sign_id)
        return replace(sign, id=sign_id, lines=list(map(self._shift_line, sign.lines)))
