"""Raycasting in four sectors, which finds each character's nearest neighbours of similar size."""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, float64, helper, kernel

_SECTOR_COUNT, HITS_PER_SECTOR = 4, 2
"""The sectors are right, down, left and up. Each keeps two hits, as the first may be clutter."""
NO_HIT = -1
_MAX_HEIGHT_RATIO = 3.5
_DUPLICATE_IOU = 0.65
_BAND_HEIGHT, _BAND_STRIDE = 16, float(1 << 17)


@helper
def project_hull(character: np.record, cos: float, sin: float) -> tuple[float32, float32]:
    """Return the minimum and maximum projection of the hull onto (cos, sin), from the centre."""
    low, high = float32(0), float32(0)
    for k in range(8):
        projection = character.hull_x[k] * float32(cos) + character.hull_y[k] * float32(sin)
        low, high = min(low, projection), max(high, projection)
    return low, high


@helper
def get_long_side(character: np.record) -> float32:
    return max(character.width, character.height)


@helper
def compute_intersection(a: np.record, b: np.record) -> float32:
    overlap_x = min((a.width + b.width) / 2 - abs(a.x - b.x), a.width, b.width)
    overlap_y = min((a.height + b.height) / 2 - abs(a.y - b.y), a.height, b.height)
    return float32(max(overlap_x, 0) * max(overlap_y, 0))


@helper
def compute_spatial_keys(rows: np.ndarray) -> np.ndarray:
    """Return float64 keys that sort CHARACTER rows by horizontal band, then by x."""
    keys = np.empty(len(rows))
    for i in range(len(rows)):
        keys[i] = int(rows[i].y / _BAND_HEIGHT) * _BAND_STRIDE + float64(rows[i].x)
    return keys


@compile_without_refcounts
def _find_lower_bound(keys: np.ndarray, key: float) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@compile_without_refcounts
def _find_neighbours(
    keys: np.ndarray, centre: np.record, radius_x: float, radius_y: float, out: np.ndarray
) -> int:
    """Write to `out` the indices within the radii of `centre`, and return their count.

    `keys` are sorted spatial keys. `radius_y` is rounded outwards to whole bands.
    """
    count, left, right = 0, max(centre.x - radius_x, 0), min(centre.x + radius_x, _BAND_STRIDE - 1)
    for band in range(
        int(max(centre.y - radius_y, 0) // _BAND_HEIGHT),
        int((centre.y + radius_y) // _BAND_HEIGHT) + 1,
    ):
        j = _find_lower_bound(keys, band * _BAND_STRIDE + left)
        while j < len(keys) and keys[j] <= band * _BAND_STRIDE + right:
            out[count], count, j = j, count + 1, j + 1
    return count


@kernel
def sort_characters(rows: np.ndarray) -> np.ndarray:
    """Return the indices of the CHARACTER rows by spatial key, without duplicates.

    A row is a duplicate if a higher-scoring one has nearly the same box.
    """
    unsorted_keys = compute_spatial_keys(rows)
    order = np.argsort(unsorted_keys, kind="mergesort")
    keys, neighbours = np.empty(len(rows)), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        keys[i] = unsorted_keys[order[i]]
    kept, count = np.empty(len(rows), np.int64), 0
    for i in range(len(rows)):
        a, kept[count], is_duplicate = rows[order[i]], order[i], False
        for j in neighbours[: _find_neighbours(keys, a, a.width / 3.0, a.height / 3.0, neighbours)]:
            b = rows[order[j]]
            if (b.score, j) > (a.score, i):
                intersection = compute_intersection(a, b)
                union = a.width * a.height + b.width * b.height - intersection
                is_duplicate |= intersection > _DUPLICATE_IOU * union
        count += not is_duplicate
    return kept[:count]


@helper
def cast_rays(
    rows: np.ndarray, keys: np.ndarray, max_distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each character's hits (int64 row indices, or NO_HIT) and their float32 costs.

    `rows` are CHARACTER rows sorted by their spatial `keys`. Both results have the shape
    (len(rows), 8): two slots per sector, by ascending cost. The cost is the gap plus 0.3 times the
    height difference, in pixels. The maximum gap is `max_distance` times the larger height,
    measured perpendicular to the ray.
    """
    hits = np.empty((len(rows), _SECTOR_COUNT * HITS_PER_SECTOR), np.int64)
    costs, neighbours = np.empty(hits.shape, float32), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        a = rows[i]
        for slot in range(hits.shape[1]):
            hits[i, slot], costs[i, slot] = NO_HIT, np.inf
        radius = get_long_side(a) * (1.5 + max_distance)
        for j in neighbours[: _find_neighbours(keys, a, radius, radius, neighbours)]:
            b = rows[j]
            dx, dy = b.x - a.x, b.y - a.y
            distance = np.sqrt(dx * dx + dy * dy)
            if distance > radius or distance < 0.2 * min(get_long_side(a), get_long_side(b)):
                continue
            sector = (0 if dx > 0 else 2) if abs(dx) >= abs(dy) else (1 if dy > 0 else 3)
            slot = HITS_PER_SECTOR * sector
            box_extents = (abs(dx) * (a.width + b.width) + abs(dy) * (a.height + b.height)) / 2
            if distance - box_extents / distance > costs[i, slot + HITS_PER_SECTOR - 1]:
                continue  # the box gap, a lower bound of the cost, already exceeds both hits
            cos, sin = dx / distance, dy / distance
            a_top, a_bottom = project_hull(a, -sin, cos)
            b_top, b_bottom = project_hull(b, -sin, cos)
            min_height = min(a_bottom - a_top, b_bottom - b_top)
            max_height = max(a_bottom - a_top, b_bottom - b_top)
            gap = distance - project_hull(a, cos, sin)[1] + project_hull(b, cos, sin)[0]
            if max_height > _MAX_HEIGHT_RATIO * min_height or gap > max_distance * max_height:
                continue
            hit, cost = j, float32(abs(gap) + 0.3 * (max_height - min_height))
            for k in range(slot, slot + HITS_PER_SECTOR):
                if cost < costs[i, k]:
                    hits[i, k], hit = hit, hits[i, k]
                    costs[i, k], cost = cost, costs[i, k]
    return hits, costs
