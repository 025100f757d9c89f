"""Conversion of labelled shapes to quadrilaterals: float32 arrays of shape (4, 2)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

_MAX_COORDINATE = 1e6


def parse_points(coordinates: Any) -> np.ndarray:
    """Return flat or paired pixel coordinates as float32 of shape (n, 2), or raise `ValueError`."""
    values = np.array(coordinates, np.float64)
    if values.size % 2 or values.size < 6:
        raise ValueError(f"expected at least 3 points, got {values.size} coordinates")
    points = values.reshape(-1, 2)
    if not (np.abs(points) < _MAX_COORDINATE).all():
        raise ValueError(f"a coordinate is not a number of magnitude below {_MAX_COORDINATE:.0f}")
    if np.ptp(points) <= 1 and (points % 1).any():
        raise ValueError("coordinates must be in pixels, not fractions of the image size")
    return points.astype(np.float32)


def fit_quadrilateral(coordinates: Any) -> np.ndarray:
    """Return four points as they are, or any other number as their minimum-area rectangle.

    The corners are ordered clockwise from the top left.
    """
    points = parse_points(coordinates)
    if len(points) != 4:
        points = cv2.boxPoints(cv2.minAreaRect(points))
    x, y = (points - points.mean(axis=0)).T
    points = points[np.argsort(np.arctan2(y, x))]
    return np.roll(points, -int(points.sum(axis=1).argmin()), axis=0)


def make_box(
    left: float, top: float, right: float, bottom: float, rotation_degrees: float = 0
) -> np.ndarray:
    """Return the corners of a box, rotated clockwise about its centre as CVAT defines it."""
    if right < left or bottom < top:
        raise ValueError(
            f"expected left <= right and top <= bottom, got "
            f"left={left:g}, top={top:g}, right={right:g}, bottom={bottom:g}"
        )
    corners = parse_points([left, top, right, top, right, bottom, left, bottom])
    if not rotation_degrees:
        return corners
    return parse_points(rotate_points(corners, corners.mean(axis=0), rotation_degrees))


def rotate_points(points: np.ndarray, centre: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate `points` of shape (..., 2) about `centre`, clockwise as the image is displayed."""
    angle = math.radians(degrees)
    rotation = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    return (points - centre) @ rotation + centre


def compute_mask_outline(run_lengths: Sequence[int], width: int, height: int) -> np.ndarray:
    """Return points with the same convex hull as a column-major run-length mask's pixels."""
    lengths = np.array(run_lengths, np.int64)
    if (lengths < 0).any() or lengths.sum() > width * height:
        raise ValueError(f"the mask's run lengths do not fit its size of {width}x{height}")
    # Runs alternate between background and foreground.
    last = np.cumsum(lengths)[1::2] - 1
    first = last - lengths[1::2] + 1
    first, last = first[first <= last], last[first <= last]
    # A run that spans columns also reaches the image's bottom and top rows.
    is_spanning = first // height < last // height
    second_top = (first[is_spanning] // height + 1) * height
    last_top = last[is_spanning] // height * height
    indices = np.concatenate([first, last, second_top - 1, second_top, last_top - 1, last_top])
    pixels = np.column_stack(np.divmod(indices, height))
    return (pixels[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]).reshape(-1, 2)
