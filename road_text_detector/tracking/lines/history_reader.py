"""Gives the crops of lines to the recogniser, and decides which lines may show their text."""

from __future__ import annotations

from collections.abc import Iterable

from ...recognition.line_reader import LineReader
from .history import LineHistory


class HistoryReader:
    def __init__(self, reader: LineReader, reads_plates: bool) -> None:
        self._reader, self._reads_plates = reader, reads_plates

    def read_tracked_lines(self, histories: Iterable[LineHistory], interval_s: float) -> None:
        for history in histories:
            if history.crop and self.may_have_text(history):
                history.text.offer_crop(self._reader, history.crop, history.descriptor, interval_s)

    def read_isolated_lines(self, histories: Iterable[LineHistory]) -> None:
        """Read the lines of a still image, or the rows that a panel's second search has found."""
        for history in histories:
            if history.crop and self.may_have_text(history):
                history.text.offer_isolated_crop(self._reader, history.crop)

    def finish_lines(self, histories: Iterable[LineHistory]) -> None:
        for history in histories:
            history.text.finish_reading(self._reader)

    def may_have_text(self, history: LineHistory) -> bool:
        return self._reads_plates or history.category != "plate"
