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
_MIN_SPEED, _MIN_CHORD_STDS = 3.0, 1.5
_MAX_DIRECTION_ERROR = math.radians(31)
_MAX_FIT_COST, _MIN_COST_EXCESS = 0.4, 0.2
_MIN_SAMPLE_COUNT, _MIN_MAJORITY = 4, 0.7
_MIN_CLEARANCE = 0.8
"""In metres. Most of a scene is farther from the line of travel, since even the road is."""
_MIN_TURN, _TURN_TOLERANCE, _TURN_TOLERANCE_FRACTION = math.radians(20), math.radians(8), 0.2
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
        for fix in fixes:
            if not plane.has_fixes:
                plane.add_fix(*fix)
        self._points = np.full(len(fixes), np.nan, complex)
        if plane.has_fixes:
            self._points = plane.convert_to_points(latitudes, longitudes)

    def compute_velocities(self, times: np.ndarray) -> np.ndarray:
        """East + north × 1j. NaN where the track is too sparse or too slow to give a course."""
        ends = times[..., None] + (-_CHORD_SECONDS / 2, _CHORD_SECONDS / 2)
        velocities = np.diff(np.interp(ends, self._times, self._points))[..., 0] / _CHORD_SECONDS
        intervals = np.r_[np.inf, np.diff(self._times), np.inf][np.searchsorted(self._times, ends)]
        min_speeds = _MIN_CHORD_STDS * np.interp(times, self._times, self._stds) / _CHORD_SECONDS
        is_valid = np.abs(velocities) >= np.maximum(min_speeds, _MIN_SPEED)
        is_valid &= (intervals <= _MAX_FIX_INTERVAL_SECONDS).all(axis=-1)
        return np.where(is_valid, velocities, np.nan)

    def select_windows(self, duration_s: float) -> list[float]:
        """The start times of a bounded number of windows in motion: the sharpest turns."""
        starts = np.arange(0, max(duration_s - WINDOW_SECONDS, 0) + 0.5)
        offsets = np.linspace(0, min(WINDOW_SECONDS, duration_s), 9)
        velocities = self.compute_velocities(starts[:, None] + offsets)
        turns = np.angle(velocities[:, 1:] * velocities[:, :-1].conj())
        scores = np.abs(np.nansum(turns, axis=1)) + 0.05 * np.isfinite(turns).sum(axis=1)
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
    is_expected = np.cos(DIRECTIONS - direction) >= math.cos(_MAX_DIRECTION_ERROR)
    samples = [sample for window in windows for sample in window]
    if problem := _check_direction(samples, track, is_expected):
        return problem
    # To a camera that looks sideways, travel and a turn look alike.
    if abs(math.sin(direction)) > 0.6:
        return ""
    return _check_speed(samples, track, is_expected) or _check_turns(
        windows, track, is_expected, focal_length_std, clock_std
    )


def _select_fit(sample: MotionSample, is_expected: np.ndarray) -> tuple[float, float]:
    """The yaw and the clearance for the best expected direction, or NaN if none fits."""
    costs, yaws, clearances = sample.motion
    index = np.where(is_expected, costs, np.inf).argmin()
    return (yaws[index], clearances[index]) if costs[index] < _MAX_FIT_COST else (np.nan, np.nan)


def _compute_travels(samples: Sequence[MotionSample], track: TrackMotion) -> np.ndarray:
    """In metres, or NaN."""
    starts, stops = np.array([sample[:2] for sample in samples]).reshape(-1, 2).T
    return np.abs(track.compute_velocities((starts + stops) / 2)) * (stops - starts)


def _is_majority(votes: np.ndarray) -> bool:
    return bool(votes.sum() >= _MIN_SAMPLE_COUNT and votes.mean() >= _MIN_MAJORITY)


def _check_direction(
    samples: Sequence[MotionSample], track: TrackMotion, is_expected: np.ndarray
) -> str:
    costs = np.array([sample.motion.costs for sample in samples]).reshape(-1, len(DIRECTIONS))
    costs = costs[
        np.isfinite(_compute_travels(samples, track)) & (costs.min(axis=1) < _MAX_FIT_COST)
    ]
    if not _is_majority(costs[:, is_expected].min(axis=1) > costs.min(axis=1) + _MIN_COST_EXCESS):
        return ""
    degrees = math.degrees(DIRECTIONS[costs.sum(axis=0).argmin()])
    return f"the camera seems to look in another direction; try --camera-direction {degrees:.0f}"


def _check_speed(
    samples: Sequence[MotionSample], track: TrackMotion, is_expected: np.ndarray
) -> str:
    clearances = _compute_travels(samples, track) * [
        _select_fit(x, is_expected)[1] for x in samples
    ]
    if not _is_majority(clearances[np.isfinite(clearances)] < _MIN_CLEARANCE):
        return ""
    return "the images move much faster than the track; for a time-lapse, set --time-lapse"


def _check_turns(
    windows: Sequence[Sequence[MotionSample]],
    track: TrackMotion,
    is_expected: np.ndarray,
    focal_length_std: float,
    clock_std: float,
) -> str:
    shifts = np.linspace(-1, 1, 9) * (_MIN_CLOCK_TOLERANCE_SECONDS + 2 * clock_std)
    fraction = _TURN_TOLERANCE_FRACTION + 2 * focal_length_std
    conflicts, turn_count = [], 0
    for window in filter(None, windows):
        yaws = np.array([_select_fit(sample, is_expected)[0] for sample in window])
        velocities = track.compute_velocities(shifts[:, None, None] + [x[:2] for x in window])
        turns = np.angle(velocities[..., 1] * velocities[..., 0].conj())
        is_valid = np.isfinite(yaws) & np.isfinite(turns[len(shifts) // 2])
        image_turn, track_turns = yaws[is_valid].sum(), np.nansum(turns[:, is_valid], axis=1)
        track_turn = track_turns[len(shifts) // 2]
        if max(abs(image_turn), abs(track_turn)) >= _MIN_TURN:
            turn_count += 1
            tolerances = _TURN_TOLERANCE + fraction * np.minimum(abs(image_turn), abs(track_turns))
            if (np.abs(track_turns - image_turn) > tolerances).all():
                conflicts.append((window[0].start_s, *np.degrees([image_turn, track_turn])))
    if 2 * len(conflicts) <= turn_count:
        return ""
    return (
        "after {:.0f} s the images turn by {:.0f}° and the track by {:.0f}°; "
        "check --gpx-offset, --time-lapse and --fov"
    ).format(*conflicts[0])
