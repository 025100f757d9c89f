"""Fits a multilayer perceptron, and exports it as a network that takes unscaled features."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..nn.layers import Network
from .fitting import Samples, estimate_moments, fold_standardisation
from .modules import (
    compute_binary_losses,
    create_mlp,
    export_network,
    import_network,
    initialise_weights,
)
from .optimisation import Optimisation, minimise_loss, select_device

_MAX_BATCH_SIZE = 1024


class TrainingSchedule(NamedTuple):
    hidden_sizes: tuple[int, ...]
    epoch_count: int
    optimisation: Optimisation = Optimisation(learning_rate=0.008, weight_decay=0.08)


def shuffle_batches(row_count: int, batch_size: int, epoch_count: int) -> list[np.ndarray]:
    """The row indices of each batch, from PyTorch's generator."""
    order = torch.cat([torch.randperm(row_count, dtype=torch.int32) for _ in range(epoch_count)])
    return np.array_split(order.numpy(), max(len(order) // batch_size, 1))


def fit_mlp(
    name: str,
    samples: Samples,
    schedule: TrainingSchedule,
    seed: int,
    initial_network: Network | None,
) -> Network:
    """Minimise an MLP's cross-entropy, starting from `initial_network` if it is given."""
    samples.check_classes(name)
    torch.manual_seed(seed)
    device, (mean, std) = select_device(), estimate_moments(samples.features)
    targets = samples.targets.reshape(len(samples.targets), -1)
    if initial_network:
        module = create_mlp(initial_network.sizes.tolist())
        unfolded = fold_standardisation(initial_network.get_layers(), -mean / std, 1 / std)
        import_network(module, unfolded)
    else:
        initialise_weights(
            module := create_mlp((len(mean), *schedule.hidden_sizes, len(targets.T)))
        )
    offset, gain = (torch.tensor(x, device=device) for x in (mean, 1 / std))

    def compute_loss(rows: np.ndarray) -> Tensor:
        features, expected = (torch.from_numpy(x[rows]).to(device).float() for x in arrays)
        return compute_binary_losses(module((features - offset) * gain), expected).mean()

    arrays = samples.features, targets
    batch_size = min(max(len(targets) // 100, 16), _MAX_BATCH_SIZE)
    batches = shuffle_batches(len(targets), batch_size, schedule.epoch_count)
    minimise_loss(name, module.to(device), compute_loss, batches, schedule.optimisation)
    return fold_standardisation(export_network(module).get_layers(), mean, std)
