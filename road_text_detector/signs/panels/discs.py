"""The ring of a speed limit or a similar disc, found along rays from the text's centre."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...nn.jit import kernel
from .colours import get_nearest_colour

_RAY_COUNT = 24
_RAY_SAMPLE_COUNT = 32
_RAY_LENGTH = 1.7
"""In line heights."""
_MIN_INLIER_COUNT = 17
_THICKNESS_RANGE = (0.25, 0.5)
"""The ring's thickness, as a fraction of its inner radius."""
_MAX_ASPECT = 1.6

_ANGLES = np.arange(_RAY_COUNT) * 2 * np.pi / _RAY_COUNT
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
# An ellipse around a point near its centre has a radius with the harmonics 0, 1 and 2.
_ELLIPSE_PROJECTION = (
    1 + 2 * np.cos(_ANGLES[:, None] - _ANGLES) + 2 * np.cos(2 * (_ANGLES[:, None] - _ANGLES))
) / _RAY_COUNT


class _RingModel(NamedTuple):
    weights: tuple[float, float, float]
    """The response to the logarithms of blue, green and red."""
    min_response: float
    """The least rise of the response from the disc's region to its ring."""
    min_baseline: float
    """The least response that the region counts as, so that a white border on blue is not red."""
    start: float
    """Where the rays start: 0 is the centre of the line's box, and 1 its edge."""
    max_residual: float
    """The largest distance of an inlier from the fitted ellipse, as a fraction of the radius."""


_RING_MODELS = (
    _RingModel((0.0, -1.0, 1.0), 0.04, -0.02, 0.75, 0.11),
    # A dark ring: red in a grey image or in dim light. Text is dark too, so rays start further out.
    _RingModel((-0.25, -0.5, -0.25), 0.1, -np.inf, 0.85, 0.05),
)
_LOGARITHMS = np.log(np.arange(256) + 24.0)


def find_ring(pixels: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Points on the outer edge of the ring around the line `box`, or None if there is no ring."""
    for model in _RING_MODELS:
        inner, outer = _cast_rays(
            pixels, box, model.weights, model.min_response, model.min_baseline, model.start
        )
        hit_count = np.count_nonzero(inner)
        if hit_count < _MIN_INLIER_COUNT:
            continue
        radius = np.sort(inner)[-hit_count // 2]
        fitted = np.full(_RAY_COUNT, radius)
        for max_residual in (0.35, 0.15, model.max_residual):
            is_inlier = np.abs(inner - fitted) < max_residual * radius + 0.2
            fitted = _ELLIPSE_PROJECTION @ np.where(is_inlier, inner, fitted)
        diameters = (fitted[: _RAY_COUNT // 2] + fitted[_RAY_COUNT // 2 :]).tolist()
        is_round = max(diameters) < _MAX_ASPECT * min(diameters)
        if is_round and np.count_nonzero(is_inlier) >= _MIN_INLIER_COUNT:
            thickness = np.sort(outer - inner)[_RAY_COUNT // 2] / radius
            thickness = min(max(thickness, _THICKNESS_RANGE[0]), _THICKNESS_RANGE[1])
            return (box[0] + box[2]) / 2 + _DIRECTIONS * (fitted + thickness * radius)[:, None]
    return None


@kernel
def _cast_rays(
    pixels: np.ndarray,
    box: np.ndarray,
    weights: tuple[float, float, float],
    min_response: float,
    min_baseline: float,
    start: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The radii at which each ray enters and leaves its first run of high response, or 0."""
    centre_x, centre_y = (box[0, 0] + box[2, 0]) / 2, (box[0, 1] + box[2, 1]) / 2
    width = max(np.hypot(box[1, 0] - box[0, 0], box[1, 1] - box[0, 1]), 1.0)
    height = max(np.hypot(box[3, 0] - box[0, 0], box[3, 1] - box[0, 1]), 1.0)
    step = _RAY_LENGTH * height / _RAY_SAMPLE_COUNT
    starts, profiles = np.zeros(_RAY_COUNT), np.empty((_RAY_COUNT, _RAY_SAMPLE_COUNT))
    peak_sum = 0.0
    for ray in range(_RAY_COUNT):
        dx, dy = _DIRECTIONS[ray, 0], _DIRECTIONS[ray, 1]
        # A superellipse: digits leave the corners of their box empty.
        starts[ray] = start / 2 / np.sqrt(np.hypot((dx / width) ** 2, (dy / height) ** 2))
        baseline, peak = np.inf, 0.0
        for i in range(_RAY_SAMPLE_COUNT):
            radius = starts[ray] + i * step
            colour = get_nearest_colour(pixels, centre_x + radius * dx, centre_y + radius * dy)
            response = 0.0
            for channel in range(3):
                response += weights[channel] * _LOGARITHMS[colour[channel]]
            if peak < min_response:
                baseline = max(min(baseline, response), min_baseline)
            profiles[ray, i] = response - baseline
            peak = max(peak, response - baseline)
        peak_sum += peak
    threshold = max(0.45 * peak_sum / _RAY_COUNT, min_response)
    inner, outer = np.zeros(_RAY_COUNT), np.zeros(_RAY_COUNT)
    for ray in range(_RAY_COUNT):
        for i in range(_RAY_SAMPLE_COUNT):
            if inner[ray] == 0 and profiles[ray, i] > threshold:
                inner[ray] = starts[ray] + (i - 0.5) * step
            elif inner[ray] > 0 and profiles[ray, i] <= threshold:
                outer[ray] = starts[ray] + (i - 0.5) * step
                break
    return inner, outer
