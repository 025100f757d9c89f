"""Finds the fixes that no vehicle's motion explains: a frozen receiver, outliers and jumps."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..time_series import SECOND_NS
from .fixes import HORIZONTAL_VARIANCE_FACTOR, Fixes, GpsTrack, RawFixes
from .motion import compute_fix_covariance, compute_noise_std

_CONTEXT_NS = 30 * SECOND_NS
"""The fixes this long before and after an interval show whether those in it have jumped."""
_MIN_FIX_COUNT, _MAX_FIX_COUNT = 3, 48
_MAX_STD_RATIO = 3.0
_MAX_DRIFT_STD = 4.0
"""In metres. The rest of a larger std counts as a constant error, which keeps the path's shape."""
_STATIONARY_SPEED, _MAX_ACCELERATION = 0.5, 8.0
_MIN_STEP, _MIN_STEP_SCORE, _MAX_STEP_COUNT = 4.0, 4.0, 8
_GAP_SECONDS, _GAP_STEP_FRACTION = (1.5, 12.0), 0.5
"""Within a gap of this length a jump looks like a manoeuvre, so this fraction of it is an error."""
_MAX_EXCURSION_SECONDS = 15.0
_MAX_JUMP, _MIN_LEG_FIX_COUNT = 500.0, 3
"""A longer step in metres, to at least this many fixes, starts another leg of a recording."""
_TREND_VARIANCES = 1e6, 1e4
"""Of the path's position in m², and of its velocity in m²/s². Both are nearly unconstrained."""


class _Jumps(NamedTuple):
    """The segments between steps, in order of time."""

    starts_ns: np.ndarray
    ends_ns: np.ndarray
    offsets: np.ndarray
    """The error of each segment, relative to the segments that are taken to be right."""
    covariance: np.ndarray
    """Of `offsets`."""


