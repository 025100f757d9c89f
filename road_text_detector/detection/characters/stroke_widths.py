"""Stroke widths of regions, by run lengths, the stroke width transform (SWT) or distance.

Each kernel takes the fields of Regions, and fills those of StrokeWidths.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...nn.jit import float32, helper, int64, kernel, uint32
from ..regions.mser import Regions, unravel_pixel_index
from .run_lengths import compute_run_lengths

_STRAIGHT, _DIAGONAL = 5, 7
"""Chamfer weights, whose ratio is nearly the square root of two."""


class StrokeWidths(NamedTuple):
    """Region `i` has the float32 widths `widths[starts[i] : starts[i + 1]]`, in pixels."""

    widths: np.ndarray
    starts: np.ndarray


def compute_stroke_widths(regions: Regions, method: str) -> StrokeWidths:
    # The SWT's rays also cover the pixel before each edge.
    capacity = int(regions.rows["area"].sum()) * (4 if method == "swt" else 1) + 1
    strokes = StrokeWidths(np.empty(capacity, float32), np.zeros(len(regions.rows) + 1, np.int64))
    {"runs": _measure_by_runs, "swt": _measure_by_swt, "distance": _measure_by_distance}[method](
        *regions, *strokes
    )
    return StrokeWidths(strokes.widths[: strokes.starts[-1]], strokes.starts)


@kernel
def _measure_by_runs(
    regions: np.ndarray,
    order: np.ndarray,
    levels: np.ndarray,
    widths: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Write the length of each horizontal run."""
    runs = np.empty(len(widths), np.uint32)
    for i in range(len(regions)):
        count = compute_run_lengths(regions[i], order, levels.ravel(), int64(1), runs)
        for k in range(count):
            widths[starts[i] + k] = runs[k]
        starts[i + 1] = starts[i] + count


@helper
def _build_mask(region: np.record, order: np.ndarray, stride: int) -> np.ndarray:
    """Return the region's int32 binary mask, cropped to its box plus a 1-pixel border."""
    mask = np.zeros((region.height + 2, region.width + 2), np.int32)
    for k in range(region.start, region.start + region.area):
        x, y = unravel_pixel_index(order[uint32(k)], stride)
        mask[y - region.top + 1, x - region.left + 1] = 1
    return mask


@helper
def _compute_gradient(mask: np.ndarray, x: int, y: int) -> tuple[int, int]:
    return mask[y, x + 1] - mask[y, x], mask[y + 1, x] - mask[y, x]


@helper
def _count_ray_steps(mask: np.ndarray, x: int, y: int, dx: int, dy: int) -> int:
    """Count the steps of (dx, dy) from an edge pixel to the next edge or the border."""
    steps = 0
    while 0 <= x + dx < mask.shape[1] - 1 and 0 <= y + dy < mask.shape[0] - 1:
        x, y, steps = x + dx, y + dy, steps + 1
        if _compute_gradient(mask, x, y) != (0, 0) or not mask[y, x]:
            break
    return steps


@kernel
def _measure_by_swt(
    regions: np.ndarray,
    order: np.ndarray,
    levels: np.ndarray,
    widths: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Write the SWT value of each pixel that a ray crosses."""
    for i in range(len(regions)):
        mask = _build_mask(regions[i], order, levels.shape[1])
        min_widths = np.full(mask.shape, np.inf, float32)
        ray_widths = np.empty(max(mask.shape), float32)
        # Pass 1 assigns each pixel its shortest ray. Pass 2 clamps each ray to its median.
        for is_median_pass in (False, True):
            for y in range(mask.shape[0] - 1):
                for x in range(mask.shape[1] - 1):
                    dx, dy = _compute_gradient(mask, x, y)
                    steps = _count_ray_steps(mask, x, y, dx, dy) if dx or dy else 0
                    if steps:
                        width = steps * np.hypot(dx, dy)
                        if is_median_pass:
                            for k in range(steps + 1):
                                ray_widths[k] = min_widths[y + k * dy, x + k * dx]
                            width = np.median(ray_widths[: steps + 1])
                        for k in range(steps + 1):
                            min_widths[y + k * dy, x + k * dx] = min(
                                min_widths[y + k * dy, x + k * dx], width
                            )
        count = starts[i]
        for width in min_widths.ravel():
            if width < np.inf:
                widths[count] = width
                count += 1
        starts[i + 1] = count


@helper
def _run_chamfer_pass(distance: np.ndarray, direction: int) -> None:
    """Run the forward (`direction` 1) or backward (-1) pass of the chamfer transform, in place."""
    height, width = distance.shape
    for y in range(1, height - 1) if direction > 0 else range(height - 2, 0, -1):
        row, previous_row = distance[y], distance[y - direction]
        for x in range(1, width - 1) if direction > 0 else range(width - 2, 0, -1):
            if row[x]:
                straight = min(row[x - direction], previous_row[x]) + _STRAIGHT
                nearest = min(straight, min(previous_row[x - 1], previous_row[x + 1]) + _DIAGONAL)
                row[x] = nearest if direction > 0 else min(row[x], nearest)


@kernel
def _measure_by_distance(
    regions: np.ndarray,
    order: np.ndarray,
    levels: np.ndarray,
    widths: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Write twice the boundary distance at each skeleton pixel, a ridge of that distance."""
    for i in range(len(regions)):
        region = regions[i]
        distance = _build_mask(region, order, levels.shape[1])
        for direction in (1, -1):
            _run_chamfer_pass(distance, direction)
        count = starts[i]
        for k in range(region.start, region.start + region.area):
            x, y = unravel_pixel_index(order[uint32(k)], levels.shape[1])
            x, y, max_distance = x - region.left + 1, y - region.top + 1, 0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    max_distance = max(max_distance, distance[y + dy, x + dx])
            if max_distance - distance[y, x] < _DIAGONAL - _STRAIGHT:
                # The medial axis lies up to half a pixel from this pixel's centre.
                widths[count] = 2 * distance[y, x] / _STRAIGHT - 0.5
                count += 1
        starts[i + 1] = count
