"""Boxes, convex polygons and their overlaps, and resampling of rotated boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """An axis-aligned box in pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def enclose_polygon(cls, polygon: np.ndarray) -> Box:
        xs, ys = polygon.T.tolist()
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return max(self.right - self.left, 1e-3)

    @property
    def height(self) -> float:
        return max(self.bottom - self.top, 1e-3)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.area)

    @property
    def centre(self) -> complex:
        """x + yj."""
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def compute_intersection(self, other: Box) -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0)

    def enclose_box(self, other: Box) -> Box:
        return Box.enclose_polygon(np.reshape([self, other], (4, 2)))

    def apply_transform(self, transform: Similarity) -> Box:
        scale, x, y = transform.scale, transform.offset.real, transform.offset.imag
        return Box(
            *(scale * value + shift for value, shift in zip(self, (x, y, x, y), strict=True))
        )

    def compute_iou(self, other: Box) -> float:
        intersection = self.compute_intersection(other)
        return intersection / (self.area + other.area - intersection)


class Similarity(NamedTuple):
    """The transform point * scale + offset, with points as x + yj."""

    scale: float = 1.0
    offset: complex = 0j

    @classmethod
    def fit_boxes(cls, source: Box, target: Box) -> Similarity:
        """The transform that gives `source` the centre and the area of `target`."""
        scale = target.size / source.size
        return cls(scale, target.centre - scale * source.centre)

    def compose(self, second: Similarity) -> Similarity:
        return Similarity(self.scale * second.scale, self.offset * second.scale + second.offset)

    def invert(self) -> Similarity:
        return Similarity(1 / self.scale, -self.offset / self.scale)

    def transform_polygon(self, polygon: np.ndarray) -> np.ndarray:
        return polygon * np.float32(self.scale) + np.array(
            (self.offset.real, self.offset.imag), np.float32
        )


class ConvexPolygons:
    """The convex hulls of polygons, with their areas and axis-aligned bounding boxes."""

    def __init__(self, polygons: Sequence[np.ndarray] | np.ndarray) -> None:
        self.hulls = [cv2.convexHull(np.asarray(p, np.float32))[:, 0] for p in polygons]
        self.areas = np.array([cv2.contourArea(hull) for hull in self.hulls])
        self.low = np.array([hull.min(axis=0) for hull in self.hulls]).reshape(-1, 2)
        self.high = np.array([hull.max(axis=0) for hull in self.hulls]).reshape(-1, 2)

    def _intersect_boxes(self, other: ConvexPolygons) -> np.ndarray:
        high = np.minimum(self.high[:, None], other.high)
        low = np.maximum(self.low[:, None], other.low)
        return (high - low).clip(0).prod(axis=2)

    def compute_intersections(self, other: ConvexPolygons) -> np.ndarray:
        """The intersection area of each pair, of shape (len(self.hulls), len(other.hulls))."""
        areas = np.zeros((len(self.hulls), len(other.hulls)))
        may_intersect = self._intersect_boxes(other) * np.outer(self.areas, other.areas) > 0
        for i, j in np.argwhere(may_intersect):
            areas[i, j] = max(cv2.intersectConvexConvex(self.hulls[i], other.hulls[j])[0], 0)
        return areas

    def compute_iou(self, other: ConvexPolygons) -> np.ndarray:
        """The intersection over union of each pair."""
        intersections = self.compute_intersections(other)
        return intersections / np.maximum(self.areas[:, None] + other.areas - intersections, 1e-9)

    def compute_box_match(self, other: ConvexPolygons) -> np.ndarray:
        """For each pair, the intersection of the bounding boxes over the box that encloses both."""
        high = np.maximum(self.high[:, None], other.high)
        low = np.minimum(self.low[:, None], other.low)
        return self._intersect_boxes(other) / np.maximum((high - low).prod(axis=2), 1e-9)

    def compute_thickness(self, index: int) -> float:
        """The shorter side of the minimum-area rectangle of polygon `index`."""
        return min(cv2.minAreaRect(self.hulls[index])[1])


def is_attached_plate(plate: Box, sign: Box) -> bool:
    """Whether `plate` is directly below `sign`, as on one post, and is not much wider."""
    gap, offset = plate.top - sign.bottom, abs(plate.centre.real - sign.centre.real)
    is_adjacent = -0.3 * plate.height < gap < 0.6 * sign.width and offset < 0.45 * sign.width
    return is_adjacent and 0.35 < plate.width / sign.width < 2.2


def fit_rectangle(outline: np.ndarray) -> np.ndarray:
    """The corners, clockwise from the top left, of a rectangle that encloses `outline`.

    For a quadrilateral it follows the top edge. For a disc or a shield it is axis-aligned.
    """
    points = outline.astype(np.float64) @ (1, 1j)
    direction = np.exp(1j * np.angle(points[1] - points[0])) if len(points) == 4 else 1
    local = points / direction
    left, top, right, bottom = Box.enclose_polygon(np.c_[local.real, local.imag])
    corners = (
        np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])
    ) * direction
    return np.c_[corners.real, corners.imag].astype(np.float32)


def warp_box(
    image: np.ndarray, box: np.ndarray, size: tuple[int, int], interpolation: int
) -> np.ndarray:
    """The parallelogram `box` of `image`, resampled to `size` (width, height).

    `box` has the shape (4, 2), clockwise from the output's top left. The image's border repeats.
    """
    (x, y), (right_x, right_y), _, (down_x, down_y) = corners = box.tolist()
    # OpenCV copies a whole image that is not contiguous, so it gets only the box's surroundings.
    xs, ys = zip(*corners, strict=True)
    left = min(max(int(min(xs)) - 2, 0), image.shape[1] - 1)
    top = min(max(int(min(ys)) - 2, 0), image.shape[0] - 1)
    window = image[top : max(int(max(ys)) + 3, top + 1), left : max(int(max(xs)) + 3, left + 1)]
    a, b = (right_x - x) / size[0], (down_x - x) / size[1]
    c, d = (right_y - y) / size[0], (down_y - y) / size[1]
    # OpenCV maps pixel centres, and `box` counts from the corner of a pixel.
    matrix = np.array([(a, b, x - left + (a + b - 1) / 2), (c, d, y - top + (c + d - 1) / 2)])
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(window, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
