"""The poses of a sequence of geotagged photos. Each photo has its own fix, and maybe a bearing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...tracking.clock import FrameInfo
from ..gps.fixes import DRIFT_SECONDS, MAX_REPEAT_NS
from ..poses import MotionSource, PoseBuffer, Trajectory, make_level_poses
from ..time_series import SECOND_NS

_NOISE_FRACTION, _LATENCY_STD_SECONDS = 0.15, 0.05
"""The uncorrelated error of a photo's position: a fraction of its std, and travel."""
_MIN_BASELINE = 2.0
"""In metres. A course is measured to the nearest photos that are at least this far away."""
_MAX_NEIGHBOUR_COUNT = 10
_MIN_HEADING_STD, _MAX_COMPASS_STD = math.radians(1.5), math.radians(8)
_ONE_SIDED_COURSE_STD = math.radians(5)
_DECLINATION_STD = math.radians(8)
_STD_PER_MEDIAN_DIFFERENCE = 1.05


class PhotoFix(NamedTuple):
    stamp_ns: int
    """At least 50 ms after the previous photo's."""
    latitude: float
    longitude: float
    std: float
    bearing: float | None = None
    """Of the optical axis, in degrees clockwise from north."""
    is_magnetic: bool = False


class PhotoPoses(PoseBuffer):
    """A photo without a bearing looks `camera_direction` degrees to the right of the course."""

    min_view_count = 2

    def __init__(self, fixes: Sequence[PhotoFix], camera_direction: float = 0.0) -> None:
        super().__init__()
        self._fixes = fixes
        self.add_fix(*fixes[0][:3])
        self._stamps_ns = np.array([fix.stamp_ns for fix in fixes])
        times = self._times = (self._stamps_ns - self._stamps_ns[0]) / SECOND_NS
        latitudes, longitudes, self._stds, bearings = np.array([x[1:5] for x in fixes], float).T
        points = _interpolate_repeats(times, self._gps.convert_to_points(latitudes, longitudes))
        self._points, self._velocities = points, np.zeros_like(points)
        if len(points) > 1:
            self._velocities = np.gradient(points, times)
        self._noise_stds = np.hypot(
            _NOISE_FRACTION * self._stds, _LATENCY_STD_SECONDS * np.abs(self._velocities)
        )
        courses, course_stds = np.array(
            [_measure_course(points, index, std) for index, std in enumerate(self._noise_stds)]
        ).T
        yaws, has_bearing = np.radians(90 - bearings), np.isfinite(bearings)
        self._headings = np.exp(
            1j * np.where(has_bearing, yaws, courses - math.radians(camera_direction))
        )
        self._heading_stds = np.where(
            has_bearing, _measure_compass_std(yaws - courses), course_stds
        )
        self._declination_stds = _DECLINATION_STD * has_bearing * [x.is_magnetic for x in fixes]

    def add_time(self, info: FrameInfo, index: int) -> FrameInfo:
        """`info` with the time of photo `index`."""
        interval_s = float(self._times[-1]) / max(len(self._times) - 1, 1)
        stamp_ns, time_s = self._fixes[index].stamp_ns, float(self._times[index])
        return info._replace(stamp_ns=stamp_ns, time_s=time_s, interval_s=interval_s)

    def get_stds(self, stamp_ns: int) -> tuple[float, float]:
        """Of a photo's position in metres and its heading in radians, against its neighbours'."""
        (index,) = self._find_photos(np.array([stamp_ns]))
        return float(self._noise_stds[index]), float(self._heading_stds[index])

    def find_fix(self, stamp_ns: int) -> tuple[float, float]:
        fix = self._fixes[self._find_photos(np.array([stamp_ns]))[0]]
        return fix.latitude, fix.longitude

    def _find_photos(self, stamps_ns: np.ndarray) -> np.ndarray:
        """The index of the first photo at or after each stamp."""
        return np.minimum(np.searchsorted(self._stamps_ns, stamps_ns), len(self._fixes) - 1)

    def _follow_fixes(
        self, source: MotionSource, stamps_ns: np.ndarray, needs_heading: bool
    ) -> Trajectory:
        indices = self._find_photos(stamps_ns)
        seconds = (stamps_ns - self._stamps_ns[indices]) / SECOND_NS
        points = self._points[indices] + seconds * self._velocities[indices]
        headings = self._headings[indices] if needs_heading else np.ones(len(indices))
        points[np.isnan(headings)] = np.nan
        times, stds, is_same = (
            self._times[indices],
            self._stds[indices],
            indices[:, None] == indices,
        )
        drift = np.outer(stds, stds) * np.exp(-np.abs(times[:, None] - times) / DRIFT_SECONDS)
        declinations = self._declination_stds[indices]
        return Trajectory(
            source,
            make_level_poses(points, headings),
            True,
            drift + is_same * self._noise_stds[indices] ** 2,
            np.outer(declinations, declinations) + is_same * self._heading_stds[indices] ** 2,
        )


def _interpolate_repeats(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A camera that is faster than its receiver repeats a fix. A long repetition is a stop."""
    starts = np.flatnonzero(np.r_[True, np.diff(points) != 0])
    counts = np.diff(np.r_[starts, len(points)])
    durations = np.diff(np.r_[times[starts], np.inf])
    is_kept = np.repeat(durations >= MAX_REPEAT_NS / SECOND_NS, counts)
    is_kept[starts] = True
    return np.interp(times, times[is_kept], points[is_kept])


def _measure_course(points: np.ndarray, index: int, noise_std: float) -> tuple[float, float]:
    """The yaw of the path at a photo and its std, in radians. The yaw is NaN at a standstill."""
    before = points[index] - points[max(index - _MAX_NEIGHBOUR_COUNT, 0) : index][::-1]
    after = points[index + 1 : index + 1 + _MAX_NEIGHBOUR_COUNT] - points[index]
    steps = [x for side in (before, after) for x in side[np.abs(side) >= _MIN_BASELINE][:1]]
    if not steps or abs(chord := sum(steps)) < _MIN_BASELINE:
        return math.nan, _MAX_COMPASS_STD
    turn_std = np.angle(steps[1] / steps[0]) / 4 if len(steps) == 2 else _ONE_SIDED_COURSE_STD
    return np.angle(chord), math.hypot(_MIN_HEADING_STD, turn_std, noise_std / abs(chord))


def _measure_compass_std(offsets: np.ndarray) -> float:
    """From the changes of the bearings' `offsets` to the course, which a fixed mount keeps."""
    changes = np.abs(np.angle(np.exp(1j * np.diff(offsets[np.isfinite(offsets)]))))
    std = _STD_PER_MEDIAN_DIFFERENCE * np.median(changes) if len(changes) else math.inf
    return float(np.clip(std, _MIN_HEADING_STD, _MAX_COMPASS_STD))
