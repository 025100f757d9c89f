"""Colour samples from a frame, and the colour distance that separates a panel from the rest."""

from __future__ import annotations

import numpy as np

from ...nn.jit import helper, int64, kernel, uint64

Colour = tuple[int, int, int]

_PERIMETER_SAMPLE_COUNT = 48
_CONTRAST_QUANTILE = 0.9


@helper
def get_colour(pixels: np.ndarray, x: int, y: int) -> Colour:
    """The pixel at (`x`, `y`), which must be inside the frame."""
    u, v = uint64(x), uint64(y)  # unsigned indices skip the test for negative ones
    return int64(pixels[0, v, u, 0]), int64(pixels[0, v, u, 1]), int64(pixels[0, v, u, 2])


@helper
def get_nearest_colour(pixels: np.ndarray, x: float, y: float) -> Colour:
    """The frame's pixel that is nearest to the point (`x`, `y`)."""
    column = min(max(int64(x), 0), pixels.shape[2] - 1)
    row = min(max(int64(y), 0), pixels.shape[1] - 1)
    return get_colour(pixels, column, row)


@helper
def compute_luma(colour: Colour) -> int:
    return (colour[0] + 5 * colour[1] + 2 * colour[2]) >> 3


@kernel
def compute_distance(first: Colour, second: Colour) -> int:
    """The luma difference plus the chroma differences. Black and white are 255 apart."""
    blue, green, red = first[0] - second[0], first[1] - second[1], first[2] - second[2]
    luma = compute_luma((blue, green, red))
    return abs(luma) + ((3 * (abs(blue - luma) + abs(red - luma))) >> 2)


@helper
def get_quantile(histogram: np.ndarray, fraction: float) -> int:
    """The bin of `histogram` below which `fraction` of its counts lie."""
    total = 0
    for count in histogram:
        total += count
    remaining = fraction * total
    for value in range(len(histogram)):
        remaining -= histogram[value]
        if remaining < 0:
            return value
    return 0


@kernel
def sample_perimeter(polygon: np.ndarray, margin: float) -> np.ndarray:
    """Evenly spaced points along the clockwise `polygon`, `margin` pixels outside it."""
    perimeter = 1e-9
    for i in range(len(polygon)):
        perimeter += np.hypot(polygon[i, 0] - polygon[i - 1, 0], polygon[i, 1] - polygon[i - 1, 1])
    points, count = np.empty((_PERIMETER_SAMPLE_COUNT, 2)), 0
    spacing = perimeter / _PERIMETER_SAMPLE_COUNT
    position = spacing / 2
    for i in range(len(polygon)):
        x, y = polygon[i - 1, 0], polygon[i - 1, 1]
        dx, dy = polygon[i, 0] - x, polygon[i, 1] - y
        length = np.hypot(dx, dy)
        while position < length and count < _PERIMETER_SAMPLE_COUNT:
            points[count, 0] = x + (position * dx + margin * dy) / length
            points[count, 1] = y + (position * dy - margin * dx) / length
            position, count = position + spacing, count + 1
        position -= length
    return points[:count]


@kernel
def compute_median_colour(pixels: np.ndarray, points: np.ndarray) -> Colour:
    """The median of each channel at `points`."""
    histograms = np.zeros((3, 256), np.int32)
    for i in range(len(points)):
        colour = get_nearest_colour(pixels, points[i, 0], points[i, 1])
        for channel in range(3):
            histograms[channel, colour[channel]] += 1
    blue, green = get_quantile(histograms[0], 0.5), get_quantile(histograms[1], 0.5)
    return blue, green, get_quantile(histograms[2], 0.5)


@kernel
def compute_distances(pixels: np.ndarray, points: np.ndarray, colour: Colour) -> np.ndarray:
    """The distance from `colour` at each of `points`."""
    distances = np.empty(len(points), np.int64)
    for i in range(len(points)):
        sample = get_nearest_colour(pixels, points[i, 0], points[i, 1])
        distances[i] = compute_distance(sample, colour)
    return distances


@kernel
def measure_contrast(pixels: np.ndarray, box: np.ndarray, background: Colour) -> int:
    """The distance from `background` to the text inside the four corners of `box`."""
    histogram = np.zeros(256, np.int32)
    for row in range(7):
        for column in range(29):
            u, v = (column + 0.5) / 29, (row + 1.5) / 9
            x = box[0, 0] + u * (box[1, 0] - box[0, 0]) + v * (box[3, 0] - box[0, 0])
            y = box[0, 1] + u * (box[1, 1] - box[0, 1]) + v * (box[3, 1] - box[0, 1])
            distance = compute_distance(get_nearest_colour(pixels, x, y), background)
            histogram[min(distance, 255)] += 1
    return get_quantile(histogram, _CONTRAST_QUANTILE)
