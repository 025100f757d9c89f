"""Stroke widths as run lengths, and their histogram (the HSW)."""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, int64, uint32, uint64


@compile_without_refcounts
def compute_run_lengths(
    region: np.record, order: np.ndarray, levels: np.ndarray, step: int, out: np.ndarray
) -> int:
    """Write the REGION row's run lengths in pixels to the uint32 `out`, and return their count.

    `step` is 1 for horizontal runs and the row stride for vertical runs. Invariant: a neighbour of
    a region's pixel is in the region if and only if its value in the flat `levels` is at most
    `region.level`, so no mask is needed.
    """
    count, level, stride = uint64(0), region.level, uint64(step)
    for k in range(region.start, region.start + region.area):
        pixel = uint64(order[uint32(k)])
        out[count] = pixel
        count += uint64(levels[pixel - stride] > level)
    for i in range(count):
        pixel, length = uint64(out[i]) + stride, 1
        while levels[pixel] <= level:
            pixel += stride
            length += 1
        out[i] = length
    return int64(count)


@compile_without_refcounts
def accumulate_histogram(widths: np.ndarray, count: int, unit: float, bins: np.ndarray) -> None:
    """Add the normalised histogram of `widths[:count] / unit` to `bins`, which span (0, 1]."""
    bins_per_pixel, weight = len(bins) / unit, float32(1 / max(count, 1))
    for i in range(count):
        bins[min(uint32(max(widths[i] * bins_per_pixel - 1e-4, 0.0)), len(bins) - 1)] += weight
