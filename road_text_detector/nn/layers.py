"""Inference for multilayer perceptrons and convolutions. A linear SVM is a one-layer case."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .intrinsics import (
    HAS_WIDE_REGISTERS,
    LANE_COUNT,
    TILE_ROW_COUNT,
    multiply_narrow_tile,
    multiply_wide_tile,
)
from .jit import bool_, compile_without_refcounts, float32, helper, int64, kernel

DenseLayer = tuple[np.ndarray, np.ndarray]
"""Weights of shape (outputs, inputs), and biases."""


class ConvolutionShape(NamedTuple):
    window_rows: int
    window_columns: int
    row_stride: int
    column_stride: int


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers, with a ReLU between each two."""

    parameters: np.ndarray  # float32: each layer's weights, then its biases
    sizes: np.ndarray  # int64: inputs, then each layer's outputs

    @classmethod
    def from_layers(cls, layers: Sequence[DenseLayer]) -> Network:
        parameters = np.concatenate([part.ravel() for layer in layers for part in layer])
        sizes = [layers[0][0].shape[1]] + [len(biases) for _, biases in layers]
        return cls(parameters.astype(np.float32), np.array(sizes, np.int64))

    @cached_property
    def packed(self) -> np.ndarray:
        return pack_layers(self.get_layers())

    def get_layers(self) -> list[DenseLayer]:
        layers, remainder = [], self.parameters
        for input_count, output_count in zip(self.sizes[:-1], self.sizes[1:], strict=True):
            weights, biases, remainder = np.split(
                remainder, [input_count * output_count, (input_count + 1) * output_count]
            )
            layers.append((weights.reshape(output_count, input_count), biases))
        return layers

    def compute_logits(self, features: np.ndarray) -> np.ndarray:
        """Return output 0 for each row of `features`. Columns past the input count are ignored."""
        return self.compute_outputs(features)[:, 0]

    def compute_outputs(self, features: np.ndarray) -> np.ndarray:
        """Return all output logits for each row of `features`."""
        if features.shape[1] < self.sizes[0]:
            raise ValueError(f"{features.shape[1]} features for {self.sizes[0]} inputs")
        flat = np.ascontiguousarray(features, np.float32).ravel()
        return compute_forward_pass(self.packed, self.sizes, flat, features.shape[1], len(features))

    def compute_scores(self, features: np.ndarray, offset: float = 0.0) -> np.ndarray:
        """Return the sigmoid of `compute_logits` minus `offset`."""
        return _convert_to_scores(self.compute_outputs(features), offset)


@kernel
def _convert_to_scores(outputs: np.ndarray, offset: float) -> np.ndarray:
    scores = np.empty(len(outputs), np.float32)
    for row in range(len(outputs)):
        scores[row] = compute_probability(outputs[row, 0] - float32(offset))
    return scores


@helper
def compute_probability(logit: float32) -> float32:
    return float32(1) / (float32(1) + np.exp(-max(logit, float32(-30))))


def apply_sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def compute_logit(probability: float) -> float:
    return math.log(max(probability, 1e-30) / max(1 - probability, 1e-30))


