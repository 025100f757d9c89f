"""The three feature sets of the `road` cascade, cheapest first.

Each function takes REGION rows, and fills its own columns of the float32 `features`, a row per
region.
"""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, helper, uint32, uint64
from ..regions.bilinear import sample_ray
from ..regions.pyramid import select_octave
from .run_lengths import accumulate_histogram, compute_run_lengths

BOX_END, STROKE_END = 16, 48
PATCH_SIDE = 16
PATCH_END = STROKE_END + PATCH_SIDE**2
STROKE_WIDTH = BOX_END
"""The column of the mean stroke width, in pixels of the plane."""

_BIN_COUNT = 10
_RING_X = np.array([0, 1, 2, 3, 4, 4, 4, 4, 4, 3, 2, 1, 0, 0, 0, 0])
_RING_Y = np.array([0, 0, 0, 0, 0, 1, 2, 3, 4, 4, 4, 4, 4, 3, 2, 1])
RING_SIZE = len(_RING_X)
_FOREGROUND_SAMPLE_COUNT = 8

# The columns of the box features.
(
    FOREGROUND, BACKGROUND, _LOG_CONTRAST, _RELATIVE_LEVEL, _LOG_WIDTH, _LOG_HEIGHT, _LOG_ASPECT,
    _OCCUPANCY, _VARIATION, _BRANCH_DEPTH, _ROW_DEVIATION, _SIDE_DEVIATION, _OUTLIER_COUNT,
    _INLIER_COUNT, _OVERSHOOT, _LOG_AREA,
) = range(16)  # fmt: skip

# The columns of the stroke features, relative to BOX_END.
(
    _MEAN_WIDTH, _LOG_RUN_DENSITY_X, _LOG_RUN_DENSITY_Y, _RUN_DEVIATION_X, _RUN_DEVIATION_Y,
    _LOG_RUN_LENGTH_X, _LOG_RUN_LENGTH_Y, _HOLE_COUNT, _HAS_NO_HOLES, _WIDTH_OVER_LONG_SIDE,
    _WIDTH_OVER_SHORT_SIDE, _LOG_STROKE_LENGTH, _FIRST_BIN,
) = range(13)  # fmt: skip


@helper
def approximate_log2(value: float) -> float32:
    """Return log2(value) to within 0.05, from the float32 bit pattern."""
    return float32(float32(value).view(np.int32)) * float32(2.0**-23) - float32(126.95)


