"""Whether the motion in a video's images agrees with its GPS track and its camera's settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .gps.fixes import GpsTrack
from .image_motion import DIRECTIONS, ImageMotion

WINDOW_SECONDS = 4.0
_SECONDS_PER_WINDOW, _MAX_WINDOW_COUNT = 30.0, 6
_CHORD_SECONDS, _MAX_FIX_INTERVAL_SECONDS = 1.0, 2.5
_MIN_SPEED, _MIN_CHORD_STDS, _MAX_ACCELERATION = 3.0, 1.5, 6.0
_WINDOW_STEP_COUNT, _MARGIN_STEP_COUNT = 8, 4
_STEP_SCORE = 0.05
"""In radians, for each step with a course. Without a turn, this selects a window in motion."""
_NOISE_PER_JERK = 0.6
"""Converts the fixes' median third difference into 1.5 std of the difference of two chords."""
_MAX_DIRECTION_ERROR = math.radians(31)
_MAX_FIT_COST, _MIN_COST_EXCESS = 0.4, 0.2
_MIN_SAMPLE_COUNT, _MIN_MAJORITY = 4, 0.7
_MIN_TURN, _TURN_TOLERANCE, _TURN_TOLERANCE_FRACTION = math.radians(20), math.radians(5), 0.1
_MIN_CLOCK_TOLERANCE_SECONDS = 0.5


class MotionSample(NamedTuple):
    start_s: float
    stop_s: float
    motion: ImageMotion


class TrackMotion:
    """The velocity along a track, by chords."""

    def __init__(self, fixes: Sequence[tuple[int, float, float, float]]) -> None:
        """Each fix is a stamp, a latitude, a longitude and a std."""
        stamps_ns, latitudes, longitudes, self._stds = np.array(fixes, float).T
        plane, self._times = GpsTrack(), stamps_ns / 1e9
        self._intervals = np.r_[np.inf, np.diff(self._times), np.inf]
        for fix in fixes:
            if not plane.has_fixes:
                plane.add_fix(*fix)
        self._points = np.full(len(fixes), np.nan, complex)
        if plane.has_fixes:
            self._points = plane.convert_to_points(latitudes, longitudes)
        points = np.interp(
            np.arange(self._times[0], self._times[-1], _CHORD_SECONDS), self._times, self._points
        )
        jerks = np.abs(np.diff(points, 3))[np.abs(np.diff(points))[1:-1] >= _MIN_SPEED]
        self.noise = _NOISE_PER_JERK * float(np.median(jerks)) if len(jerks) else math.inf
        """In metres."""

    def compute_velocities(self, times: np.ndarray) -> np.ndarray:
        """East + north × 1j. NaN where the track is too sparse, slow or erratic for a course."""
        knots = times[..., None] + _CHORD_SECONDS * np.array([-1.5, -0.5, 0.5, 1.5])
        chords = np.diff(np.interp(knots, self._times, self._points)) / _CHORD_SECONDS
        indices = np.searchsorted(self._times, knots)
        is_dense = self._intervals[indices] <= _MAX_FIX_INTERVAL_SECONDS
        is_smooth = np.abs(np.diff(chords)) <= _MAX_ACCELERATION * _CHORD_SECONDS
        is_smooth |= ~is_dense[..., ::3]  # at the track's ends
        min_speeds = _MIN_CHORD_STDS * np.interp(times, self._times, self._stds) / _CHORD_SECONDS
        is_valid = np.abs(chords[..., 1]) >= np.maximum(min_speeds, _MIN_SPEED)
        is_valid &= is_dense[..., 1:3].all(axis=-1) & is_smooth.all(axis=-1)
        return np.where(is_valid, chords[..., 1], np.nan)

    def select_windows(self, duration_s: float) -> list[float]:
        """The start times of a bounded number of windows in motion: the sharpest turns."""
        starts = np.arange(0, max(duration_s - WINDOW_SECONDS, 0) + 0.5)
        steps = np.arange(-_MARGIN_STEP_COUNT, _WINDOW_STEP_COUNT + _MARGIN_STEP_COUNT + 1)
        offsets = steps * min(WINDOW_SECONDS, duration_s) / _WINDOW_STEP_COUNT
        velocities = self.compute_velocities(starts[:, None] + offsets)
        turns = np.angle(velocities[:, 1:] * velocities[:, :-1].conj())
        inner_turns = turns[:, _MARGIN_STEP_COUNT:-_MARGIN_STEP_COUNT]
        # An error of the fixes is undone within the margins, and a turn is not.
        scores = np.minimum(*(np.abs(np.nansum(x, axis=1)) for x in (turns, inner_turns)))
        scores += _STEP_SCORE * np.isfinite(inner_turns).sum(axis=1)
        selected = []
        for _ in range(min(math.ceil(duration_s / _SECONDS_PER_WINDOW), _MAX_WINDOW_COUNT)):
            if scores.max() > 0:
                selected.append(float(starts[scores.argmax()]))
                scores[np.abs(starts - selected[-1]) < 2 * WINDOW_SECONDS] = 0
        return sorted(selected)


