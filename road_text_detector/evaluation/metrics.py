"""Definitions that the line metrics and the sign metrics share."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

Metrics = dict[str, float]
"""Fractions as floats and counts as integers, by name. The first is the primary metric."""
Record = Mapping[str, Any]
"""An object of a results file."""

# The decimal comma, the Arabic decimal separator, the fraction slash, dashes and the minus sign.
_SEPARATOR_VARIANTS = str.maketrans(",\u066b\u2044\u2010\u2012\u2013\u2014\u2212", "../-----")
_DIGIT_SEPARATOR_OR_PUNCTUATION = re.compile(r"(?<=\d)\s*(?P<separator>[./:-])\s*(?=\d)|[^\w\s-]|_")
_WORD_BOUNDARY = re.compile(r"(?<!\d)-|-(?!\d)")


def compute_ratio(numerator: float, denominator: float) -> float:
    """Return the quotient, or 0 if `denominator` is 0."""
    return numerator / denominator if denominator else 0.0


def compute_f_score(precision: float, recall: float) -> float:
    return compute_ratio(2 * precision * recall, precision + recall)


def compute_f_metrics(precision: float, recall: float) -> Metrics:
    return {"F": compute_f_score(precision, recall), "P": precision, "R": recall}


def normalize_text(text: str | None) -> str:
    """Remove letter case, diacritics, spaces, and punctuation other than between two digits.

    >>> normalize_text("Köln-Süd 1,5 km")
    'kolnsud1.5km'
    """
    return "".join(split_words(text or ""))


def split_words(line: str) -> list[str]:
    """Return the normalized words of `line`. A space or a hyphen ends a word.

    >>> split_words("Köln-Süd 7 - 9 h")
    ['koln', 'sud', '7-9', 'h']
    """
    line = unicodedata.normalize("NFKD", line.casefold()).translate(_SEPARATOR_VARIANTS)
    line = _DIGIT_SEPARATOR_OR_PUNCTUATION.sub(lambda match: match["separator"] or "", line)
    return _WORD_BOUNDARY.sub(" ", line).split()
