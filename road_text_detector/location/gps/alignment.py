"""The similarity transform from a local frame, such as `odom`, to the plane of the GPS fixes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..time_series import SECOND_NS
from .fixes import DRIFT_SECONDS, HORIZONTAL_VARIANCE_FACTOR, Fixes

MARGINS_NS = 20 * SECOND_NS, 5 * SECOND_NS
"""The fixes this close to a sign align it. The second value is for odometry that drifts fast."""
_MIN_FIX_COUNT = 3
_MIN_RADIUS = 1.0
_MAX_YAW_STD = math.radians(12)
_SCALE_STD, _MAX_SCALE = 0.05, 1.25
"""Of odometry, whose scale depends on the tyres."""
_NEAREST_FIX_COUNT = 3
_VARIANCE_MARGIN = 1.2
"""Without it, 92% of the signs of rendered drives are within 2 std, and not 95%."""


class Alignment(NamedTuple):
    """Points are x + yj, in metres."""

    local_centre: complex
    plane_centre: complex
    rotation: complex
    """Its length is the scale."""
    centre_variance: float
    yaw_variance: float

    def transform_point(self, point: complex) -> tuple[complex, float]:
        """The point in the plane, and the variance that the alignment adds to it."""
        offset = point - self.local_centre
        variance = self.centre_variance + self.yaw_variance * abs(offset) ** 2
        return self.plane_centre + self.rotation * offset, _VARIANCE_MARGIN * variance


def align_to_fixes(local_points: np.ndarray, fixes: Fixes, stamp_ns: int) -> Alignment | None:
    """Fit the antenna's `local_points`, which may be NaN, to `fixes`.

    None if they do not fit, or if the fit does not hold at `stamp_ns`, as after a reset of `odom`.
    """
    is_inlier = np.isfinite(local_points)
    ages_ns = np.where(is_inlier, np.abs(fixes.stamps_ns - stamp_ns), np.inf)
    nearest = np.argsort(ages_ns)[:_NEAREST_FIX_COUNT]
    min_count = max(_MIN_FIX_COUNT, is_inlier.sum() / 2)
    while is_inlier.sum() >= min_count:
        local, plane = local_points[is_inlier], fixes.points[is_inlier]
        local_centre, plane_centre = complex(local.mean()), complex(plane.mean())
        if (radius := float(local.std())) < _MIN_RADIUS:
            return None
        # The receiver's drift over the window rotates and scales the path, and leaves no residual.
        seconds = min(np.ptp(fixes.stamps_ns[is_inlier]) / SECOND_NS, DRIFT_SECONDS)
        drift_variance = fixes.std**2 * seconds / DRIFT_SECONDS / 6
        correlation = np.vdot(local - local_centre, plane - plane_centre) / len(local) / radius**2
        scale_weight = _SCALE_STD**2 / (_SCALE_STD**2 + drift_variance / radius**2)
        scale = np.clip(1 + scale_weight * (abs(correlation) - 1), 1 / _MAX_SCALE, _MAX_SCALE)
        rotation = complex(scale * np.exp(1j * np.angle(correlation)))
        errors = fixes.points - plane_centre - rotation * (local_points - local_centre)
        residuals = np.abs(errors[is_inlier])
        mean_square = float(np.mean(residuals**2))
        if residuals.max() > 4 * fixes.std + 1:
            is_inlier[is_inlier] = residuals < 0.8 * residuals.max()
            continue
        jump_variance = float(fixes.jump_covariance.diagonal()[is_inlier].mean())
        yaw_variance = (drift_variance + jump_variance + mean_square / len(local)) / radius**2
        if yaw_variance > _MAX_YAW_STD**2 or not is_inlier[nearest].all():
            return None
        misfit = max(mean_square / 2, abs(errors[nearest].mean()) ** 2)
        centre_variance = HORIZONTAL_VARIANCE_FACTOR * (max(fixes.std**2, misfit) + jump_variance)
        centre_variance += fixes.bias_variance
        return Alignment(local_centre, plane_centre, rotation, centre_variance, yaw_variance)
    return None
