"""Stage 2 of `road`: a cascade of a box-feature MLP, the HSW SVM, and a patch MLP."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...config import Config
from ...nn.jit import helper, kernel
from ...nn.layers import Network, compute_forward_pass, compute_logit, compute_probability
from ...nn.model import Model
from ..regions.finder import Layer
from ..regions.mser import Regions
from ..regions.pyramid import Pyramid
from .features import (
    BACKGROUND,
    BOX_END,
    FOREGROUND,
    PATCH_END,
    RING_SIZE,
    STROKE_END,
    STROKE_WIDTH,
    compute_box_features,
    compute_patch_features,
    compute_stroke_features,
)
from .table import CHARACTER, Characters, measure_geometry

_MIN_LOGIT_WHEN_DENSE = compute_logit(0.4)
"""Thousands of weak characters indicate a texture, and grouping them would dominate the time."""


class CascadeStep(NamedTuple):
    network_name: str
    feature_count: int
    """The network's inputs: the features of all earlier steps, then this step's."""


CASCADE_STEPS = (
    CascadeStep("glance", BOX_END),
    CascadeStep("strokes", STROKE_END),
    CascadeStep("character", PATCH_END),
)
_FEATURE_COUNTS = (*(step.feature_count for step in CASCADE_STEPS), STROKE_END)
"""The columns of each step's features, and of the result's."""


class Cascade:
    """The first steps, one for each of `networks`. The first two reject a negative logit."""

    def __init__(self, networks: Sequence[Network], min_character_logit: float = 0.0) -> None:
        padding = len(CASCADE_STEPS) - len(networks)  # so that one compiled signature serves all
        self._packed = (*(x.packed for x in networks), *[np.empty(0, np.float32)] * padding)
        self._sizes = (*(x.sizes for x in networks), *[np.empty(0, np.int64)] * padding)
        self._min_logits = np.array((0, 0, min_character_logit)[: len(networks)], np.float64)

    def select_characters(self, pyramid: Pyramid, layer: Layer, regions: Regions) -> Characters:
        """Return the regions that pass, with their features for the following step or stage."""
        rows, order, levels = regions
        pixels, planes = pyramid
        return Characters(
            *_run_cascade(
                rows, order, levels, pixels, planes, layer.channel, layer.octave, layer.bright,
                self._packed, self._sizes, self._min_logits,
            )
        )  # fmt: skip


class CascadeFilter(Cascade):
    def __init__(self, config: Config, model: Model) -> None:
        networks = [model.get_network(*step) for step in CASCADE_STEPS]
        super().__init__(networks, compute_logit(config.characters.threshold))


@kernel
def _run_cascade(
    regions: np.ndarray,
    order: np.ndarray,
    levels: np.ndarray,
    pixels: np.ndarray,
    planes: np.ndarray,
    channel: int,
    octave: int,
    bright: bool,
    packed: tuple[np.ndarray, ...],
    sizes: tuple[np.ndarray, ...],
    min_logits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the fields of Characters. It takes those of Regions, Pyramid, Layer and Cascade."""
    features = np.empty((len(regions), BOX_END), np.float32)
    ring, logits = np.empty(RING_SIZE, np.float32), np.zeros(len(regions), np.float32)
    compute_box_features(regions, order, pixels, planes[channel, octave], bright, ring, features)
    for step in range(len(min_logits)):
        logits = compute_forward_pass(
            packed[step], sizes[step], features.ravel(), features.shape[1], len(regions)
        ).ravel()
        min_logit = min_logits[step]
        if step == 2 and _count_passing(logits, min_logit) > 1000 + levels.size // 1000:
            min_logit = max(min_logit, _MIN_LOGIT_WHEN_DENSE)
        regions, features = _select_rows(
            regions, features, logits, min_logit, _FEATURE_COUNTS[step + 1]
        )
        if step == 0:
            max_area = 0
            for region in regions:
                max_area = max(max_area, region.area)
            runs = np.empty(max_area + 1, np.uint32)
            compute_stroke_features(regions, order, levels.ravel(), levels.shape[1], runs, features)
        elif step == 1:
            compute_patch_features(regions, pixels, planes, channel, octave, bright, features)

    rows = np.zeros(len(regions), CHARACTER)
    measure_geometry(regions, order, levels.shape[1], 1 << octave, rows)
    for i in range(len(rows)):
        row = rows[i]
        row.score = compute_probability(logits[i])
        row.foreground = 255 * features[i, FOREGROUND]
        row.background = 255 * features[i, BACKGROUND]
        row.stroke_width = features[i, STROKE_WIDTH] * (1 << octave) if len(min_logits) else 0
    return rows, features


@helper
def _count_passing(logits: np.ndarray, min_logit: float) -> int:
    count = 0
    for logit in logits:
        count += logit >= min_logit
    return count


@helper
def _select_rows(
    regions: np.ndarray, features: np.ndarray, logits: np.ndarray, min_logit: float, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that reach `min_logit`, with `width` feature columns. Compact `logits`."""
    count = _count_passing(logits, min_logit)
    kept, kept_features = np.empty(count, regions.dtype), np.empty((count, width), np.float32)
    count = 0
    for i in range(len(regions)):
        if logits[i] >= min_logit:
            kept[count], logits[count] = regions[i], logits[i]
            for k in range(min(width, features.shape[1])):
                kept_features[count, k] = features[i, k]
            count += 1
    return kept, kept_features
