"""Correction of near misses to the words of a user's lexicon. Numbers are never changed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from ..texts import is_word_character, normalize_text

_CONFUSABLE_GROUPS = ("il1jtf", "oaec0d", "nhmr", "uvy", "s5", "gq9", "z2")
_SKELETON = str.maketrans({c: group[0] for group in _CONFUSABLE_GROUPS for c in group})
_HOMOGLYPHS = str.maketrans("l10", "iio")
_ROMAN_NUMERAL = re.compile(r"[IVXLC]+")
_MIN_WORD_LENGTH = 4
_LETTERS_PER_SUBSTITUTION = 4


class Lexicon:
    """
    >>> Lexicon(["Valencia"]).correct_text("A-3 Valencla", is_confident=True)
    'A-3 Valencia'
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._spellings = {
            normalize_text(word): word for word in words if not any(map(str.isnumeric, word))
        }
        self._alphabet = sorted({letter for key in self._spellings for letter in key})
        self._keys_by_skeleton = defaultdict(list)
        for key in self._spellings:
            self._keys_by_skeleton[key.translate(_SKELETON)].append(key)

    def correct_text(self, text: str, is_confident: bool) -> str:
        """`text` with each near miss replaced by the only lexicon word that is close to it.

        If the recogniser `is_confident`, only I, l and 1, or O and 0, replace each other: some
        fonts draw them alike. So a correct word that the lexicon lacks is kept. Otherwise similar
        letters are replaced, or any one edit is allowed.
        """
        runs = ((is_word, "".join(run)) for is_word, run in groupby(text, is_word_character))
        return "".join(
            self._correct_word(run, is_confident) if is_word else run for is_word, run in runs
        )

    def _correct_word(self, word: str, is_confident: bool) -> str:
        key = normalize_text(word)
        is_number = sum(map(str.isdigit, key)) > len(key) / 5 or _ROMAN_NUMERAL.fullmatch(word)
        if len(key) < _MIN_WORD_LENGTH or is_number or key in self._spellings:
            return word
        matches = self._find_confusable(key)
        if is_confident:
            matches = {m for m in matches if m.translate(_HOMOGLYPHS) == key.translate(_HOMOGLYPHS)}
        elif not matches and not any(map(str.isnumeric, key)):
            matches = self._find_single_edits(key)
        if len(matches) != 1:
            return word
        spelling = self._spellings[matches.pop()]
        if _ROMAN_NUMERAL.fullmatch(spelling):
            return word
        return spelling.upper() if word.isupper() else spelling

    def _find_confusable(self, key: str) -> set[str]:
        return {
            other
            for other in self._keys_by_skeleton.get(key.translate(_SKELETON), ())
            if sum(map(str.__ne__, key, other)) <= len(key) // _LETTERS_PER_SUBSTITUTION
        }

    def _find_single_edits(self, key: str) -> set[str]:
        edits = {
            key[:index] + inserted + key[index + deleted_count :]
            for index in range(len(key) + 1)
            for deleted_count in (0, 1)
            for inserted in ("", *self._alphabet)
        }
        return edits & self._spellings.keys()
