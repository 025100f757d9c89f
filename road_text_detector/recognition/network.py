"""Inference of the built-in recogniser's network, on the kernels of the other networks."""

from __future__ import annotations

import numpy as np

from ..nn.jit import float32, helper, int64, kernel
from ..nn.layers import compute_convolution, compute_forward_pass, pack_layers
from ..nn.model import Model
from .alphabet import GLYPHS
from .network_layout import CONVOLUTIONS, DILATIONS, LAYER_NAMES, NOISE_VARIANCE

_CONVOLUTIONS = np.array(
    [(c.channel_count, *c.window, *c.stride, *c.padding) for c in CONVOLUTIONS]
)
_DILATIONS = np.array(DILATIONS)


class RecogniserNetwork:
    def __init__(self, model: Model) -> None:
        shapes, channel_count = [], 1
        for output_count, (along, across), _, _ in CONVOLUTIONS:
            shapes.append((along * across * channel_count, output_count))
            channel_count = output_count
        shapes += [(3 * channel_count, channel_count)] * len(DILATIONS)
        shapes.append((channel_count, len(GLYPHS)))
        self._head_sizes = np.array(shapes[-1], np.int64)
        self._packed = pack_layers(
            [
                model.get_network(name, *shape).get_layers()[0]
                for name, shape in zip(LAYER_NAMES, shapes, strict=True)
            ]
        )

    def compute_logits(self, image: np.ndarray) -> np.ndarray:
        """float32 of shape (time steps, classes), for a grey `image` of INPUT_HEIGHT rows.

        The width of `image` is a positive multiple of STEP_WIDTH.
        """
        pixels = np.ascontiguousarray(image.T, np.float32)
        return _compute_logits(self._packed, self._head_sizes, pixels)


@kernel
def _compute_logits(packed: np.ndarray, head_sizes: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """`pixels` has a row for each position along the line, as the feature maps have."""
    maps, offset = _standardise_pixels(pixels), 0
    for layer in _CONVOLUTIONS:
        maps = _pad_maps(maps, layer[5], len(maps[0]) + 2 * layer[5], layer[6])
        size = (layer[1] * layer[2] * maps.shape[3] + 1) * layer[0]
        shape = (layer[1], layer[2], layer[3], layer[4])
        maps, offset = compute_convolution(packed[offset:], layer[0], maps, shape), offset + size
    _, step_count, _, channel_count = maps.shape
    features = maps.ravel()
    for dilation in _DILATIONS:
        # With `dilation` time steps in each row, a dilated window is an ordinary one.
        row_count = (step_count + dilation - 1) // dilation + 2
        padded = _pad_maps(maps, dilation, row_count * dilation, int64(0))
        padded = padded.reshape((1, row_count, dilation, channel_count))
        shape = (int64(3), int64(1), int64(1), int64(1))
        residuals = compute_convolution(packed[offset:], channel_count, padded, shape).ravel()
        for k in range(len(features)):
            features[k] += residuals[k]
        offset += (3 * channel_count + 1) * channel_count
    return compute_forward_pass(packed[offset:], head_sizes, features, channel_count, step_count)


@helper
def _standardise_pixels(pixels: np.ndarray) -> np.ndarray:
    maps = np.empty((1, len(pixels), pixels.shape[1], 1), float32)
    source, target = pixels.ravel(), maps.ravel()
    total = squares = 0.0
    for k in range(len(source)):
        total, squares = total + source[k], squares + source[k] * source[k]
    mean = total / len(source)
    gain = (squares / len(source) - mean * mean + NOISE_VARIANCE) ** -0.5
    for k in range(len(source)):
        target[k] = (source[k] - mean) * gain
    return maps


@helper
def _pad_maps(maps: np.ndarray, first_row: int, row_count: int, margin: int) -> np.ndarray:
    """`maps` from `first_row` on in `row_count` rows of zeros, between `margin` zero columns."""
    _, _, column_count, depth = maps.shape
    padded = np.zeros((1, row_count, column_count + 2 * margin, depth), float32)
    sources, targets, length = maps.ravel(), padded.ravel(), column_count * depth
    for row in range(maps.shape[1]):
        source = sources[row * length :]
        target = targets[((row + first_row) * padded.shape[2] + margin) * depth :]
        for k in range(length):
            target[k] = source[k]
    return padded
