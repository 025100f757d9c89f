"""Classify text lines as road sign, number plate or other, from their appearance and surround."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...nn.layers import Network, compute_convolution
from ...nn.model import Model, load_model
from ...results import TextLine
from .colours import COLOUR_FEATURE_COUNT, compute_colour_features
from .features import (
    GEOMETRY_COUNT,
    STATISTIC_COUNT,
    VIEW_COUNT,
    extract_patches,
    normalize_patches,
)

CATEGORIES = ("sign", "plate", "other")
SIGN_INDEX, _PLATE_INDEX = CATEGORIES.index("sign"), CATEGORIES.index("plate")
MIN_SIGN_PROBABILITY = 0.2
"""A line with this probability may still prove to be a sign, by its panel or in other frames."""
_MIN_PRIVATE_PROBABILITY = 0.2
MODEL_NAME = "category"
HEAD_NAME = "head"
COLOUR_NETWORK_NAME = "colours"

KERNEL_SIZES = (4, 3, 3, 3)
STRIDE = 2
"""The convolutions are unpadded, so the side of a view's feature map goes 32, 15, 7, 3, 1."""

_MAX_BATCH_SIZE = 16  # bounds the working memory, and keeps it in the CPU cache


def get_convolution_name(view: int, depth: int) -> str:
    """The name in the model file of one convolution, stored as a one-layer network."""
    return f"view{view}_convolution{depth}"


class CategoryClassifier:
    """An ensemble of two networks, whose logits are added.

    One has a convolutional branch for each view of a line, and an MLP head. The other is an MLP
    on colour statistics. The classifier has no mutable state, so threads may share it.
    """

    def __init__(self, model: Model | None = None) -> None:
        """Use `model`, or the shipped model if it is None."""
        model = model or load_model("", MODEL_NAME)
        self._branches: list[list[Network]] = []
        feature_count = GEOMETRY_COUNT + STATISTIC_COUNT
        for view in range(VIEW_COUNT):
            branch, channel_count = [], 3
            for depth, size in enumerate(KERNEL_SIZES):
                name = get_convolution_name(view, depth)
                branch.append(model.get_network(name, size * size * channel_count, None))
                channel_count = int(branch[-1].sizes[-1])
            self._branches.append(branch)
            feature_count += channel_count
        self._head = model.get_network(HEAD_NAME, feature_count, len(CATEGORIES))
        self._colour_network = model.get_network(
            COLOUR_NETWORK_NAME, COLOUR_FEATURE_COUNT + GEOMETRY_COUNT, len(CATEGORIES)
        )

    def predict_probabilities(self, image: np.ndarray, lines: Sequence[TextLine]) -> np.ndarray:
        """The probability of each of CATEGORIES, as float32 of shape (len(lines), 3).

        `image` is the whole frame: uint8 of shape (height, width, 1, 3 or 4), in BGR order. Only
        the polygon of a line is used, and its result does not depend on the other lines.
        """
        probabilities = np.empty((len(lines), len(CATEGORIES)), np.float32)
        for start in range(0, len(lines), _MAX_BATCH_SIZE):
            batch = slice(start, start + _MAX_BATCH_SIZE)
            polygons = np.array([line.polygon for line in lines[batch]])
            probabilities[batch] = self.classify_patches(*extract_patches(image, polygons))
        return probabilities

    def classify_patches(self, patches: np.ndarray, geometry: np.ndarray) -> np.ndarray:
        """The probabilities for the output of `extract_patches`."""
        views, statistics = normalize_patches(patches)
        features = []
        for branch, maps in zip(self._branches, views, strict=True):
            for convolution, size in zip(branch, KERNEL_SIZES, strict=True):
                shape, channel_count = (size, size, STRIDE, STRIDE), int(convolution.sizes[-1])
                maps = compute_convolution(convolution.packed, channel_count, maps, shape)
            features.append(maps[:, 0, 0])
        logits = self._head.compute_outputs(np.hstack([*features, statistics, geometry]))
        colour_features = np.hstack([compute_colour_features(patches), geometry])
        return apply_softmax(logits + self._colour_network.compute_outputs(colour_features))


def find_private_lines(probabilities: np.ndarray) -> np.ndarray:
    """Whether each line is personal data: it is no sign, and may be a number plate."""
    return (probabilities[:, _PLATE_INDEX] >= _MIN_PRIVATE_PROBABILITY) & (
        probabilities.argmax(axis=1) != SIGN_INDEX
    )


def apply_softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities over the last axis."""
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)
