"""Weighted fonts with the characters that each one covers, and glyphs of other scripts."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
from fontTools.ttLib import TTFont

from ...recognition.alphabet import FRACTIONS
from .typesetting import render_glyph

_OTHER_SCRIPTS = {
    range(0xAC00, 0xD7A4): 9, range(0x4E00, 0x7000): 5, range(0x3042, 0x30F4): 2,
    range(0xFE8D, 0xFEF5): 3, range(0x5D0, 0x5EB): 1.5, range(0x905, 0x93A): 1.5,
    range(0x985, 0x9BA): 1, range(0xB85, 0xBBA): 0.5, range(0xC85, 0xCBA): 0.5,
    range(0xE01, 0xE2F): 1.5, range(0x10D0, 0x10F1): 0.7, range(0x531, 0x557): 0.5,
}  # fmt: skip
"""Code points and weights: Hangul, Han, kana, joined Arabic, Hebrew, four Indic scripts, Thai,
Georgian and Armenian."""
_COMMON_HANGUL_FINALS = (0, 1, 4, 8, 16, 17, 21)
_ICONS = range(0xF000, 0xF300)
"""The private-use code points of Font Awesome."""


class FontSet:
    def __init__(self, weights: Mapping[Path, float]) -> None:
        """A font of weight 0 supplies only other scripts and icons."""
        code_points = {path: set(TTFont(path, fontNumber=0).getBestCmap()) for path in weights}
        self._paths = [path for path, weight in weights.items() if weight]
        self._cumulative_weights = list(accumulate(weights[path] for path in self._paths))
        self._characters = {path: _list_characters(path, code_points[path]) for path in self._paths}
        self._alphabets = {
            script: alphabets
            for script in _OTHER_SCRIPTS
            if (alphabets := _list_alphabets(code_points, script, 20))
        }
        icon_fonts = {path: code_points[path] for path in weights if not weights[path]}
        self._icons = _list_alphabets(icon_fonts, _ICONS, 500)

    def choose_font(self, text: str, random: Random) -> Path | None:
        """A font that covers `text`, or None if a few draws give none."""
        paths = random.choices(self._paths, cum_weights=self._cumulative_weights, k=12)
        return next((path for path in paths if self._characters[path].issuperset(text)), None)

    def choose_other_script(self, random: Random) -> tuple[Path, str] | None:
        """A font, and a random word in a script that the recogniser lacks."""
        if not self._alphabets:
            return None
        weights = [_OTHER_SCRIPTS[script] for script in self._alphabets]
        path, letters = random.choice(random.choices([*self._alphabets.values()], weights)[0])
        return path, "".join(random.choices(letters, k=random.randint(2, 6)))

    def render_icon(self, random: Random) -> np.ndarray | None:
        if not self._icons:
            return None
        path, icons = random.choice(self._icons)
        return render_glyph(path, random.choice(icons)).mask


def _list_characters(path: Path, code_points: set[int]) -> set[str]:
    characters = {*map(chr, code_points), *FRACTIONS}
    small, capital = (render_glyph(path, letter).mask.any(axis=1).sum() for letter in "nN")
    if small > 0.95 * capital:  # the font draws small letters as capitals
        return {character for character in characters if not character.islower()}
    return characters


def _list_alphabets(
    code_points: Mapping[Path, set[int]], script: range, min_count: int
) -> list[tuple[Path, str]]:
    alphabets = [
        (path, "".join(chr(code) for code in sorted(codes) if code in script and _is_usual(code)))
        for path, codes in code_points.items()
    ]
    return [(path, letters) for path, letters in alphabets if len(letters) >= min_count]


def _is_usual(code: int) -> bool:
    if unicodedata.name(chr(code), "").startswith("HANGUL"):
        return (code - 0xAC00) % 28 in _COMMON_HANGUL_FINALS
    return True
