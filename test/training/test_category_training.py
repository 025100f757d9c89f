import numpy as np
import pytest
import torch

from road_text_detector.nn.model import Model, load_model
from road_text_detector.signs.category.classifier import OUTPUT_SPLITS, CategoryClassifier
from road_text_detector.signs.category.features import VIEW_COUNT, normalize_patches
from road_text_detector.training.signs.category import CategoryModule, fit_category_model
from road_text_detector.training.signs.category_samples import UNKNOWN, PatchSamples


def test_exported_model_predicts_the_labels_of_weighted_samples_only():
    patches = np.full((3, VIEW_COUNT, 32, 32, 3), 40, np.uint8)
    patches[1, :, ::4], patches[2, :, :, ::4] = 200, 200
    geometry = np.zeros((3, 5), np.float32)
    # The last nine samples have the same patches with other labels, and the weight 0.
    labels = [(0, 6, 3), (1, UNKNOWN, UNKNOWN), (2, UNKNOWN, UNKNOWN)]
    labels = np.array([*labels, *3 * [(1, 2, 0), (2, 2, 0), (0, 2, 0)]], np.int8)
    samples = PatchSamples(np.tile(patches, (4, 1, 1, 1, 1)), np.tile(geometry, (4, 1)), labels)
    model = fit_category_model(samples, np.repeat([1.0, 0.0], [3, 9]), step_count=25, seed=0)
    logits = CategoryClassifier(model).compute_logits(patches, geometry)
    categories, kinds, roles = (x.argmax(axis=1) for x in np.hsplit(logits, OUTPUT_SPLITS))
    assert (categories.tolist(), kinds[0], roles[0]) == ([0, 1, 2], 6, 3)


def test_kernels_equal_pytorch():
    random, module = np.random.default_rng(0), CategoryModule().eval()
    patches = random.integers(0, 256, (4, VIEW_COUNT, 32, 32, 3), np.uint8)
    geometry, (views, statistics) = random.random((4, 5), np.float32), normalize_patches(patches)
    expected = module(torch.tensor(views), torch.tensor(np.hstack([statistics, geometry])))[0]
    networks = load_model("", "category").networks | module.export_networks()
    logits = CategoryClassifier(Model("category", networks)).compute_logits(patches, geometry)
    # The categories' logits include those of the colour network.
    assert logits[:, 3:] == pytest.approx(expected.detach().numpy()[:, 3:], abs=1e-4)
