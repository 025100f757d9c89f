"""The latitude and longitude of a point in a local frame, such as `odom`."""

from __future__ import annotations

import cmath
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import motion as gps_motion
from .alignment import MARGINS_NS, align_to_fixes
from .faults import get_screened_fixes
from .fixes import HORIZONTAL_VARIANCE_FACTOR, GpsTrack


class GeoPoint(NamedTuple):
    latitude: float
    longitude: float
    rotation: complex
    """Rotates a direction x + yj of the local frame into east + north × 1j. 0 if it is unknown."""
    variance: float
    """What the conversion adds to the point's variance."""


def compute_geo_point(
    track: GpsTrack,
    compute_antenna_points: Callable[[np.ndarray], np.ndarray],
    point: complex,
    stamp_ns: int,
) -> GeoPoint | None:
    """Convert the local `point` with the fixes around `stamp_ns`. None if there are none.

    If the local path cannot be aligned to the fixes, the result is the antenna's position.
    """
    for margin_ns in MARGINS_NS:
        fixes = get_screened_fixes(track, stamp_ns - margin_ns, stamp_ns + margin_ns)
        if fixes is None:
            break
        local_points = compute_antenna_points(fixes.stamps_ns)
        local_points[np.abs(fixes.stamps_ns - stamp_ns) > margin_ns] = np.nan
        if fit := align_to_fixes(local_points, fixes, stamp_ns):
            plane_point, variance = fit.transform_point(point)
            rotation = fit.rotation / abs(fit.rotation)
            return GeoPoint(*track.convert_to_degrees(plane_point), rotation, variance)
    if fixes is None:
        return None
    stamps_ns = np.array([stamp_ns])
    path, offset = (
        gps_motion.estimate_path(fixes, stamps_ns),
        point - compute_antenna_points(stamps_ns)[0],
    )
    if not cmath.isfinite(path.points[0] + offset):
        return None
    variance = HORIZONTAL_VARIANCE_FACTOR * path.point_covariance[0, 0] + fixes.bias_variance
    return GeoPoint(*track.convert_to_degrees(path.points[0]), 0j, variance + abs(offset) ** 2 / 2)
