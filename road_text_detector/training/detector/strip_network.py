"""Trains the verifier's strip network."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...detection.verification.runs import WINDOW_OUTPUT_COUNT
from ...detection.verification.strip import CELL_SIDE, WINDOW_STEP
from ...detection.verification.strip_network import (
    CONVOLUTION_NAMES,
    CONVOLUTION_SHAPES,
    HEAD_NAME,
    INPUT_CHANNEL_COUNT,
)
from ...io.progress import show_progress
from ...nn.layers import Network, apply_sigmoid
from ..fitting import Samples, TrainingSchedule
from ..layers import TrainableConvolution, TrainableLayer, compute_learning_rate, initialise_weights
from .strip_samples import QUANTISATION_STEP

NETWORK_NAMES = (*CONVOLUTION_NAMES, HEAD_NAME)
_BATCH_SIZE = 64
_TRIMMED_WINDOW_COUNTS = (0, 0, 1, 2, 3, 4)
"""Removed from each end of a batch's strips, since a short line gives a short strip."""
_BAND_WEIGHT = 0.3
_BOUNDARY_WEIGHT = 2.0
"""The added loss weight of a column in a narrow gap between two lines."""


def fit_strip_network(
    samples: Samples, schedule: TrainingSchedule, seed: int, networks: Mapping[str, Network]
) -> dict[str, Network]:
    """Train from the layers in `networks`, or from random weights if it has none."""
    generator = np.random.default_rng(seed)
    layers = _create_layers(schedule, networks, generator)
    epochs = [generator.permutation(len(samples.targets)) for _ in range(schedule.epoch_count)]
    order = np.concatenate(epochs)
    batches = np.array_split(order, max(len(order) // _BATCH_SIZE, 1))
    pad_counts = [s.window_rows // 2 * (s.window_columns == 1) for s in CONVOLUTION_SHAPES]
    for step, rows in enumerate(show_progress(batches, "fitting the strip network", "step")):
        maps, targets = _augment_batch(samples.features[rows], samples.targets[rows], generator)
        for layer, count in zip(layers, [*pad_counts, 0], strict=True):
            padding = (0, 0), (count, count), (0, 0), (0, 0)
            maps = layer.run_forward(np.pad(maps, padding) if count else maps)
        gradient = _compute_loss_gradient(maps[:, :, 0], targets)
        rate = compute_learning_rate(schedule.learning_rate, step, len(batches))
        for layer, count in zip(layers[::-1], [0, *pad_counts[::-1]], strict=True):
            gradient = layer.run_backward(gradient, rate, propagate=layer is not layers[0])
            gradient = gradient[:, count:-count] if count else gradient
    return {
        name: Network.from_layers([layer.export_weights()])
        for name, layer in zip(NETWORK_NAMES, layers, strict=True)
    }


def _create_layers(
    schedule: TrainingSchedule, networks: Mapping[str, Network], generator: np.random.Generator
) -> list[TrainableLayer]:
    if HEAD_NAME in networks:
        weights = [networks[name].get_layers()[0] for name in NETWORK_NAMES]
    else:
        depths = (INPUT_CHANNEL_COUNT, *schedule.hidden_sizes)
        weights = [
            initialise_weights(rows * columns * depths[i], depths[i + 1], True, generator)
            for i, (rows, columns, _, _) in enumerate(CONVOLUTION_SHAPES)
        ]
        weights.append(initialise_weights(depths[-1], WINDOW_OUTPUT_COUNT, False, generator))
    convolutions = [
        TrainableConvolution(initial, shape, schedule.weight_decay)
        for initial, shape in zip(weights, CONVOLUTION_SHAPES, strict=False)
    ]
    return [*convolutions, TrainableLayer(weights[-1], False, schedule.weight_decay)]


def _augment_batch(
    strips: np.ndarray, targets: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return both as float32, trimmed at random, with random mirroring and saturation."""
    trimmed = generator.choice(_TRIMMED_WINDOW_COUNTS)
    first_sample = trimmed * WINDOW_STEP * CELL_SIDE
    strips = strips[:, first_sample : strips.shape[1] - first_sample]
    targets = targets[:, trimmed : targets.shape[1] - trimmed].astype(np.float32)
    is_mirrored = generator.random(len(strips)) < 0.3
    strips[is_mirrored], targets[is_mirrored] = (
        strips[is_mirrored, ::-1],
        targets[is_mirrored, ::-1],
    )
    targets[is_mirrored, :, :WINDOW_STEP] = targets[is_mirrored, :, WINDOW_STEP - 1 :: -1]
    gains = QUANTISATION_STEP * 2 ** generator.normal(0, (0.15, 0.4), (len(strips), 2))
    gains[generator.random(len(strips)) < 0.1, 1] *= -1
    maps = strips.astype(np.float32, order="C")
    # Tiling the gains makes the inner loop long.
    maps.reshape(*maps.shape[:2], -1)[:] *= np.tile(gains.astype("f4"), maps.shape[2])[:, None]
    return maps, targets


def _compute_loss_gradient(logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The gradient of a weighted cross-entropy. Both arrays are (strips, windows, outputs)."""
    errors = np.nan_to_num(apply_sigmoid(logits) - targets)
    errors[..., WINDOW_STEP:] *= _BAND_WEIGHT
    columns = targets[..., :WINDOW_STEP].reshape(len(targets), -1)
    is_text = np.pad(columns > 0.5, ((0, 0), (2, 2)))
    before, after = is_text[:, :-4] | is_text[:, 1:-3], is_text[:, 3:-1] | is_text[:, 4:]
    # The gap between two lines is the rarest case, and decides whether they are split.
    weights = 1 + _BOUNDARY_WEIGHT * ((columns < 0.5) & before & after)
    errors[..., :WINDOW_STEP] *= weights.reshape(len(targets), -1, WINDOW_STEP)
    return errors
