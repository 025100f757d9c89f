"""Bilinear sampling of a pyramid plane, as explicit LLVM vector code.

LLVM's auto-vectoriser leaves a loop with indexed byte loads scalar. Here only the loads are.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..jit import compile_without_refcounts, float32, int32
from ..simd import LANE_COUNT, broadcast_scalar

_FLOATS = ir.VectorType(ir.FloatType(), LANE_COUNT)
_INTEGERS = ir.VectorType(ir.IntType(32), LANE_COUNT)
_PIXEL_PAIRS = ir.VectorType(ir.IntType(16), LANE_COUNT)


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
        _sample_vector(pixels, plane.offset, horizontal, vertical, out, first)


def _split_positions(builder: Any, axis: Any) -> tuple[Any, Any, Any]:
    """Return the integer and fractional parts of the clamped positions, and the size of `axis`."""
    start, step, size = (
        broadcast_scalar(builder, builder.extract_value(axis, i)) for i in range(3)
    )
    positions = builder.fadd(start, builder.fmul(step, _FLOATS(list(range(LANE_COUNT)))))
    low, high = _FLOATS(None), builder.sitofp(builder.sub(size, _INTEGERS(1)), _FLOATS)
    # An ordered comparison maps NaN to 0, so every index is in bounds.
    positions = builder.select(builder.fcmp_ordered(">", positions, low), positions, low)
    positions = builder.select(builder.fcmp_ordered("<", positions, high), positions, high)
    indices = builder.fptosi(positions, _INTEGERS)
    return indices, builder.fsub(positions, builder.sitofp(indices, _FLOATS)), size


def _interpolate_vectors(builder: Any, first: Any, second: Any, fractions: Any) -> Any:
    return builder.fadd(first, builder.fmul(builder.fsub(second, first), fractions))


def _interpolate_pairs(builder: Any, plane: Any, indices: Any, fractions: Any) -> Any:
    """Interpolate from the pixels at `indices` to the next ones, read as little-endian pairs."""
    pairs = _PIXEL_PAIRS(None)
    for lane in map(ir.IntType(32), range(LANE_COUNT)):
        address = builder.gep(plane, [builder.extract_element(indices, lane)])
        pair = builder.load(builder.bitcast(address, ir.IntType(16).as_pointer()), align=1)
        pairs = builder.insert_element(pairs, pair, lane)
    words = builder.zext(pairs, _INTEGERS)
    left = builder.sitofp(builder.and_(words, _INTEGERS(255)), _FLOATS)
    right = builder.sitofp(builder.lshr(words, _INTEGERS(8)), _FLOATS)
    return _interpolate_vectors(builder, left, right, fractions)


def _generate_sampling_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    plane, target = (
        builder.gep(
            context.make_array(signature.args[i])(context, builder, arguments[i]).data,
            [arguments[i + 1]],
        )
        for i in (0, 4)
    )
    columns, column_fractions, width = _split_positions(builder, arguments[2])
    rows, row_fractions, height = _split_positions(builder, arguments[3])
    upper = builder.add(builder.mul(rows, width), columns)
    has_next_row = builder.icmp_signed("<", builder.add(rows, _INTEGERS(1)), height)
    lower = builder.select(has_next_row, builder.add(upper, width), upper)
    values = (_interpolate_pairs(builder, plane, i, column_fractions) for i in (upper, lower))
    samples = _interpolate_vectors(builder, next(values), next(values), row_fractions)
    builder.store(samples, builder.bitcast(target, _FLOATS.as_pointer()), align=4)
    return context.get_dummy_value()


def _resolve_sampling_types(
    _context: Any, pixels: Any, _offset: Any, horizontal: Any, vertical: Any, out: Any, _first: Any
) -> Any:
    """Write LANE_COUNT samples to `out[first:]`. Each axis is (start, step, size) in plane pixels.

    It reads one byte past the plane's last pixel, with the weight 0.
    """
    signature = types.void(pixels, types.int64, horizontal, vertical, out, types.int64)
    return signature, _generate_sampling_code


_sample_vector: Any = intrinsic(_resolve_sampling_types)
