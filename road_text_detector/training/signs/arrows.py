"""Training of the arrow classifier on rendered symbols, real letters and real panels."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...enumerations import DIRECTIONS
from ...frame import create_pixel_view
from ...io.progress import show_progress
from ...nn.layers import Network, compute_logit
from ...signs.arrows import (
    MIRRORED_DIRECTIONS,
    MIRRORED_FEATURES,
    MODEL_NAME,
    compute_direction_logits,
)
from ...signs.panels.outlines import expand_polygon
from ...signs.panels.regions import PanelRegion, TextStyle, find_line_region, measure_text_style
from ...signs.symbols import FEATURE_COUNT, PATCH_SIZE, extract_symbols
from ...synthetic import symbols, words
from ...synthetic.arrows import render_direction_arrow, render_distractor
from ...synthetic.fonts import Fonts, has_glyph, render_text_mask
from ..fitting import Samples, concatenate_samples
from ..mlp import TrainingSchedule, fit_mlp

_SCHEDULE = TrainingSchedule((128, 64), 8)
_FINE_TUNING_SCHEDULE = TrainingSchedule((128, 64), 20)
_CLUTTER_WINDOW_COUNT = 5
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float64)
_NO_BOXES = np.empty((0, 4, 2))
_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
_LOOKALIKE_CHARACTERS = "1477TTYtfrkKVAJL+<>"


class PanelSymbols(NamedTuple):
    """The symbols of a real panel, whose label does not say which of them are its arrows."""

    features: np.ndarray
    directions: list[str]


def render_samples(count: int, fonts: Fonts, random: Random) -> Samples:
    """About `count` rendered symbols, half of them arrows."""
    features, targets = [], []
    for _ in show_progress(range(count), "rendering symbols", "symbol"):
        mask, headings = (
            render_direction_arrow(random)
            if random.random() < 0.5
            else (_render_negative(fonts, random), [])
        )
        found = _extract_rendered_symbols(mask, random)
        # An arrow that the camera broke into pieces has no single label.
        if len(found) == 1 or not headings:
            features.append(found)
            targets += [[i in headings for i in range(len(DIRECTIONS))]] * len(found)
    return Samples(np.concatenate(features), np.array(targets, np.uint8))


def extract_negative_samples(image: np.ndarray, boxes: np.ndarray, random: Random) -> Samples:
    """The letters in the text lines `boxes` of `image`, and the clutter in random windows."""
    pixels = create_pixel_view(image)
    regions = []
    for box in boxes:
        style = measure_text_style(pixels, box)
        # A coarser grid merges letters with each other and with the frames of shields.
        for scale, margin in ((1, 0.3), (random.uniform(1.3, 2), 0.5)):
            hull = expand_polygon(box, margin * style.height)
            regions.append((hull, style._replace(height=scale * style.height)))
    for _ in range(_CLUTTER_WINDOW_COUNT):
        origin = random.uniform(0, image.shape[1]), random.uniform(0, 0.6 * image.shape[0])
        height = random.uniform(10, 25)
        hull = origin + 8 * height * _UNIT_SQUARE
        regions.append((hull, measure_text_style(pixels, hull)._replace(height=height)))
    features = np.concatenate(
        [
            extract_symbols(pixels, PanelRegion(hull, hull, style), _NO_BOXES)[0]
            for hull, style in regions
        ]
    )
    return Samples(features, np.zeros((len(features), len(DIRECTIONS)), np.uint8))


def extract_panel_symbols(
    image: np.ndarray, boxes: np.ndarray, directions: list[str]
) -> PanelSymbols:
    """The symbols beside the lines `boxes` of one panel. Each line gives its own sampling grid."""
    pixels = create_pixel_view(image)
    regions = [region for box in boxes if (region := find_line_region(pixels, box))]
    parts = [extract_symbols(pixels, region, boxes)[0] for region in regions]
    empty = np.empty((0, FEATURE_COUNT), np.float32)
    return PanelSymbols(np.concatenate([empty, *parts]), directions)


def train_arrow_network(samples: Samples, panels: Sequence[PanelSymbols], seed: int) -> Network:
    """Fit `samples`, use that network to label the symbols of `panels`, and fine-tune on both."""
    samples += _mirror_samples(samples)
    network = fit_mlp(MODEL_NAME, samples, _SCHEDULE, seed, None)
    real = concatenate_samples([_label_symbols(network, panel) for panel in panels])
    rotations = [real + _mirror_samples(real)]
    for _ in range(3):
        rotations.append(_rotate_samples(rotations[-1]))
    samples = concatenate_samples([samples, *rotations])
    return fit_mlp(MODEL_NAME, samples, _FINE_TUNING_SCHEDULE, seed, network)


def _label_symbols(network: Network, panel: PanelSymbols) -> Samples:
    """Label the symbols by their probability of a labelled direction, omitting uncertain ones."""
    is_labelled = np.isin(DIRECTIONS, panel.directions)
    logits = np.where(is_labelled, compute_direction_logits(network, panel.features), -np.inf)
    targets = logits > compute_logit(0.3)
    is_certain = targets.any(axis=1) | (logits.max(axis=1) < compute_logit(0.01))
    return Samples(panel.features[is_certain], targets[is_certain].astype(np.uint8))


def _mirror_samples(samples: Samples) -> Samples:
    return Samples(samples.features[:, MIRRORED_FEATURES], samples.targets[:, MIRRORED_DIRECTIONS])


def _rotate_samples(samples: Samples) -> Samples:
    """`samples` rotated clockwise by 90°."""
    patches = np.rot90(samples.features[:, :-1].reshape(-1, PATCH_SIZE, PATCH_SIZE), -1, (1, 2))
    features = np.c_[patches.reshape(-1, PATCH_SIZE**2), -samples.features[:, -1]]
    return Samples(features, np.roll(samples.targets, 2, axis=1))


def _render_negative(fonts: Fonts, random: Random) -> np.ndarray:
    (kind,) = random.choices(["distractor", "pictogram", "carriageway", "text"], [10, 2, 1, 9])
    if kind == "distractor":
        return render_distractor(random)
    if kind == "pictogram":
        return symbols.render_pictogram(64, random)
    if kind == "carriageway":
        return symbols.render_carriageway(64, random)
    # Hangul and CJK characters fall apart into strokes, many of which resemble arrows.
    script, font = fonts.choose_font(random, random.choice([None, None, "cjk"]))
    text = words.generate_place_name(script, random)[: random.choice([1, 1, 2, 3])]
    if script == "latin" and random.random() < 0.4:
        text = random.choice(_LOOKALIKE_CHARACTERS)
    if script == "cjk" and has_glyph(font, chr(_HANGUL_SYLLABLES[0])) and random.random() < 0.7:
        text = chr(random.choice(_HANGUL_SYLLABLES))
    return render_text_mask(text, font, 48, random.randint(0, 2))


def _extract_rendered_symbols(mask: np.ndarray, random: Random) -> np.ndarray:
    """The features of `mask` after random scaling, shear, blur, bloom, sharpening and noise."""
    # The thickest part, such as an arrow's head, must stay resolved.
    radius = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3).max()
    min_size = min(max(10, 1.5 * max(mask.shape) / max(radius, 1)), 40)
    size = float(min_size * (56 / min_size) ** random.random())
    scale = size / max(mask.shape)
    width = max(round(mask.shape[1] * scale * random.uniform(0.82, 1.12)), 1)
    height = max(round(mask.shape[0] * scale), 1)
    small = cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    margin = 9
    transform = np.array([(1, random.gauss(0, 0.04), margin), (random.gauss(0, 0.04), 1, margin)])
    transform[:, 2] += random.random(), random.random()
    width, height = width + 2 * margin, height + 2 * margin
    coverage: np.ndarray = cv2.warpAffine(small / 255, transform, (width, height))
    sigma_x, sigma_y = (random.uniform(0.3, 0.55 + size / 28) for _ in "xy")
    coverage = cv2.GaussianBlur(coverage, (0, 0), sigma_x, sigmaY=sigma_y)
    shading = random.uniform(0, 0.45) * np.linspace(random.random(), random.random(), width)
    coverage = (coverage * (1 - shading)) ** (2 ** random.uniform(-0.6, 0.4))
    if random.random() < 0.3:
        coverage += random.uniform(0.3, 1) * (coverage - cv2.GaussianBlur(coverage, (0, 0), 1.5))
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, 1, coverage.shape)
    coverage += cv2.blur(noise, (2, 2)) * random.uniform(0, 0.12)
    image = (50 + 140 * coverage).clip(0, 255).astype(np.uint8)
    hull = _UNIT_SQUARE * (width, height)
    style = TextStyle(hull, size / random.uniform(0.75, 3), (50, 50, 50), 140)
    return extract_symbols(
        create_pixel_view(image[..., None]), PanelRegion(hull, hull, style), _NO_BOXES
    )[0]
