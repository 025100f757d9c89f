"""Convex polygons as sign outlines. All are float64 of shape (n, 2), clockwise in the image."""

from __future__ import annotations

import math
from cmath import phase

import cv2
import numpy as np

from ...nn.jit import helper, kernel

_MIN_QUADRILATERAL_FILL = 0.88
"""The least fraction of its enclosing quadrilateral that a rectangular panel's hull covers.

A disc covers 0.79 and an octagon 0.83.
"""
_MAX_VERTEX_COUNT = 12
_MAX_CONVERGENCE = math.radians(10)
"""The largest angle between opposite edges that perspective explains."""
_MAX_SHEAR = math.radians(25)


def compute_area(polygon: np.ndarray) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


def compute_hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(np.float64)


def fit_outline(hull: np.ndarray) -> np.ndarray:
    """The quadrilateral that encloses `hull`, or a finer polygon if that fits badly."""
    polygon = _reduce_vertices(hull, _MAX_VERTEX_COUNT)
    quadrilateral = fit_quadrilateral(polygon)
    if compute_area(hull) >= _MIN_QUADRILATERAL_FILL * compute_area(quadrilateral):
        return quadrilateral
    return _start_at_top_left(polygon) if len(polygon) > 4 else quadrilateral


def fit_quadrilateral(hull: np.ndarray) -> np.ndarray:
    """A rectangle in perspective that encloses `hull`, from its top left corner."""
    quadrilateral = _reduce_vertices(hull, 4)
    if len(quadrilateral) == 4:
        a, b, c, d = (complex(*point) for point in quadrilateral.tolist())
        top, bottom, left, right = b - a, c - d, d - a, c - b
        convergence = max(
            abs(phase(top * bottom.conjugate())), abs(phase(left * right.conjugate()))
        )
        shear = abs(phase((left + right) * (top + bottom).conjugate()) - math.pi / 2)
        if convergence < _MAX_CONVERGENCE and shear < _MAX_SHEAR:
            return _start_at_top_left(quadrilateral)
    rectangle = cv2.boxPoints(cv2.minAreaRect(hull.astype(np.float32)))
    return _start_at_top_left(rectangle.astype(np.float64))


def _start_at_top_left(polygon: np.ndarray) -> np.ndarray:
    """`polygon` from its top left vertex: for a quadrilateral, the start of the top edge."""
    points = [complex(*point) for point in polygon.tolist()]
    if len(points) == 4:
        edges = [points[i - 3] - points[i] + points[i - 2] - points[i - 1] for i in range(4)]
        ranks = [-edge.real / (abs(edge) or 1) for edge in edges]
    else:
        ranks = [point.real + point.imag for point in points]
    first = ranks.index(min(ranks))
    return np.concatenate((polygon[first:], polygon[:first]))


@kernel
def _reduce_vertices(hull: np.ndarray, vertex_count: int) -> np.ndarray:
    """An enclosing polygon. Each step removes the edge whose neighbours meet in the least area."""
    polygon, count = hull.copy(), len(hull)
    while count > vertex_count:
        best_edge, best_area, best_x, best_y = -1, np.inf, 0.0, 0.0
        for i in range(count):
            before, end, after = (i + count - 1) % count, (i + 1) % count, (i + 2) % count
            ax, ay = polygon[i, 0] - polygon[before, 0], polygon[i, 1] - polygon[before, 1]
            bx, by = polygon[end, 0] - polygon[i, 0], polygon[end, 1] - polygon[i, 1]
            cx, cy = polygon[after, 0] - polygon[end, 0], polygon[after, 1] - polygon[end, 1]
            if ax * cy - ay * cx > 1e-9:
                extension = (bx * cy - by * cx) / (ax * cy - ay * cx)
                area = extension * (ax * by - ay * bx)
                if area < best_area:
                    best_edge, best_area = i, area
                    best_x, best_y = polygon[i, 0] + extension * ax, polygon[i, 1] + extension * ay
        if best_edge < 0:
            break
        polygon[best_edge, 0], polygon[best_edge, 1] = best_x, best_y
        for i in range((best_edge + 1) % count, count - 1):
            polygon[i, 0], polygon[i, 1] = polygon[i + 1, 0], polygon[i + 1, 1]
        count -= 1
    return polygon[:count]


@kernel
def expand_polygon(polygon: np.ndarray, margin: float) -> np.ndarray:
    """`polygon` with each edge moved outward by `margin`. Acute corners move less."""
    expanded = polygon.copy()
    for i in range(len(polygon)):
        following = (i + 1) % len(polygon)
        ax, ay = polygon[i, 0] - polygon[i - 1, 0], polygon[i, 1] - polygon[i - 1, 1]
        bx, by = polygon[following, 0] - polygon[i, 0], polygon[following, 1] - polygon[i, 1]
        a, b = max(np.hypot(ax, ay), 1e-9), max(np.hypot(bx, by), 1e-9)
        scale = margin / max(1 + (ax * bx + ay * by) / (a * b), 0.4)
        expanded[i, 0] += scale * (ay / a + by / b)
        expanded[i, 1] -= scale * (ax / a + bx / b)
    return expanded


@helper
def compute_depth(polygon: np.ndarray, x: float, y: float) -> float:
    """The point's distance from the nearest edge's line: positive inside, negative outside."""
    depth = np.inf
    for i in range(len(polygon)):
        dx, dy = polygon[i, 0] - polygon[i - 1, 0], polygon[i, 1] - polygon[i - 1, 1]
        length = max(np.sqrt(dx * dx + dy * dy), 1e-9)
        depth = min(depth, (dx * (y - polygon[i, 1]) - dy * (x - polygon[i, 0])) / length)
    return depth


@kernel
def compute_depths(polygon: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`compute_depth` for each of `points`."""
    depths = np.empty(len(points))
    for i in range(len(points)):
        depths[i] = compute_depth(polygon, points[i, 0], points[i, 1])
    return depths
