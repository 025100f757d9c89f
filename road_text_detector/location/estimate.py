"""One sign's position from the views of its lines, or the reason why there is none."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..results import GeoPosition, Position
from ..tracking.signs.snapshots import LineSnapshot
from .failures import Failure
from .poses import MotionSource
from .triangulation import Intersection, PoseErrors, intersect_rays
from .vehicles import MAX_LETTER_HEIGHTS, check_intersection, has_own_velocity
from .views import LineViews, Rig, collect_views

_MAX_LINE_COUNT = 3
_ATTITUDE_STD, _GPS_ATTITUDE_STD = math.radians(0.15), math.radians(0.4)
_MOUNT_STD, _ASSUMED_MOUNT_STD = math.radians(0.3), math.radians(5)
_ASSUMED_OFFSET_STD = 1.5
"""In metres, between the camera and the vehicle's frame or its antenna."""
_LATENCY_STD_SECONDS = 0.005
_OUTLINE_OFFSET_STD = 0.2
"""As a fraction of the distance from the line to the sign's centre. The sign's yaw is unknown."""
_MIN_STD = 0.05
_MAX_SIZE_STD = 0.2
"""As a fraction. A sign's size has the error of the focal length."""
_MIN_PARALLAX = math.radians(2)
_MAX_STD_FRACTION, _MAX_STD = 0.12, 4.0
_MAX_ROUGH_STD_FRACTION, _ROUGH_STD_FACTOR = 0.35, 1.5
"""Up to this fraction of the range, an intersection is better than a range from the text's size.

Its error is skewed, so its std is multiplied by the factor.
"""
_MAX_STD_SECONDS = 0.05
"""However near a sign is, the stamps limit its accuracy to the distance of about this time."""


class Estimate(NamedTuple):
    position: Position
    geo_position: GeoPosition | None
    buffer_id: int
    """Positions from different `PoseBuffer`s are in different frames, whatever their names."""
    direction: complex
    """The horizontal unit vector from the camera to the sign, in the frame of `position`."""
    geo_direction: complex
    """The same, as east + north × 1j."""
    first_stamp_ns: int
    """Of the views that were used."""
    lateral_offset: float = math.nan
    """Metres to the left of the line of travel."""
    elevation: float = math.nan
    """Metres above the camera."""
    size: float = math.nan
    """The side in metres of a square with the area of the sign's box."""
    is_rough: bool = False
    """Whether the views hardly constrain the range. It is reported only at the sign's end."""
    aspect: float = math.nan
    """The width of the upright sign's box over its height."""


def estimate_position(snapshots: Sequence[LineSnapshot], rig: Rig) -> Estimate | Failure:
    """Locate the line with the most views, or if that fails another one."""
    failure = Failure.FEW_VIEWS
    snapshots = sorted(snapshots, key=lambda snapshot: len(snapshot.views), reverse=True)
    for snapshot in snapshots[:_MAX_LINE_COUNT]:
        # A short track cannot refute the evidence of a long one.
        if len(snapshot.views) < max(rig.poses.min_view_count, len(snapshots[0].views) / 2):
            break
        line = collect_views(snapshot.views, rig)
        if isinstance(line, Failure):
            failure = line if failure is Failure.FEW_VIEWS else failure
            continue
        # An error of the focal length scales the letters.
        max_height = MAX_LETTER_HEIGHTS[snapshot.category] * (1 + 2 * rig.focal_length_std)
        errors = _get_pose_errors(line, rig)
        intersection = intersect_rays(line.views, errors)
        if intersection and intersection.is_consistent:
            return _accept_intersection(line, intersection, max_height, rig)
        if failure not in (Failure.MOVING, Failure.POSSIBLY_MOVING):
            failure = Failure.INCONSISTENT if intersection else Failure.UNCONSTRAINED
        if not line.trajectory.has_fault and _is_moving(line, errors, max_height):
            # An error of the fixes looks the same.
            is_certain = line.trajectory.source.kind != "gps"
            failure = Failure.MOVING if is_certain else Failure.POSSIBLY_MOVING
    return failure


def make_positions(
    rig: Rig, source: MotionSource, stamp_ns: int, point: np.ndarray, variance: float, ray: complex
) -> tuple[Position, GeoPosition | None, complex, complex]:
    """`point` in the output frame and in degrees, and the direction of `ray` in each, or 0.

    `point` and the horizontal `ray` are in the frame of `source`.
    """
    direction = ray and ray / abs(ray)
    geo_position, geo_direction = None, 0j
    if geo_point := rig.poses.compute_geo_point(source, complex(*point[:2]), stamp_ns):
        geo_std, geo_direction = math.sqrt(variance + geo_point.variance), geo_point.rotation
        geo_position = GeoPosition(geo_point.latitude, geo_point.longitude, geo_std)
    frame_id, transform = rig.poses.compute_map_transform(source, stamp_ns)
    x, y, z = (transform[:3, :3] @ point + transform[:3, 3]).tolist()
    map_direction = direction * complex(*transform[:2, 0])
    yaw = cmath.phase(-map_direction) if direction else None
    position = Position(frame_id, x, y, z, math.sqrt(variance), yaw)
    return position, geo_position, map_direction, direction * geo_direction


