"""The vehicle's path from GPS fixes alone, by Gaussian process regression.

The regression smooths and interpolates the fixes, and gives the covariance of the result. That
grows in gaps, after the last fix and at low speed, where the heading is uncertain.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..time_series import SECOND_NS, find_covered_stamps, find_neighbours
from .fixes import DRIFT_SECONDS, Fixes

MARGIN_NS = 4 * SECOND_NS
"""Fixes this long before and after a stamp affect the path at that stamp."""
_MAX_GAP_NS, _MAX_AGE_NS = 60 * SECOND_NS, 7 * SECOND_NS
_MAX_HEADING_GAP_NS, _MAX_HEADING_AGE_NS = 15 * SECOND_NS, SECOND_NS
# The prior of the path is a Matérn 5/2 process around a constant velocity.
_ACCELERATION_STD, _PATH_SECONDS = 1.5, 15.0
_RATE = math.sqrt(5) / _PATH_SECONDS
_PATH_VARIANCE = _ACCELERATION_STD**2 / _RATE**4
_NOISE_FRACTION = 0.1
"""The uncorrelated error of a fix, as a fraction of its std."""
_STAMP_STD_SECONDS = 0.02
_OUTLIER_SCORE = 4.0
_MAX_FIT_COUNT = 5
_MIN_SPEED = 1.0
_MAX_HEADING_STD = math.radians(12)


class GpsTrajectory(NamedTuple):
    """One item, or one row and column, for each stamp."""

    points: np.ndarray
    """NaN where the fixes are stale."""
    headings: np.ndarray
    """Unit complex numbers, and NaN where the heading is unknown."""
    point_covariance: np.ndarray
    """Of each horizontal axis."""
    heading_covariance: np.ndarray


def estimate_path(fixes: Fixes, stamps_ns: np.ndarray) -> GpsTrajectory:
    fix_times, times = ((s - stamps_ns[0]) / SECOND_NS for s in (fixes.stamps_ns, stamps_ns))
    mean_velocity = (fixes.points[-1] - fixes.points[0]) / (fix_times[-1] - fix_times[0])
    start = fixes.points[0] - mean_velocity * fix_times[0]
    offsets = fixes.points - start - mean_velocity * fix_times
    covariance = compute_fix_covariance(fix_times, fixes.std) + fixes.jump_covariance
    noise_std = compute_noise_std(fixes.std, abs(mean_velocity))
    precision = _fit_precision(covariance, offsets, noise_std)

    point_kernel, slope_kernel, _ = _compute_kernels(times, fix_times)
    point_prior, _, velocity_prior = _compute_kernels(times, times)
    weights = precision @ offsets
    points = start + mean_velocity * times + point_kernel @ weights
    velocities = mean_velocity + slope_kernel @ weights
    speeds = np.maximum(np.abs(velocities), 1e-6)
    point_covariance = point_prior - point_kernel @ precision @ point_kernel.T
    velocity_covariance = velocity_prior - slope_kernel @ precision @ slope_kernel.T
    heading_covariance = velocity_covariance / np.outer(speeds, speeds)

    neighbour_stamps_ns = fixes.stamps_ns[find_neighbours(fixes.stamps_ns, stamps_ns)]
    points[~find_covered_stamps(neighbour_stamps_ns, stamps_ns, _MAX_GAP_NS, _MAX_AGE_NS)] = np.nan
    has_heading = find_covered_stamps(
        neighbour_stamps_ns, stamps_ns, _MAX_HEADING_GAP_NS, _MAX_HEADING_AGE_NS
    )
    has_heading &= (speeds >= _MIN_SPEED) & (heading_covariance.diagonal() <= _MAX_HEADING_STD**2)
    headings = np.where(has_heading, velocities / speeds, np.nan)
    return GpsTrajectory(points, headings, point_covariance, heading_covariance)


def compute_fix_covariance(times: np.ndarray, drift_std: float) -> np.ndarray:
    """Of one axis of the fixes at `times` in seconds: the path's prior plus the drift."""
    drift = drift_std**2 * np.exp(-np.abs(times[:, None] - times) / DRIFT_SECONDS)
    return _compute_kernels(times, times)[0] + drift


def compute_noise_std(drift_std: float, speed: float) -> float:
    """The uncorrelated error of a fix, in metres."""
    return math.hypot(_NOISE_FRACTION * drift_std, _STAMP_STD_SECONDS * speed)


def _compute_kernels(
    first_times: np.ndarray, second_times: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The prior covariances of point and point, velocity and point, and velocity and velocity."""
    lags = _RATE * (first_times[:, None] - second_times)
    distances = np.abs(lags)
    decay = _PATH_VARIANCE / 3 * np.exp(-distances)
    return (
        decay * (3 + distances * (3 + distances)),
        -_RATE * decay * lags * (1 + distances),
        _RATE**2 * decay * (1 + distances * (1 - distances)),
    )


def _fit_precision(covariance: np.ndarray, offsets: np.ndarray, noise_std: float) -> np.ndarray:
    """The inverse covariance of the fixes, with the noise adapted to leave-one-out residuals."""
    noise_variances = np.full(len(offsets), noise_std**2)
    for _ in range(_MAX_FIT_COUNT):
        precision = np.linalg.inv(covariance + np.diag(noise_variances))
        scores = np.abs(precision @ offsets) / np.sqrt(2 * precision.diagonal())
        if (mean_square := float(np.mean(scores**2))) < 1.5:
            break
        worst = int(scores.argmax())
        # One wrong fix explains most of the misfit. A noisy receiver spreads it over all fixes.
        misfit = float((offsets.conj() @ precision @ offsets).real) / 2
        if scores[worst] > _OUTLIER_SCORE and scores[worst] ** 2 > 0.35 * misfit:
            noise_variances[worst] += (10 * scores[worst]) ** 2 / precision[worst, worst]
        else:
            noise_variances *= 2 * mean_square
    return precision
