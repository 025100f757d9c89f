"""Font selection by script, and rendering of text to a mask."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import cast

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..errors import InputError
from .words import SCRIPTS

BUILT_IN_FONT = Path("<Pillow>")
"""Stands for the Latin font that Pillow includes."""
_SCRIPT_WEIGHTS = {
    "latin": 30.0, "cjk": 5.0, "hangul": 5.0, "cyrillic": 3.0, "arabic": 3.0, "bengali": 2.0,
    "devanagari": 2.0,
}  # fmt: skip


@lru_cache(maxsize=4096)
def _load_font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    if path == BUILT_IN_FONT:
        return cast(ImageFont.FreeTypeFont, ImageFont.load_default(size))
    try:
        return ImageFont.truetype(str(path), size)
    except OSError as error:
        raise InputError(f"{path}: cannot read the font: {error}") from None


@lru_cache(maxsize=1 << 18)
def has_glyph(path: Path, character: str) -> bool:
    font = _load_font(path, 16)
    return bytes(font.getmask(character)) != bytes(font.getmask("\U0010fffd"))


def render_text_mask(
    text: str, path: Path, size: int, bold: int = 0, spacing: int = 0, antialias: bool = True
) -> np.ndarray:
    """Return `text` as a tightly cropped uint8 mask. Characters without a glyph are omitted.

    `size` is the font size, `bold` the added stroke width and `spacing` the added letter spacing,
    all in pixels.
    """
    font = _load_font(path, size)
    text = "".join(c for c in text if c == " " or has_glyph(path, c))
    pieces = list(text) if spacing else [text]
    advances = [font.getlength(piece) + spacing + bold for piece in pieces]
    canvas = Image.new("L", (int(sum(advances)) + 2 * size, 3 * size))
    draw = ImageDraw.Draw(canvas)
    draw.fontmode = "L" if antialias else "1"
    for piece, left in zip(pieces, np.cumsum([size, *advances]), strict=False):
        draw.text((int(left), size // 2), piece, 255, font, stroke_width=bold)
    return np.asarray(canvas.crop(canvas.getbbox() or (0, 0, 1, 1)))


class Fonts:
    """A weighted set of fonts: a path that is listed twice is chosen twice as often."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.by_script = {
            script: fonts
            for script, (onsets, _) in SCRIPTS.items()
            if (fonts := [path for path in paths if all(has_glyph(path, c) for c in onsets[:2])])
        }
        if not self.by_script:
            raise InputError(f"{paths[0]}: the font has none of the scripts {', '.join(SCRIPTS)}")

    def choose_font(self, random: Random, preferred_script: str | None = None) -> tuple[str, Path]:
        """Return a random script, `preferred_script` if a font covers it, and a font for it."""
        scripts = [preferred_script] if preferred_script in self.by_script else list(self.by_script)
        (script,) = random.choices(scripts, [_SCRIPT_WEIGHTS.get(s, 0.7) for s in scripts])
        return script, random.choice(self.by_script[script])
