"""A line's strip: its image, rectified to a fixed height, as columns of gradient histograms."""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, float64, helper, int64, kernel, uint64
from ..regions.bilinear import sample_ray
from ..regions.pyramid import select_octave

CELL_SIDE = 4
"""The side of a cell, in samples."""
CELLS_PER_HEIGHT = 4
CELL_ROWS = 7
"""The line spans the central four cell heights. The rest is context above and below it."""

COLUMN_FEATURE_COUNT = 64
"""Eight gradient directions and the mean for each cell of a column, then its contrast."""
WINDOW_COLUMNS, WINDOW_STEP = 8, 2
"""A window classifies its two central columns, so consecutive windows start two apart."""
WINDOW_FEATURE_COUNT = WINDOW_COLUMNS * COLUMN_FEATURE_COUNT
SIDE_COLUMNS = (WINDOW_COLUMNS - WINDOW_STEP) // 2

_ROWS = CELL_SIDE * CELL_ROWS
SAMPLE_PITCH = 32
"""The stride between sample columns: `_ROWS`, a guard at each end, and padding for SIMD."""
_DIRECTION_COUNT = 8
_NOISE_ENERGY = 12.0
"""Added to the gradient energy before normalisation, so that noise is not amplified."""


@helper
def count_windows(line: np.record, margin: float) -> int:
    """Return the number of windows that cover `line` and `margin` line heights beyond each end."""
    column_count = CELLS_PER_HEIGHT * (line.length / line.height + 2 * margin)
    return max(int(column_count / WINDOW_STEP + 0.5), 1)


@helper
def compute_arc_point(line: np.record, along: float) -> tuple[float, float, float]:
    """Return (x, y, angle) of the line's arc at `along` pixels from its centre."""
    cos, sin = np.cos(float64(line.angle)), np.sin(float64(line.angle))
    curvature = 4 * line.bend / (line.length * line.length)
    offset = curvature * along * along
    x, y = line.x + along * cos - offset * sin, line.y + along * sin + offset * cos
    return x, y, line.angle + 2 * curvature * along


@kernel
def compute_strip_features(
    pixels: np.ndarray, planes: np.ndarray, lines: np.ndarray, index: int, window_count: int
) -> np.ndarray:
    """Return the float32 column features of `window_count` windows centred on `lines[index]`.

    The shape is (window_count * WINDOW_STEP + 2 * SIDE_COLUMNS, COLUMN_FEATURE_COUNT). `pixels` and
    `planes` are the fields of Pyramid. Bright text is inverted.
    """
    line = lines[index]
    column_count = window_count * WINDOW_STEP + 2 * SIDE_COLUMNS
    samples = sample_strip(
        pixels, planes, line, int64(line.channel), column_count * CELL_SIDE + 2, int64(_ROWS + 2)
    )
    features = np.empty((column_count, COLUMN_FEATURE_COUNT), float32)
    sums = np.empty((_DIRECTION_COUNT + 1) * SAMPLE_PITCH, float32)
    for column in range(column_count):
        _compute_column_histograms(
            samples[column * CELL_SIDE * SAMPLE_PITCH :], sums, features[column]
        )
    _normalise_contrast(features)
    return features


@helper
def sample_strip(
    pixels: np.ndarray, planes: np.ndarray, line: np.record, channel: int, width: int, height: int
) -> np.ndarray:
    """Return `width` columns of float32 samples across the line's arc, `SAMPLE_PITCH` apart.

    The first `height` samples of a column are centred on the arc. The line's own channel is negated
    if its text is bright.
    """
    samples = np.empty(width * SAMPLE_PITCH + 2, float32)
    _sample_columns(pixels, planes, line, channel, width, height, samples)
    return samples


