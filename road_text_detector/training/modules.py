"""PyTorch layers, and their conversion from and to the networks of a model file."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from ..nn.layers import Network


def create_mlp(sizes: Sequence[int]) -> nn.Sequential:
    """Dense layers with a ReLU between each two. `sizes` is as in `Network`."""
    layers = [(nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(sizes)]
    return nn.Sequential(*(module for layer in layers for module in layer))[:-1]


def list_layers(module: nn.Module) -> list[nn.Linear | nn.Conv2d]:
    return [layer for layer in module.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]


@torch.no_grad()
def initialise_weights(module: nn.Module) -> None:
    """He's initialisation, with outputs near 0."""
    for layer in (layers := list_layers(module)):
        nn.init.kaiming_normal_(layer.weight)
        layer.get_parameter("bias").zero_()
    layers[-1].weight.mul_(0.1)


def _view_weights(layer: nn.Linear | nn.Conv2d) -> Tensor:
    """The weights in the order of the kernels, which have the input channels last."""
    return layer.weight.movedim(1, -1)


@torch.no_grad()
def export_network(module: nn.Module) -> Network:
    return Network.from_layers(
        [
            (_view_weights(x).flatten(1).cpu().numpy(), x.get_parameter("bias").cpu().numpy())
            for x in list_layers(module)
        ]
    )


@torch.no_grad()
def import_network(module: nn.Module, network: Network) -> None:
    for layer, (weights, biases) in zip(list_layers(module), network.get_layers(), strict=True):
        target = _view_weights(layer)
        target.copy_(torch.tensor(weights).view(target.shape))
        layer.get_parameter("bias").copy_(torch.tensor(biases))


def compute_binary_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy of each element. It is 0 where the target is NaN."""
    return nn.functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), targets.isfinite().float(), reduction="none"
    )
