"""Explicit LLVM code for kernels. No other module uses llvmlite or numba's code generation.

LLVM's auto-vectoriser keeps no tile of sums in registers, which makes a matrix product 3 times
slower. It also carries no vector from one iteration to the next, and leaves a loop with indexed
byte loads scalar. The vector types are portable: LLVM splits them into the CPU's registers. No
bounds are checked.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANE_COUNT = 16
TILE_ROW_COUNT = 6
"""6 rows of 16 sums fill 12 of AVX2's 16 registers."""
HAS_WIDE_REGISTERS = bool(binding.get_host_cpu_features().get("avx512f"))
"""With AVX-512, a tile of two vectors per row also fits, and hides the multiplier's latency."""

_FLOATS = ir.VectorType(ir.FloatType(), LANE_COUNT)
_INTEGERS = ir.VectorType(ir.IntType(32), LANE_COUNT)
_PIXEL_PAIRS = ir.VectorType(ir.IntType(16), LANE_COUNT)


def broadcast_scalar(builder: Any, scalar: Any, lane_count: int = LANE_COUNT) -> Any:
    vector = builder.insert_element(
        ir.VectorType(scalar.type, lane_count)(None), scalar, ir.IntType(32)(0)
    )
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), lane_count), None)
    return builder.shuffle_vector(vector, vector, zeros)


def _define_tile_product(vector_count: int) -> Any:
    """Return an intrinsic that computes TILE_ROW_COUNT rows of `vector_count` output vectors.

    Its arguments are: `weights` and the offset in it of the first block (see `pack_layers`);
    `values` and a tuple of each row's offset in it; the number, length and stride of the segments
    that make up a row; `min_output`; and `result` with a tuple of each row's offset in it. All
    arrays are contiguous float32. Each sum is accumulated in order, so a row's result depends on
    neither the other rows nor `vector_count`.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def get_data(index: int) -> Any:
            array_type = context.make_array(signature.args[index])
            return array_type(context, builder, arguments[index]).data

        def get_vector_pointer(data: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())

        weights, values, result = get_data(0), get_data(2), get_data(8)
        segment_count, segment_length, segment_stride = arguments[4:7]
        integer = segment_count.type
        input_count = builder.mul(segment_count, segment_length)
        block_size = builder.mul(builder.add(input_count, integer(1)), integer(LANE_COUNT))
        blocks = [
            builder.gep(weights, [builder.add(arguments[1], builder.mul(block_size, integer(i)))])
            for i in range(vector_count)
        ]

        def load_weights(input_index: Any) -> list[Any]:
            offset = builder.mul(input_index, integer(LANE_COUNT))
            return [builder.load(get_vector_pointer(block, offset), align=4) for block in blocks]

        rows = [builder.gep(values, [i]) for i in cgutils.unpack_tuple(builder, arguments[3])]
        biases = load_weights(input_count)
        sums = [[cgutils.alloca_once_value(builder, bias) for bias in biases] for _ in rows]
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_FLOATS, [_FLOATS] * 3), "llvm.fmuladd.v16f32"
        )
        with cgutils.for_range(builder, segment_count) as segment:
            first_input = builder.mul(segment.index, segment_length)
            first_value = builder.mul(segment.index, segment_stride)
            with cgutils.for_range(builder, segment_length) as element:
                vectors = load_weights(builder.add(first_input, element.index))
                offset = builder.add(first_value, element.index)
                for row, row_sums in zip(rows, sums, strict=True):
                    value = broadcast_scalar(builder, builder.load(builder.gep(row, [offset])))
                    for vector, total in zip(vectors, row_sums, strict=True):
                        operands = [value, vector, builder.load(total)]
                        builder.store(builder.call(multiply_add, operands), total)

        min_output = broadcast_scalar(builder, arguments[7])
        for offset, row_sums in zip(cgutils.unpack_tuple(builder, arguments[9]), sums, strict=True):
            for i, total in enumerate(map(builder.load, row_sums)):
                is_greater = builder.fcmp_ordered(">", total, min_output)
                pointer = get_vector_pointer(result, builder.add(offset, integer(i * LANE_COUNT)))
                builder.store(builder.select(is_greater, total, min_output), pointer, align=4)
        return context.get_dummy_value()

    def resolve_types(  # numba passes each argument by position, and reads this signature
        _context: Any, weights: Any, _block: Any, values: Any, _rows: Any, _count: Any,
        _length: Any, _stride: Any, _min_output: Any, result: Any, _result_rows: Any,
    ) -> Any:  # fmt: skip
        index, offsets = types.int64, types.UniTuple(types.int64, TILE_ROW_COUNT)
        signature = types.void(
            weights, index, values, offsets, index, index, index, types.float32, result, offsets
        )
        return signature, generate_code

    return intrinsic(resolve_types)


multiply_narrow_tile = _define_tile_product(1)
multiply_wide_tile = _define_tile_product(2)


# A vector of uint8 lanes is a value in kernels. An integer operand is broadcast to every lane.
VECTOR_SIZE = 32
ByteVector = Any
_BYTES = ir.VectorType(ir.IntType(8), VECTOR_SIZE)
_WORDS = ir.VectorType(ir.IntType(16), VECTOR_SIZE)


class _VectorType(types.Type):
    pass


_BYTE_VECTOR = _VectorType("ByteVector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BYTES))


def _convert_operand(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _BYTE_VECTOR:
        return value
    return broadcast_scalar(builder, context.cast(builder, value, kind, types.uint8), VECTOR_SIZE)


def _define_operation(generate: Callable[..., Any], result: Any = _BYTE_VECTOR) -> Any:
    """Return the intrinsic that calls `generate(builder, *operands)`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[0])
        pairs = zip(signature.args[0], values, strict=True)
        return generate(builder, *(_convert_operand(context, builder, *pair) for pair in pairs))

    def resolve_types(_context: Any, *operands: Any) -> Any:
        return result(types.StarArgTuple.from_types(operands)), generate_code

    return intrinsic(resolve_types)


