"""Bilinear sampling of a pyramid plane."""

from __future__ import annotations

import numpy as np

from ...nn.intrinsics import LANE_COUNT, sample_bilinear_vector
from ...nn.jit import compile_without_refcounts, float32, int32


@compile_without_refcounts
def sample_ray(
    pixels: np.ndarray, plane: np.record, x: float, y: float, dx: float, dy: float, out: np.ndarray
) -> None:
    """Fill the float32 `out` with bilinear samples from (x, y) in steps of (dx, dy).

    `pixels` is a Pyramid's, and `plane` a PLANE row. `out` is contiguous and has at least
    LANE_COUNT elements. Coordinates are in frame pixels, with pixel centres at half-integers. The
    border is replicated.
    """
    unit = 1 / plane.scale
    for start in range(0, len(out), LANE_COUNT):
        first = min(start, len(out) - LANE_COUNT)  # the last vector overlaps the previous one
        horizontal = float32((x + first * dx) * unit - 0.5), float32(dx * unit), int32(plane.width)
        vertical = float32((y + first * dy) * unit - 0.5), float32(dy * unit), int32(plane.height)
        sample_bilinear_vector(pixels, plane.offset, horizontal, vertical, out, first)
