"""Overlap tests and non-maximum suppression (NMS) for LINE rows."""

from __future__ import annotations

import numpy as np

from ..nn.jit import float64, helper, kernel
from .box_grid import Bounds, BoxGrid, build_box_grid, find_intersecting_boxes

NO_LINE = -1
_SAMPLES_ALONG, _SAMPLES_ACROSS = 12, 5


def suppress_non_maxima(
    rows: np.ndarray, priority: np.ndarray, max_overlap: float, min_height_ratio: float = 0.0
) -> np.ndarray:
    """Return the indices of the lines that greedy NMS keeps, by descending `priority`.

    Overlap is the intersection as a fraction of the smaller line's area. Two lines whose heights
    have a ratio below `min_height_ratio` do not suppress each other.
    """
    return _suppress_in_order(
        rows, (-priority).argsort(kind="stable"), max_overlap, min_height_ratio
    )


@kernel
def find_covering_lines(rows: np.ndarray, covers: np.ndarray, max_overlap: float) -> np.ndarray:
    """Return for each row the index of a line of `covers` that has over `max_overlap` of its area.

    The index is NO_LINE if there is none.
    """
    indices, neighbours = np.full(len(rows), NO_LINE), np.empty(len(rows), np.int64)
    grid = build_line_grid(rows)
    for j in range(len(covers)):
        for i in neighbours[: find_intersecting_boxes(grid, compute_bounds(covers[j]), neighbours)]:
            if indices[i] == NO_LINE and estimate_overlap(rows[i], covers[j]) > max_overlap:
                indices[i] = j
    return indices


@kernel
def _suppress_in_order(
    rows: np.ndarray, order: np.ndarray, max_overlap: float, min_height_ratio: float
) -> np.ndarray:
    """Filter the int64 indices `order` in place. Invariant: order[:kept_count] are kept."""
    is_decided, neighbours = np.zeros(len(rows), np.bool_), np.empty(len(rows), np.int64)
    grid, kept_count = build_line_grid(rows), 0
    for i in order:
        if is_decided[i]:
            continue
        kept, is_decided[i], order[kept_count] = rows[i], True, i
        kept_count += 1
        for j in neighbours[: find_intersecting_boxes(grid, compute_bounds(kept), neighbours)]:
            line = rows[j]
            low, high = min(line.height, kept.height), max(line.height, kept.height)
            if not is_decided[j] and low >= min_height_ratio * high:
                is_smaller = line.length * line.height <= kept.length * kept.height
                smaller, larger = (line, kept) if is_smaller else (kept, line)
                is_decided[j] = estimate_overlap(smaller, larger) > max_overlap
    return order[:kept_count]


@helper
def build_line_grid(rows: np.ndarray) -> BoxGrid:
    boxes = np.empty((len(rows), 4))
    for i in range(len(rows)):
        boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3] = compute_bounds(rows[i])
    return build_box_grid(boxes)


@helper
def compute_bounds(line: np.record) -> Bounds:
    cos, sin = abs(np.cos(line.angle)), abs(np.sin(line.angle))
    length, height = float64(line.length) / 2, float64(line.height) / 2 + abs(line.bend)
    dx, dy = length * cos + height * sin, length * sin + height * cos
    return line.x - dx, line.y - dy, line.x + dx, line.y + dy


@helper
def estimate_overlap(line: np.record, other: np.record) -> float:
    """Return the fraction of a grid of points in `line` that lies inside `other`."""
    dx, dy = line.x - other.x, line.y - other.y
    cos, sin = np.cos(other.angle), np.sin(other.angle)
    u, v = dx * cos + dy * sin, dy * cos - dx * sin
    cos, sin = np.cos(line.angle - other.angle), np.sin(line.angle - other.angle)
    if 2 * abs(v) > other.height + line.height + abs(sin) * line.length + 2 * abs(other.bend):
        return 0.0
    inside_count = 0
    for i in range(_SAMPLES_ALONG):
        along = line.length * ((i + 0.5) / _SAMPLES_ALONG - 0.5)
        for j in range(_SAMPLES_ACROSS):
            across = line.height * ((j + 0.5) / _SAMPLES_ACROSS - 0.5)
            # `position` is -1 and 1 at the ends of `other`; `offset` is in pixels from its arc.
            position = 2 * (u + along * cos - across * sin) / other.length
            offset = v + along * sin + across * cos - other.bend * position * position
            inside_count += (abs(position) <= 1) & (2 * abs(offset) <= other.height)
    return inside_count / (_SAMPLES_ALONG * _SAMPLES_ACROSS)
