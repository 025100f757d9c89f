"""The reading order of the text lines on a sign."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_MAX_ROW_OFFSET = 0.5
"""The largest offset across the baseline between neighbours in a row, in mean line heights."""
_MAX_OVERLAP = 0.5
"""The largest overlap along the baseline between neighbours, in widths of the narrower one."""
_OPEN_ROW_COUNT = 4
"""How many of the latest rows a line may join. Under perspective, rows interleave in y."""


class _Box(NamedTuple):
    """A line's box. Points and vectors are complex numbers, x + yj."""

    centre: complex
    baseline: complex
    """The direction from left to right, weighted by width²: a short box's angle is unreliable."""
    width: float
    height: float


def sort_reading_order(polygons: Sequence[np.ndarray] | np.ndarray) -> list[int]:
    """The indices of `polygons` by row from top to bottom, and from left to right in each row.

    Each polygon has the shape (4, 2), clockwise from the top left. Rows follow the lines' own
    baselines, so the sign may be rotated or seen in perspective.
    """
    if len(polygons) < 2:
        return list(range(len(polygons)))
    boxes = [_measure_box(polygon) for polygon in polygons]
    baseline = sum(box.baseline for box in boxes) or 1
    positions = [box.centre / baseline for box in boxes]
    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda i: positions[i].imag):
        for row in reversed(rows[-_OPEN_ROW_COUNT:]):
            nearest = min(row, key=lambda i: abs(positions[i] - positions[index]))
            if _is_same_row(boxes[nearest], boxes[index], baseline / len(boxes)):
                row.append(index)
                break
        else:
            rows.append([index])
    rows.sort(key=lambda row: sum(positions[i].imag for i in row) / len(row))
    return [index for row in rows for index in sorted(row, key=lambda i: positions[i].real)]


def _measure_box(polygon: np.ndarray) -> _Box:
    top_left, top_right, bottom_right, bottom_left = (complex(*p) for p in polygon.tolist())
    along = (top_right - top_left + bottom_right - bottom_left) / 2
    across = (bottom_left - top_left + bottom_right - top_right) / 2
    return _Box((top_left + bottom_right) / 2, along * abs(along), abs(along), abs(across))


def _is_same_row(first: _Box, second: _Box, mean_baseline: complex) -> bool:
    baseline = first.baseline + second.baseline + mean_baseline / 4 or 1
    offset = (second.centre - first.centre) * abs(baseline) / baseline
    overlap = (first.width + second.width) / 2 - abs(offset.real)
    is_level = abs(offset.imag) <= _MAX_ROW_OFFSET * (first.height + second.height) / 2
    return is_level and overlap <= _MAX_OVERLAP * min(first.width, second.width)