def find_contradiction(
    windows: Sequence[Sequence[MotionSample]],
    track: TrackMotion,
    camera_direction: float,
    focal_length_std: float,
    clock_std: float,
) -> str:
    """Describe how the images contradict the track. Empty if they agree, or show too little.

    `camera_direction` is in degrees, and `clock_std` in seconds.
    """
    direction = math.radians(camera_direction)
    is_expected = _find_near_directions(direction)
    samples = [sample for window in windows for sample in window]
    if problem := _check_direction(samples, track, is_expected):
        return problem
    # To a camera that looks sideways, travel and a turn look alike.
    if abs(math.sin(direction)) > 0.6:
        return ""
    return _check_turns(windows, track, is_expected, focal_length_std, clock_std)


def _select_yaw(motion: ImageMotion, is_expected: np.ndarray) -> float:
    """Of the best expected direction, or NaN if none fits."""
    index = np.where(is_expected, motion.costs, np.inf).argmin()
    return motion.yaws[index] if motion.costs[index] < _MAX_FIT_COST else math.nan


def _check_direction(
    samples: Sequence[MotionSample], track: TrackMotion, is_expected: np.ndarray
) -> str:
    costs = np.array([sample.motion.costs for sample in samples]).reshape(-1, len(DIRECTIONS))
    is_moving = np.isfinite(track.compute_velocities(np.array([x.start_s for x in samples])))
    costs = costs[is_moving & (costs.min(axis=1) < _MAX_FIT_COST)]
    if not _is_contradicted(costs, is_expected):
        return ""
    # The best fit is only within about 30°, and most cameras look straight ahead or back.
    fitting = (x for x in (0, math.pi) if not _is_contradicted(costs, _find_near_directions(x)))
    degrees = math.degrees(next(fitting, DIRECTIONS[costs.sum(axis=0).argmin()]))
    return f"the camera seems to look in another direction; try --camera-direction {degrees:.0f}"


def _find_near_directions(direction: float) -> np.ndarray:
    return np.cos(DIRECTIONS - direction) >= math.cos(_MAX_DIRECTION_ERROR)


def _is_contradicted(costs: np.ndarray, is_expected: np.ndarray) -> bool:
    """Whether another direction fits much better in most rows of `costs`."""
    votes = costs[:, is_expected].min(axis=1) > costs.min(axis=1) + _MIN_COST_EXCESS
    return bool(votes.sum() >= max(_MIN_SAMPLE_COUNT, _MIN_MAJORITY * len(votes)))


def _check_turns(
    windows: Sequence[Sequence[MotionSample]],
    track: TrackMotion,
    is_expected: np.ndarray,
    focal_length_std: float,
    clock_std: float,
) -> str:
    shifts = np.linspace(-1, 1, 9) * (_MIN_CLOCK_TOLERANCE_SECONDS + 2 * clock_std)
    fraction = _TURN_TOLERANCE_FRACTION + focal_length_std
    conflicts, turn_count = [], 0
    for window in filter(None, windows):
        yaws = np.array([_select_yaw(sample.motion, is_expected) for sample in window])
        velocities = track.compute_velocities(shifts[:, None, None] + [x[:2] for x in window])
        turns = np.angle(velocities[..., 1] * velocities[..., 0].conj())
        is_valid = np.isfinite(yaws) & np.isfinite(turns[len(shifts) // 2])
        image_turn, track_turns = yaws[is_valid].sum(), np.nansum(turns[:, is_valid], axis=1)
        track_turn = track_turns[len(shifts) // 2]
        if max(abs(image_turn), abs(track_turn)) >= _MIN_TURN:
            turn_count += 1
            tolerances = _TURN_TOLERANCE + fraction * np.minimum(abs(image_turn), abs(track_turns))
            tolerances += track.noise / (np.nanmedian(np.abs(velocities)) * _CHORD_SECONDS)
            if (np.abs(track_turns - image_turn) > tolerances).all():
                conflicts.append((window[0].start_s, *np.degrees([image_turn, track_turn])))
    if 2 * len(conflicts) <= turn_count:
        return ""
    return (
        "after {:.0f} s the images turn by {:.0f}° and the track by {:.0f}°; "
        "check --gpx-offset, --time-lapse and --fov"
    ).format(*conflicts[0])
