"""Dilation by an 11x11 square, a vector at a time. OpenCV's would start its thread pool.

The maximum of 11 values is that of three overlapping groups of four, at offsets 0, 4 and 7: first
along the row, in registers, and then along the column, in ring buffers of the last rows.
"""

from __future__ import annotations

import numpy as np

from ...nn.intrinsics import ByteVector, define_shift, load_vector, select_maximum, store_vector
from ...nn.jit import helper, inlined

RADIUS = 5
RING_ROW_COUNT = 4 + 8
_shift_by_1, _shift_by_2, _shift_by_3, _shift_by_4, _shift_by_7 = map(define_shift, (1, 2, 3, 4, 7))
RingOffsets = tuple[int, int, int, int, int, int, int]
RowState = tuple[ByteVector, ByteVector]
"""The previous vector's input and its maxima of four. They are zero at the start of a row."""


@helper
def get_ring_offsets(y: int, pitch: int) -> RingOffsets:
    """Return the offsets of the ring rows that input row `y` uses. Each has `pitch` bytes."""
    return (
        y % 4 * pitch, (y + 1) % 4 * pitch, (y + 2) % 4 * pitch, (y + 3) % 4 * pitch,
        (4 + y % 8) * pitch, (4 + (y - 4) % 8) * pitch, (4 + (y - 7) % 8) * pitch,
    )  # fmt: skip


@inlined
def dilate_vector(
    vector: ByteVector, state: RowState, rings: np.ndarray, offsets: RingOffsets, index: int
) -> tuple[ByteVector, RowState]:
    """Return the dilation RADIUS pixels above and to the left of `vector`, and the next state.

    `rings` is flat uint8, initially zero, and `index` is the vector's position in a ring row.
    """
    previous, previous_max4 = state
    max4 = select_maximum(
        select_maximum(vector, _shift_by_1(previous, vector)),
        select_maximum(_shift_by_2(previous, vector), _shift_by_3(previous, vector)),
    )
    result = select_maximum(
        max4,
        select_maximum(_shift_by_4(previous_max4, max4), _shift_by_7(previous_max4, max4)),
    )
    store_vector(rings, offsets[0] + index, result)
    for row in range(1, 4):
        result = select_maximum(result, load_vector(rings, offsets[row] + index))
    store_vector(rings, offsets[4] + index, result)
    for row in range(5, 7):
        result = select_maximum(result, load_vector(rings, offsets[row] + index))
    return result, (vector, max4)
