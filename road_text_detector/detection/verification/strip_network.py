"""A convolutional network on a line's grey and hue pixels, with the window network's outputs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...nn.intrinsics import LANE_COUNT
from ...nn.jit import float32, helper, int64, kernel
from ...nn.layers import (
    ConvolutionShape,
    Network,
    compute_convolution,
    compute_forward_pass,
    pack_layers,
)
from ...nn.model import Model
from ..regions.pyramid import GREY, HUE
from .runs import WINDOW_OUTPUT_COUNT
from .strip import CELL_SIDE, SAMPLE_PITCH, WINDOW_STEP, sample_strip

# A feature map's rows run along the line, and its columns across it.
CONVOLUTION_SHAPES = (
    ConvolutionShape(4, 4, 2, 2),
    ConvolutionShape(3, 3, 2, 2),
    ConvolutionShape(3, 3, 1, 2),
    ConvolutionShape(4, 3, 2, 1),
    ConvolutionShape(3, 1, 1, 1),
    ConvolutionShape(3, 1, 1, 1),
    ConvolutionShape(3, 1, 1, 1),
)
"""The side across the line goes 32, 15, 7, 3, 1. The last layers pad the ends with zeros."""
CONVOLUTION_NAMES = tuple(f"strip_convolution{i}" for i in range(len(CONVOLUTION_SHAPES)))
HEAD_NAME = "strip_head"
INPUT_CHANNEL_COUNT = 2
MAX_INPUT = 4.0

_SHAPES = np.array(CONVOLUTION_SHAPES, np.int64)
_CONTEXT_SAMPLES = 20
"""The unpadded layers see this many samples beyond those of their window, on both sides in all."""
_NORMALISATION_RADIUS = 20
_NOISE_VARIANCE = 9.0
_HUE_GAIN = 1.5


class StripNetwork(NamedTuple):
    packed: np.ndarray  # the convolutions, then the head
    channel_counts: np.ndarray  # int64: the outputs of each convolution

    @classmethod
    def from_model(cls, model: Model) -> StripNetwork:
        networks: list[Network] = []
        channel_count = INPUT_CHANNEL_COUNT
        for name, shape in zip(CONVOLUTION_NAMES, CONVOLUTION_SHAPES, strict=True):
            input_count = shape.window_rows * shape.window_columns * channel_count
            networks.append(model.get_network(name, input_count, None))
            channel_count = int(networks[-1].sizes[-1])
        networks.append(model.get_network(HEAD_NAME, channel_count, WINDOW_OUTPUT_COUNT))
        channel_counts = np.array([network.sizes[-1] for network in networks[:-1]])
        if (channel_counts % LANE_COUNT).any() or any(len(n.sizes) != 2 for n in networks):
            raise InputError(
                f"{model.name}: trained with other feature settings: the strip network"
            )
        return cls(pack_layers([network.get_layers()[0] for network in networks]), channel_counts)


@kernel
def sample_colour_strip(
    pixels: np.ndarray, planes: np.ndarray, lines: np.ndarray, index: int, window_count: int
) -> np.ndarray:
    """Return the network's float32 input for `window_count` windows centred on `lines[index]`.

    The shape is (1, samples along the line, SAMPLE_PITCH, 2): grey and hue, of which the line's own
    channel is inverted for bright text. `pixels` and `planes` are the fields of Pyramid.
    """
    line = lines[index]
    width = window_count * WINDOW_STEP * CELL_SIDE + _CONTEXT_SAMPLES
    grey = sample_strip(pixels, planes, line, int64(GREY), width, int64(SAMPLE_PITCH))
    if len(planes) > HUE:
        hue = sample_strip(pixels, planes, line, int64(HUE), width, int64(SAMPLE_PITCH))
    else:
        hue = np.zeros(len(grey), float32)

    # Running sums, over the rows that the text spans, of each channel and of the squares.
    sums = np.zeros((width + 1, 3))
    first_row, row_count = SAMPLE_PITCH // 4, SAMPLE_PITCH // 2
    for x in range(width):
        grey_sum = hue_sum = squares = float32(0)
        for k in range(x * SAMPLE_PITCH + first_row, x * SAMPLE_PITCH + first_row + row_count):
            hue_value = float32(_HUE_GAIN) * hue[k]
            grey_sum, hue_sum = grey_sum + grey[k], hue_sum + hue_value
            squares += grey[k] * grey[k] + hue_value * hue_value
        sums[x + 1, 0] = sums[x, 0] + grey_sum
        sums[x + 1, 1] = sums[x, 1] + hue_sum
        sums[x + 1, 2] = sums[x, 2] + squares

    strip = np.empty((1, width, SAMPLE_PITCH, INPUT_CHANNEL_COUNT), float32)
    out, limit = strip.ravel(), float32(MAX_INPUT)
    for x in range(width):
        low, high = max(x - _NORMALISATION_RADIUS, 0), min(x + _NORMALISATION_RADIUS + 1, width)
        weight = 1 / ((high - low) * row_count)
        grey_mean = (sums[high, 0] - sums[low, 0]) * weight
        hue_mean = (sums[high, 1] - sums[low, 1]) * weight
        variance = (sums[high, 2] - sums[low, 2]) * weight - grey_mean**2 - hue_mean**2
        gain = float32((variance + _NOISE_VARIANCE) ** -0.5)
        greys, hues = grey[x * SAMPLE_PITCH :], hue[x * SAMPLE_PITCH :]
        pairs = out[x * SAMPLE_PITCH * INPUT_CHANNEL_COUNT :]
        for k in range(SAMPLE_PITCH):
            grey_value = (greys[k] - float32(grey_mean)) * gain
            hue_value = (float32(_HUE_GAIN) * hues[k] - float32(hue_mean)) * gain
            pairs[2 * k] = min(max(grey_value, -limit), limit)
            pairs[2 * k + 1] = min(max(hue_value, -limit), limit)
    return strip


@kernel
def compute_strip_logits(
    packed: np.ndarray, channel_counts: np.ndarray, maps: np.ndarray
) -> np.ndarray:
    """Return float32 logits of shape (windows, WINDOW_OUTPUT_COUNT) for one strip, `maps`.

    `packed` and `channel_counts` are the fields of StripNetwork.
    """
    offset = 0
    for layer in range(len(channel_counts)):
        rows, columns = _SHAPES[layer, 0], _SHAPES[layer, 1]
        if columns == 1:
            maps = _pad_ends(maps, rows // 2)
        size = (rows * columns * maps.shape[3] + 1) * channel_counts[layer]
        shape = (rows, columns, _SHAPES[layer, 2], _SHAPES[layer, 3])
        maps = compute_convolution(packed[offset:], channel_counts[layer], maps, shape)
        offset += size
    sizes = np.empty(2, np.int64)
    sizes[0], sizes[1] = channel_counts[-1], WINDOW_OUTPUT_COUNT
    return compute_forward_pass(packed[offset:], sizes, maps.ravel(), sizes[0], maps.shape[1])


@helper
def _pad_ends(maps: np.ndarray, row_count: int) -> np.ndarray:
    padded = np.zeros((1, maps.shape[1] + 2 * row_count, 1, maps.shape[3]), float32)
    source, target = maps.ravel(), padded.ravel()[row_count * maps.shape[3] :]
    for k in range(len(source)):
        target[k] = source[k]
    return padded
