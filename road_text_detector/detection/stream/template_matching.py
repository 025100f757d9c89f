"""Finds a line of an earlier frame again, by normalised cross-correlation (NCC).

Samples are taken in the line's own coordinates, so the cost depends on neither its size nor angle.
"""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, float64, kernel, uint64
from ..regions.bilinear import sample_ray
from ..regions.pyramid import select_octave

_SAMPLES_PER_HEIGHT = 5
TEMPLATE_SHAPE = _ROW_COUNT, _COLUMN_COUNT = 8, 32
_SHIFTS_ALONG, _SHIFTS_ACROSS = 32, 21
"""The positions that are compared, one sample apart: ±3 line heights along, and ±2 across."""
_WINDOW_SHAPE = (_ROW_COUNT + _SHIFTS_ACROSS - 1, _COLUMN_COUNT + _SHIFTS_ALONG)
_DISTANCE_PENALTY = 0.012
"""For each sample from the prediction. The rows of a sign, and the letters of a row, look alike."""
_MIN_CORRELATION = 0.5


@compile_without_refcounts
def _sample_window(
    pixels: np.ndarray, planes: np.ndarray, line: np.record, out: np.ndarray
) -> None:
    """Fill the 2D float32 `out` with samples of the line's channel, centred on the line."""
    step = float64(line.height) / _SAMPLES_PER_HEIGHT
    plane = planes[line.channel, select_octave(planes, step)]
    dx, dy = step * np.cos(line.angle), step * np.sin(line.angle)
    along = -(out.shape[1] - 1) / 2
    for row in range(len(out)):
        across = row - (len(out) - 1) / 2
        x, y = line.x + along * dx - across * dy, line.y + along * dy + across * dx
        sample_ray(pixels, plane, x, y, dx, dy, out[row])


@compile_without_refcounts
def _get_first_column(line: np.record) -> int:
    """A template spans the line and half a height beyond each end, where the background differs."""
    sample_count = _SAMPLES_PER_HEIGHT * (line.length / line.height + 1)
    return max(int((_COLUMN_COUNT - sample_count) / 2), 0)


@kernel
def extract_templates(pixels: np.ndarray, planes: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Return a float32 template of TEMPLATE_SHAPE for each LINE row. See Pyramid for the rest."""
    templates = np.empty((len(lines), _ROW_COUNT, _COLUMN_COUNT), np.float32)
    for i in range(len(lines)):
        _sample_window(pixels, planes, lines[i], templates[i])
    return templates


@kernel
def match_templates(
    pixels: np.ndarray,
    planes: np.ndarray,
    templates: np.ndarray,
    lines: np.ndarray,
    velocities: np.ndarray,
    frame_count: int,
) -> None:
    """Move each LINE row to its template's best match, and correct its velocity.

    `velocities` are complex, in pixels per frame, and `frame_count` frames have passed. A line
    without a match moves by its velocity.
    """
    window = np.empty(_WINDOW_SHAPE, np.float32)
    sums = np.empty((3, _SHIFTS_ALONG), np.float32)
    for i in range(len(lines)):
        line = lines[i]
        line.x += frame_count * velocities[i].real
        line.y += frame_count * velocities[i].imag
        _sample_window(pixels, planes, line, window)
        shift = _find_best_shift(window, templates[i], _get_first_column(line), sums)
        shift *= line.height / _SAMPLES_PER_HEIGHT * complex(np.cos(line.angle), np.sin(line.angle))
        line.x, line.y = line.x + shift.real, line.y + shift.imag
        velocities[i] += shift / frame_count


@compile_without_refcounts
def _find_best_shift(
    window: np.ndarray, template: np.ndarray, first: int, sums: np.ndarray
) -> complex:
    """Return the offset of the best match from the window's centre, in samples, or 0.

    The template's columns [first, -first) are compared. `sums` is a float32 work buffer.
    """
    columns = range(uint64(first), uint64(_COLUMN_COUNT - first))
    count, total, squares = float32(_ROW_COUNT * len(columns)), float32(0), float32(0)
    for row in range(_ROW_COUNT):
        for column in columns:
            total, squares = total + template[row, column], squares + template[row, column] ** 2
    mean = total / count
    variance = max(squares - total * mean, count)
    best_score, best_shift = _MIN_CORRELATION, 0j
    for y in range(_SHIFTS_ACROSS):
        _correlate_rows(window[y:], template, first, mean, sums)
        for x in range(_SHIFTS_ALONG):
            window_variance = max(sums[2, x] - sums[1, x] * sums[1, x] / count, count)
            dx, dy = x - _SHIFTS_ALONG // 2, y - _SHIFTS_ACROSS // 2
            score = sums[0, x] / np.sqrt(variance * window_variance)
            score -= _DISTANCE_PENALTY * (abs(dx) + abs(dy))
            if score > best_score:
                best_score, best_shift = score, complex(dx, dy)
    return best_shift


@compile_without_refcounts
def _correlate_rows(
    window: np.ndarray, template: np.ndarray, first: int, mean: float32, sums: np.ndarray
) -> None:
    """For each shift along the line, sum the products, the window's values and their squares."""
    for x in range(uint64(_SHIFTS_ALONG)):
        sums[0, x] = sums[1, x] = sums[2, x] = 0
    for column in range(uint64(first), uint64(_COLUMN_COUNT - first)):
        for x in range(uint64(_SHIFTS_ALONG)):
            products, total, squares = sums[0, x], sums[1, x], sums[2, x]
            for row in range(_ROW_COUNT):
                value = window[row, column + x] - mean
                products += value * (template[row, column] - mean)
                total, squares = total + value, squares + value * value
            sums[0, x], sums[1, x], sums[2, x] = products, total, squares
