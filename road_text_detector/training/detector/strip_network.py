"""Trains the verifier's strip network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ...detection.verification.runs import WINDOW_OUTPUT_COUNT
from ...detection.verification.strip import CELL_SIDE, WINDOW_STEP
from ...detection.verification.strip_network import (
    CONVOLUTION_NAMES,
    CONVOLUTION_SHAPES,
    HEAD_NAME,
    INPUT_CHANNEL_COUNT,
)
from ...nn.layers import Network
from ..fitting import Samples
from ..mlp import TrainingSchedule, shuffle_batches
from ..modules import (
    compute_binary_losses,
    export_network,
    import_network,
    initialise_weights,
    list_layers,
)
from ..optimisation import minimise_loss, select_device
from .strip_samples import QUANTISATION_STEP

NETWORK_NAMES = (*CONVOLUTION_NAMES, HEAD_NAME)
_MAX_BATCH_SIZE = 128
_TRIMMED_WINDOW_COUNTS = (0, 0, 1, 2, 3, 4)
"""Removed from each end of a batch's strips, since a short line gives a short strip."""
_BAND_WEIGHT = 0.3
_BOUNDARY_WEIGHT = 2.0
"""The added loss weight of a column in a narrow gap between two lines."""


class StripModule(nn.Module):
    def __init__(self, channel_counts: Sequence[int]) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        input_counts = (INPUT_CHANNEL_COUNT, *channel_counts[:-1])
        for inputs, outputs, shape in zip(
            input_counts, channel_counts, CONVOLUTION_SHAPES, strict=True
        ):
            padding = shape.window_rows // 2 * (shape.window_columns == 1), 0
            self.convolutions.append(nn.Conv2d(inputs, outputs, shape[:2], shape[2:], padding))
            self.convolutions.append(nn.ReLU(inplace=True))
        self.head = nn.Linear(channel_counts[-1], WINDOW_OUTPUT_COUNT)

    def forward(self, strips: Tensor) -> Tensor:
        """Logits of shape (count, windows, outputs), for inputs as of `sample_colour_strip`."""
        return self.head(self.convolutions(strips.movedim(3, 1))[..., 0].movedim(1, 2))


def fit_strip_network(
    samples: Samples, schedule: TrainingSchedule, seed: int, networks: Mapping[str, Network]
) -> dict[str, Network]:
    """Train from the layers in `networks`, or from random weights if it has none."""
    torch.manual_seed(seed)
    generator, device = np.random.default_rng(seed), select_device()
    if HEAD_NAME in networks:
        module = StripModule([networks[name].sizes[-1] for name in CONVOLUTION_NAMES])
        for name, layer in zip(NETWORK_NAMES, list_layers(module), strict=True):
            import_network(layer, networks[name])
    else:
        initialise_weights(module := StripModule(schedule.hidden_sizes))

    def compute_loss(rows: np.ndarray) -> Tensor:
        maps, targets = _augment_batch(samples.features[rows], samples.targets[rows], generator)
        arrays = maps, targets, _compute_loss_weights(targets)
        inputs, expected, weights = (torch.from_numpy(array).to(device) for array in arrays)
        return (weights * compute_binary_losses(module(inputs), expected)).mean()

    batch_size = min(max(len(samples.targets) // 100, 8), _MAX_BATCH_SIZE)
    batches = shuffle_batches(len(samples.targets), batch_size, schedule.epoch_count)
    minimise_loss("strip", module.to(device), compute_loss, batches, schedule.optimisation)
    return dict(zip(NETWORK_NAMES, map(export_network, list_layers(module)), strict=True))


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


def _compute_loss_weights(targets: np.ndarray) -> np.ndarray:
    """For `targets` of shape (strips, windows, outputs)."""
    weights = np.full_like(targets, _BAND_WEIGHT)
    columns = targets[..., :WINDOW_STEP].reshape(len(targets), -1)
    is_text = np.pad(columns > 0.5, ((0, 0), (2, 2)))
    before, after = is_text[:, :-4] | is_text[:, 1:-3], is_text[:, 3:-1] | is_text[:, 4:]
    # The gap between two lines is the rarest case, and decides whether they are split.
    is_gap = ((columns < 0.5) & before & after).reshape(len(targets), -1, WINDOW_STEP)
    weights[..., :WINDOW_STEP] = 1 + _BOUNDARY_WEIGHT * is_gap
    return weights
