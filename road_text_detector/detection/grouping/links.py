"""Candidate links between neighbouring characters, and their features."""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, float64, helper, kernel
from ..characters.features import approximate_log2
from ..characters.table import Characters
from .raycast import (
    HITS_PER_SECTOR,
    NO_HIT,
    cast_rays,
    compute_intersection,
    compute_spatial_keys,
    get_long_side,
    project_hull,
    sort_characters,
)

LINK_FEATURE_COUNT = 32

# The columns of the link features. Ratios are logarithms, and distances are relative to height.
(
    _ABS_SINE, _SQUARED_SINE, GAP, _DISTANCE, _LOG_HEIGHT, _HEIGHT_RATIO, _LOG_WIDTH_A,
    _LOG_WIDTH_B, _BOX_HEIGHT_RATIO, _BASELINE_OFFSET, _TOP_OFFSET, _STROKE_RATIO, _STROKE_SUM,
    _FOREGROUND_DIFFERENCE, _BACKGROUND_DIFFERENCE, _MIN_SCORE, _MAX_SCORE, _OVERLAP,
    _MIN_COLLINEAR, _MAX_COLLINEAR, _MIN_PERPENDICULAR, _MAX_PERPENDICULAR, _GAP_OVER_MIN_COST,
    _GAP_OVER_MAX_COST, _AREA_RATIO, _SIZE_RATIO, _LOG_ELONGATION_A, _LOG_ELONGATION_B,
    _OCCUPANCY_A, _OCCUPANCY_B, _IS_MUTUAL, _HIT_RANK,
) = range(32)  # fmt: skip
AGREEMENT_COLUMNS = [
    GAP, _HEIGHT_RATIO, _STROKE_RATIO, _FOREGROUND_DIFFERENCE, _BACKGROUND_DIFFERENCE, _MIN_SCORE,
    _GAP_OVER_MIN_COST,
]  # fmt: skip
"""The link features that `characterness` uses."""


def find_candidate_links(
    characters: Characters, max_distance: float
) -> tuple[Characters, np.ndarray, np.ndarray]:
    """Return the deduplicated characters, the index pairs that rays link, and their features."""
    order = sort_characters(characters.rows)
    rows = characters.rows.take(order)
    pairs, features = _find_links(rows, float(max_distance))
    return Characters(rows, characters.features.take(order, axis=0)), pairs, features


@kernel
def _find_links(rows: np.ndarray, max_distance: float) -> tuple[np.ndarray, np.ndarray]:
    hits, costs = cast_rays(rows, compute_spatial_keys(rows), max_distance)
    return _compute_link_features(rows, hits, costs)


@compile_without_refcounts
def _is_hit(hits: np.ndarray, source: int, target: int) -> bool:
    found = False
    for hit in hits[source]:
        found |= hit == target
    return found


@compile_without_refcounts
def _measure_context(
    rows: np.ndarray, hits: np.ndarray, costs: np.ndarray, i: int, cos: float, sin: float
) -> tuple[float, float, float]:
    """Return the support for a line through character `i`, and its lowest hit cost.

    The first two values are the support from neighbours along (cos, sin), and perpendicular to it.
    """
    a, collinear, perpendicular, min_cost = rows[i], 0.0, 0.0, np.inf
    for slot in range(hits.shape[1]):
        if hits[i, slot] != NO_HIT:
            b = rows[hits[i, slot]]
            dx, dy = b.x - a.x, b.y - a.y
            along = (dx * cos + dy * sin) / np.sqrt(dx * dx + dy * dy)
            a_size, b_size = get_long_side(a), get_long_side(b)
            similarity = b.score * min(a_size, b_size) / max(a_size, b_size)
            similarity /= 1 + costs[i, slot] / a_size
            collinear = max(collinear, similarity * max(along, 0) ** 8)
            perpendicular = max(perpendicular, similarity * (1 - along * along) ** 2)
            min_cost = min(min_cost, costs[i, slot])
    return collinear, perpendicular, min_cost


