"""Maximally stable extremal regions: the component tree's nodes of least area variation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...nn.intrinsics import VECTOR_SIZE, count_leading_lanes, load_vector
from ...nn.jit import (
    BufferPool,
    compile_without_refcounts,
    helper,
    int32,
    int64,
    kernel,
    uint32,
    uint64,
)
from .component_tree import MASKED_LEVEL, NO_NODE, NODE, build_component_tree

REGION = np.dtype(
    [
        ("start", np.int32),  # its pixels are Regions.order[start : start + area]
        ("area", np.int32),
        ("level", np.int32),  # a neighbouring pixel belongs to it if at or below this level
        ("depth", np.int32),  # levels from the bottom of its branch up to `level`
        ("variation", np.float32),
        ("left", np.int32),  # the box, in pixels of the plane
        ("top", np.int32),
        ("width", np.int32),
        ("height", np.int32),
    ]
)


class RegionLimits(NamedTuple):
    """The criteria for a node to be a region. Areas and sides are in pixels of the plane."""

    delta: int
    min_area: int
    max_area: int
    max_variation: float
    min_diversity: float
    min_side: int = 1  # of the longer side of the box
    max_side: int = 1 << 30  # of the shorter one


class Regions(NamedTuple):
    """The regions of one plane in one polarity."""

    rows: np.ndarray  # REGION
    order: np.ndarray  # uint32: flat pixel indices into `levels`
    levels: np.ndarray  # uint8: the plane's levels, with a 1-pixel border of MASKED_LEVEL

    def select_rows(self, indices: np.ndarray) -> Regions:
        return Regions(self.rows.take(indices), self.order, self.levels)


def allocate_levels(shape: tuple[int, ...], buffers: BufferPool) -> np.ndarray:
    """Return uint8 (2, height + 2, width + 2): two copies of a plane's levels, with a border.

    The caller fills the interior of both. The flood fill consumes the second.
    """
    height, width = shape[0] + 2, shape[1] + 2
    padded = buffers.get_array("levels", (2 * height * width + VECTOR_SIZE,), np.uint8)
    return np.ndarray((2, height, width), np.uint8, padded)


def find_stable_regions(
    levels: np.ndarray, columns: range, level_count: int, limits: RegionLimits, buffers: BufferPool
) -> Regions:
    """Find the dark MSERs in the plane's `columns` of `levels`, which is from `allocate_levels`.

    Values of `level_count` or more must be MASKED_LEVEL. With `level_count` 255, a masked pixel is
    a white pixel, and the result is the exact MSER. The result is valid until this thread next uses
    `buffers`.
    """
    shape = (levels.size // 2,)
    order = buffers.get_array("order", shape, np.uint32)
    rows = buffers.get_array("regions", shape, REGION)
    nodes = buffers.get_array("nodes", shape, NODE)
    boundary_stack = buffers.get_array("boundary_stack", (levels.size,), np.uint64)
    count = _find_regions(
        levels, columns.start, columns.stop, level_count, limits[:],
        order, nodes, boundary_stack, rows,
    )  # fmt: skip
    return Regions(rows[:count], order, levels[0])


@helper
def unravel_pixel_index(pixel: int, stride: int) -> tuple[int, int]:
    """Convert a flat index into the bordered levels to (x, y) in the plane."""
    row = int32((int32(pixel) + 0.5) * (1.0 / stride))  # exact here, and cheaper than a division
    return int32(pixel) - row * int32(stride) - 1, row - 1


@kernel
def _find_regions(
    levels: np.ndarray,
    left: int,
    right: int,
    level_count: int,
    limit_values: tuple[int, int, int, float, float, int, int],
    order: np.ndarray,
    nodes: np.ndarray,
    boundary_stack: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Write the REGION rows of every unmasked component to `rows`, and return their count.

    See `build_component_tree` for the work buffers.
    """
    _mask_border(levels, left, right)
    unvisited, height, stride = levels[1].ravel(), levels.shape[1] - 2, levels.shape[2]
    # The area that every component reaches at `level_count`, if masked pixels are white.
    image_area = height * (right - left) if level_count == MASKED_LEVEL else 0
    limits = RegionLimits(*limit_values)
    stack_heads = np.zeros(MASKED_LEVEL + 1, np.uint32)
    open_nodes = np.empty(MASKED_LEVEL + 1, np.uint32)
    node_by_level = np.empty(MASKED_LEVEL + 1, np.uint32)
    minima = np.empty(MASKED_LEVEL + 1, np.uint32)
    variation = np.empty(MASKED_LEVEL + 1, np.float64)
    visited_count, region_count = int64(0), int64(0)
    for y in range(1, height + 1):
        pixel, end = y * stride + left + 1, y * stride + right + 1
        while pixel < end:
            skipped_count = count_leading_lanes(load_vector(unvisited, pixel), MASKED_LEVEL)
            pixel += skipped_count
            if skipped_count == VECTOR_SIZE or pixel >= end:
                continue
            first_visited = visited_count
            visited_count, node_count = build_component_tree(
                unvisited, uint64(stride), level_count, uint64(pixel),
                order, visited_count, nodes, boundary_stack, stack_heads, open_nodes,
            )  # fmt: skip
            if visited_count - first_visited >= limits.min_area:
                region_count += _select_regions(
                    nodes[:node_count], order, stride, level_count, image_area, limits,
                    node_by_level, variation, minima, rows[region_count:],
                )  # fmt: skip
    return region_count


