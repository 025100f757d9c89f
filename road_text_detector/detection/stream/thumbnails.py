"""Thumbnails of frames, and their comparison."""

from __future__ import annotations

import numpy as np

from ...frame import create_pixel_view
from ...nn.jit import float32, helper, kernel, uint64
from .appearance import get_brightness

_THUMBNAIL_SIZE = (48, 32)
_SUPERSAMPLING = 3
_MIN_CUT_DIFFERENCE = 6.0
_MAX_CUT_CORRELATION = 0.35
_BLUR_RADIUS = 2


def compute_thumbnail(image: np.ndarray) -> np.ndarray:
    """A uint8 thumbnail of shape (32, 48), from an image of shape (height, width, channels)."""
    return _sample_thumbnail(create_pixel_view(image))


@kernel
def _sample_thumbnail(pixels: np.ndarray) -> np.ndarray:
    """Each pixel is the mean of a sparse grid of samples of a frame's `pixels`."""
    width, height = _THUMBNAIL_SIZE
    sums, columns = np.zeros((height, width), np.uint16), np.empty((width, _SUPERSAMPLING), uint64)
    for column in range(columns.size):
        columns.flat[column] = (column + 0.5) * (pixels.shape[2] / columns.size)
    for row in range(height * _SUPERSAMPLING):
        y = uint64((row + 0.5) * (pixels.shape[1] / (height * _SUPERSAMPLING)))
        for x in range(width):
            total = 0
            for k in range(_SUPERSAMPLING):
                total += get_brightness(pixels, columns[x, k], y)
            sums[row // _SUPERSAMPLING, x] += total
    thumbnail = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            thumbnail[y, x] = sums[y, x] // (2 * _SUPERSAMPLING**2)
    return thumbnail


def is_other_scene(difference: float, correlation: float) -> bool:
    """Whether the result of `compare_planes` shows two unrelated views."""
    return difference > _MIN_CUT_DIFFERENCE and correlation < _MAX_CUT_CORRELATION


@kernel
def extract_detail(thumbnail: np.ndarray) -> tuple[np.ndarray, float]:
    """Return `thumbnail` and its high-pass as float32 planes, and the high-pass's mean size."""
    height, width = thumbnail.shape
    planes = np.empty((2, height, width), np.float32)
    column_sums, total = np.empty(width + 2 * _BLUR_RADIUS, np.float32), float32(0)
    for y in range(height):
        for x in range(width):
            column_sums[x + _BLUR_RADIUS] = 0
        for k in range(y - _BLUR_RADIUS, y + _BLUR_RADIUS + 1):
            row = uint64(min(abs(k), 2 * height - 2 - k))  # the border is reflected
            for x in range(width):
                column_sums[x + _BLUR_RADIUS] += thumbnail[row, x]
        for k in range(_BLUR_RADIUS):
            column_sums[k] = column_sums[2 * _BLUR_RADIUS - k]
            column_sums[-1 - k] = column_sums[k - 1 - 2 * _BLUR_RADIUS]
        for x in range(width):
            window_sum = float32(0)
            for k in range(2 * _BLUR_RADIUS + 1):
                window_sum += column_sums[x + k]
            planes[0, y, x] = thumbnail[y, x]
            planes[1, y, x] = planes[0, y, x] - window_sum / float32((2 * _BLUR_RADIUS + 1) ** 2)
            total += abs(planes[1, y, x])
    return planes, total / thumbnail.size


@kernel
def compare_planes(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Return the mean absolute difference in grey levels, and the lower correlation of a plane."""
    grey, previous_grey, difference = first[0].ravel(), second[0].ravel(), float32(0)
    for k in range(len(grey)):
        difference += abs(grey[k] - previous_grey[k])
    # Clipping keeps one bright object, such as a caption, from dominating the detail.
    return difference / len(grey), min(
        _compute_correlation(grey, previous_grey, float32(255)),
        _compute_correlation(first[1].ravel(), second[1].ravel(), float32(1)),
    )


@helper
def _compute_correlation(first: np.ndarray, second: np.ndarray, limit: float32) -> float:
    """Pearson's coefficient of the values clipped to ±`limit`, or 0 if either has no variance."""
    sum_a = sum_b = sum_aa = sum_ab = sum_bb = 0.0
    for k in range(len(first)):
        a, b = min(max(first[k], -limit), limit), min(max(second[k], -limit), limit)
        sum_a, sum_b = sum_a + a, sum_b + b
        sum_aa, sum_ab, sum_bb = sum_aa + a * a, sum_ab + a * b, sum_bb + b * b
    variances = (len(first) * sum_aa - sum_a**2) * (len(first) * sum_bb - sum_b**2)
    return (len(first) * sum_ab - sum_a * sum_b) / np.sqrt(max(variances, 1e-9))
