"""The optimisers and the training loop that all networks share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..io.progress import show_progress

_MOMENTUM = 0.95
_NEWTON_SCHULZ_COEFFICIENTS, _ITERATION_COUNT = (3.4445, -4.775, 2.0315), 5
_ADAM_UPDATE_RMS = 0.2
"""Muon's updates are scaled to this root mean square, so that Adam's learning rate applies."""
_WARM_UP_STEP_COUNT = 30


class Optimisation(NamedTuple):
    learning_rate: float
    weight_decay: float


def select_device() -> torch.device:
    """A GPU if there is one. A CPU uses one thread, so that a seed always gives the same model."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # denormals are very slow
    torch.set_float32_matmul_precision("high" if torch.cuda.is_available() else "highest")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def create_optimisers(
    module: nn.Module, hidden_weights: Sequence[Tensor], weight_decay: float
) -> tuple[torch.optim.Optimizer, ...]:
    """Muon for `hidden_weights`, and Adam for the other parameters of `module`."""
    others = [
        parameter for parameter in module.parameters() if parameter not in set(hidden_weights)
    ]
    return (
        Muon(hidden_weights, weight_decay),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    )


def apply_gradients(
    loss: Tensor, optimisers: Sequence[torch.optim.Optimizer], learning_rate: float
) -> None:
    """Take one step down the clipped gradient of `loss`."""
    loss.backward()
    groups = [optimiser.param_groups[0] for optimiser in optimisers]
    nn.utils.clip_grad_norm_([p for group in groups for p in group["params"]], 1.0)
    for optimiser, group in zip(optimisers, groups, strict=True):
        group["lr"] = learning_rate
        optimiser.step()
        optimiser.zero_grad()


def minimise_loss(
    name: str,
    module: nn.Module,
    compute_loss: Callable[[Any], Tensor],
    batches: Sequence[Any],
    optimisation: Optimisation,
) -> None:
    """Take a step for each of `batches`, with a learning rate that warms up and decays to 0."""
    matrices = [x for x in module.parameters() if x.ndim > 1 and x.requires_grad]
    optimisers = create_optimisers(module, matrices, optimisation.weight_decay)
    for step, batch in enumerate(show_progress(batches, f"fitting {name}", "step")):
        factor = min((step + 1) / _WARM_UP_STEP_COUNT, 1 - step / len(batches))
        apply_gradients(compute_loss(batch), optimisers, factor * optimisation.learning_rate)
    module.eval()


class Muon(torch.optim.Optimizer):
    """Momentum whose matrix is orthogonalised.

    `torch.optim.Muon` takes no convolution, and computes in bfloat16, which most CPUs emulate.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for parameter in group["params"]:
            state, gradient = self.state[parameter], parameter.grad
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
            update = _orthogonalise_matrix(gradient.lerp(state["momentum"], _MOMENTUM).flatten(1))
            step_size = group["lr"] * _ADAM_UPDATE_RMS * max(update.shape) ** 0.5
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
            parameter.sub_(update.reshape(parameter.shape), alpha=step_size)


def _orthogonalise_matrix(matrix: Tensor) -> Tensor:
    """`matrix` with singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise_matrix(matrix.T).T
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATION_COUNT):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
