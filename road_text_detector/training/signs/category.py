"""Trains the category model, which also gives a line's role and the kind of its sign."""

from __future__ import annotations

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ...enumerations import CATEGORIES
from ...nn.layers import Network
from ...nn.model import Model
from ...signs.category.classifier import (
    COLOUR_NETWORK_NAME,
    HEAD_NAME,
    KERNEL_SIZES,
    MODEL_NAME,
    OUTPUT_COUNT,
    OUTPUT_SPLITS,
    STRIDE,
    get_convolution_name,
)
from ...signs.category.colours import compute_colour_features
from ...signs.category.features import (
    CENTRE_X,
    CENTRE_Y,
    GEOMETRY_COUNT,
    IS_VERTICAL,
    STATISTIC_COUNT,
    VIEW_COUNT,
    normalize_patches,
)
from ..fitting import estimate_moments, fold_standardisation
from ..modules import create_mlp, export_network, import_network, initialise_weights, list_layers
from ..optimisation import Optimisation, minimise_loss, select_device
from .category_samples import UNKNOWN, PatchSamples

_CHANNEL_COUNTS, _HIDDEN_COUNT = (16, 32, 64, 96), 128
_COLOUR_HIDDEN_COUNTS, _COLOUR_NOISE = (160, 48), 0.4
_BATCH_SIZE, _COLOUR_BATCH_SIZE = 128, 512
_OPTIMISATION, _FINE_TUNING = Optimisation(0.005, 0.15), Optimisation(0.002, 0)
_DROPOUT, _AUXILIARY_LOSS_WEIGHT, _LABEL_SMOOTHING = 0.15, 0.25, 0.02
_LUMA_WEIGHTS = np.array([0.114, 0.587, 0.299])


class CategoryModule(nn.Module):
    """The network of `CategoryClassifier`, with an auxiliary classifier on each branch.

    The auxiliary losses make each view useful alone, so the head does not depend on a single one.
    """

    def __init__(self) -> None:
        super().__init__()
        self.branches, output_count = nn.ModuleList(), OUTPUT_COUNT
        for _ in range(VIEW_COUNT):
            self.branches.append(branch := nn.Sequential())
            for shape in zip((3, *_CHANNEL_COUNTS), _CHANNEL_COUNTS, KERNEL_SIZES, strict=False):
                branch.extend(nn.Sequential(nn.Conv2d(*shape, STRIDE), nn.ReLU(inplace=True)))
        depth = _CHANNEL_COUNTS[-1]
        self.auxiliary_heads = nn.ModuleList(nn.Linear(depth, output_count) for _ in self.branches)
        feature_count = VIEW_COUNT * depth + STATISTIC_COUNT + GEOMETRY_COUNT
        self.head = create_mlp((feature_count, _HIDDEN_COUNT, output_count))

    def forward(self, views: Tensor, scalars: Tensor) -> list[Tensor]:
        """The head's logits and each branch's, from `normalize_patches`' views.

        `scalars` is its statistics, and then the geometry.
        """
        pairs = zip(self.branches, views, strict=True)
        features = [branch(maps.movedim(3, 1)).flatten(1) for branch, maps in pairs]
        kept = nn.functional.dropout(torch.cat(features, 1), _DROPOUT, self.training)
        auxiliary = [head(x) for head, x in zip(self.auxiliary_heads, features, strict=True)]
        return [self.head(torch.cat([kept, scalars], 1)), *auxiliary]

    def get_named_networks(self) -> dict[str, nn.Module]:
        """The parts that a model file holds."""
        return {
            get_convolution_name(view, depth): layer
            for view, branch in enumerate(self.branches)
            for depth, layer in enumerate(list_layers(branch))
        } | {HEAD_NAME: self.head}

    def export_networks(self) -> dict[str, Network]:
        return {name: export_network(part) for name, part in self.get_named_networks().items()}


def fit_category_model(
    samples: PatchSamples,
    weights: np.ndarray,
    step_count: int,
    seed: int,
    initial_model: Model | None = None,
) -> Model:
    """`weights` is the frequency of each sample, or has a row for the CNN and one for the MLP."""
    cnn_weights, colour_weights = (
        row / row.sum() for row in np.broadcast_to(weights, (2, len(samples.labels)))
    )
    networks = _fit_cnn(samples, cnn_weights, step_count, seed, initial_model)
    colours = _fit_colours(samples, colour_weights, step_count, seed, initial_model)
    # Weights of half precision halve the compressed file.
    rounded = {
        name: Network(network.parameters.astype(np.float16).astype(np.float32), network.sizes)
        for name, network in (networks | {COLOUR_NETWORK_NAME: colours}).items()
    }
    return Model(MODEL_NAME, rounded)


