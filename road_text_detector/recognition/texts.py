"""Normalisation and comparison of recognised texts."""

from __future__ import annotations

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

SPEED_VALUES = frozenset(str(value) for value in (*range(10, 100, 5), *range(100, 170, 10)))
NUMBER = re.compile(r"[\d¼-¾⅐-⅞]+(?:[.,]\d+)*")
_ACCENT = re.compile("[\u0300-\u036f]")
_MIN_SIMILARITY = 0.6


def split_words(text: str) -> list[str]:
    """The runs of letters, digits and marks. A decimal separator stays inside its number."""
    characters = (
        c if is_word_character(c) or c == "\0" else " "
        for c in re.sub(r"(?<=\d)[.,](?=\d)", "\0", text)
    )
    return "".join(characters).replace("\0", ".").split()


def is_word_character(character: str) -> bool:
    """Unlike `str.isalnum`, this accepts the vowel marks of Indic scripts and of Thai."""
    return unicodedata.category(character)[0] in "LMN"


@lru_cache(maxsize=4096)
def normalise_text(text: str) -> str:
    """The words of `text`, joined, without case or accents."""
    decomposed = unicodedata.normalize("NFD", "".join(split_words(text)).casefold())
    return _ACCENT.sub("", decomposed)


def is_other_message(text: str, earlier: str) -> bool:
    """Whether `text` differs from `earlier` by more than a misreading of some letters."""
    words, earlier_words = split_words(text), split_words(earlier)
    keys = normalise_text(text), normalise_text(earlier)
    if keys[0] == keys[1]:
        return False
    return (
        NUMBER.findall(text) != NUMBER.findall(earlier)
        or (len(words) != len(earlier_words) and abs(len(keys[0]) - len(keys[1])) > 1)
        or SequenceMatcher(None, *keys).ratio() < _MIN_SIMILARITY
    )