def _is_moving(line: LineViews, errors: PoseErrors, max_letter_height: float) -> bool:
    heading_variance = errors.mount_std**2 + errors.attitude_std**2
    if errors.heading_covariance is not None:
        heading_variance += errors.heading_covariance.diagonal().mean()
    return has_own_velocity(line, max_letter_height, math.sqrt(heading_variance))


def _accept_intersection(
    line: LineViews, intersection: Intersection, max_letter_height: float, rig: Rig
) -> Estimate | Failure:
    offsets = intersection.point - line.views.poses[intersection.is_inlier, :3, 3]
    ranges = np.linalg.norm(offsets, axis=1)
    cosines = offsets @ offsets[ranges.argmin()] / (ranges * ranges.min())
    speed = math.hypot(*line.views.pose_rates[intersection.nearest_index, :3, 3])
    # An unknown mount adds an error in direction, which no amount of parallax removes.
    fraction = _MAX_STD_FRACTION + _ASSUMED_MOUNT_STD * line.trajectory.is_mount_assumed
    max_std = min(max(fraction * ranges.min(), _MAX_STD_SECONDS * speed), _MAX_STD)
    std, has_fault = math.sqrt(intersection.variance), line.trajectory.has_fault
    if cosines.min() > math.cos(_MIN_PARALLAX) or std > max(
        max_std, _MAX_ROUGH_STD_FRACTION * ranges.min()
    ):
        is_moving = not has_fault and _is_moving(
            line, _get_pose_errors(line, rig), max_letter_height
        )
        return Failure.POSSIBLY_MOVING if is_moving else Failure.UNCONSTRAINED
    if failure := check_intersection(line, intersection, max_letter_height):
        return Failure.INCONSISTENT if has_fault else failure
    if std <= max_std:
        return _make_estimate(line, intersection, rig)
    intersection = intersection._replace(variance=(_ROUGH_STD_FACTOR * std) ** 2)
    return _make_estimate(line, intersection, rig)._replace(is_rough=True)


def _get_pose_errors(line: LineViews, rig: Rig) -> PoseErrors:
    trajectory = line.trajectory
    # Without a calibration the principal point is unknown, which acts like an error of the mount.
    is_direction_assumed = trajectory.is_mount_assumed or rig.focal_length_std > 0
    return PoseErrors(
        _GPS_ATTITUDE_STD if trajectory.source.kind == "gps" else _ATTITUDE_STD,
        _ASSUMED_MOUNT_STD if is_direction_assumed else _MOUNT_STD,
        trajectory.point_covariance,
        trajectory.heading_covariance,
    )


def _find_outline(line: LineViews, intersection: Intersection) -> tuple[np.ndarray, float]:
    """The offset from the line to the sign's centre, and the sign's size, as medians of views."""
    origins = line.views.poses[:, :3, 3]
    ranges = np.linalg.norm(intersection.point - origins, axis=1)
    is_usable = intersection.is_inlier & np.isfinite(line.outline_rays[:, 0])
    indices = np.flatnonzero(is_usable)[-9:]
    if not len(indices):
        return np.zeros(3), math.nan
    # The sign is taken to be upright, and to face the camera's farthest position.
    normal = (intersection.point - origins[ranges.argmax()]) * (1, 1, 0)
    rays = np.stack([line.outline_rays[indices], line.views.rays[indices]], axis=1)
    rays = rays @ line.views.poses[indices, :3, :3].transpose(0, 2, 1)
    depths = rays @ normal
    if not (depths > 0.2 * math.hypot(*normal)).all():
        return np.zeros(3), math.nan
    offsets = rays[:, 0] * depths[:, 1:] / depths[:, :1] - rays[:, 1]
    rows = np.column_stack([offsets, line.outline_sizes[indices]]) * ranges[indices, None]
    medians = np.sort(rows, axis=0)[len(rows) // 2]
    return medians[:3], float(medians[3])


def _make_estimate(line: LineViews, intersection: Intersection, rig: Rig) -> Estimate:
    index, trajectory = intersection.nearest_index, line.trajectory
    outline_offset, size = _find_outline(line, intersection)
    size = size if rig.focal_length_std <= _MAX_SIZE_STD else math.nan
    point, stamp_ns = intersection.point + outline_offset, int(line.stamps_ns[index])
    offset = point - line.views.poses[index, :3, 3]
    velocity = complex(*line.views.pose_rates[index, :2, 3])
    lateral_offset = (complex(*offset[:2]) * np.exp(-1j * np.angle(velocity))).imag
    errors = (
        _MIN_STD,
        _OUTLINE_OFFSET_STD * math.hypot(*outline_offset),
        _LATENCY_STD_SECONDS * abs(velocity),
        _ASSUMED_OFFSET_STD * trajectory.is_mount_assumed,
        rig.focal_length_std * math.hypot(lateral_offset, offset[2]),
    )
    variance = intersection.variance + math.hypot(*errors) ** 2
    variance += trajectory.get_point_variance(index)
    ray = max(((point[:2] - line.views.poses[:, :2, 3]) @ (1, 1j)).tolist(), key=abs)
    position, geo_position, direction, geo_direction = make_positions(
        rig, trajectory.source, stamp_ns, point, variance, ray
    )
    return Estimate(
        position, geo_position, rig.poses.id, direction, geo_direction,
        int(line.stamps_ns[0]), float(lateral_offset), float(offset[2]), size,
    )  # fmt: skip
