from itertools import pairwise

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from road_text_detector.nn.layers import Network, compute_convolution, pack_layers


@pytest.mark.parametrize("seed", range(20))
def test_forward_pass_matches_matrix_products(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 70, random.integers(2, 5))
    layers = [(random.normal(size=(b, a)), random.normal(size=b)) for a, b in pairwise(sizes)]
    features = activations = random.normal(size=(seed % 11, sizes[0]))
    for weights, biases in layers:
        logits = activations @ weights.T + biases
        activations = np.maximum(logits, 0)
    actual = Network.from_layers(layers).compute_logits(features)
    assert actual == pytest.approx(logits[:, 0], abs=1e-2)


def test_too_few_features_are_rejected():
    network = Network.from_layers([(np.ones((1, 3)), np.zeros(1))])
    with pytest.raises(ValueError, match="2 features for 3 inputs"):
        network.compute_logits(np.zeros((5, 2)))


@pytest.mark.parametrize("seed", range(10))
def test_convolution_matches_sliding_window_products(seed):
    random = np.random.default_rng(seed)
    rows, columns, row_stride, column_stride = shape = random.integers(1, (5, 5, 3, 3)).tolist()
    maps = random.normal(size=random.integers((1, 4, 4, 1), (4, 12, 12, 9))).astype("f4")
    channel_count = 16 * (1 + seed % 5)
    weights = random.normal(size=(channel_count, rows, columns, maps.shape[3]))
    biases = random.normal(size=channel_count)
    windows = sliding_window_view(maps, (rows, columns), (1, 2))[:, ::row_stride, ::column_stride]
    expected = np.maximum(np.einsum("nyxcij,oijc->nyxo", windows, weights) + biases, 0)
    packed = pack_layers([(weights.reshape(channel_count, -1), biases)])
    actual = compute_convolution(packed, channel_count, maps, tuple(shape))
    assert actual == pytest.approx(expected, abs=1e-3)
