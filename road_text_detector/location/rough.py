"""A position from the vehicle's and the text's size, for a sign that cannot be triangulated."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from ..geometry import Box
from ..tracking.signs.snapshots import LineSnapshot, SignSnapshot
from ..tracking.signs.views import LineView
from .estimate import Estimate, make_positions
from .failures import Failure
from .time_series import SECOND_NS
from .vehicles import MAX_LETTER_HEIGHTS
from .views import MAX_SPAN_SECONDS, Rig, measure_line_views

_HEIGHT_MEAN, _HEIGHT_STD = 0.3, 0.27
"""Of a line, as fractions of the maximum letter height of its category."""
_MIN_TRAVEL = 1.0
_MAX_STATIONARY_GROWTH = 1.5
_MIN_LOG_GROWTH = math.log(1.2)
_MAX_RANGE_COUNT = 1.5
"""Fixed text leaves the view before the camera has travelled this multiple of its largest range."""


class _Approach(NamedTuple):
    """The views of a sign's most often seen line, in order of time."""

    stamps_ns: np.ndarray
    rays: np.ndarray
    max_ranges: np.ndarray
    """In metres: the range at which the letters would have their maximum height."""


def is_followed(track: SignSnapshot, rig: Rig) -> bool:
    """Whether a line has kept its size for longer than fixed text could."""
    snapshot, approach = _select_snapshot(track), _measure_approach(track, rig)
    if not (snapshot and approach and len(snapshot.views)):
        return False
    sizes = [Box.enclose_polygon(s.polygon).size for s in snapshot.views]
    if max(sizes) > _MAX_STATIONARY_GROWTH * min(sizes):
        return False
    # The views keep only the latest of equal views, so they do not show the duration.
    seconds = min(snapshot.detection_count * track.last.interval_s, MAX_SPAN_SECONDS)
    last_ns = int(approach.stamps_ns[-1])
    first_ns = max(rig.get_stamp_ns(track.first), last_ns - round(seconds * SECOND_NS))
    trajectory = rig.poses.compute_trajectory(rig.frame_id, np.array([first_ns, last_ns]))
    if not trajectory or trajectory.has_fault:
        return False
    travel = math.dist(*trajectory.poses[:, :3, 3])
    return bool(travel > _MAX_RANGE_COUNT * approach.max_ranges.max())


def has_frozen_fixes(track: SignSnapshot, rig: Rig) -> bool:
    """Whether the text grows or shrinks during a time in which the fixes show no motion."""
    approach = _measure_approach(track, rig)
    if not (approach and (trajectory := rig.poses.compute_gps_trajectory(approach.stamps_ns))):
        return False
    points = trajectory.poses[:, :2, 3] @ (1, 1j)
    # The median of three hides a single wrong box.
    ranges = median_filter(approach.max_ranges, 3, mode="mirror")
    has_grown = ranges[:, None] > _MAX_STATIONARY_GROWTH * ranges
    return bool((has_grown & (np.abs(points[:, None] - points) < _MIN_TRAVEL)).any())


def estimate_rough_position(track: SignSnapshot, rig: Rig) -> Estimate | Failure:
    """Along the nearest view's ray, or without a heading at the vehicle. It needs GPS."""
    if not (approach := _measure_approach(track, rig)):
        return Failure.FEW_VIEWS
    if _has_reversed_growth(approach, rig):
        return Failure.POSSIBLY_MOVING
    index = int(approach.max_ranges.argmin())
    stamp_ns, max_range = int(approach.stamps_ns[index]), float(approach.max_ranges[index])
    stamps_ns = np.array([stamp_ns])
    if trajectory := rig.poses.compute_trajectory(rig.frame_id, stamps_ns):
        offset = trajectory.poses[0, :3, :3] @ approach.rays[index] * _HEIGHT_MEAN * max_range
        std = _HEIGHT_STD * max_range
    else:
        trajectory, offset = rig.poses.compute_gps_trajectory(stamps_ns), np.zeros(3)
        std = (_HEIGHT_MEAN / 2 + _HEIGHT_STD) * max_range
    if not trajectory or not np.isfinite(pose := trajectory.poses[0]).all():
        return rig.poses.find_failure(rig.frame_id)
    variance = std**2 + trajectory.get_point_variance(0)
    position, geo_position, direction, geo_direction = make_positions(
        rig, trajectory.source, stamp_ns, pose[:3, 3] + offset, variance, complex(*offset[:2])
    )
    if geo_position is None:
        return Failure.FIX_GAP
    return Estimate(
        position, geo_position, rig.poses.id, direction, geo_direction, stamp_ns, is_rough=True
    )


def _has_reversed_growth(approach: _Approach, rig: Rig) -> bool:
    """Whether the text grows while the camera moves away along its rays, or the reverse."""
    half_count = len(approach.stamps_ns) // 2
    trajectory = rig.poses.compute_trajectory(rig.frame_id, approach.stamps_ns)
    if half_count < 1 or not trajectory or trajectory.has_fault:
        return False
    rays = (trajectory.poses[:, :3, :3] @ approach.rays[..., None])[1:, :, 0]
    closing = np.nansum(np.diff(trajectory.poses[:, :3, 3], axis=0) * rays)
    ranges = approach.max_ranges
    log_growth = math.log(np.median(ranges[:half_count]) / np.median(ranges[-half_count:]))
    return bool(abs(closing) > _MIN_TRAVEL and log_growth * np.sign(closing) < -_MIN_LOG_GROWTH)


def _select_snapshot(track: SignSnapshot) -> LineSnapshot | None:
    return max(track.lines, key=lambda snapshot: len(snapshot.views), default=None)


def _measure_approach(track: SignSnapshot, rig: Rig) -> _Approach | None:
    if (snapshot := _select_snapshot(track)) is None:
        return None
    # A line that always touches the image's border has no views.
    line_views = snapshot.views or (LineView(track.last, snapshot.polygon, None),)
    selected, _, rays, angles = measure_line_views(line_views, rig)
    if not (is_valid := np.isfinite(angles.sum(axis=1))).any():
        return None
    stamps_ns = np.array([rig.get_stamp_ns(line_view.info) for line_view in selected])
    max_ranges = MAX_LETTER_HEIGHTS[snapshot.category] / np.maximum(angles.min(axis=1), 1e-4)
    return _Approach(stamps_ns[is_valid], rays[is_valid, 0], max_ranges[is_valid])
