"""The character table, which stage 2 passes to grouping."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...nn.jit import kernel, uint32
from ..regions.finder import Layer
from ..regions.mser import Regions, unravel_pixel_index

CHARACTER = np.dtype(
    [
        ("x", np.float32),  # the centre of the box; all lengths are in frame pixels
        ("y", np.float32),
        ("width", np.float32),
        ("height", np.float32),
        ("hull_x", np.float32, (8,)),  # the extreme point in eight directions, from the centre
        ("hull_y", np.float32, (8,)),
        ("area", np.float32),
        ("axis", np.float32),  # the major axis's angle in radians, clockwise in the image
        ("elongation", np.float32),  # major axis / minor axis
        ("stroke_width", np.float32),
        ("foreground", np.float32),  # grey levels, inverted for bright text
        ("background", np.float32),
        ("score", np.float32),
    ]
)


class Characters(NamedTuple):
    """The accepted regions of one channel and polarity."""

    rows: np.ndarray  # CHARACTER
    features: np.ndarray  # float32, a row per character: preset-specific inputs of grouping
    labels: np.ndarray | None = None  # `hsw` only: an int32 image of row index + 1


CharacterTables = dict[tuple[int, bool], Characters]
"""Keyed by (channel, bright)."""


def merge_octaves(layer_characters: Iterable[tuple[Layer, Characters]]) -> CharacterTables:
    """Concatenate the characters of all octaves, for each channel and polarity."""
    parts = defaultdict(list)
    for layer, characters in layer_characters:
        parts[layer.channel, layer.bright].append(characters)
    return {key: _concatenate_characters(octaves) for key, octaves in parts.items()}


def _concatenate_characters(parts: Sequence[Characters]) -> Characters:
    parts = [part for part in parts if len(part.rows)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return Characters(
        concatenate_rows([part.rows for part in parts]),
        np.concatenate([part.features for part in parts]),
    )


def concatenate_rows(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Concatenate records of one dtype, without NumPy's slow comparison of their fields."""
    if len(parts) == 1:
        return parts[0]
    return np.frombuffer(bytearray().join([part.tobytes() for part in parts]), parts[0].dtype)


def measure_characters(regions: Regions, layer: Layer, scores: np.ndarray) -> np.ndarray:
    """Return a CHARACTER row for each region, with its geometry and score filled in."""
    rows = np.zeros(len(regions.rows), CHARACTER)
    measure_geometry(regions.rows, regions.order, regions.levels.shape[1], 1 << layer.octave, rows)
    rows["score"] = scores
    return rows


_DIRECTIONS_X = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_DIRECTIONS_Y = np.array([0, 1, 1, 1, 0, -1, -1, -1])


@kernel
def measure_geometry(
    regions: np.ndarray, order: np.ndarray, stride: int, scale: int, rows: np.ndarray
) -> None:
    """Fill the box, hull, area and second-moment fields of the CHARACTER `rows`.

    `stride` is the row length of the bordered levels, and `scale` is frame pixels per plane pixel.
    """
    extreme_keys = np.empty(8, np.int64)
    for i in range(len(regions)):
        region, row = regions[i], rows[i]
        sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        extreme_keys[:] = np.iinfo(np.int64).min
        for k in range(region.start, region.start + region.area):
            pixel = order[uint32(k)]
            x, y = unravel_pixel_index(pixel, stride)
            x, y = x - region.left, y - region.top
            sum_x, sum_y = sum_x + x, sum_y + y
            sum_xx, sum_xy, sum_yy = sum_xx + x * x, sum_xy + x * y, sum_yy + y * y
            for d in range(8):
                # The key packs the projection above the pixel index, so max is also argmax.
                projection = _DIRECTIONS_X[d] * x + _DIRECTIONS_Y[d] * y
                extreme_keys[d] = max(extreme_keys[d], (projection << 32) | pixel)

        row.width, row.height = region.width * scale, region.height * scale
        row.x, row.y = region.left * scale + row.width / 2, region.top * scale + row.height / 2
        row.area = region.area * scale * scale
        for d in range(8):
            x, y = unravel_pixel_index(uint32(extreme_keys[d]), stride)
            row.hull_x[d] = (x + 0.5 + 0.5 * _DIRECTIONS_X[d]) * scale - row.x
            row.hull_y[d] = (y + 0.5 + 0.5 * _DIRECTIONS_Y[d]) * scale - row.y
        xx = sum_xx - sum_x * sum_x / region.area + region.area / 12
        yy = sum_yy - sum_y * sum_y / region.area + region.area / 12
        xy = sum_xy - sum_x * sum_y / region.area
        eigenvalue_gap = np.hypot(xx - yy, 2 * xy)
        row.axis = 0.5 * np.arctan2(2 * xy, xx - yy)
        row.elongation = np.sqrt((xx + yy + eigenvalue_gap) / max(xx + yy - eigenvalue_gap, 1e-3))
