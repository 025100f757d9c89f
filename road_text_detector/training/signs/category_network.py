"""The trainable forms of the category networks."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ...nn.layers import ConvolutionShape, Network
from ...signs.category.classifier import (
    CATEGORIES,
    HEAD_NAME,
    KERNEL_SIZES,
    STRIDE,
    apply_softmax,
    get_convolution_name,
)
from ...signs.category.features import GEOMETRY_COUNT, STATISTIC_COUNT, VIEW_COUNT
from ..layers import TrainableConvolution, TrainableLayer, initialise_weights

_CHANNEL_COUNTS = (16, 32, 48, 64)
_HIDDEN_COUNT = 64
_WEIGHT_DECAY = 0.05
_DROPOUT = 0.2
_AUXILIARY_LOSS_WEIGHT = 0.5
_MLP_HIDDEN_COUNTS = (160, 48)
_MLP_INPUT_NOISE = 0.4
_TARGETS = 0.97 * np.eye(len(CATEGORIES), dtype=np.float32) + 0.01  # one-hot, with label smoothing


def _create_layer(
    input_count: int, output_count: int, has_relu: bool, generator: np.random.Generator
) -> TrainableLayer:
    weights = initialise_weights(input_count, output_count, has_relu, generator)
    return TrainableLayer(weights, has_relu, _WEIGHT_DECAY)


class TrainableCnn:
    """The CNN of `CategoryClassifier`, with an auxiliary classifier on each branch.

    The auxiliary losses make each view useful alone, so the head does not depend on a single one.
    """

    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator
        shapes = list(zip(KERNEL_SIZES, (3, *_CHANNEL_COUNTS), _CHANNEL_COUNTS, strict=False))
        self._branches = [
            [
                TrainableConvolution(
                    initialise_weights(size**2 * inputs, outputs, True, generator),
                    ConvolutionShape(size, size, STRIDE, STRIDE),
                    _WEIGHT_DECAY,
                )
                for size, inputs, outputs in shapes
            ]
            for _ in range(VIEW_COUNT)
        ]
        self._auxiliary_heads = [
            _create_layer(_CHANNEL_COUNTS[-1], len(CATEGORIES), False, generator)
            for _ in self._branches
        ]
        feature_count = VIEW_COUNT * _CHANNEL_COUNTS[-1] + STATISTIC_COUNT + GEOMETRY_COUNT
        self._hidden = _create_layer(feature_count, _HIDDEN_COUNT, True, generator)
        self._output = _create_layer(_HIDDEN_COUNT, len(CATEGORIES), False, generator)

    def train_batch(
        self, views: np.ndarray, scalars: np.ndarray, labels: np.ndarray, rate: float
    ) -> None:
        """Take one optimiser step with the learning rate `rate`.

        `views` comes from `normalize_patches`; `scalars` is its statistics, then the geometry.
        """
        targets = _TARGETS[labels]
        features = []
        for branch, maps in zip(self._branches, views, strict=True):
            for layer in branch:
                maps = layer.run_forward(maps)
            features.append(maps[:, 0, 0])
        is_kept = self._generator.random((VIEW_COUNT, *features[0].shape)) >= _DROPOUT
        dropout_gains = is_kept / np.float32(1 - _DROPOUT)
        hidden = self._hidden.run_forward(np.hstack([*(features * dropout_gains), scalars]))
        probabilities = apply_softmax(self._output.run_forward(hidden))

        gradient = self._output.run_backward(probabilities - targets, rate)
        gradient = self._hidden.run_backward(gradient, rate)[:, : -scalars.shape[1]]
        for view, head_gradient in enumerate(np.hsplit(gradient, VIEW_COUNT)):
            auxiliary_head = self._auxiliary_heads[view]
            errors = apply_softmax(auxiliary_head.run_forward(features[view])) - targets
            gradient = auxiliary_head.run_backward(_AUXILIARY_LOSS_WEIGHT * errors, rate)
            gradient += head_gradient * dropout_gains[view]
            branch = self._branches[view]
            for layer in reversed(branch):
                gradient = layer.run_backward(gradient, rate, propagate=layer is not branch[0])

    def export_networks(self, logit_gain: float) -> dict[str, Network]:
        """The named networks of a model file, with the logits multiplied by `logit_gain`."""
        networks = {
            get_convolution_name(view, depth): Network.from_layers([layer.export_weights()])
            for view, branch in enumerate(self._branches)
            for depth, layer in enumerate(branch)
        }
        head_layers = [self._hidden.export_weights(), self._output.export_weights(logit_gain)]
        return networks | {HEAD_NAME: Network.from_layers(head_layers)}


class TrainableMlp:
    """An MLP on standardised features, regularised by Gaussian noise on its inputs."""

    def __init__(self, features: np.ndarray, generator: np.random.Generator) -> None:
        """`features` is a sample of the inputs, from which the standardisation is estimated."""
        self._generator = generator
        self._means, self._deviations = features.mean(axis=0), features.std(axis=0) + 0.01
        sizes = (features.shape[1], *_MLP_HIDDEN_COUNTS)
        self._layers = [
            _create_layer(inputs, outputs, True, generator) for inputs, outputs in pairwise(sizes)
        ]
        self._layers.append(_create_layer(sizes[-1], len(CATEGORIES), False, generator))

    def train_batch(self, features: np.ndarray, labels: np.ndarray, rate: float) -> None:
        """Take one optimiser step with the learning rate `rate`."""
        values = (features - self._means) / self._deviations
        values += _MLP_INPUT_NOISE * self._generator.standard_normal(values.shape, np.float32)
        for layer in self._layers:
            values = layer.run_forward(values)
        gradient = apply_softmax(values) - _TARGETS[labels]
        for layer in reversed(self._layers):
            gradient = layer.run_backward(gradient, rate, propagate=layer is not self._layers[0])

    def export_network(self, logit_gain: float, logit_offsets: np.ndarray) -> Network:
        """A network on raw features, whose output is `logit_gain` × logits + `logit_offsets`."""
        layers = [layer.export_weights() for layer in self._layers[:-1]]
        weights = layers[0][0] / self._deviations
        layers[0] = weights, layers[0][1] - weights @ self._means
        weights, biases = self._layers[-1].export_weights(logit_gain)
        return Network.from_layers([*layers, (weights, biases + logit_offsets)])
