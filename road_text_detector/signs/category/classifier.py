"""The category and role of a text line, and the kind of its sign, from their appearance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...enumerations import CATEGORIES, KINDS, ROLES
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

SIGN_INDEX = CATEGORIES.index("sign")
MIN_SIGN_PROBABILITY = 0.2
"""A line with this probability may still prove to be a sign, by its panel or in other frames."""
MODEL_NAME = "category"
HEAD_NAME, COLOUR_NETWORK_NAME = "head", "colours"
OUTPUT_SPLITS = [len(CATEGORIES), len(CATEGORIES) + len(KINDS)]
OUTPUT_COUNT = OUTPUT_SPLITS[-1] + len(ROLES)
"""The outputs are CATEGORIES, KINDS and ROLES."""

KERNEL_SIZES = (4, 3, 3, 3)
STRIDE = 2
"""The convolutions are unpadded, so the side of a view's feature map goes 32, 15, 7, 3, 1."""

_MAX_BATCH_SIZE = 16  # bounds the working memory, and keeps it in the CPU cache


def get_convolution_name(view: int, depth: int) -> str:
    """The name in the model file of one convolution, stored as a one-layer network."""
    return f"view{view}_convolution{depth}"


class LineClasses(NamedTuple):
    """Probabilities as float32, with a row for each line."""

    categories: np.ndarray
    kinds: np.ndarray
    """Of the line's sign, if it is on one."""
    roles: np.ndarray
    """Of the line, if it is on a direction sign."""


class CategoryClassifier:
    """An ensemble of two networks, whose category logits are averaged. Threads may share it.

    One has a convolutional branch for each view of a line, and an MLP head. The other is an MLP
    on colour statistics, which do not show a kind's details, such as a bar.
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
        self._head = model.get_network(HEAD_NAME, feature_count, OUTPUT_COUNT)
        self._colour_network = model.get_network(
            COLOUR_NETWORK_NAME, COLOUR_FEATURE_COUNT + GEOMETRY_COUNT, len(CATEGORIES)
        )

    def classify_lines(self, image: np.ndarray, lines: Sequence[TextLine]) -> LineClasses:
        """Only the polygon of a line is used, and its result does not depend on the other lines.

        `image` is the whole frame: uint8 of shape (height, width, 1, 3 or 4), in BGR order.
        """
        logits = np.empty((len(lines), OUTPUT_COUNT), np.float32)
        for start in range(0, len(lines), _MAX_BATCH_SIZE):
            batch = slice(start, start + _MAX_BATCH_SIZE)
            polygons = np.array([line.polygon for line in lines[batch]])
            logits[batch] = self.compute_logits(*extract_patches(image, polygons))
        return LineClasses(*map(_apply_softmax, np.hsplit(logits, OUTPUT_SPLITS)))

    def compute_logits(self, patches: np.ndarray, geometry: np.ndarray) -> np.ndarray:
        """OUTPUT_COUNT logits for each line, from the output of `extract_patches`."""
        views, statistics = normalize_patches(patches)
        features = []
        for branch, maps in zip(self._branches, views, strict=True):
            for convolution, size in zip(branch, KERNEL_SIZES, strict=True):
                shape, channel_count = (size, size, STRIDE, STRIDE), int(convolution.sizes[-1])
                maps = compute_convolution(convolution.packed, channel_count, maps, shape)
            features.append(maps[:, 0, 0])
        logits = self._head.compute_outputs(np.hstack([*features, statistics, geometry]))
        colours = np.hstack([compute_colour_features(patches), geometry])
        categories = logits[:, : len(CATEGORIES)]
        categories[:] = (categories + self._colour_network.compute_outputs(colours)) / 2
        return logits


def _apply_softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)