def get_screened_fixes(track: GpsTrack, first_ns: int, last_ns: int) -> Fixes | None:
    """A bounded number of corrected fixes around an interval. None if too few are usable."""
    raw = track.get_fixes(first_ns - _CONTEXT_NS, last_ns + _CONTEXT_NS)
    if len(raw.points) < _MIN_FIX_COUNT:
        return None
    std = float(np.median(raw.stds[_slice_interval(raw.stamps_ns, first_ns, last_ns, 1)]))
    is_frozen = _find_frozen_fixes(raw)
    has_fault = bool(is_frozen[_slice_interval(raw.stamps_ns, first_ns, last_ns, 0)].any())
    is_usable = ~is_frozen & (raw.stds <= max(_MAX_STD_RATIO * std, _MAX_DRIFT_STD))
    stamps_ns, points = raw.stamps_ns[is_usable], raw.points[is_usable]
    drift_std = min(std, _MAX_DRIFT_STD)
    variance = HORIZONTAL_VARIANCE_FACTOR * (std**2 - drift_std**2)

    if len(points) < _MIN_FIX_COUNT:
        return None
    indices = _thin_indices(np.arange(len(points)))
    jumps, jump_variance = _find_jumps(
        stamps_ns[indices], points[indices], drift_std, (first_ns + last_ns) // 2
    )
    variance += jump_variance
    if jumps:
        segments = np.searchsorted(jumps.starts_ns, stamps_ns, "right") - 1
        is_usable = (segments >= 0) & (stamps_ns <= jumps.ends_ns[segments])
        points, segments = (points - jumps.offsets[segments])[is_usable], segments[is_usable]
        stamps_ns = stamps_ns[is_usable]
    if len(points) < _MIN_FIX_COUNT:
        return None
    indices = np.arange(len(points))[_slice_interval(stamps_ns, first_ns, last_ns, 2)]
    indices = _thin_indices(indices)
    stamps_ns, points = stamps_ns[indices], points[indices]
    jump_covariance = np.zeros((len(indices), len(indices)))
    if jumps:
        segments = segments[indices]
        jump_covariance = jumps.covariance[segments][:, segments]
        has_fault |= segments[0] != segments[-1]
    speeds = np.abs(np.diff(points)) * SECOND_NS / np.diff(stamps_ns)
    variance += (track.clock_std * float(np.sort(speeds)[3 * len(speeds) // 4])) ** 2
    return Fixes(stamps_ns, points, drift_std, jump_covariance, variance, bool(has_fault))


def _slice_interval(stamps_ns: np.ndarray, first_ns: int, last_ns: int, margin_count: int) -> slice:
    """The stamps in an interval, and `margin_count` more on each side."""
    start, stop = np.searchsorted(stamps_ns, [first_ns, last_ns + 1]).tolist()
    return slice(max(start - margin_count, 0), stop + margin_count)


def _thin_indices(indices: np.ndarray) -> np.ndarray:
    count = min(len(indices), _MAX_FIX_COUNT)
    return indices[np.linspace(0, len(indices) - 1, count).round().astype(int)]


def _find_frozen_fixes(raw: RawFixes) -> np.ndarray:
    """Whether each fix is part of a standstill that is entered or left too fast for a vehicle."""
    intervals = np.diff(raw.stamps_ns) / SECOND_NS
    speeds = np.abs(np.diff(raw.points)) / intervals
    is_too_fast = np.r_[False, speeds > _MAX_ACCELERATION / 2 * np.maximum(intervals, 1), False]
    is_stationary = np.r_[False, speeds < _STATIONARY_SPEED, False]
    is_frozen = np.zeros(len(raw.points), bool)
    for first, last in np.flatnonzero(np.diff(is_stationary)).reshape(-1, 2):
        is_frozen[first + 1 : last + 1] = is_too_fast[first] or is_too_fast[last + 1]
        # If the standstill is the start of the data, nothing dates its first fix either.
        is_frozen[first] |= first == 0 and is_frozen[last]
    return is_frozen


def _find_jumps(
    stamps_ns: np.ndarray, points: np.ndarray, std: float, centre_ns: int
) -> tuple[_Jumps | None, float]:
    """The segments, if there are any, and the expected squared error from misjudging them.

    Only the leg nearest to `centre_ns` gets segments.
    """
    times, points = (stamps_ns - centre_ns) / SECOND_NS, points - points[0]
    speed = float(np.median(np.abs(np.diff(points)) / np.diff(times)))
    covariance = compute_fix_covariance(times, std)
    covariance += _TREND_VARIANCES[0] + _TREND_VARIANCES[1] * np.outer(times, times)
    precision = np.linalg.inv(covariance + compute_noise_std(std, speed) ** 2 * np.eye(len(times)))
    steps, gap_step = _find_steps(times, points, precision)
    variance = (_GAP_STEP_FRACTION * gap_step) ** 2
    if not steps:
        return None, variance
    starts, ends = np.array([0, *steps]), np.array([*steps, len(times)]) - 1
    indices = np.arange(len(times))[:, None]
    indicators = ((starts <= indices) & (indices <= ends)).astype(float)
    levels, level_covariance = _fit_offsets(indicators[:, 1:], points, precision)
    levels, level_covariance = np.r_[0, levels], np.pad(level_covariance, (1, 0))
    distances = np.abs(levels[:, None] - levels)
    counts = (ends - starts + 1.0) * ~_find_excursions(distances, times[starts], times[ends])

    gaps = np.maximum(times[starts], -times[ends])
    nearest = np.where(counts >= _MIN_LEG_FIX_COUNT, gaps, np.inf).argmin()
    is_in_leg = distances[nearest] < _MAX_JUMP
    reference = (distances @ (counts * is_in_leg)).argmin()
    # Segments on both sides of an excursion differ only by the errors of its two steps.
    level_variances = level_covariance.diagonal()
    variances = level_variances + level_variances[reference] - 2 * level_covariance[reference]
    is_shifted = distances[reference] ** 2 > _MIN_STEP**2 + 9 * variances
    offsets, offset_covariance = np.zeros(len(starts), complex), np.zeros_like(distances)
    if is_shifted.any():
        fit = _fit_offsets(indicators[:, is_shifted], points, precision)
        offsets[is_shifted], offset_covariance[np.ix_(is_shifted, is_shifted)] = fit
    # The longer segment is only somewhat more likely to be the right one.
    weights = np.sqrt(counts) * is_in_leg
    variance += float(weights @ np.abs(offsets) ** 2 / max(weights.sum(), 1))
    bounds_ns = stamps_ns[starts[is_in_leg]], stamps_ns[ends[is_in_leg]]
    return _Jumps(
        *bounds_ns, offsets[is_in_leg], offset_covariance[is_in_leg][:, is_in_leg]
    ), variance


def _find_steps(
    times: np.ndarray, points: np.ndarray, precision: np.ndarray
) -> tuple[list[int], float]:
    """The index of the first fix after each step, by greedy generalised least squares.

    The second value is the largest step, in metres, that a gap may hide besides these.
    """
    count = len(times)
    # The columns are a step before each fix but the first, then an outlier at each inner fix.
    patterns = np.c_[np.tri(count, count - 1, -1), np.eye(count)[:, 1:-1]]
    intervals = np.diff(times)
    intervals = np.r_[intervals, np.maximum(intervals[:-1], intervals[1:])]
    min_sizes = _MIN_STEP + _MAX_ACCELERATION / 8 * intervals**2
    steps: set[int] = set()
    while True:
        projected = precision @ patterns
        norms = np.maximum((patterns * projected).sum(axis=0), 1e-6)
        sizes = np.abs(points @ projected) / norms
        scores = sizes * np.sqrt(norms / 2)
        best = int(np.where((sizes > min_sizes) & (norms > 1e-6), scores, -1).argmax())
        misfit = float((points.conj() @ precision @ points).real) / 2
        # A fault explains much of the misfit, or stands out. A noisy receiver spreads the misfit.
        min_score = min(math.sqrt(0.35 * max(misfit, 0)), 5 * float(np.median(scores)))
        if sizes[best] <= min_sizes[best] or scores[best] < max(min_score, _MIN_STEP_SCORE):
            break
        new_steps = {best + 1} if best < count - 1 else {best - count + 2, best - count + 3}
        if new_steps <= steps or len(steps) >= min(_MAX_STEP_COUNT, count - 3):
            break
        for step in new_steps - steps:
            column = precision @ patterns[:, step - 1]
            precision = precision - np.outer(column, column) / (column @ patterns[:, step - 1])
        steps |= new_steps
    is_gap = (_GAP_SECONDS[0] < intervals) & (intervals < _GAP_SECONDS[1])
    return sorted(steps), float((sizes * is_gap)[: count - 1].max())


def _fit_offsets(
    indicators: np.ndarray, points: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The offset of each column's fixes from the other fixes, and the offsets' covariance."""
    covariance = np.linalg.inv(indicators.T @ precision @ indicators)
    offsets = covariance @ indicators.T @ precision @ points
    residuals = points - indicators @ offsets
    mean_square = (residuals.conj() @ precision @ residuals).real / (2 * len(points))
    return offsets, covariance * max(mean_square, 1)


def _find_excursions(distances: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether each segment lies between two that agree and are at most 15 s apart."""
    is_excursion = np.zeros(len(starts), bool)
    for before, after in zip(*np.triu_indices(len(starts), 2), strict=True):
        if starts[after] - ends[before] <= _MAX_EXCURSION_SECONDS:
            inner = slice(before + 1, after)
            is_excursion[inner] |= distances[before, after] < 0.35 * distances[before, inner]
    return is_excursion