@helper
def _compute_link_features(
    rows: np.ndarray, hits: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the int64 (n, 2) linked pairs, left character first, and their float32 features.

    `hits` and `costs` come from `cast_rays`. A pair that is hit in both directions is listed once.
    """
    pairs = np.empty((hits.size, 2), np.int64)
    features = np.empty((hits.size, LINK_FEATURE_COUNT), float32)
    count = 0
    for source in range(len(rows)):
        for slot in range(hits.shape[1]):
            target = hits[source, slot]
            if target == NO_HIT:
                continue
            is_mutual = _is_hit(hits, target, source)
            if is_mutual and target < source:
                continue
            i, j = (source, target) if rows[source].x <= rows[target].x else (target, source)
            pairs[count, 0], pairs[count, 1] = i, j
            _write_link_features(rows, hits, costs, i, j, features[count])
            features[count, _IS_MUTUAL] = is_mutual
            features[count, _HIT_RANK] = slot % HITS_PER_SECTOR
            count += 1
    return pairs[:count], features[:count]


@compile_without_refcounts
def _write_link_features(
    rows: np.ndarray, hits: np.ndarray, costs: np.ndarray, i: int, j: int, out: np.ndarray
) -> None:
    a, b = rows[i], rows[j]
    dx, dy = b.x - a.x, b.y - a.y
    distance = np.sqrt(dx * dx + dy * dy)
    cos, sin = dx / distance, dy / distance
    (a_top, a_bottom), (b_top, b_bottom) = project_hull(a, -sin, cos), project_hull(b, -sin, cos)
    (a_back, a_front), (b_back, b_front) = project_hull(a, cos, sin), project_hull(b, cos, sin)
    a_height, b_height = a_bottom - a_top, b_bottom - b_top
    height, box_height = max(a_height, b_height), max(a.height, b.height)
    gap = distance - a_front + b_back
    contrast = max(a.background - a.foreground, b.background - b.foreground, 4)
    a_collinear, a_perpendicular, a_min_cost = _measure_context(
        rows, hits, costs, i, -float64(cos), -float64(sin)
    )
    b_collinear, b_perpendicular, b_min_cost = _measure_context(
        rows, hits, costs, j, float64(cos), float64(sin)
    )

    out[_ABS_SINE] = abs(sin)
    out[_SQUARED_SINE] = sin * sin
    out[GAP] = max(gap / height, -2)
    out[_DISTANCE] = min(distance / height, 6)
    out[_LOG_HEIGHT] = approximate_log2(height)
    out[_HEIGHT_RATIO] = abs(approximate_log2(a_height / b_height))
    out[_LOG_WIDTH_A] = approximate_log2((a_front - a_back) / height)
    out[_LOG_WIDTH_B] = approximate_log2((b_front - b_back) / height)
    out[_BOX_HEIGHT_RATIO] = approximate_log2(a.height / b.height)
    out[_BASELINE_OFFSET] = min(abs(dy + (b.height - a.height) / 2) / box_height, 1)
    out[_TOP_OFFSET] = min(abs(dy - (b.height - a.height) / 2) / box_height, 1)
    out[_STROKE_RATIO] = abs(approximate_log2(a.stroke_width / b.stroke_width))
    out[_STROKE_SUM] = (a.stroke_width + b.stroke_width) / height
    out[_FOREGROUND_DIFFERENCE] = min(abs(a.foreground - b.foreground) / contrast, 2)
    out[_BACKGROUND_DIFFERENCE] = min(abs(a.background - b.background) / contrast, 2)
    out[_MIN_SCORE] = min(a.score, b.score)
    out[_MAX_SCORE] = max(a.score, b.score)
    out[_OVERLAP] = compute_intersection(a, b) / min(a.width * a.height, b.width * b.height)
    out[_MIN_COLLINEAR] = min(a_collinear, b_collinear)
    out[_MAX_COLLINEAR] = max(a_collinear, b_collinear)
    out[_MIN_PERPENDICULAR] = min(a_perpendicular, b_perpendicular)
    out[_MAX_PERPENDICULAR] = max(a_perpendicular, b_perpendicular)
    out[_GAP_OVER_MIN_COST] = min(max((gap - min(a_min_cost, b_min_cost)) / height, -1), 3)
    out[_GAP_OVER_MAX_COST] = min(max((gap - max(a_min_cost, b_min_cost)) / height, -1), 3)
    out[_AREA_RATIO] = abs(approximate_log2(a.area / b.area))
    out[_SIZE_RATIO] = abs(approximate_log2(get_long_side(a) / get_long_side(b)))
    out[_LOG_ELONGATION_A] = approximate_log2(a.elongation)
    out[_LOG_ELONGATION_B] = approximate_log2(b.elongation)
    out[_OCCUPANCY_A] = a.area / (a_height * (a_front - a_back) + 1)
    out[_OCCUPANCY_B] = b.area / (b_height * (b_front - b_back) + 1)
