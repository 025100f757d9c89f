"""Normalisation and comparison of recognised texts."""

from __future__ import annotations

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

SPEED_VALUES = frozenset(str(value) for value in (*range(10, 100, 5), *range(100, 170, 10)))
NUMBER = re.compile(r"[\d¼-¾⅐-⅞]+(?:[.,]\d+)*")
_ACCENT = re.compile("[\u0300-\u036f]")
# The decimal comma, the Arabic decimal separator, the fraction slash, dashes and the minus sign.
_SEPARATOR_VARIANTS = str.maketrans(",\u066b\u2044\u2010\u2012\u2013\u2014\u2212", "../-----")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)\s*([./:-])\s*(?=\d)")
_MIN_SIMILARITY = 0.6


def is_word_character(character: str) -> bool:
    """Unlike `str.isalnum`, this accepts the vowel marks of Indic scripts and of Thai."""
    return unicodedata.category(character)[0] in "LMN"


def split_words(text: str) -> list[str]:
    """The words of `text` without case, accents, or punctuation other than between two digits.

    >>> split_words("Köln-Süd 7 - 9 h")
    ['koln', 'sud', '7-9', 'h']
    """
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    parts = _DIGIT_SEPARATOR.split(text.translate(_SEPARATOR_VARIANTS))
    parts[::2] = ("".join(c if is_word_character(c) else " " for c in x) for x in parts[::2])
    return "".join(parts).split()


@lru_cache(maxsize=4096)
def normalize_text(text: str | None) -> str:
    """
    >>> normalize_text("Köln-Süd 1,5 km")
    'kolnsud1.5km'
    """
    return "".join(split_words(text or ""))


def is_other_message(text: str, earlier: str) -> bool:
    """Whether `text` differs from `earlier` by more than a misreading of some letters."""
    words, earlier_words = split_words(text), split_words(earlier)
    keys = normalize_text(text), normalize_text(earlier)
    if keys[0] == keys[1]:
        return False
    return (
        NUMBER.findall(text) != NUMBER.findall(earlier)
        or (len(words) != len(earlier_words) and abs(len(keys[0]) - len(keys[1])) > 1)
        or SequenceMatcher(None, *keys).ratio() < _MIN_SIMILARITY
    )