@compile_without_refcounts
def _mask_border(levels: np.ndarray, left: int, right: int) -> None:
    for copy in range(2):
        for y in range(levels.shape[1]):
            levels[copy, y, left] = levels[copy, y, right + 1] = MASKED_LEVEL
        for x in range(left, right + 2):
            levels[copy, 0, x] = levels[copy, -1, x] = MASKED_LEVEL


@compile_without_refcounts
def _select_regions(
    nodes: np.ndarray,
    order: np.ndarray,
    stride: int,
    level_count: int,
    image_area: int,
    limits: RegionLimits,
    node_by_level: np.ndarray,
    variation: np.ndarray,
    minima: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Write the REGION rows of the tree `nodes` to `rows`, and return their count."""
    count = int64(0)
    for top_node in range(len(nodes)):
        if (nodes[top_node].area >= limits.min_area) & _is_branch_top(nodes, top_node):
            bottom_level, minimum_count = _find_variation_minima(
                nodes, top_node, level_count, image_area, limits, node_by_level, variation, minima
            )
            for i in range(minimum_count):
                if _is_distinct(nodes, node_by_level, variation, minima, minimum_count, i, limits):
                    level, row = minima[i], rows[count]
                    row.variation, row.depth = variation[level], level - bottom_level
                    count += _write_region(row, nodes[node_by_level[level]], order, stride, limits)
    return count


@compile_without_refcounts
def _is_branch_top(nodes: np.ndarray, index: int) -> bool:
    """Return whether node `index` is a root, or merges into a parent that has a larger child."""
    parent = nodes[index].parent
    return (parent == NO_NODE) | (nodes[uint32(max(parent, 0))].largest_child != index)


@compile_without_refcounts
def _find_variation_minima(
    nodes: np.ndarray,
    top_node: int,
    level_count: int,
    image_area: int,
    limits: RegionLimits,
    node_by_level: np.ndarray,
    variation: np.ndarray,
    minima: np.ndarray,
) -> tuple[int, int]:
    """List in `minima` the levels t at which (A(t+Δ) - A(t-Δ)) / A(t) has a local minimum.

    The branch runs from `top_node` through the largest children. Fills `node_by_level` and
    `variation` for its levels, and returns its lowest level and the number of minima within
    `limits`.
    """
    parent = nodes[top_node].parent
    end_level = level_count if parent == NO_NODE else nodes[parent].level
    index, bottom_level = top_node, end_level
    while index != NO_NODE:
        for level in range(nodes[index].level, bottom_level):
            node_by_level[level] = index
        bottom_level = nodes[index].level
        index = nodes[index].largest_child

    ancestor = int64(node_by_level[bottom_level])
    for level in range(bottom_level, end_level):
        upper_level, lower_level = level + limits.delta, level - limits.delta
        while (
            nodes[ancestor].parent != NO_NODE and nodes[nodes[ancestor].parent].level <= upper_level
        ):
            ancestor = nodes[ancestor].parent
        upper_area = (
            nodes[ancestor].area
            if upper_level < level_count
            else max(nodes[ancestor].area, image_area)
        )
        lower_area = nodes[node_by_level[lower_level]].area if lower_level >= bottom_level else 0
        variation[level] = (upper_area - lower_area) / nodes[node_by_level[level]].area

    minimum_count = 0
    for level in range(bottom_level, end_level):
        current = variation[level]
        if (
            current <= limits.max_variation
            and (level == bottom_level or current <= variation[level - 1])
            and (level == end_level - 1 or current < variation[level + 1])
            and limits.min_area <= nodes[node_by_level[level]].area <= limits.max_area
        ):
            minima[minimum_count] = level
            minimum_count += 1
    return bottom_level, minimum_count


@compile_without_refcounts
def _is_distinct(
    nodes: np.ndarray,
    node_by_level: np.ndarray,
    variation: np.ndarray,
    minima: np.ndarray,
    minimum_count: int,
    minimum_index: int,
    limits: RegionLimits,
) -> bool:
    """Return whether no more stable minimum of the branch has an area within `min_diversity`."""
    level = minima[minimum_index]
    area = nodes[node_by_level[level]].area
    for i in range(minimum_count):
        other = minima[i]
        if (variation[other], other) < (variation[level], level):
            other_area = nodes[node_by_level[other]].area
            if abs(other_area - area) <= limits.min_diversity * max(area, other_area):
                return False
    return True


@compile_without_refcounts
def _write_region(
    row: np.record, node: np.record, order: np.ndarray, stride: int, limits: RegionLimits
) -> int:
    """Fill in the REGION `row` for `node`. Return 1 if its box is within `limits`, else 0."""
    pixels = order[node.start : node.start + node.area]
    left, right, last_pixel = int32(stride), int32(0), uint32(0)
    for k in range(uint64(len(pixels))):
        x, _ = unravel_pixel_index(pixels[k], stride)
        left, right, last_pixel = (
            min(left, int32(x)),
            max(right, int32(x)),
            max(last_pixel, pixels[k]),
        )
    top, bottom = node.first_pixel // stride - 1, last_pixel // stride - 1
    width, height = right - left + 1, bottom - top + 1
    row.start, row.area, row.level = node.start, node.area, node.level
    row.left, row.top, row.width, row.height = left, top, width, height
    return max(width, height) >= limits.min_side and min(width, height) <= limits.max_side
