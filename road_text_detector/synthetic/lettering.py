"""Masks of text in the layouts that signs use: plain, stacked, curved and dot matrix."""

from __future__ import annotations

import math
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from .fonts import render_text_mask

FONT_SIZE = 40
"""The font size of a panel in pixels, before it is scaled into a scene."""
NON_CURSIVE_SCRIPTS = ("latin", "cyrillic", "greek", "cjk", "kana", "hangul", "hebrew")
_LETTER_SPACINGS = {0: 30, 2: 8, 4: 8, 6: 6, 9: 6, 14: 5, 22: 2, 34: 2}  # and weights
_DOT_PITCH = 6


class CurvedText(NamedTuple):
    mask: np.ndarray
    bend: float
    """The sagitta as a fraction of the mask's height, positive if the ends are below the centre."""


def render_styled_text(text: str, script: str, font: Path, random: Random) -> np.ndarray:
    """Render `text` with a random weight, letter spacing and width."""
    (spacing,) = random.choices(list(_LETTER_SPACINGS), list(_LETTER_SPACINGS.values()))
    spacing *= script in NON_CURSIVE_SCRIPTS
    text = text[:9] if spacing > 20 else text
    mask = render_text_mask(text, font, FONT_SIZE, random.choice([0, 0, 0, 1]), spacing)
    width = max(1, int(mask.shape[1] * random.uniform(0.65, 1.15)))
    return cv2.resize(mask, (width, len(mask)))


def render_stacked_text(text: str, font: Path, random: Random) -> np.ndarray:
    """Render upright characters in a column."""
    bold, gap = random.randint(0, 1), random.randint(3, FONT_SIZE // 2)
    glyphs = [render_text_mask(c, font, FONT_SIZE, bold) for c in text.replace(" ", "")]
    width = max(glyph.shape[1] for glyph in glyphs)
    paddings = [width - glyph.shape[1] for glyph in glyphs]
    padded = [
        np.pad(g, ((0, gap), (s // 2, s - s // 2))) for g, s in zip(glyphs, paddings, strict=True)
    ]
    return np.vstack(padded)[:-gap]


def curve_text(mask: np.ndarray, half_angle: float) -> CurvedText:
    """Bend `mask` along a circular arc. A positive `half_angle`, in radians, lowers its ends."""
    height, length = mask.shape
    radius = length / 2 / half_angle
    sagitta = radius * (1 - math.cos(half_angle))
    width = 2 * (abs(radius) + height / 2) * abs(math.sin(half_angle))
    x = np.arange(int(width) + 1, dtype=np.float32) - width / 2
    y = np.arange(int(height + abs(sagitta)), dtype=np.float32)[:, None]
    to_centre = (radius + height / 2 + max(-sagitta, 0) - y) * np.sign(radius)
    along = abs(radius) * np.arctan2(x, to_centre) + length / 2
    across = (abs(radius) - np.hypot(x, to_centre)) * np.sign(radius) + height / 2
    curved = cv2.remap(mask, along.astype("f4"), across.astype("f4"), cv2.INTER_LINEAR)
    return CurvedText(curved, sagitta / len(curved))


class DotMatrix(NamedTuple):
    """An LED display."""

    font_size: int  # in dots
    dot: np.ndarray  # the uint8 mask of one cell

    @classmethod
    def choose_display(cls, random: Random) -> DotMatrix:
        offsets = np.abs(np.arange(_DOT_PITCH) - (_DOT_PITCH - 1) / 2)
        distance = random.choice([np.hypot, np.hypot, np.maximum]).outer(offsets, offsets)
        radius = _DOT_PITCH / 2 * random.uniform(0.45, 1)
        dot = (255 * (radius + 0.5 - distance).clip(0, 1)).astype(np.uint8)
        return cls(random.choice([9, 10, 10, 10, 11, 12, 14, 16]), dot)

    def render_text(self, text: str, font: Path) -> np.ndarray:
        is_lit = render_text_mask(text, font, self.font_size, spacing=1, antialias=False) > 0
        return np.kron(is_lit.astype(np.uint8), self.dot)