@compile_without_refcounts
def _sample_columns(
    pixels: np.ndarray,
    planes: np.ndarray,
    line: np.record,
    channel: int,
    width: int,
    height: int,
    samples: np.ndarray,
) -> None:
    step = float64(line.height) / (CELL_SIDE * CELLS_PER_HEIGHT)
    plane = planes[channel, select_octave(planes, step)]
    samples[-2] = samples[-1] = 0
    x = y = dx = dy = 0.0
    for i in range(width):
        if i == 0 or line.bend != 0:
            x, y, angle = compute_arc_point(line, (i - (width - 1) / 2) * step)
            dx, dy = step * np.cos(angle), step * np.sin(angle)
        half_height = (height - 1) / 2
        out = samples[i * SAMPLE_PITCH : (i + 1) * SAMPLE_PITCH]
        sample_ray(pixels, plane, x + half_height * dy, y - half_height * dx, -dy, dx, out)
        x, y = x + dx, y + dy
    if line.bright and channel == line.channel:
        for k in range(len(samples)):
            samples[k] = -samples[k]


@compile_without_refcounts
def _compute_column_histograms(samples: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Write the histograms of one column of cells to `out`, using `sums` as a work buffer.

    Each gradient is split between its nearest axis and its nearest diagonal.
    """
    zero = float32(0)
    for row in range(uint64(SAMPLE_PITCH)):
        right = left = down = up = right_down = left_down = right_up = left_up = grey = zero
        for i in range(1, CELL_SIDE + 1):
            index = uint64(i * SAMPLE_PITCH + 1) + row
            gx = samples[index + uint64(SAMPLE_PITCH)] - samples[index - uint64(SAMPLE_PITCH)]
            gy = samples[index + uint64(1)] - samples[index - uint64(1)]
            right, left = right + max(gx - abs(gy), zero), left + max(-gx - abs(gy), zero)
            down, up = down + max(gy - abs(gx), zero), up + max(-gy - abs(gx), zero)
            right_down += max(min(gx, gy), zero)
            left_down += max(min(-gx, gy), zero)
            right_up += max(min(gx, -gy), zero)
            left_up += max(min(-gx, -gy), zero)
            grey += samples[index]
        totals = (right, left, down, up, right_down, left_down, right_up, left_up, grey)
        for bin_index in range(_DIRECTION_COUNT + 1):
            sums[uint64(bin_index * SAMPLE_PITCH) + row] = totals[bin_index]
    for bin_index in range(_DIRECTION_COUNT + 1):
        for cell in range(CELL_ROWS):
            total = zero
            for row in range(CELL_SIDE):
                total += sums[bin_index * SAMPLE_PITCH + cell * CELL_SIDE + row]
            out[bin_index * CELL_ROWS + cell] = total


@helper
def _normalise_contrast(features: np.ndarray) -> None:
    """Divide each column, in place, by the gradient energy in the central rows of 7 columns."""
    gradient_count = _DIRECTION_COUNT * CELL_ROWS
    energy, grey = np.zeros(len(features), float32), np.zeros(len(features), float32)
    for column in range(len(features)):
        for cell in range(2, CELL_ROWS - 2):
            for bin_index in range(_DIRECTION_COUNT):
                energy[column] += features[column, bin_index * CELL_ROWS + cell]
            grey[column] += features[column, gradient_count + cell]
    for column in range(len(features)):
        neighbours = range(max(column - 3, 0), min(column + 4, len(features)))
        contrast, mean = float32(0), float32(0)
        for other in neighbours:
            contrast, mean = contrast + energy[other], mean + grey[other]
        cell_count = float32(len(neighbours) * (CELL_ROWS - 4))
        gain = float32(1) / (contrast / cell_count + float32(_NOISE_ENERGY))
        mean = mean / cell_count
        out = features[column]
        for k in range(gradient_count):
            out[k] = np.sqrt(min(out[k] * gain, float32(2)))
        for k in range(gradient_count, gradient_count + CELL_ROWS):
            out[k] = min(max((out[k] - mean) * gain * float32(0.5), float32(-1.5)), float32(1.5))
        out[-1] = float32(-0.2) * np.log(gain) - float32(1)
