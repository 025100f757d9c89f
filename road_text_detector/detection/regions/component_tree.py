"""The component tree, by the linear-time flood fill of Nistér and Stewénius (ECCV 2008).

The fill always visits the boundary pixel of the lowest level, so it completes each component before
it continues with the parent. Invariant: a component is a contiguous slice of the pixel visit order,
and needs no pixel list of its own.
"""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, int32, int64, uint32, uint64

MASKED_LEVEL = 255
"""The level of a pixel that the fill skips: on the border, rejected by the gate, or visited."""

NO_NODE = -1

NODE = np.dtype(
    [
        ("level", np.int32),  # the threshold at which the component takes this shape
        ("start", np.int32),  # its pixels are order[start : start + area]
        ("area", np.int32),
        ("first_pixel", np.int32),  # in raster order; breaks ties between equal children
        ("parent", np.int32),
        ("largest_child", np.int32),
    ]
)


@compile_without_refcounts
def _push_boundary_pixel(
    boundary_stack: np.ndarray,
    stack_heads: np.ndarray,
    entry_count: uint64,
    pixel: uint64,
    level: int,
) -> uint64:
    """Push `pixel` onto the linked stack of its level, and return the new `entry_count`.

    A uint64 entry is (index of the next entry << 32) | pixel, and index 0 terminates a stack. A
    masked pixel is written but not counted, which is cheaper than an unpredictable branch.
    """
    boundary_stack[entry_count] = (uint64(stack_heads[level]) << uint64(32)) | pixel
    stack_heads[level] = entry_count
    return entry_count + uint64(level != MASKED_LEVEL)


@compile_without_refcounts
def _initialise_node(nodes: np.ndarray, index: int, level: int, start: int) -> None:
    node = nodes[uint32(index)]
    node.level = level
    node.start = start
    node.first_pixel = np.iinfo(np.int32).max
    node.parent = NO_NODE
    node.largest_child = NO_NODE


@compile_without_refcounts
def _attach_child(nodes: np.ndarray, parent_index: int, child_index: int) -> None:
    parent, child = nodes[uint32(parent_index)], nodes[uint32(child_index)]
    child.parent = parent_index
    parent.first_pixel = min(parent.first_pixel, child.first_pixel)
    # Written without branches, which would be unpredictable. A first child is compared with itself.
    largest_index = child_index if parent.largest_child == NO_NODE else parent.largest_child
    is_larger = _get_rank(child) > _get_rank(nodes[uint32(largest_index)])
    parent.largest_child = child_index if is_larger else largest_index


@compile_without_refcounts
def _get_rank(node: np.record) -> int:
    return (int64(node.area) << 32) - node.first_pixel


@compile_without_refcounts
def build_component_tree(
    unvisited: np.ndarray,
    stride: uint64,
    level_count: int,
    pixel: uint64,
    order: np.ndarray,
    visited_count: int,
    nodes: np.ndarray,
    boundary_stack: np.ndarray,
    stack_heads: np.ndarray,
    open_nodes: np.ndarray,
) -> tuple[int, int]:
    """Build the tree of the 4-connected unmasked component of `pixel`, and mask its pixels.

    `unvisited` holds flat uint8 levels in rows of `stride` pixels. The pixel indices are appended
    to the uint32 `order` at `visited_count`, and the NODE rows are written to `nodes` from 0.
    `boundary_stack` (uint64), `stack_heads` and `open_nodes` (uint32) are work buffers. Invariant:
    `open_nodes` is the stack of incomplete components, with levels decreasing towards its top.
    Returns the new `visited_count` and the node count.
    """
    one = uint64(1)
    level = int64(unvisited[pixel])
    unvisited[pixel] = MASKED_LEVEL
    entry_count, depth, node_count = one, 0, 1
    current = int64(0)
    _initialise_node(nodes, current, level, visited_count)
    while True:
        neighbours = (pixel + one, pixel - one, pixel + stride, pixel - stride)
        min_key = uint64(MASKED_LEVEL) << uint64(32)
        for neighbour in neighbours:
            min_key = min(min_key, (uint64(unvisited[neighbour]) << uint64(32)) | neighbour)
        if int64(min_key >> uint64(32)) < level:
            # Descend to the lower neighbour first, and defer this pixel to the boundary stack.
            entry_count = _push_boundary_pixel(
                boundary_stack, stack_heads, entry_count, pixel, level
            )
            pixel, level = uint64(uint32(min_key)), int64(min_key >> uint64(32))
            unvisited[pixel] = MASKED_LEVEL
            open_nodes[depth] = current
            depth += 1
            current = node_count
            node_count += 1
            _initialise_node(nodes, current, level, visited_count)
            continue

        for neighbour in neighbours:
            entry_count = _push_boundary_pixel(
                boundary_stack, stack_heads, entry_count, neighbour, int64(unvisited[neighbour])
            )
            unvisited[neighbour] = MASKED_LEVEL
        order[uint32(visited_count)] = pixel
        visited_count += 1
        node = nodes[uint32(current)]
        node.first_pixel = min(node.first_pixel, int32(pixel))

        if stack_heads[uint32(level)] == 0:
            # No boundary pixel remains at this level, so the component is complete.
            node.area = visited_count - node.start
            while level < level_count and stack_heads[uint32(level)] == 0:
                level += 1
            if level == level_count:
                return visited_count, node_count
            child = current
            if depth > 0 and nodes[open_nodes[depth - 1]].level == level:
                depth -= 1
                current = int64(open_nodes[depth])
            else:
                current = node_count
                node_count += 1
                _initialise_node(nodes, current, level, node.start)
            _attach_child(nodes, current, child)

        entry = boundary_stack[stack_heads[uint32(level)]]
        stack_heads[uint32(level)] = entry >> uint64(32)
        pixel = uint64(uint32(entry))
