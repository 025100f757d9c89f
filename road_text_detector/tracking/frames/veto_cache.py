"""The results of the recogniser's veto by position, so that a line is checked once a second."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...geometry import Box
from ...results import TextLine

_MAX_CHECKS_PER_FRAME = 8
_MAX_AGE_S = 1.0
_MIN_OVERLAP = 0.6


class _CheckResult(NamedTuple):
    box: Box
    time_s: float
    is_non_text: bool


class VetoCache:
    def __init__(self) -> None:
        self._results: list[_CheckResult] = []

    def find_non_text(
        self, lines: Sequence[TextLine], time_s: float, is_non_text: Callable[[TextLine], bool]
    ) -> list[TextLine]:
        """Those of `lines` that show no text. In a crowded frame, only the weakest are checked."""
        self._results = [r for r in self._results if time_s - r.time_s < _MAX_AGE_S]
        non_text = []
        for line in sorted(lines, key=lambda line: line.score)[:_MAX_CHECKS_PER_FRAME]:
            box = Box.enclose_polygon(line.polygon)
            result = next((r for r in self._results if _is_same_area(box, r.box)), None)
            if result is None:
                self._results.append(result := _CheckResult(box, time_s, is_non_text(line)))
            if result.is_non_text:
                non_text.append(line)
        return non_text


def _is_same_area(box: Box, other: Box) -> bool:
    is_similar = 0.5 < box.height / other.height < 2
    return is_similar and box.compute_intersection(other) > _MIN_OVERLAP * box.area
