"""The trainable layers must compute what the inference kernels do."""

import numpy as np
import pytest

from road_text_detector.nn.layers import ConvolutionShape, compute_convolution, pack_layers
from road_text_detector.training.layers import (
    TrainableConvolution,
    accumulate_windows,
    extract_windows,
)


def draw_convolution(random):
    """Return a random ConvolutionShape, and input maps that are large enough for it."""
    shape = ConvolutionShape(*random.integers(1, (5, 5, 3, 3)).tolist())
    return shape, random.normal(size=random.integers((1, 4, 4, 1), (4, 12, 12, 9))).astype("f4")


@pytest.mark.parametrize("seed", range(10))
def test_accumulate_windows_is_adjoint_of_extract_windows(seed):
    random = np.random.default_rng(seed)
    shape, maps = draw_convolution(random)
    windows = extract_windows(maps, shape)
    gradient = random.random(windows.shape, np.float32)
    expected = (windows * gradient).sum()
    actual = (maps * accumulate_windows(gradient, maps.shape, shape)).sum()
    assert actual == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_exported_convolution_matches_training_forward_pass(seed):
    random = np.random.default_rng(seed)
    shape, maps = draw_convolution(random)
    channel_count = 16 * (1 + seed % 3)
    input_count = shape.window_rows * shape.window_columns * maps.shape[3]
    initial = random.normal(size=(channel_count, input_count)), random.normal(size=channel_count)
    layer = TrainableConvolution(initial, shape, 0)
    packed = pack_layers([layer.export_weights()])
    actual = compute_convolution(packed, channel_count, maps, tuple(shape))
    assert actual == pytest.approx(layer.run_forward(maps), abs=1e-3)