def _select_greater(builder: Any, a: Any, b: Any, if_greater: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_unsigned(">", a, b), if_greater, otherwise)


def _multiply_high(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _WORDS), builder.zext(b, _WORDS))
    return builder.trunc(builder.lshr(product, _WORDS(8)), _BYTES)


def _count_leading_lanes(builder: Any, vector: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.icmp_unsigned("<", vector, limit), ir.IntType(VECTOR_SIZE))
    return builder.zext(builder.cttz(bits, cgutils.false_bit), ir.IntType(64))


def define_shift(count: int) -> Any:
    """Return the operation that gives the last `count` lanes of a, then the first lanes of b."""
    lanes = list(range(VECTOR_SIZE - count, 2 * VECTOR_SIZE - count))
    indices = ir.VectorType(ir.IntType(32), VECTOR_SIZE)(lanes)
    return _define_operation(lambda builder, a, b: builder.shuffle_vector(a, b, indices))


broadcast_byte = _define_operation(lambda _, a: a)
add_bytes = _define_operation(ir.IRBuilder.add)
subtract_bytes = _define_operation(ir.IRBuilder.sub)
and_bytes = _define_operation(ir.IRBuilder.and_)
xor_bytes = _define_operation(ir.IRBuilder.xor)
multiply_low = _define_operation(ir.IRBuilder.mul)
multiply_high = _define_operation(_multiply_high)
"""(a * b) >> 8."""
select_maximum = _define_operation(lambda builder, a, b: _select_greater(builder, a, b, a, b))
select_minimum = _define_operation(lambda builder, a, b: _select_greater(builder, a, b, b, a))
select_greater = _define_operation(_select_greater)
"""c if a > b else d, for the operands (a, b, c, d)."""
count_leading_lanes = _define_operation(_count_leading_lanes, types.int64)
"""The number of leading lanes of a that are at least b."""


def _get_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _BYTES.as_pointer())


def _resolve_load_types(_context: Any, array: Any, _offset: Any) -> Any:
    """Return the vector at `offset` bytes from the start of the uint8 `array`."""

    def generate_code(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_get_pointer(context, builder, *call), align=1)

    return _BYTE_VECTOR(array, types.int64), generate_code


def _resolve_store_types(_context: Any, array: Any, _offset: Any, _vector: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _get_pointer(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, _BYTE_VECTOR), generate_code


load_vector: Any = intrinsic(_resolve_load_types)
store_vector: Any = intrinsic(_resolve_store_types)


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


sample_bilinear_vector: Any = intrinsic(_resolve_sampling_types)


def _resolve_increment_types(_context: Any, counter: Any) -> Any:
    """Atomically add 1 to the first element of the int64 array `counter`. Return the old value."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate_code


increment_counter: Any = intrinsic(_resolve_increment_types)
