"""One sign's position from the sightings of its lines, or the reason why there is none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..results import GeoPosition, Position
from ..signs.line_history import LineHistory
from .gps import HORIZONTAL_VARIANCE_FACTOR
from .triangulation import MIN_VIEW_COUNT, Intersection, PoseErrors, intersect_rays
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
_MIN_PARALLAX = math.radians(2)
_MAX_STD_FRACTION, _MAX_STD, _MAX_GEO_STD = 0.12, 4.0, 15.0
_MAX_STD_SECONDS = 0.05
"""However near a sign is, the stamps limit its accuracy to the distance of about this time."""
_MAX_LETTER_HEIGHTS = {"sign": 0.8, "other": 1.5}
_CLEARANCE_SPEEDS, _MIN_CLEARANCES = (8.0, 20.0), (2.0, 2.5)
"""At these speeds in m/s, a sign is at least this many metres from the camera's line of travel."""


class Failure(Enum):
    UNCONSTRAINED = auto()
    """There are too few views with a pose, or too little parallax. An earlier estimate holds."""
    MOVING = auto()
    """No fixed sign explains the views."""


class Estimate(NamedTuple):
    position: Position
    geo_position: GeoPosition | None
    buffer_id: int
    """Positions from different `PoseBuffer`s are in different frames, whatever their names."""
    direction: complex
    """The horizontal unit vector from the camera to the sign, in the frame of `position`."""
    geo_direction: complex
    """The same, as east + north × 1j."""
    lateral_offset: float
    """Metres to the left of the line of travel."""
    elevation: float
    """Metres above the camera."""
    size: float
    """The side in metres of a square with the area of the sign's box."""


def estimate_position(histories: Sequence[LineHistory], rig: Rig) -> Estimate | Failure:
    """Locate the line with the most sightings, or if that fails another one."""
    failure = Failure.UNCONSTRAINED
    histories = sorted(histories, key=lambda history: len(history.sightings), reverse=True)
    for history in histories[:_MAX_LINE_COUNT]:
        # A short track cannot refute the evidence of a long one.
        if len(history.sightings) < max(MIN_VIEW_COUNT, len(histories[0].sightings) / 2):
            break
        if not (line := collect_views(history.sightings.list_sightings(), rig)):
            continue
        intersection = intersect_rays(line.views, _get_pose_errors(line))
        if intersection is None:
            continue
        if not intersection.is_consistent:
            failure = Failure.MOVING
        elif not _is_constrained(line, intersection):
            break
        elif not _is_plausible(line, intersection, history.category):
            return Failure.MOVING
        else:
            return _make_estimate(line, intersection, rig)
    return failure


def _get_pose_errors(line: LineViews) -> PoseErrors:
    trajectory = line.trajectory
    return PoseErrors(
        _GPS_ATTITUDE_STD if trajectory.source.kind == "gps" else _ATTITUDE_STD,
        _ASSUMED_MOUNT_STD if trajectory.is_mount_assumed else _MOUNT_STD,
        trajectory.point_covariance,
        trajectory.heading_covariance,
    )


def _is_constrained(line: LineViews, intersection: Intersection) -> bool:
    offsets = intersection.point - line.views.poses[intersection.is_inlier, :3, 3]
    ranges = np.linalg.norm(offsets, axis=1)
    cosines = offsets @ offsets[ranges.argmin()] / (ranges * ranges.min())
    speed = math.hypot(*line.views.pose_rates[intersection.nearest_index, :3, 3])
    # An unknown mount adds an error in direction, which no amount of parallax removes.
    fraction = _MAX_STD_FRACTION + _ASSUMED_MOUNT_STD * line.trajectory.is_mount_assumed
    max_std = min(max(fraction * ranges.min(), _MAX_STD_SECONDS * speed), _MAX_STD)
    return bool(cosines.min() <= math.cos(_MIN_PARALLAX) and intersection.variance <= max_std**2)


def _is_plausible(line: LineViews, intersection: Intersection, category: str) -> bool:
    """The rays to a vehicle of constant velocity meet too, at a point whose range is scaled.

    An overtaken vehicle's text then appears too large, and an oncoming one's too close to the path.
    """
    index = intersection.nearest_index
    offset = intersection.point - line.views.poses[index, :3, 3]
    distance, velocity = math.hypot(*offset), line.views.pose_rates[index, :3, 3]
    if line.letter_heights[index] * distance > _MAX_LETTER_HEIGHTS.get(category, 0):
        return False
    speed = math.hypot(*velocity)
    if speed < _CLEARANCE_SPEEDS[0]:
        return True
    min_clearance = np.interp(speed, _CLEARANCE_SPEEDS, _MIN_CLEARANCES)
    return bool(distance**2 - (offset @ velocity / speed) ** 2 >= min_clearance**2)


def _find_outline(line: LineViews, intersection: Intersection) -> tuple[np.ndarray, float]:
    """The offset from the line to the sign's centre, and the sign's size, as medians of views."""
    origins = line.views.poses[:, :3, 3]
    ranges = np.linalg.norm(intersection.point - origins, axis=1)
    is_usable = intersection.is_inlier & np.isfinite(line.outline_rays[:, 0])
    indices = np.flatnonzero(is_usable)[-9:]
    if not len(indices):
        return np.zeros(3), math.nan
    # The sign is taken to be upright, and to face the camera's first position.
    normal = (intersection.point - origins[0]) * (1, 1, 0)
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
    if trajectory.point_covariance is not None:
        variance += HORIZONTAL_VARIANCE_FACTOR * trajectory.point_covariance[index, index]
    direction = np.exp(1j * np.angle(complex(*(point - line.views.poses[0, :3, 3])[:2])))

    geo_position, geo_direction = None, 0j
    if geo_point := rig.poses.compute_geo_point(trajectory.source, complex(*point[:2]), stamp_ns):
        geo_std, geo_direction = math.sqrt(variance + geo_point.variance), geo_point.rotation
        if geo_std <= _MAX_GEO_STD:
            geo_position = GeoPosition(geo_point.latitude, geo_point.longitude, geo_std)
    frame_id, transform = rig.poses.compute_map_transform(trajectory.source, stamp_ns)
    x, y, z = (transform[:3, :3] @ point + transform[:3, 3]).tolist()
    return Estimate(
        Position(frame_id, x, y, z, math.sqrt(variance)),
        geo_position,
        rig.poses.id,
        complex(direction * complex(*transform[:2, 0])),
        complex(direction * geo_direction),
        float(lateral_offset),
        float(offset[2]),
        size,
    )
