"""A uniform grid of axis-aligned boxes, which finds those that intersect a query box."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..nn.jit import compile_without_refcounts, helper, int64

_BOXES_PER_CELL = 4
Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class BoxGrid(NamedTuple):
    """Cell `c`, in row-major order, has the boxes `members[starts[c] : starts[c + 1]]`."""

    boxes: np.ndarray  # float64 (n, 4): Bounds
    layout: tuple[float, float, float, int, int]  # left, top, 1 / cell side, columns, rows
    starts: np.ndarray
    members: np.ndarray


@helper
def _locate_cell(
    layout: tuple[float, float, float, int, int], x: float, y: float
) -> tuple[int, int]:
    """Return the column and the row of the cell nearest to (x, y). NaN maps to the first."""
    left, top, scale, column_count, row_count = layout
    u, v = (x - left) * scale, (y - top) * scale
    return (
        int64(min(u, column_count - 1) if u > 0 else 0),
        int64(min(v, row_count - 1) if v > 0 else 0),
    )


@helper
def build_box_grid(boxes: np.ndarray) -> BoxGrid:
    """Index the float64 `boxes`. A cell is at least as large as the mean box."""
    left, top, right, bottom, total_area = np.inf, np.inf, -np.inf, -np.inf, 0.0
    for i in range(len(boxes)):
        left, top = min(left, boxes[i, 0]), min(top, boxes[i, 1])
        right, bottom = max(right, boxes[i, 2]), max(bottom, boxes[i, 3])
        total_area += (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1])
    area = max(_BOXES_PER_CELL * (right - left) * (bottom - top), total_area)
    scale = np.sqrt(len(boxes) / area)
    max_counts = int64(len(boxes) + 1)
    column, row = _locate_cell((left, top, scale, max_counts, max_counts), right, bottom)
    layout = (left, top, scale, column + 1, min(row + 1, max_counts // (column + 1) + 1))

    # A counting sort: the first pass counts each cell's members, and the second writes them.
    starts, members = np.zeros(layout[3] * layout[4] + 2, np.int64), np.empty(0, np.int64)
    for is_writing in (False, True):
        for i in range(len(boxes)):
            first_column, first_row = _locate_cell(layout, boxes[i, 0], boxes[i, 1])
            last_column, last_row = _locate_cell(layout, boxes[i, 2], boxes[i, 3])
            for row in range(first_row, last_row + 1):
                for cell in range(
                    row * layout[3] + first_column, row * layout[3] + last_column + 1
                ):
                    if is_writing:
                        members[starts[cell + 1]] = i
                    starts[cell + 2 - is_writing] += 1
        if not is_writing:
            for cell in range(1, len(starts)):
                starts[cell] += starts[cell - 1]
            members = np.empty(starts[-1], np.int64)
    return BoxGrid(boxes, layout, starts, members)


@compile_without_refcounts
def find_intersecting_boxes(grid: BoxGrid, query: Bounds, out: np.ndarray) -> int:
    """Write the index of each box that intersects `query` to `out`, and return their count."""
    boxes, layout, starts, members = grid
    left, top, right, bottom = query
    first_column, first_row = _locate_cell(layout, left, top)
    last_column, last_row = _locate_cell(layout, right, bottom)
    count = 0
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            cell = row * layout[3] + column
            for i in members[starts[cell] : starts[cell + 1]]:
                x, y = max(left, boxes[i, 0]), max(top, boxes[i, 1])
                is_inside = (x <= min(right, boxes[i, 2])) & (y <= min(bottom, boxes[i, 3]))
                # Only the cell of the intersection's top left corner reports the box.
                if is_inside and _locate_cell(layout, x, y) == (column, row):
                    out[count] = i
                    count += 1
    return count
