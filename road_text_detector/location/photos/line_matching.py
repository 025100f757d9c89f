"""Whether two lines in different photos are one, by their geometry, text and appearance."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...results import TextLine
from ..sign_map import is_same_line
from ..vehicles import MAX_LETTER_HEIGHTS

MAX_COST = 14.0
"""A cost is a sum of squared errors in stds."""
_HEIGHT_FRACTIONS = np.geomspace(0.04, 1.25, 120)
"""The candidates for a line's true height, as fractions of the maximum of its category."""
_PITCH_STD = math.radians(1.5)
_PARALLAX_STD_FRACTION = 0.15
"""This covers the errors of the focal length and of the camera's direction."""
_LOG_SIZE_STD, _LOG_ASPECT_STD = 0.15, 0.2
_CUT_STD_FACTOR = 4.0
_SAME_CORRELATION, _APPEARANCE_WEIGHT = 0.6, 10.0
_MIN_CONFIDENT_SCORE = 0.9
_SAME_TEXT_COST = -6.0
_UNEXPECTED_MOTION_COST = 14.0
_MAX_STATIC_SHIFT = 1.0
"""In line heights."""


class PhotoLine(NamedTuple):
    line: TextLine
    descriptor: np.ndarray
    is_cut: bool
    """Whether the image's border cuts the line, so that its centre and shape are wrong."""
    origin: np.ndarray
    ray: np.ndarray
    """The unit vector to the line's centre, in the frame of `origin`. NaN without a heading."""
    angle: float
    """Of the box's shorter side."""
    position_std: float
    heading_std: float


def compute_match_cost(old: PhotoLine, new: PhotoLine) -> float:
    """Below `MAX_COST` if the two can be one line."""
    a, b = old.line, new.line
    is_same_text = bool(a.text and b.text and is_same_line(a.text, b.text))
    if not is_same_text and min(a.text_score, b.text_score) >= _MIN_CONFIDENT_SCORE:
        return math.inf
    cost = _SAME_TEXT_COST * is_same_text
    if not (old.is_cut or new.is_cut):
        aspect_change = math.log(max(a.size[0] * b.size[1], 1) / max(a.size[1] * b.size[0], 1))
        cost += (aspect_change / _LOG_ASPECT_STD) ** 2
        correlation = float(old.descriptor @ new.descriptor)
        cost += _APPEARANCE_WEIGHT * max(_SAME_CORRELATION - correlation, 0)
    if cost >= MAX_COST:
        return math.inf
    baseline = new.origin - old.origin
    costs = [_compute_geometry_cost(old, new, baseline)]
    if is_same_text:
        # Text on a vehicle ahead stays in place, and a wrong camera direction reverses the motion.
        # Such views form one track too, so that its triangulation fails and names the cause.
        costs.append(_UNEXPECTED_MOTION_COST + _compute_geometry_cost(old, new, -baseline))
        if math.dist(a.centre, b.centre) < _MAX_STATIC_SHIFT * min(a.size):
            size_change = math.log(new.angle / old.angle) / _LOG_SIZE_STD
            costs.append(_UNEXPECTED_MOTION_COST + size_change**2)
    return cost + min(costs)


def _compute_geometry_cost(old: PhotoLine, new: PhotoLine, baseline: np.ndarray) -> float:
    """The least error of `new` against any point on the ray of `old`."""
    if not np.isfinite(old.ray + new.ray).all():
        return math.inf
    max_height = MAX_LETTER_HEIGHTS.get(old.line.category or "", MAX_LETTER_HEIGHTS["other"])
    old_ranges = _HEIGHT_FRACTIONS * max_height / old.angle
    offsets = old_ranges[:, None] * old.ray - baseline
    ranges = np.maximum(np.linalg.norm(offsets, axis=1), 1e-3)
    rays = offsets / ranges[:, None]
    std_factor = _CUT_STD_FACTOR if old.is_cut or new.is_cut else 1.0
    variances = (
        (_PARALLAX_STD_FRACTION * np.linalg.norm(rays - old.ray, axis=1)) ** 2
        + (old.position_std**2 + new.position_std**2) / np.maximum(ranges, 5) ** 2
        + (std_factor * new.angle / 4) ** 2
    )
    azimuths = np.angle(rays[:, :2] @ (1, 1j) * complex(*new.ray[:2]).conjugate())
    costs = (
        azimuths**2 / (variances + old.heading_std**2 + new.heading_std**2)
        + (rays[:, 2] - new.ray[2]) ** 2 / (variances + 2 * _PITCH_STD**2)
        + (np.log(old_ranges * old.angle / (ranges * new.angle)) / _LOG_SIZE_STD / std_factor) ** 2
    )
    return float(costs.min())
