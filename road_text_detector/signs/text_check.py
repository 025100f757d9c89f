"""A veto by the recogniser's network on false lines that are not read, such as a vehicle's vents.

Only the highest probabilities are used, not their classes, so no text is decoded.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import Box
from ..recognition.crops import extract_crop
from ..recognition.recogniser import load_built_in_recogniser
from ..results import TextLine

MIN_NON_TEXT_PROBABILITY = 0.9
_MIN_CHARACTER_PROBABILITY = 0.8
_MAX_NOISE_CONTRAST = 5.0
"""The standard deviation along a row, in grey levels."""
_MAX_CHECKED_ASPECT = 2.5
"""Of a longer line, only a central segment of this many heights is checked."""
_MAX_CHECKS_PER_FRAME = 8
_MAX_AGE_S = 1.0
_MIN_OVERLAP = 0.6


class _CheckResult(NamedTuple):
    box: Box
    time_s: float
    is_non_text: bool


class TextCheck:
    """Remembers its results by position, so that a stream's line is checked about once a second."""

    def __init__(self) -> None:
        self._results: list[_CheckResult] = []

    def find_non_text(
        self, image: np.ndarray, lines: Sequence[TextLine], time_s: float
    ) -> list[TextLine]:
        """Those of `lines` that show no text. In a crowded frame, only the weakest are checked."""
        self._results = [r for r in self._results if 0 <= time_s - r.time_s < _MAX_AGE_S]
        non_text = []
        for line in sorted(lines, key=lambda line: line.score)[:_MAX_CHECKS_PER_FRAME]:
            box = Box.enclose_polygon(line.polygon)
            result = next((r for r in self._results if _is_same_area(box, r.box)), None)
            if result is None:
                result = _CheckResult(box, time_s, _is_non_text(image, line))
                self._results.append(result)
            if result.is_non_text:
                non_text.append(line)
        return non_text


def _is_non_text(image: np.ndarray, line: TextLine) -> bool:
    """Streaks of sensor noise resemble illegible text, so a faint line needs a clear character."""
    pixels = extract_crop(image, _select_segment(line)).image
    labels, probabilities = load_built_in_recogniser().compute_lattice(pixels)
    if (probabilities * (labels == 0)).sum(axis=1).prod() >= MIN_NON_TEXT_PROBABILITY:
        return True
    contrast = pixels[len(pixels) // 4 : -(len(pixels) // 4)].std(axis=1).mean()
    best_probability = (probabilities * (labels != 0)).max()
    return bool(contrast < _MAX_NOISE_CONTRAST and best_probability < _MIN_CHARACTER_PROBABILITY)


def _select_segment(line: TextLine) -> TextLine:
    polygon = np.roll(line.polygon, -1, axis=0) if line.is_vertical else line.polygon
    length, height = TextLine(polygon, 0).size
    inset = (
        (polygon[1] - polygon[0]) * max(1 - _MAX_CHECKED_ASPECT * height / max(length, 1), 0) / 2
    )
    segment = polygon + np.array([inset, -inset, -inset, inset])
    return TextLine(segment, line.score, axis=TextLine(segment, 0).theta, polarity=line.polarity)


def _is_same_area(box: Box, other: Box) -> bool:
    is_similar = 0.5 < box.height / other.height < 2
    return is_similar and box.compute_intersection(other) > _MIN_OVERLAP * box.area
