"""Whether a text is a part of a line that the detector has split, or a shorter message."""

from __future__ import annotations

from itertools import accumulate

from ..texts import normalize_text, split_words

_MAX_WORD_GAP, _MAX_LETTER_GAP = 1.3, 0.15
"""In line heights, from the end of a box."""


def is_fragment(part: str, whole: str) -> bool:
    """Whether the words of `part` are consecutive words of `whole`, or all of them."""
    words, key = split_words(whole), normalize_text(part)
    return any(key in accumulate(words[start:]) for start in range(len(words)))


def is_minor_extension(part: str, whole: str) -> bool:
    """Whether `whole` adds only one character to `part`, as a misread border or arrow does."""
    return len(normalize_text(whole)) - len(normalize_text(part)) == 1


def is_cut_from(part: str, clearances: tuple[float, float], whole: str) -> bool:
    """Whether `part` is within `whole`, and the image has ink where the rest would continue.

    `clearances` are those of the reading that gave `part`.
    """
    key, whole_key = normalize_text(part), normalize_text(whole)
    word_ends = {*accumulate(map(len, split_words(whole)))}

    def has_rest(index: int, clearance: float) -> bool:
        max_gap = _MAX_WORD_GAP if index in word_ends else _MAX_LETTER_GAP
        return index in (0, len(whole_key)) or clearance < max_gap

    return any(
        whole_key.startswith(key, start)
        and has_rest(start, clearances[0])
        and has_rest(start + len(key), clearances[1])
        for start in range(len(whole_key) - len(key) + 1)
    )
