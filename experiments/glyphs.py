"""Sets of single characters as binary masks: rendered, degraded, and cut from photographs."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from road_text_detector.detection.characters.stroke_widths import compute_stroke_widths
from road_text_detector.detection.regions.mser import REGION, Regions
from road_text_detector.frame import convert_to_bgr
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.synthetic.fonts import render_text_mask
from road_text_detector.training.detector.hsw import StrokeSamples
from tools.recipes.fonts import match_fonts

LATIN = string.digits + string.ascii_letters
SCRIPTS = {
    "CJK": "".join(map(chr, range(0x4E00, 0x56D1))),
    "Hiragana": "".join(map(chr, range(0x3041, 0x3097))),
    "Katakana": "".join(map(chr, range(0x30A1, 0x30FB))),
    "Latin": LATIN,
}
_POINT_SIZES = (18, 20, 22, 24, 26, 28, 36, 48, 72)
_FAMILIES = ("LiberationSans", "LiberationSerif", "LiberationMono", "NotoSans", "NotoSerif")
_LATIN_FONTS = [f"{f}-{style}.ttf" for f in _FAMILIES for style in ("Regular", "Bold", "Italic")]
_IPA_FONTS = ["ipag.ttf", "ipagp.ttf", "ipam.ttf", "ipamp.ttf"]


class GlyphRenderer:
    def __init__(self, directory: Path) -> None:
        self._latin_fonts, self._ipa_fonts = (
            [path for name in names for path in match_fonts(directory, name)]
            for names in (_LATIN_FONTS, _IPA_FONTS)
        )

    def render_glyphs(self, characters: str, count: int, seed: int = 0) -> list[np.ndarray]:
        """Return `count` uint8 glyph images of random character, font and size, at 96 dpi."""
        random, images = Random(seed), []
        fonts = self._latin_fonts if characters.isascii() else self._ipa_fonts
        while len(images) < count:
            size = round(random.choice(_POINT_SIZES) * 4 / 3)
            image = render_text_mask(random.choice(characters), random.choice(fonts), size)
            if image.max() > 127:
                images.append(np.pad(image, 2))
        return images


def degrade_glyph(image: np.ndarray, random: Random) -> np.ndarray:
    """Simulate a camera: stretch, blur and add noise, then threshold to a bolder mask."""
    size = np.multiply(image.shape[::-1], (2 ** random.uniform(-0.4, 0.8), 1)).astype(int)
    grey = np.pad(cv2.resize(image, size.clip(1).tolist()), 8).astype(np.float32)
    grey = cv2.GaussianBlur(grey, (0, 0), len(image) * random.uniform(0.01, 0.06))
    grey += np.random.default_rng(random.getrandbits(32)).normal(0, 4, grey.shape)
    return _keep_largest_component(grey > random.uniform(0.2, 0.55) * grey.max())


def _keep_largest_component(mask: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=4)
    return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax() if len(stats) > 1 else ~mask


def _segment_foreground(image: np.ndarray) -> np.ndarray:
    """Return the Otsu class that covers less of the image border."""
    grey = cv2.cvtColor(convert_to_bgr(image), cv2.COLOR_BGR2GRAY)
    is_bright = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1] > 0
    return (
        ~is_bright
        if np.r_[is_bright[0], is_bright[-1], is_bright[:, 0], is_bright[:, -1]].mean() > 0.5
        else is_bright
    )


def load_chars74k(directory: Path, keep_largest: bool) -> list[np.ndarray]:
    masks = [_segment_foreground(read_image(path)) for path in sorted(directory.glob("*/*.png"))]
    return [_keep_largest_component(mask) if keep_largest else mask for mask in masks if mask.any()]


def extract_word_characters(directory: Path) -> Iterator[np.ndarray]:
    """Yield the character masks of each word that has one tall component per character."""
    for frame in read_labelled_directory(directory):
        image = read_image(frame.path)
        for label in frame.labels:
            left, top, width, height = cv2.boundingRect(label.polygon.clip(2) - 2)
            word = _segment_foreground(image[top : top + height + 4, left : left + width + 4])
            _, components, stats, _ = cv2.connectedComponentsWithStats(word.astype(np.uint8))
            tall_components = 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_HEIGHT] > 0.4 * height)
            if len(tall_components) == len(label.text):
                yield from (components == component for component in tall_components)


def convert_to_samples(masks: Sequence[np.ndarray], method: str) -> StrokeSamples:
    """Treat each mask as one region, even if it is disconnected. All are stacked in one plane."""
    boxes = [cv2.boundingRect(mask.astype(np.uint8)) for mask in masks]
    levels = np.full((sum(b[3] + 1 for b in boxes) + 1, max(b[2] for b in boxes) + 2), 255, "u1")
    rows, top, start = np.zeros(len(masks), REGION), 0, 0
    for i, (mask, (x, y, width, height)) in enumerate(zip(masks, boxes, strict=True)):
        levels[top + 1 : top + 1 + height, 1 : 1 + width][mask[y : y + height, x : x + width]] = 0
        rows[i] = (start, mask.sum(), 0, 0, 0, 0, top, width, height)
        top, start = top + height + 1, start + mask.sum()
    regions = Regions(rows, np.flatnonzero(levels == 0).astype(np.uint32), levels)
    return StrokeSamples(rows, compute_stroke_widths(regions, method), np.ones(len(rows), int))
