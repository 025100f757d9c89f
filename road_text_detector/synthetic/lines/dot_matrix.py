"""The 5×7 letters of LED signs."""

from __future__ import annotations

from random import Random

import numpy as np

_GLYPH_ROWS = """
    A ehhhvhh A ehhvhhh A 4ahhvhh B uhhuhhu C ehggghe D uhhhhhu D sihhhis E vgguggv F vgguggg
    G ehgnhhf G ehggjhe H hhhvhhh I e44444e I 4444444 J 72222ic J 11111he K hikokih L ggggggv
    M hrllhhh M hrlhhhh N hhpljhh N hppljjh O ehhhhhe P uhhuggg Q ehhhlid R uhhukih R uhhuhhh
    S fgge11u S ehge1he T v444444 U hhhhhhe V hhhhha4 V hhhaa44 W hhhllla W hhhllrh W hhhhlla
    X hha4ahh Y hha4444 Y hhha444 Z v1248gv 0 ehhhhhe 0 ehjlphe 1 4c4444e 1 4c44444 2 eh1248v
    2 eh168gv 3 eh161he 3 v2421he 4 26aiv22 5 vgu11he 6 68guhhe 6 ehguhhe 7 v124888 7 v122444
    8 ehhehhe 9 ehhf12c 9 ehhf1he - 000e000 . 00000cc / 11248gg : 0cc0cc0
"""
"""Pairs of a character and one of its forms: a base-32 digit for each row, from the top."""


def _parse_glyphs() -> dict[str, list[np.ndarray]]:
    glyphs = {" ": [np.zeros((7, 5), bool)]}
    fields = _GLYPH_ROWS.split()
    for character, digits in zip(fields[::2], fields[1::2], strict=True):
        rows = np.array([int(digit, 32) for digit in digits])
        glyphs.setdefault(character, []).append((rows[:, None] >> np.arange(4, -1, -1)) & 1 > 0)
    return glyphs


_GLYPHS = _parse_glyphs()


def has_dot_glyphs(text: str) -> bool:
    return set(text) <= _GLYPHS.keys()


def list_dot_glyphs(text: str, random: Random) -> list[np.ndarray]:
    """The lit dots of each character. A display has one form for each, and may double its stems."""
    forms = {character: random.choice(_GLYPHS[character]) for character in sorted(set(text))}
    glyphs = [forms[character] for character in text]
    if random.random() < 0.2:
        return [np.pad(x, ((0, 0), (1, 0))) | np.pad(x, ((0, 0), (0, 1))) for x in glyphs]
    return glyphs
