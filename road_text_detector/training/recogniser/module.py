"""The recogniser's network as a PyTorch module, and its export to a model file's layers."""

from __future__ import annotations

import unicodedata

import torch
from torch import Tensor, nn

from ...detection.mlp import Network
from ...recognition.alphabet import GLYPHS
from ...recognition.network_layout import CONVOLUTIONS, DILATIONS, LAYER_NAMES, NOISE_VARIANCE


class RecogniserModule(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions, self.residuals = nn.ModuleList(), nn.ModuleList()
        channel_count = 1
        for output_count, window, stride, padding in CONVOLUTIONS:
            convolution = nn.Conv2d(channel_count, output_count, window, stride, padding, bias=False)
            self.convolutions.append(_add_normalisation(convolution))
            channel_count = output_count
        for dilation in DILATIONS:
            convolution = nn.Conv2d(
                channel_count, channel_count, (3, 1), 1, (dilation, 0), (dilation, 1), bias=False
            )
            self.residuals.append(_add_normalisation(convolution))
        # A class's weights are a sum over its parts, so that a rare accented letter learns from
        # its base letter and from the other letters with its accent.
        self.class_parts: Tensor
        self.register_buffer("class_parts", _list_class_parts())
        self.head = nn.Linear(channel_count, self.class_parts.shape[1])

    def forward(self, images: Tensor) -> Tensor:
        """Logits of shape (count, time steps, classes) for grey `images`, (count, height, width)."""
        variance, mean = torch.var_mean(images.float(), (1, 2), correction=0, keepdim=True)
        maps = ((images - mean) * (variance + NOISE_VARIANCE).rsqrt()).transpose(1, 2)[:, None]
        maps = maps.contiguous(memory_format=torch.channels_last)
        for convolution in self.convolutions:
            maps = convolution(maps)
        for residual in self.residuals:
            maps = maps + residual(maps)
        return nn.functional.linear(maps[..., 0].transpose(1, 2), *self._combine_head())

    def _combine_head(self) -> tuple[Tensor, Tensor]:
        return self.class_parts @ self.head.weight, self.class_parts @ self.head.bias

    @torch.no_grad()
    def export_networks(self) -> dict[str, Network]:
        """Each layer by its name, with batch normalisation folded in."""
        layers = [_fold_normalisation(block) for block in (*self.convolutions, *self.residuals)]
        return {
            name: Network.from_layers([(weights.cpu().numpy(), biases.cpu().numpy())])
            for name, (weights, biases) in zip(
                LAYER_NAMES, [*layers, self._combine_head()], strict=True
            )
        }


def _add_normalisation(convolution: nn.Conv2d) -> nn.Sequential:
    normalisation = nn.BatchNorm2d(convolution.out_channels, momentum=0.01)
    return nn.Sequential(convolution, normalisation, nn.ReLU(inplace=True))


def _fold_normalisation(block: nn.Module) -> tuple[Tensor, Tensor]:
    convolution, normalisation, _ = block.children()
    state = normalisation.state_dict()
    gains = state["weight"] * (state["running_var"] + normalisation.eps).rsqrt()
    weights = convolution.state_dict()["weight"].permute(0, 2, 3, 1).flatten(1)
    return weights * gains[:, None], state["bias"] - gains * state["running_mean"]


def _list_class_parts() -> Tensor:
    """A 0/1 matrix with a row for each class, and a column for each class, base letter or accent."""
    parts = [{glyph, *unicodedata.normalize("NFD", glyph)} for glyph in GLYPHS]
    columns = sorted(set().union(*parts))
    return torch.tensor([[float(column in row) for column in columns] for row in parts])
