"""The columns of a direction sign, and the arrow that applies to each of its lines."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence

from ..enumerations import DIRECTIONS, Direction
from ..geometry import Box
from ..tracking.signs.snapshots import ArrowSnapshot

_ROW_DISCOUNT = 4
"""An arrow applies to its whole row, so a horizontal gap is divided by this."""


def assign_columns(boxes: Sequence[Box], destinations: Sequence[Box]) -> list[int]:
    """Each line's column. A line between or across two columns is before or after all of them.

    Columns are separated where no destination is, between two that stand side by side.
    """
    columns: list[Box] = []
    for box in sorted(destinations):
        if columns and box.left < columns[-1].right:
            columns[-1] = columns[-1].enclose_box(box)
        else:
            columns.append(box)
    if len(columns) < 2 or max(x.top for x in columns) > min(x.bottom for x in columns):
        return [0] * len(boxes)

    def find_column(box: Box) -> int:
        gaps = [_measure_gap(box.left, box.right, x.left, x.right) for x in columns]
        if sum(gap < box.height for gap in gaps) > 1 and box not in destinations:
            return -1 if box.top < columns[0].centre.imag else len(columns)
        return gaps.index(min(gaps))

    return list(map(find_column, boxes))


def find_arrow(box: Box, arrows: Sequence[ArrowSnapshot]) -> Direction | None:
    """The direction for the line `box`: of the nearest arrow on its own part of the sign."""
    own = [x for x in arrows if x.region_box.compute_intersection(box) > box.area / 2] or arrows
    if not own:
        return None
    nearest = min(own, key=lambda arrow: _measure_distance(box, arrow.box))
    # A junction diagram has several heads, and each points at its own lines.
    heads = [x.direction for x in own if x.box.compute_iou(nearest.box) > 0.5]
    bearing = cmath.phase(1j * (box.centre - nearest.box.centre))
    return max(heads, key=lambda x: math.cos(DIRECTIONS.index(x) * math.pi / 4 - bearing))


def _measure_distance(line: Box, arrow: Box) -> float:
    x = _measure_gap(line.left, line.right, arrow.left, arrow.right)
    y = _measure_gap(line.centre.imag, line.centre.imag, arrow.top, arrow.bottom)
    return y + x / _ROW_DISCOUNT


def _measure_gap(start: float, stop: float, other_start: float, other_stop: float) -> float:
    return max(other_start - stop, start - other_stop, 0)