def _fit_colours(
    samples: PatchSamples,
    weights: np.ndarray,
    step_count: int,
    seed: int,
    initial_model: Model | None,
) -> Network:
    """Train with input noise, on a fixed pool of features of which half are augmented."""
    torch.manual_seed(seed)
    generator, device, parts = np.random.default_rng(seed), select_device(), []
    pool = generator.choice(len(weights), (step_count // 16 + 2, _COLOUR_BATCH_SIZE), p=weights)
    for index, rows in enumerate(pool):
        batch = PatchSamples(*(array[rows] for array in samples))
        if index % 2:
            _augment_batch(batch, generator)
        parts.append(np.hstack([compute_colour_features(batch.patches), batch.geometry]))
    mean, std = estimate_moments(features := np.vstack(parts))
    inputs = torch.tensor((features - mean) / std, device=device)
    labels = torch.tensor(samples.labels[pool.ravel(), :1], device=device).long()
    initialise_weights(module := create_mlp((len(mean), *_COLOUR_HIDDEN_COUNTS, len(CATEGORIES))))
    if initial_model:
        layers = initial_model.networks[COLOUR_NETWORK_NAME].get_layers()
        import_network(module, fold_standardisation(layers, -mean / std, 1 / std))

    def compute_loss(rows: Tensor) -> Tensor:
        noise = _COLOUR_NOISE * torch.randn(len(rows), len(mean), device=device)
        return _compute_loss(module(inputs[rows] + noise), labels[rows])

    batches = torch.randint(len(inputs), (4 * len(pool), _COLOUR_BATCH_SIZE)).unbind()
    optimisation = _FINE_TUNING if initial_model else _OPTIMISATION
    minimise_loss(COLOUR_NETWORK_NAME, module.to(device), compute_loss, batches, optimisation)
    return fold_standardisation(export_network(module).get_layers(), mean, std)


def _fit_cnn(
    samples: PatchSamples,
    weights: np.ndarray,
    step_count: int,
    seed: int,
    initial_model: Model | None,
) -> dict[str, Network]:
    torch.manual_seed(seed)
    generator, device = np.random.default_rng(seed), select_device()
    initialise_weights(module := CategoryModule())
    for name, part in module.get_named_networks().items() if initial_model else ():
        assert initial_model
        import_network(part, initial_model.networks[name])
    module.auxiliary_heads.requires_grad_(not initial_model)  # a model file does not hold them

    def compute_loss(rows: np.ndarray) -> Tensor:
        batch = PatchSamples(*(array[rows] for array in samples))
        _augment_batch(batch, generator)
        views, statistics = normalize_patches(batch.patches)
        arrays = views, np.hstack([statistics, batch.geometry]), batch.labels
        *inputs, labels = (torch.from_numpy(array).to(device) for array in arrays)
        loss, *auxiliary = (_compute_loss(logits, labels.long()) for logits in module(*inputs))
        return loss if initial_model else loss + _AUXILIARY_LOSS_WEIGHT * sum(auxiliary)

    rows = generator.choice(len(weights), (step_count, _BATCH_SIZE), p=weights)
    optimisation = _FINE_TUNING if initial_model else _OPTIMISATION
    minimise_loss(MODEL_NAME, module.to(device), compute_loss, list(rows), optimisation)
    return module.export_networks()


def _compute_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The sum over the columns of `labels`."""
    losses = [
        nn.functional.cross_entropy(
            part, expected, ignore_index=UNKNOWN, reduction="sum", label_smoothing=_LABEL_SMOOTHING
        )
        for part, expected in zip(logits.tensor_split(OUTPUT_SPLITS, 1), labels.T, strict=False)
    ]
    return torch.stack(losses).sum() / len(logits)


def _augment_batch(samples: PatchSamples, generator: np.random.Generator) -> None:
    """Randomise colour, exposure, orientation and position in the frame, in place."""
    patches, geometry, _ = samples
    count = len(patches)
    saturations = 2 ** generator.normal(-0.1, 0.4, (count, 1, 1))
    saturations[generator.random(count) < 0.08] = 0
    mixing = np.eye(3) + generator.normal(0, 0.08, (count, 3, 3))
    matrices = saturations * (mixing @ (np.eye(3) - _LUMA_WEIGHTS)) + _LUMA_WEIGHTS
    matrices *= 2 ** generator.normal(0, 0.25, (count, 1, 1))
    matrices *= 2 ** (generator.normal(0, 0.12, (count, 3, 1)) * (saturations > 0))
    gammas = 2 ** generator.normal(0, 0.3, (count, 1))
    tables = (255.5 * np.linspace(0, 1, 256) ** gammas).astype(np.uint8)
    is_mirrored, is_inverted, is_turned = generator.random((3, count)) < [[0.5], [0.03], [0.01]]
    for index, views in enumerate(patches):
        pixels = views.reshape(-1, *views.shape[2:])
        pixels = cv2.LUT(cv2.transform(pixels, matrices[index]), tables[index])
        pixels = (cv2.flip(pixels, 1) if is_mirrored[index] else pixels).reshape(views.shape)
        views[:] = pixels[:, ::-1] if is_inverted[index] else pixels
    geometry[is_inverted, CENTRE_Y] *= -1
    geometry[is_turned, IS_VERTICAL] = 1
    geometry[:, CENTRE_Y] += generator.normal(0, 0.12, count)
    is_moved = is_turned | (generator.random(count) < 0.2)
    geometry[is_moved, CENTRE_X] = generator.uniform(0, 1, is_moved.sum())
    geometry[is_moved, CENTRE_Y] = generator.uniform(-0.8, 0.8, is_moved.sum())
