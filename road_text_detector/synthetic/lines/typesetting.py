"""Masks of text lines, composed from cached glyphs, with the position of each character."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...recognition.alphabet import FRACTIONS
from .dot_matrix import list_dot_glyphs

CAP_HEIGHT = 32
ROW_HEIGHT, BASELINE = 72, 54
"""The geometry of every mask, in pixels."""


class Glyph(NamedTuple):
    mask: np.ndarray
    """uint8, ROW_HEIGHT pixels high, and as wide as the ink."""
    bearing: float
    advance: float


class TypesetLine(NamedTuple):
    mask: np.ndarray
    spans: np.ndarray
    """Of shape (characters, 2): the left and the right edge of each character's ink."""


@lru_cache(maxsize=4096)
def _load_font(path: Path, cap_height: float) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(str(path), 200, layout_engine=ImageFont.Layout.BASIC)
    height = -font.getbbox("H", anchor="ls")[1]
    return font.font_variant(size=round(200 * cap_height / min(max(height, 110), 200)))


@lru_cache(maxsize=1 << 17)
def render_glyph(path: Path, character: str, scale: float = 1.0, dot_rows: int = 0) -> Glyph:
    """With `dot_rows`, the glyph consists of square cells, that many for each capital's height."""
    cell = CAP_HEIGHT // dot_rows if dot_rows else 1
    font, origin = _load_font(path, scale * CAP_HEIGHT / cell), CAP_HEIGHT // cell
    image = Image.new("L", (4 * origin, -(-ROW_HEIGHT // cell)))
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1" if dot_rows else "L"
    draw.text((origin, BASELINE // cell), character, 255, font, anchor="ls")
    left, _, right, _ = image.getbbox() or (origin, 0, origin + 1, 0)
    mask = np.asarray(image)[:, left:right].repeat(cell, 0).repeat(cell, 1)[:ROW_HEIGHT]
    if dot_rows and character != " ":
        return Glyph(mask, 0, mask.shape[1] + cell)
    return Glyph(mask, (left - origin) * cell, round(font.getlength(character)) * cell)


def _render_fraction(path: Path, character: str, random: Random) -> Glyph:
    """Signs set a fraction from small digits, which may exceed the height of the capitals."""
    scale = random.choice([0.6, 0.7, 0.8, 1.0])
    rise = random.randint(0, 5) if scale < 1 else random.randint(5, 10)
    numerator, denominator = unicodedata.normalize("NFKD", character).split("\u2044")
    upper, lower = (render_glyph(path, digit, scale).mask for digit in (numerator, denominator))
    gap = random.randint(5, 14)
    mask = np.zeros((ROW_HEIGHT, upper.shape[1] + gap + lower.shape[1]), np.uint8)
    mask[:, : upper.shape[1]] = np.roll(upper, -round(CAP_HEIGHT * (1 - scale)) - rise, axis=0)
    mask[:, -lower.shape[1] :] = np.roll(lower, rise, axis=0)
    middle, run = upper.shape[1] + gap // 2, random.randint(7, 13)
    ends = (middle + run, BASELINE - CAP_HEIGHT - rise), (middle - run, BASELINE + rise)
    cv2.line(mask, *ends, (255,), random.randint(2, 3), cv2.LINE_AA)
    return Glyph(mask, 3, mask.shape[1] + 6)


def typeset_line(text: str, path: Path, random: Random, dot_rows: int = 0) -> TypesetLine:
    """Set `text` with random spacing. Some words, or the letters beside digits, are smaller."""
    cell = CAP_HEIGHT // dot_rows if dot_rows else 1
    tracking = random.choice([0, 0, 1, 1, 2, 3, 4, 6]) + random.uniform(-1.5, 1.5)
    tracking += random.uniform(0, 16) * (random.random() < 0.04)
    tracking = 0 if dot_rows else tracking
    word_gap = random.choice([2, 6, 10, 16, 24]) * random.uniform(0.6, 1.4) + max(tracking, 0)
    scales = [1.0] * len(text) if dot_rows else _choose_scales(text, random)
    glyphs, lefts, cursor = [], [], 0.0
    for character, scale in zip(text, scales, strict=True):
        if character in FRACTIONS:
            glyph = _render_fraction(path, character, random)
        else:
            glyph = render_glyph(path, character, scale, dot_rows)
        glyphs.append(glyph)
        lefts.append(round((cursor + glyph.bearing) / cell) * cell)
        cursor += glyph.advance + tracking + word_gap * (character == " ")
    spans = np.array([(x, x + g.mask.shape[1]) for x, g in zip(lefts, glyphs, strict=True)])
    spans -= spans.min()
    mask = np.zeros((ROW_HEIGHT, spans.max()), np.uint8)
    for glyph, (left, right) in zip(glyphs, spans.tolist(), strict=True):
        np.maximum(mask[:, left:right], glyph.mask, out=mask[:, left:right])
    return TypesetLine(_draw_dots(mask, cell, random) if dot_rows else mask, spans)


def typeset_dot_matrix(text: str, random: Random) -> TypesetLine:
    """Set `text` in the 5×7 letters, which must cover it."""
    cell, gap = 5, random.choice([1, 1, 2])
    glyphs = list_dot_glyphs(text, random)
    is_lit = np.hstack([np.pad(glyph, ((4, 4), (0, gap))) for glyph in glyphs])[:, :-gap]
    mask = (255 * is_lit).astype(np.uint8).repeat(cell, 0).repeat(cell, 1)[:ROW_HEIGHT]
    width = glyphs[0].shape[1]
    spans = cell * ((width + gap) * np.arange(len(text))[:, None] + (0, width))
    return TypesetLine(_draw_dots(mask, cell, random), spans)


def _choose_scales(text: str, random: Random) -> list[float]:
    small, draw = random.choice([0.6, 0.7, 0.8]), random.random()
    if draw < 0.2 and any(map(str.isnumeric, text)):
        return [small if character.isalpha() else 1.0 for character in text]
    if draw > 0.92 and " " in text:
        split, is_first_small = text.rindex(" "), random.random() < 0.3
        return [small if (i < split) == is_first_small else 1.0 for i in range(len(text))]
    if 0.9 < draw <= 0.92 and text.isupper():
        return [1.0] + [0.8] * (len(text) - 1)
    return [1.0] * len(text)


def _draw_dots(mask: np.ndarray, cell: int, random: Random) -> np.ndarray:
    offsets = np.arange(cell) - (cell - 1) / 2
    dot = (cell * random.uniform(0.25, 0.55) + 0.5 - np.hypot.outer(offsets, offsets)).clip(0, 1)
    dots = np.tile(dot, (len(mask) // cell + 1, mask.shape[1] // cell + 1))
    return (mask * dots[: len(mask), : mask.shape[1]]).astype(np.uint8)
