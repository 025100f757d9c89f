"""Stage 2 of `characterness`: filters, the Otsu test, cues, and entropy rejection."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...config import Config
from ...nn.model import Model
from ..regions.finder import Layer
from ..regions.mser import Regions
from ..regions.pyramid import GREY, Pyramid
from . import patches
from .stroke_widths import compute_stroke_widths
from .table import Characters, measure_characters

STROKE_CUE_COUNT = 3
CUE_COUNT = STROKE_CUE_COUNT + 2
"""The stroke cues, then one score each for HOG and PHOG."""

_MAX_ASPECT, _MIN_SIDE = 12, 7
_MIN_OTSU_OVERLAP = 0.9
_SKELETON_RANGE = (0.15, 25)
"""The allowed ratio of the skeleton length to the longer side of the box."""


class Candidates(NamedTuple):
    regions: Regions
    otsu: np.ndarray  # columns as in `patches`
    strokes: np.ndarray  # the three cues
    stroke_width: np.ndarray
    hog: np.ndarray
    phog: np.ndarray


def append_squares(cues: np.ndarray) -> np.ndarray:
    """Append the squared cues. A Gaussian naive Bayes logit is linear in the result."""
    return np.concatenate([cues, cues * cues], axis=1)


def compute_stroke_cues(regions: Regions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each region's stroke cues, mean stroke width and skeleton length, in pixels.

    The cues are the logarithms of variance/mean², range/√(HW) and mode/√(HW) of the widths.
    """
    widths, starts = compute_stroke_widths(regions, "distance")
    start_indices, counts = starts[:-1], np.diff(starts)
    mean = np.add.reduceat(widths, start_indices) / counts
    variance = np.add.reduceat(widths * widths, start_indices) / counts - mean * mean
    width_range = np.maximum.reduceat(widths, start_indices) - np.minimum.reduceat(
        widths, start_indices
    )
    # Count each (region, integer width) pair. Sorted by count, a region's last pair is its mode.
    region_indices = np.repeat(np.arange(len(counts)), counts)
    keys, key_counts = np.unique(
        region_indices << 20 | np.ceil(widths).astype(np.int64), return_counts=True
    )
    keys = keys[np.lexsort((key_counts, keys >> 20))]
    mode = keys[np.searchsorted(keys >> 20, np.arange(len(counts)), side="right") - 1] & 0xFFFFF
    side = np.sqrt(regions.rows["width"].astype(float) * regions.rows["height"])
    cues = np.c_[variance.clip(0) / mean**2, width_range / side, mode / side]
    return np.log(cues + 0.01).astype(np.float32), mean, counts


def find_candidates(pyramid: Pyramid, layer: Layer, regions: Regions) -> Candidates:
    """Return the regions that pass the geometric filters and the Otsu test, with measurements."""
    sides = np.sort(np.c_[regions.rows["width"], regions.rows["height"]], axis=1)
    has_valid_shape = (sides[:, 1] <= _MAX_ASPECT * sides[:, 0]) & (sides[:, 1] >= _MIN_SIDE)
    regions = regions.select_rows(np.flatnonzero(has_valid_shape))
    long_sides = sides[has_valid_shape, 1]

    grey = patches.extract_grey_patches(regions.rows, *pyramid, layer.bright)
    otsu = patches.compute_otsu_cues(*regions[:2], pyramid.get_plane(GREY, 0), layer.bright, grey)
    otsu_indices = np.flatnonzero(otsu[:, patches.OVERLAP] > _MIN_OTSU_OVERLAP)
    strokes, width, skeleton_length = compute_stroke_cues(regions.select_rows(otsu_indices))
    skeleton_ratio = skeleton_length / long_sides[otsu_indices]
    has_valid_skeleton = (skeleton_ratio >= _SKELETON_RANGE[0]) & (
        skeleton_ratio <= _SKELETON_RANGE[1]
    )

    kept = otsu_indices[has_valid_skeleton]
    hog, phog = np.hsplit(
        patches.compute_gradient_histograms(grey[kept]), [patches.HOG_FEATURE_COUNT]
    )
    return Candidates(
        regions.select_rows(kept),
        otsu[kept],
        strokes[has_valid_skeleton],
        width[has_valid_skeleton],
        hog,
        phog,
    )


def compute_cues(candidates: Candidates, model: Model) -> np.ndarray:
    hog = model.get_network("hog", patches.HOG_FEATURE_COUNT).compute_logits(candidates.hog)
    phog = model.get_network("phog", patches.PHOG_FEATURE_COUNT).compute_logits(candidates.phog)
    return np.c_[candidates.strokes, hog, phog]


class CharacternessFilter:
    def __init__(self, config: Config, model: Model) -> None:
        self._model, self._threshold = model, config.characters.threshold
        self._bayes = model.get_network("cues", 2 * CUE_COUNT)
        self._entropy = model.get_network("entropy", 1)

    def select_characters(self, pyramid: Pyramid, layer: Layer, regions: Regions) -> Characters:
        candidates = find_candidates(pyramid, layer, regions)
        cues = compute_cues(candidates, self._model)
        scores = self._bayes.compute_scores(append_squares(cues))
        has_low_entropy = self._entropy.compute_logits(candidates.otsu[:, [patches.ENTROPY]]) >= 0
        kept = np.flatnonzero(has_low_entropy & (scores >= self._threshold))
        rows = measure_characters(candidates.regions.select_rows(kept), layer, scores[kept])
        rows["foreground"] = candidates.otsu[kept, patches.FOREGROUND]
        rows["background"] = candidates.otsu[kept, patches.BACKGROUND]
        rows["stroke_width"] = candidates.stroke_width[kept]
        return Characters(rows, cues[kept])
