"""Stage 2 of `hsw`: the histogram of stroke widths, aspect and occupancy, into a linear SVM."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...errors import InputError
from ...nn.jit import kernel, uint32
from ...nn.model import Model
from ..regions.finder import Layer
from ..regions.mser import Regions
from ..regions.pyramid import Pyramid
from .run_lengths import accumulate_histogram
from .stroke_widths import StrokeWidths, compute_stroke_widths
from .table import Characters, measure_characters

SHAPE_FEATURE_COUNT = 2
"""Aspect ratio and occupancy, which follow the histogram bins."""


def get_variant_name(config: Config) -> str:
    """Return the suffix of the SVM names for the stroke method and normalisation in `config`."""
    return f"{config.characters.strokes}-{config.characters.normalise}"


def compute_hsw_features(
    rows: np.ndarray, strokes: StrokeWidths, bin_count: int, normalise: str
) -> np.ndarray:
    width, height = rows["width"].astype(float), rows["height"].astype(float)
    features = np.zeros((len(rows), bin_count + SHAPE_FEATURE_COUNT), np.float32)
    _compute_histograms(
        *strokes, np.minimum(width, height) if normalise == "min" else width, features
    )
    features[:, -2], features[:, -1] = width / height, rows["area"] / (width * height)
    return features


@kernel
def _compute_histograms(
    widths: np.ndarray, starts: np.ndarray, units: np.ndarray, out: np.ndarray
) -> None:
    """Add region i's histogram of widths / units[i] to the leading columns of float32 out[i].

    `widths` and `starts` are the fields of StrokeWidths, and `units` is float64, in pixels.
    """
    for i in range(len(units)):
        count = starts[i + 1] - starts[i]
        accumulate_histogram(widths[starts[i] :], count, units[i], out[i, :-SHAPE_FEATURE_COUNT])


@kernel
def _paint_labels(
    regions: np.ndarray, order: np.ndarray, paint_order: np.ndarray, labels: np.ndarray
) -> None:
    """Write i + 1 to the pixels of REGION row i in the flat int32 `labels`, in `paint_order`."""
    for i in paint_order:
        for k in range(regions[i].start, regions[i].start + regions[i].area):
            labels[order[uint32(k)]] = i + 1


def build_labelled_characters(
    regions: Regions, layer: Layer, features: np.ndarray, scores: np.ndarray
) -> Characters:
    labels = np.zeros(regions.levels.shape, np.int32)
    # Largest first, so that a nested region stays visible.
    paint_order = np.argsort(-regions.rows["area"], kind="stable")
    _paint_labels(regions.rows, regions.order, paint_order, labels.ravel())
    return Characters(measure_characters(regions, layer, scores), features, labels)


class HswFilter:
    def __init__(self, config: Config, model: Model) -> None:
        self._svm = model.get_network(f"character-{get_variant_name(config)}")
        self._settings = config.characters
        self._bin_count = int(self._svm.sizes[0]) - SHAPE_FEATURE_COUNT
        if self._bin_count < 1:
            raise InputError(f"{model.name}: damaged: its histogram has no bins")

    def select_characters(self, pyramid: Pyramid, layer: Layer, regions: Regions) -> Characters:
        strokes = compute_stroke_widths(regions, self._settings.strokes)
        features = compute_hsw_features(
            regions.rows, strokes, self._bin_count, self._settings.normalise
        )
        scores = self._svm.compute_scores(features)
        kept = np.flatnonzero(scores >= self._settings.threshold)
        return build_labelled_characters(
            regions.select_rows(kept), layer, features[kept], scores[kept]
        )
