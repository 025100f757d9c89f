"""The PyTorch modules must compute what the inference kernels do."""

import numpy as np
import pytest
import torch

from road_text_detector.detection.verification.strip_network import (
    StripNetwork,
    compute_strip_logits,
)
from road_text_detector.nn.layers import compute_convolution
from road_text_detector.nn.model import load_model
from road_text_detector.training.detector.strip_network import NETWORK_NAMES, StripModule
from road_text_detector.training.modules import export_network, import_network, list_layers


@pytest.mark.parametrize("seed", range(10))
def test_exported_convolution_equals_pytorch(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, (5, 5, 3, 3)).tolist())
    maps = random.normal(size=random.integers((1, 4, 4, 1), (4, 12, 12, 9))).astype("f4")
    layer = torch.nn.Conv2d(maps.shape[3], 16 * (1 + seed % 3), shape[:2], shape[2:])
    expected = layer(torch.tensor(maps).movedim(3, 1)).relu().movedim(1, 3).detach().numpy()
    actual = compute_convolution(export_network(layer).packed, layer.out_channels, maps, shape)
    assert actual == pytest.approx(expected, abs=1e-4)


def test_imported_strip_network_equals_the_kernels():
    model = load_model("", "road")
    network = StripNetwork.from_model(model)
    module = StripModule(network.channel_counts.tolist())
    for name, layer in zip(NETWORK_NAMES, list_layers(module), strict=True):
        import_network(layer, model.networks[name])
    strip = np.random.default_rng(0).normal(size=(1, 76, 32, 2)).astype("f4")
    expected = module(torch.tensor(strip))[0].detach().numpy()
    assert compute_strip_logits(*network, strip) == pytest.approx(expected, abs=1e-3)
