"""The rigid transform from a local frame, such as `odom`, to the plane of the GPS fixes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .gps import DRIFT_SECONDS, HORIZONTAL_VARIANCE_FACTOR, Fixes
from .time_series import SECOND_NS

MARGIN_NS = 20 * SECOND_NS
"""The fixes this close to a sign align it. Over a longer time, odometry drifts."""
_MIN_FIX_COUNT = 3
_MIN_RADIUS = 1.0
_MAX_YAW_STD = math.radians(12)
_VARIANCE_MARGIN = 1.2
"""Without it, 92% of the signs of rendered drives are within 2 std, and not 95%."""


class Alignment(NamedTuple):
    """Points are x + yj, in metres."""

    local_centre: complex
    plane_centre: complex
    rotation: complex
    """Of unit length."""
    centre_variance: float
    yaw_variance: float

    def transform_point(self, point: complex) -> tuple[complex, float]:
        """The point in the plane, and the variance that the alignment adds to it."""
        offset = point - self.local_centre
        variance = self.centre_variance + self.yaw_variance * abs(offset) ** 2
        return self.plane_centre + self.rotation * offset, _VARIANCE_MARGIN * variance


def align_to_fixes(local_points: np.ndarray, fixes: Fixes) -> Alignment | None:
    """Fit the antenna's `local_points`, which may be NaN, to `fixes`. None if they do not fit."""
    is_inlier = np.isfinite(local_points)
    min_count = max(_MIN_FIX_COUNT, is_inlier.sum() / 2)
    while is_inlier.sum() >= min_count:
        local, plane = local_points[is_inlier], fixes.points[is_inlier]
        local_centre, plane_centre = complex(local.mean()), complex(plane.mean())
        correlation = complex(np.vdot(local - local_centre, plane - plane_centre))
        rotation = correlation / abs(correlation) if correlation else 1 + 0j
        residuals = np.abs(plane - plane_centre - rotation * (local - local_centre))
        mean_square = float(np.mean(residuals**2))
        if residuals.max() > 4 * fixes.std + 1:
            is_inlier[is_inlier] = residuals < 0.8 * residuals.max()
            continue
        radius = float(local.std())
        if radius < _MIN_RADIUS:
            return None
        # The receiver's drift over the window rotates the path, and leaves no residual.
        seconds = min(np.ptp(fixes.stamps_ns[is_inlier]) / SECOND_NS, DRIFT_SECONDS)
        drift_variance = fixes.std**2 * seconds / DRIFT_SECONDS / 6
        yaw_variance = (drift_variance + mean_square / len(local)) / radius**2
        if yaw_variance > _MAX_YAW_STD**2:
            return None
        centre_variance = HORIZONTAL_VARIANCE_FACTOR * max(fixes.std**2, mean_square / 2)
        return Alignment(local_centre, plane_centre, rotation, centre_variance, yaw_variance)
    return None
