"""Tells text on a moving vehicle from a fixed sign."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from ..geometry import Box
from ..results import Sign
from .failures import Failure
from .triangulation import Intersection
from .views import LineViews

MAX_LETTER_HEIGHTS = {"sign": 0.8, "other": 1.5}
"""In metres, by category."""
MAX_STICKER_ELEVATION = 0.5
"""In metres above the camera. A sign with a limit for each lane is higher."""
_CLEARANCE_SPEEDS, _MIN_CLEARANCES = (8.0, 20.0), (2.0, 2.5)
"""At these speeds in m/s, a sign is at least this many metres from the camera's line of travel."""
_CERTAIN_EXCESS = 1.25
"""Text that exceeds a limit by this factor is on a vehicle, whatever the errors of its box."""
_MIN_LETTER_HEIGHT, _MIN_DRIVING_SPEED = 0.04, 3.0
"""In metres and m/s. Smaller text shows a track that is too slow, as beside a time-lapse video."""
_MIN_VEHICLE_SPEED = 2.0
_MAX_RANGE_ERROR = 0.1
"""Of a range from the text's height, as a fraction."""
_SPEED_VALUES = re.compile(r"(?:(?:1[0-3]|[2-9])[05]\s*)+")


def check_intersection(
    line: LineViews, intersection: Intersection, max_letter_height: float
) -> Failure | None:
    """The rays to a vehicle of constant velocity meet too, at a point whose range is scaled.

    An overtaken vehicle's text then appears too large, and an oncoming one's too close to the path.
    """
    index = intersection.nearest_index
    offset = intersection.point - line.views.poses[index, :3, 3]
    distance, velocity = math.hypot(*offset), line.views.pose_rates[index, :3, 3]
    excess = line.letter_heights[index] * distance / max_letter_height
    if (speed := math.hypot(*velocity)) >= _CLEARANCE_SPEEDS[0]:
        clearance = math.sqrt(max(distance**2 - (offset @ velocity / speed) ** 2, 1e-6))
        excess = max(excess, np.interp(speed, _CLEARANCE_SPEEDS, _MIN_CLEARANCES) / clearance)
    if excess <= 1:
        is_scaled = line.trajectory.source.kind == "gps" and speed >= _MIN_DRIVING_SPEED
        is_small = line.letter_heights[index] * distance < _MIN_LETTER_HEIGHT
        return Failure.POSSIBLY_MOVING if is_scaled and is_small else None
    relative_std = math.sqrt(intersection.variance) / distance
    is_certain = excess * (1 - relative_std) > _CERTAIN_EXCESS
    return Failure.MOVING if is_certain else Failure.POSSIBLY_MOVING


def has_own_velocity(line: LineViews, max_letter_height: float, heading_std: float) -> bool:
    """Whether the text moves steadily over the ground, whatever its true height is.

    The offset from the camera to the text is its height times `ray / angular height`.
    """
    views = line.views
    rays = (views.poses[:, :3, :3] @ views.rays[..., None])[:, :2, 0]
    unit_offsets = rays @ (1, 1j) / line.letter_heights
    origins, times = views.poses[:, :2, 3] @ (1, 1j), views.times - views.times.mean()
    if not (norm := times @ times):
        return False
    camera_velocity, unit_velocity = times @ origins / norm, times @ unit_offsets / norm
    unit_range = np.abs(unit_offsets).mean()
    if (unit_offsets - unit_velocity * times).std() > _MAX_RANGE_ERROR * unit_range:
        return False
    height = -(camera_velocity * unit_velocity.conjugate()).real / (abs(unit_velocity) ** 2 + 1e-9)
    min_speed = _MIN_VEHICLE_SPEED + 3 * heading_std * abs(camera_velocity)
    if not 0 < height < max_letter_height:  # the motion is along the ray, where the error is large
        min_speed += 2 * _MAX_RANGE_ERROR * max_letter_height * unit_range / np.ptp(times)
    velocity = camera_velocity + np.clip(height, 0, max_letter_height) * unit_velocity
    return bool(abs(velocity) > min_speed)


def find_speed_rows(signs: Sequence[Sign]) -> set[int]:
    """The ids of the `signs` of one frame that are part of a row of different speed values.

    Lorries and buses carry such rows. At a constant velocity their views fit a fixed point, so
    only the row and its elevation identify them.
    """
    lines = [
        (sign.id, Box.enclose_polygon(line.polygon), set(re.findall(r"\d+", line.text)))
        for sign in signs
        if _SPEED_VALUES.fullmatch(sign.text)
        for line in sign.lines
        if line.text
    ]
    return {
        sign_id
        for sign_id, box, values in lines
        for _, other_box, other_values in lines
        if len(values | other_values) > 1
        and abs((offset := box.centre - other_box.centre).imag) < box.height / 2
        and abs(offset.real) < 1.5 * (box.width + other_box.width)
    }
