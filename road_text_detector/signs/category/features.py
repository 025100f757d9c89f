"""The inputs of the category network: colour patches around a line, and the line's geometry."""

from __future__ import annotations

import math

import numpy as np

from ...nn.jit import float32, helper, int64, kernel, uint64

PATCH_SIZE = 32
_VIEW_EXTENTS = np.array([(1.0, 1.2, 2.2), (1.0, 4.5, 6.0), (1.3, 11.0, 13.0), (2.0, 30.0, 30.0)])
"""For each view (text, panel, sign, surround), a row (a, b, c): it covers a × length +
b × thickness along the line, and c × thickness across it."""
VIEW_COUNT = len(_VIEW_EXTENTS)

CENTRE_X, CENTRE_Y, LOG_ASPECT_RATIO, TILT, IS_VERTICAL = range(5)
GEOMETRY_COUNT = 5
STATISTIC_COUNT = 2 * VIEW_COUNT

_MIN_VERTICAL_ASPECT_RATIO = 1.8
_FRACTION_BITS = 16
_CONTRAST_OFFSET = 8.0  # grey levels added to the standard deviation, to limit the gain on noise


def extract_patches(image: np.ndarray, polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sample the views of each polygon. The cost depends only on the number of polygons.

    Args:
        image: uint8 of shape (height, width, 1, 3 or 4), with any strides. Alpha is ignored.
        polygons: Shape (count, 4, 2), clockwise from the top left. They may leave the image,
            whose border pixels are then replicated.

    Returns:
        BGR patches, uint8 of shape (count, VIEW_COUNT, PATCH_SIZE, PATCH_SIZE, 3), and the
        geometry, float32 of shape (count, GEOMETRY_COUNT).
    """
    if image.size == 0:
        raise ValueError(f"image of shape {image.shape} has no pixels")
    # Broadcasting expands grey to BGR, and gives every input the same numba type (read-only,
    # any strides), so the kernel compiles once.
    sources = np.broadcast_to(image[..., :3], (VIEW_COUNT, *image.shape[:2], 3))
    corners = np.array(polygons, np.float64, order="C").reshape(-1, 4, 2)
    return _sample_views(sources, corners, _VIEW_EXTENTS)


@kernel
def _sample_views(
    sources: np.ndarray, corners: np.ndarray, extents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    height, width = sources.shape[1:3]
    patches = np.empty((len(corners), VIEW_COUNT, PATCH_SIZE, PATCH_SIZE, 3), np.uint8)
    geometry = np.empty((len(corners), GEOMETRY_COUNT), np.float32)
    for line in range(len(corners)):
        # Points and vectors are complex numbers, x + yj.
        top_left = complex(corners[line, 0, 0], corners[line, 0, 1])
        top_right = complex(corners[line, 1, 0], corners[line, 1, 1])
        bottom_right = complex(corners[line, 2, 0], corners[line, 2, 1])
        centre, edge = (top_left + bottom_right) * 0.5, top_right - top_left
        length, thickness = max(abs(edge), 1.0), max(abs(bottom_right - top_right), 1.0)
        direction = edge * (1 / length) if abs(edge) >= 1 else 1 + 0j
        is_vertical = thickness > _MIN_VERTICAL_ASPECT_RATIO * length
        geometry[line, CENTRE_X] = min(abs(2 * centre.real / width - 1), 1.0)
        geometry[line, CENTRE_Y] = min(max(2 * centre.imag / height - 1, -1.0), 1.0)
        geometry[line, TILT] = min(4 * abs(direction.imag), 1.0)
        geometry[line, IS_VERTICAL] = is_vertical
        if is_vertical:
            length, thickness, direction = thickness, length, direction * 1j
        geometry[line, LOG_ASPECT_RATIO] = math.log(length / thickness) - 1
        for view in range(VIEW_COUNT):
            along = direction * (extents[view, 0] * length + extents[view, 1] * thickness)
            across = direction * 1j * (extents[view, 2] * thickness)
            _sample_patch(sources[view], centre, along, across, patches[line, view])
    return patches, geometry


@helper
def _convert_to_fixed_point(point: complex) -> tuple[int, int]:
    """x and y with _FRACTION_BITS fractional bits, or zeros if `point` is huge or not finite."""
    scaled = point * (1 << _FRACTION_BITS) if abs(point) < 1e9 else 0j
    return int64(scaled.real), int64(scaled.imag)


@helper
def _sample_patch(
    source: np.ndarray, centre: complex, along: complex, across: complex, patch: np.ndarray
) -> None:
    """Resample the rectangle with the sides `along` and `across` into `patch`.

    Each pixel is the mean of 2 × 2 nearest-neighbour samples, clamped to the bounds of `source`.
    """
    max_y, max_x = source.shape[0] - 1, source.shape[1] - 1
    sample_count = 2 * PATCH_SIZE
    origin = centre - (along + across) * (0.5 - 0.5 / sample_count)
    origin_x, origin_y = _convert_to_fixed_point(origin)
    column_dx, column_dy = _convert_to_fixed_point(along * (1 / sample_count))
    row_dx, row_dy = _convert_to_fixed_point(across * (1 / sample_count))
    for row in range(PATCH_SIZE):
        x, y = origin_x + 2 * row * row_dx, origin_y + 2 * row * row_dy
        for column in range(PATCH_SIZE):
            blue = green = red = 2  # rounds the division by 4
            for _ in range(2):
                for i in range(2):
                    pixel_x = uint64(min(max((x + i * row_dx) >> _FRACTION_BITS, 0), max_x))
                    pixel_y = uint64(min(max((y + i * row_dy) >> _FRACTION_BITS, 0), max_y))
                    blue += source[pixel_y, pixel_x, 0]
                    green += source[pixel_y, pixel_x, 1]
                    red += source[pixel_y, pixel_x, 2]
                x, y = x + column_dx, y + column_dy
            patch[row, column, 0] = blue >> 2
            patch[row, column, 1] = green >> 2
            patch[row, column, 2] = red >> 2


@kernel
def normalize_patches(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise each patch over all its channels together, which preserves hue.

    Returns:
        float32 of shape (VIEW_COUNT, count, PATCH_SIZE, PATCH_SIZE, 3), and each view's mean and
        log contrast, float32 of shape (count, STATISTIC_COUNT).
    """
    count, size = len(patches), PATCH_SIZE * PATCH_SIZE * 3
    values = patches.reshape(count, VIEW_COUNT, size)
    normalized = np.empty((VIEW_COUNT, count, size), np.float32)
    statistics = np.empty((count, STATISTIC_COUNT), np.float32)
    for line in range(count):
        for view in range(VIEW_COUNT):
            source, target = values[line, view], normalized[view, line]
            total = square_total = 0
            for i in range(size):
                total += int64(source[i])
                square_total += int64(source[i]) * int64(source[i])
            contrast = math.sqrt(size * square_total - total * total) / size + _CONTRAST_OFFSET
            mean, gain = float32(total / size), float32(1 / contrast)
            for i in range(size):
                target[i] = (float32(source[i]) - mean) * gain
            statistics[line, 2 * view] = mean / 128 - 1
            statistics[line, 2 * view + 1] = math.log(contrast / 40)
    return normalized.reshape(VIEW_COUNT, count, PATCH_SIZE, PATCH_SIZE, 3), statistics
