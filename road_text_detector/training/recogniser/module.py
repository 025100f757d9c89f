"""The recogniser's network as a PyTorch module, and its export to a model file's layers."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...nn.layers import Network
from ...recognition.alphabet import GLYPHS
from ...recognition.network_layout import CONVOLUTIONS, DILATIONS, LAYER_NAMES, NOISE_VARIANCE


class RecogniserModule(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions, self.residuals = nn.ModuleList(), nn.ModuleList()
        channel_count = 1
        # The line runs along the last axis, on which PyTorch's CPU convolutions are vectorised.
        for output_count, *geometry in CONVOLUTIONS[:-1]:
            window, stride, padding = ((across, along) for along, across in geometry)
            convolution = nn.Conv2d(
                channel_count, output_count, window, stride, padding, bias=False
            )
            self.convolutions.append(_add_normalisation(convolution, nn.BatchNorm2d(output_count)))
            channel_count = output_count
        output_count, (_, row_count), _, _ = CONVOLUTIONS[-1]
        self.projection = _create_dense_block(row_count * channel_count, output_count)
        channel_count = output_count
        for _ in DILATIONS:
            self.residuals.append(_create_dense_block(3 * channel_count, channel_count))
        # A class's weights are a sum over its parts, so that a rare accented letter learns from
        # its base letter and from the other letters with its accent.
        self.class_parts: Tensor
        self.register_buffer("class_parts", _list_class_parts())
        self.head = nn.Linear(channel_count, self.class_parts.shape[1])

    def forward(self, images: Tensor) -> Tensor:
        """Logits of shape (count, time steps, classes) for `images`: (count, height, width)."""
        variance, mean = torch.var_mean(images.float(), (1, 2), correction=0, keepdim=True)
        maps = ((images - mean) * (variance + NOISE_VARIANCE).rsqrt())[:, None]
        for convolution in self.convolutions:
            maps = convolution(maps)
        count, _, _, step_count = maps.shape
        columns = maps.permute(0, 3, 2, 1).reshape(count * step_count, -1)
        features = self.projection(columns).view(count, step_count, -1)
        for residual, dilation in zip(self.residuals, DILATIONS, strict=True):
            padded = nn.functional.pad(features, (0, 0, dilation, dilation))
            windows = torch.cat([padded[:, :step_count], features, padded[:, 2 * dilation :]], 2)
            features = features + residual(windows.flatten(0, 1)).view(features.shape)
        return nn.functional.linear(features, *self._combine_head())

    def list_hidden_weights(self) -> list[Tensor]:
        blocks = [*self.convolutions[1:], self.projection, *self.residuals]
        return [block.get_parameter("0.weight") for block in blocks]

    def _combine_head(self) -> tuple[Tensor, Tensor]:
        return self.class_parts @ self.head.weight, self.class_parts @ self.head.bias

    @torch.no_grad()
    def import_networks(self, networks: Mapping[str, Network]) -> None:
        """The inverse of `export_networks`, for a new module. It must then stay in `eval` mode."""
        *layers, head = (networks[name].get_layers()[0] for name in LAYER_NAMES)
        blocks = [*self.convolutions, self.projection, *self.residuals]
        for block, (weights, biases) in zip(blocks, layers, strict=True):
            target = block.get_parameter("0.weight").transpose(1, -1)
            target.copy_(torch.tensor(weights).view(target.shape))
            block.get_parameter("1.bias").copy_(torch.tensor(biases))
        self.class_parts = torch.eye(len(GLYPHS))
        self.head.weight, self.head.bias = (nn.Parameter(torch.tensor(x)) for x in head)
        self.eval()

    @torch.no_grad()
    def export_networks(self) -> dict[str, Network]:
        """Each layer by its name, with batch normalisation folded in."""
        blocks = [*self.convolutions, self.projection, *self.residuals]
        layers = list(map(_fold_normalisation, blocks))
        return {
            name: Network.from_layers([(weights.cpu().numpy(), biases.cpu().numpy())])
            for name, (weights, biases) in zip(
                LAYER_NAMES, [*layers, self._combine_head()], strict=True
            )
        }


def _create_dense_block(input_count: int, output_count: int) -> nn.Sequential:
    layer = nn.Linear(input_count, output_count, bias=False)
    return _add_normalisation(layer, nn.BatchNorm1d(output_count))


def _add_normalisation(
    layer: nn.Module, normalisation: nn.BatchNorm1d | nn.BatchNorm2d
) -> nn.Sequential:
    normalisation.momentum = 0.01
    return nn.Sequential(layer, normalisation, nn.ReLU(inplace=True))


def _fold_normalisation(block: nn.Module) -> tuple[Tensor, Tensor]:
    layer, normalisation, _ = block.children()
    state = normalisation.state_dict()
    gains = state["weight"] * (state["running_var"] + normalisation.eps).rsqrt()
    weights = layer.state_dict()["weight"].transpose(1, -1).flatten(1)
    return weights * gains[:, None], state["bias"] - gains * state["running_mean"]


def _list_class_parts() -> Tensor:
    """A 0/1 matrix with a row for each class, and a column for each class, letter or accent."""
    parts = [{glyph, *unicodedata.normalize("NFD", glyph)} for glyph in GLYPHS]
    columns = sorted(set().union(*parts))
    return torch.tensor([[float(column in row) for column in columns] for row in parts])