@compile_without_refcounts
def compute_box_features(
    regions: np.ndarray,
    order: np.ndarray,
    pixels: np.ndarray,
    plane: np.record,
    bright: bool,
    ring: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill columns [0, BOX_END) in constant time per region.

    They hold the region's MSER statistics and the uniformity of a ring of 16 samples around its
    box. `pixels` is a Pyramid's, `plane` a PLANE row, and `ring` a float32 work buffer. FOREGROUND
    and BACKGROUND are grey levels in [0, 1], inverted if `bright`, so that the foreground is the
    darker.
    """
    height, width = plane.height, plane.width
    image, stride, invert_mask = pixels[plane.offset :], uint32(width + 2), 255 if bright else 0
    for i in range(len(regions)):
        region = regions[i]
        foreground = float32(0)
        for k in range(_FOREGROUND_SAMPLE_COUNT):
            offset = (2 * k + 1) * region.area // (2 * _FOREGROUND_SAMPLE_COUNT)
            pixel = order[uint32(region.start + offset)]
            unbordered_index = uint64(pixel - 2 * (pixel // stride) - width - 1)
            foreground += float32(image[unbordered_index] ^ invert_mask)
        foreground *= float32(1 / _FOREGROUND_SAMPLE_COUNT)

        margin = 2 + min(region.width, region.height) // 16
        span_x, span_y = region.width - 1 + 2 * margin, region.height - 1 + 2 * margin
        for k in range(RING_SIZE):
            x = min(max(region.left - margin + (_RING_X[k] * span_x >> 2), 0), width - 1)
            y = min(max(region.top - margin + (_RING_Y[k] * span_y >> 2), 0), height - 1)
            ring[k] = image[uint64(y * width + x)] ^ invert_mask
        total, max_value = float32(0), float32(0)
        for k in range(RING_SIZE):
            value = ring[k]
            total, max_value = total + value, max(max_value, value)
        mean = total / float32(RING_SIZE)
        upper_total, upper_count = float32(0), float32(0)
        for k in range(RING_SIZE):
            value = ring[k]
            upper_total += value * float32(value >= mean)
            upper_count += float32(value >= mean)
        background = upper_total / max(upper_count, float32(1))
        contrast = max(background - foreground, float32(2))
        row_deviation = side_deviation = outlier_count = inlier_count = float32(0)
        for k in range(RING_SIZE):
            deviation = min(abs(ring[k] - background) / contrast, float32(1))
            on_row = float32(_RING_Y[k] % 4 == 0)
            row_deviation += deviation * on_row
            side_deviation += deviation * (float32(1) - on_row)
            outlier_count += float32(deviation > 0.6)
            inlier_count += float32(deviation < 0.12)

        out = features[i]
        out[FOREGROUND] = foreground / 255
        out[BACKGROUND] = background / 255
        out[_LOG_CONTRAST] = approximate_log2(contrast)
        # The MSER threshold's position between the foreground and the background.
        out[_RELATIVE_LEVEL] = region.level - 4 * (8 - out[_LOG_CONTRAST])
        out[_LOG_WIDTH] = approximate_log2(region.width)
        out[_LOG_HEIGHT] = approximate_log2(region.height)
        out[_LOG_ASPECT] = abs(out[_LOG_WIDTH] - out[_LOG_HEIGHT])
        out[_OCCUPANCY] = region.area / (region.width * region.height)
        out[_VARIATION] = min(region.variation, 4)
        out[_BRANCH_DEPTH] = min(region.depth, 12)
        out[_ROW_DEVIATION] = row_deviation
        out[_SIDE_DEVIATION] = side_deviation
        out[_OUTLIER_COUNT] = outlier_count
        out[_INLIER_COUNT] = inlier_count
        out[_OVERSHOOT] = min((max_value - background) / contrast, 2)
        out[_LOG_AREA] = approximate_log2(region.area)


@compile_without_refcounts
def compute_stroke_features(
    regions: np.ndarray,
    order: np.ndarray,
    levels: np.ndarray,
    stride: int,
    runs: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill columns [BOX_END, STROKE_END) with run-length statistics and histograms.

    `levels` is that of Regions, flat, in rows of `stride`. `runs` is a uint32 work buffer that is
    longer than any region's area. Lengths are in pixels of the plane.
    """
    for i in range(len(regions)):
        region, out = regions[i], features[i, BOX_END:STROKE_END]
        out[:] = 0
        total_run_count = 0
        for axis in range(2):
            along, across = (region.height, region.width) if axis else (region.width, region.height)
            run_count = compute_run_lengths(region, order, levels, stride if axis else 1, runs)
            first_bin = _FIRST_BIN + axis * _BIN_COUNT
            accumulate_histogram(runs, run_count, along, out[first_bin : first_bin + _BIN_COUNT])
            mean, deviation = float32(region.area / run_count), float32(0)
            for k in range(run_count):
                deviation += abs(float32(runs[k]) - mean)
            out[_LOG_RUN_DENSITY_X + axis] = approximate_log2(run_count / across)
            out[_RUN_DEVIATION_X + axis] = deviation / region.area
            out[_LOG_RUN_LENGTH_X + axis] = approximate_log2(mean)
            total_run_count += run_count

        square_count = 0
        for k in range(region.start, region.start + region.area):
            pixel = uint64(order[uint32(k)])
            below = pixel + uint64(stride)
            max_level = max(levels[pixel + uint64(1)], levels[below], levels[below + uint64(1)])
            square_count += max_level <= region.level
        # The Euler number, pixels - edges + 2x2 squares, equals 1 - holes.
        hole_count = 1 - (total_run_count - region.area + square_count)
        stroke_width = 1.3 * region.area / total_run_count
        out[_MEAN_WIDTH] = stroke_width
        out[_HOLE_COUNT] = min(hole_count, 4)
        out[_HAS_NO_HOLES] = hole_count == 0
        out[_WIDTH_OVER_LONG_SIDE] = stroke_width / max(region.width, region.height)
        out[_WIDTH_OVER_SHORT_SIDE] = stroke_width / min(region.width, region.height)
        out[_LOG_STROKE_LENGTH] = approximate_log2(region.area / (stroke_width * stroke_width))


@compile_without_refcounts
def compute_patch_features(
    regions: np.ndarray,
    pixels: np.ndarray,
    planes: np.ndarray,
    channel: int,
    octave: int,
    bright: bool,
    features: np.ndarray,
) -> None:
    """Fill columns [STROKE_END, PATCH_END) with a 16x16 patch of the region and its surround.

    The background maps to 0 and the foreground to 1, so the box features must already be filled in.
    `pixels` and `planes` are the fields of Pyramid.
    """
    scale = 1 << octave
    for i in range(len(regions)):
        region, out = regions[i], features[i, STROKE_END:PATCH_END]
        dx = 2 * scale * max(region.width, 0.8 * region.height) / PATCH_SIDE
        dy = 2 * scale * max(region.height, min(0.6 * region.width, 2 * region.height)) / PATCH_SIDE
        x = (region.left + region.width / 2) * scale - dx * (PATCH_SIDE - 1) / 2
        y = (region.top + region.height / 2) * scale - dy * (PATCH_SIDE - 1) / 2
        plane = planes[channel, select_octave(planes, min(dx, dy))]
        for row in range(PATCH_SIDE):
            samples = out[row * PATCH_SIDE : (row + 1) * PATCH_SIDE]
            sample_ray(pixels, plane, x, y + row * dy, dx, 0.0, samples)
        background = float32(255 * features[i, BACKGROUND])
        gain = float32(1 / max(background - 255 * features[i, FOREGROUND], 2))
        if bright:
            background, gain = float32(255) - background, -gain
        for k in range(len(out)):
            out[k] = min(max((background - out[k]) * gain, float32(-1)), float32(1.5))
