"""GPS fixes on a map plane, in which a point is east + north × 1j, in metres."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..time_series import SECOND_NS, TimeSeries

DEFAULT_STD = 2.0
"""Of each horizontal axis, in metres, for a receiver that reports none."""
DRIFT_SECONDS = 60.0
"""The correlation time of a receiver's error."""
HORIZONTAL_VARIANCE_FACTOR = 1.8
"""With this multiple of one axis's variance, 2 std is the 97% radius of a circular error.

The margin above 95% is for faults that are too small to detect.
"""
MAX_STD = 100.0
_MIN_INTERVAL_NS = 240_000_000
_RETENTION_NS = 120 * SECOND_NS
MAX_REPEAT_NS = 2 * SECOND_NS


def is_valid_position(latitude: float, longitude: float) -> bool:
    """Whether a file's position is in degrees, and not the 0° N 0° E that stands for no fix."""
    return abs(latitude) <= 90 and abs(longitude) <= 180 and bool(latitude or longitude)


class RawFixes(NamedTuple):
    stamps_ns: np.ndarray
    points: np.ndarray
    stds: np.ndarray


class Fixes(NamedTuple):
    """Fixes whose faults have been removed or corrected."""

    stamps_ns: np.ndarray
    points: np.ndarray
    std: float
    """Of each axis, of the error that drifts."""
    jump_covariance: np.ndarray
    """Of each axis, between the fixes, of the corrections of jumps."""
    bias_variance: float
    """The sum of both axes, of the error that all fixes share, such as that of their clock."""
    has_fault: bool
    """Whether the receiver froze or jumped among these fixes."""


class GpsTrack:
    """The recent fixes. The plane is a conformal projection whose origin is the first fix."""

    def __init__(self) -> None:
        self.frame_id = ""
        """The antenna's frame."""
        self.clock_std = 0.0
        """The constant error of the stamps, in seconds."""
        self.is_inaccurate = False
        """Whether the latest fix was skipped because its std exceeds `MAX_STD`."""
        self.clear_fixes()
        self._projection: Any = None
        self._last_change = 0, math.nan, math.nan

    @property
    def has_fixes(self) -> bool:
        return self._projection is not None

    def add_fix(self, stamp_ns: int, latitude: float, longitude: float, std: float) -> None:
        """Add a fix, unless it is invalid. Without a fix, some receivers report 0° N 0° E."""
        self.is_inaccurate = std > MAX_STD
        is_valid = abs(latitude) <= 90 and abs(longitude) <= 360 and 0 < std <= MAX_STD
        if not is_valid or latitude == longitude == 0:
            return
        # Loggers repeat a fix until the next. If that takes long, the vehicle is stationary.
        if (latitude, longitude) != self._last_change[1:]:
            self._last_change = stamp_ns, latitude, longitude
        elif 0 <= stamp_ns - self._last_change[0] < MAX_REPEAT_NS:
            return
        if self._projection is None:
            from pyproj import Proj  # slow to import

            self._projection = Proj(proj="sterea", lat_0=latitude, lon_0=longitude, ellps="WGS84")
        east, north = self._projection(longitude, latitude)
        if math.isfinite(east + north):
            self._series.add_sample(stamp_ns, (east, north, std))

    def clear_fixes(self) -> None:
        """Discard the fixes, and keep the plane."""
        self._series = TimeSeries(3, _MIN_INTERVAL_NS, _RETENTION_NS)

    def drop_oldest_segment(self) -> None:
        self._series.drop_oldest_segment()

    def get_fixes(self, first_ns: int, last_ns: int) -> RawFixes:
        """The fixes in an interval, and one more on each side."""
        stamps_ns, rows = self._series.get_window(first_ns, last_ns)
        return RawFixes(stamps_ns, rows[:, 0] + 1j * rows[:, 1], rows[:, 2])

    def convert_to_points(self, latitudes: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
        """Points of the plane, which needs a first fix."""
        east, north = self._projection(longitudes, latitudes)
        return np.asarray(east) + 1j * np.asarray(north)

    def convert_to_degrees(self, point: complex) -> tuple[float, float]:
        """The latitude and the longitude of a point of the plane."""
        longitude, latitude = self._projection(point.real, point.imag, inverse=True)
        return latitude, longitude