def pack_layers(layers: Sequence[DenseLayer]) -> np.ndarray:
    """Return the float32 weights of `layers` in the order in which the kernels read them.

    A layer is a block for each LANE_COUNT outputs, padded with zeros. A block has a row of weights
    for each input, and then a row of biases.
    """
    blocks = []
    for weights, biases in layers:
        padded = np.pad(np.c_[weights, biases], ((0, -len(biases) % LANE_COUNT), (0, 0)))
        blocks.append(padded.reshape(-1, LANE_COUNT, padded.shape[1]).transpose(0, 2, 1).ravel())
    # A vector that straddles two cache lines takes two loads.
    size = sum(map(len, blocks))
    buffer = np.empty(size + LANE_COUNT, np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % LANE_COUNT
    return np.concatenate(blocks, out=buffer[start : start + size])


@helper
def round_up_to_lanes(count: int) -> int:
    return (count + LANE_COUNT - 1) // LANE_COUNT * LANE_COUNT


@kernel
def compute_forward_pass(
    packed: np.ndarray, sizes: np.ndarray, values: np.ndarray, stride: int, row_count: int
) -> np.ndarray:
    """Return float32 logits of shape (row_count, sizes[-1]).

    `packed` and `sizes` are a Network's. `values` is a flat float32 array in which the input rows
    start `stride` elements apart, and may overlap. BLAS is not used, since it runs on as many
    threads as the host program has configured.
    """
    offset, row_offsets = int64(0), np.empty(row_count, np.int64)
    for layer in range(1, len(sizes)):
        for row in range(row_count):
            row_offsets[row] = row * stride
        input_count, stride = sizes[layer - 1], round_up_to_lanes(sizes[layer])
        result = np.empty(row_count * stride, np.float32)
        segments = (int64(1), input_count, int64(0))
        has_relu = layer < len(sizes) - 1
        _apply_layer(packed[offset:], stride, has_relu, values, row_offsets, segments, result)
        offset, values = offset + (input_count + 1) * stride, result
    logits = np.empty((row_count, sizes[-1]), np.float32)
    for row in range(row_count):
        for unit in range(sizes[-1]):
            logits[row, unit] = values[row * stride + unit]
    return logits


@kernel
def compute_convolution(
    packed: np.ndarray, channel_count: int, maps: np.ndarray, shape: tuple[int, int, int, int]
) -> np.ndarray:
    """Return the unpadded convolution of `maps`, followed by a ReLU.

    `maps` is float32 of shape (count, rows, columns, channels), and so is the result. `shape` is a
    ConvolutionShape as a tuple. `packed` starts with a layer whose inputs are a window of `maps` in
    row-major order, and whose `channel_count` outputs are a multiple of LANE_COUNT.
    """
    count, row_count, column_count, depth = maps.shape
    window_rows, window_columns, row_stride, column_stride = shape
    output_rows = (row_count - window_rows) // row_stride + 1
    output_columns = (column_count - window_columns) // column_stride + 1
    offsets, position = np.empty(count * output_rows * output_columns, np.int64), 0
    for index in range(count):
        for row in range(output_rows):
            for column in range(output_columns):
                first_pixel = (index * row_count + row * row_stride) * column_count
                offsets[position] = (first_pixel + column * column_stride) * depth
                position += 1
    result = np.empty((count, output_rows, output_columns, channel_count), np.float32)
    segments = (window_rows, window_columns * depth, column_count * depth)
    _apply_layer(
        packed, channel_count, bool_(True), maps.ravel(), offsets, segments, result.ravel()
    )
    return result


@compile_without_refcounts
def _apply_layer(
    packed: np.ndarray,
    output_count: int,
    has_relu: bool,
    values: np.ndarray,
    row_offsets: np.ndarray,
    segments: tuple[int, int, int],
    result: np.ndarray,
) -> None:
    """Write `output_count` outputs, a multiple of LANE_COUNT, to `result` for each input row.

    The arrays are flat. Row i starts at `values[row_offsets[i]]`, and consists of segments whose
    count, length and stride are `segments`.
    """
    count, length, stride = segments
    min_output, last_row = float32(0 if has_relu else -np.inf), len(row_offsets) - 1
    unit = 0
    while unit < output_count:  # the outer loop, so that a block's weights stay in the CPU cache
        is_wide = HAS_WIDE_REGISTERS and unit + 2 * LANE_COUNT <= output_count
        block = unit * (count * length + 1)
        for a in range(0, last_row + 1, TILE_ROW_COUNT):
            # The last tile repeats the last row.
            b, c, d = min(a + 1, last_row), min(a + 2, last_row), min(a + 3, last_row)
            e, f = min(a + 4, last_row), min(a + 5, last_row)
            r, n = row_offsets, output_count
            sources = (r[a], r[b], r[c], r[d], r[e], r[f])
            targets = (
                a * n + unit, b * n + unit, c * n + unit, d * n + unit, e * n + unit, f * n + unit
            )  # fmt: skip
            if is_wide:
                multiply_wide_tile(
                    packed, block, values, sources, count, length, stride, min_output, result,
                    targets,
                )  # fmt: skip
            else:
                multiply_narrow_tile(
                    packed, block, values, sources, count, length, stride, min_output, result,
                    targets,
                )  # fmt: skip
        unit += 2 * LANE_COUNT if is_wide else LANE_COUNT
