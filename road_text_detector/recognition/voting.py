"""The text of one line, by a weighted vote over its readings."""

from __future__ import annotations

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from .line_reader import CONFIDENT_SCORE, LineReading, sum_by_key
from .priors import get_min_score, normalise_text

_WORD = re.compile(r"(?:[^\W_]|(?<=\d)[.,](?=\d))+")
_DECAY = 0.9
"""The factor on earlier votes at each confident reading, so that no text is kept indefinitely."""
_MAX_CANDIDATES, _MAX_COMPARED_KEYS = 24, 5
_MIN_SETTLED_SUPPORT, _MIN_SETTLED_SCORE = 2.4, 0.8
_MIN_COUNTED_SCORE = 0.2
"""A reading below this score is treated as empty, so it never weakens an earlier one."""
_MIN_SIMILARITY = 0.6
_MIN_CHANGE_RESOLUTION = 0.4
"""A change of text is accepted only from crops with this fraction of the best resolution yet."""


class Verdict(NamedTuple):
    text: str | None = None
    score: float = 0.0
    support: float = 0.0
    """The sum of the text's probabilities over all readings: about the number that agree."""
    weight: float = 0.0

    @property
    def is_settled(self) -> bool:
        """Whether about three confident readings agree."""
        return self.support >= _MIN_SETTLED_SUPPORT and self.score >= _MIN_SETTLED_SCORE


class TextVote:
    def __init__(self) -> None:
        self.change_count = 0
        """How often the line's text has been replaced, as on a variable-message sign."""
        self._challenger: LineReading | None = None
        self._clear_votes()

    def _clear_votes(self) -> None:
        self.verdict = Verdict()
        self.is_outvoted = False
        """Whether the verdict is kept although another text now leads."""
        self._weights: dict[str, float] = {}
        self._support: dict[str, float] = {}
        self._total_weight = self._best_resolution = self._upside_down_balance = 0.0

    @property
    def is_challenged(self) -> bool:
        """Whether the latest reading contradicts the verdict, so that another one is needed."""
        return self._challenger is not None

    @property
    def is_upside_down(self) -> bool:
        return self._upside_down_balance > 0

    def add_reading(self, reading: LineReading, has_new_appearance: bool = False) -> None:
        """Count `reading`.

        Two consecutive confident readings of a different text replace all earlier votes. One is
        enough if the line `has_new_appearance`.
        """
        key, score = _get_best_key(reading)
        challenger, self._challenger = self._challenger, None
        if score >= CONFIDENT_SCORE and self._is_contradicted_by(key, reading.resolution):
            is_repeated = challenger is not None and _get_best_key(challenger)[0] == key
            if is_repeated or has_new_appearance:
                self.change_count += is_other_message(key, self.verdict.text or "")
                self._clear_votes()
                if challenger and is_repeated:
                    self._count_votes(challenger)
            else:
                self._challenger = reading
        if score >= _MIN_COUNTED_SCORE:
            self._count_votes(reading)
            self._update_verdict()

    def merge_vote(self, other: TextVote) -> None:
        """Add the votes of `other`, an earlier track of the same line."""
        _add_scaled(self._weights, other._weights, 1)
        _add_scaled(self._support, other._support, 1)
        self._total_weight += other._total_weight
        self._upside_down_balance += other._upside_down_balance
        self._best_resolution = max(self._best_resolution, other._best_resolution)
        self.verdict = max(self.verdict, other.verdict, key=lambda verdict: verdict.is_settled)
        self._update_verdict()

    def _is_contradicted_by(self, key: str, resolution: float) -> bool:
        current = normalise_text(self.verdict.text or "")
        is_comparable = resolution >= _MIN_CHANGE_RESOLUTION * self._best_resolution
        return is_comparable and key not in current and current not in key

    def _count_votes(self, reading: LineReading) -> None:
        _, score = _get_best_key(reading)
        decay = 1 - (1 - _DECAY) * score * min(
            reading.resolution / max(self._best_resolution, 1e-9), 1
        )
        self._weights = {text: weight * decay for text, weight in self._weights.items()}
        weight = reading.quality * score**4
        _add_scaled(self._weights, reading.probabilities, weight)
        _add_scaled(self._support, reading.probabilities, 1)
        self._total_weight = decay * self._total_weight + weight
        self._upside_down_balance += weight if reading.is_upside_down else -weight
        self._best_resolution = max(
            self._best_resolution, reading.resolution * (score >= CONFIDENT_SCORE)
        )

    def _update_verdict(self) -> None:
        self._weights = dict(Counter(self._weights).most_common(_MAX_CANDIDATES))
        self._support = {text: self._support[text] for text in self._weights}
        key_weights = sum_by_key(self._weights)
        if not key_weights or self._total_weight <= 0:
            return
        # `_weights` is in descending order, so each key gets its most frequent spelling.
        spellings = {normalise_text(text): text for text in reversed(self._weights)}
        # A line splits and merges as it nears. Readings of some of its words support the whole.
        keys = sorted(key_weights, key=key_weights.__getitem__, reverse=True)[:_MAX_COMPARED_KEYS]
        pairs = [
            (a, b) for a in keys for b in keys if a != b and is_fragment(spellings[a], spellings[b])
        ]

        def compute_total_weight(key: str) -> float:
            fragment_weight = sum(key_weights[part] for part, whole in pairs if whole == key)
            return key_weights[key] + min(fragment_weight, key_weights[key])

        key = max(keys, key=compute_total_weight)
        compatible_weight = sum(
            key_weights[a if b == key else b] for a, b in pairs if key in (a, b)
        )
        score = min(key_weights[key] / max(self._total_weight - compatible_weight, 1e-12), 1.0)
        support = sum_by_key(self._support)[key]
        verdict = Verdict(spellings[key], score, support, key_weights[key])
        # A sign blurs as it passes. Doubtful readings then replace no text that was settled.
        if score < get_min_score(spellings[key]):
            verdict = Verdict()
        is_extension = verdict.text and is_fragment(self.verdict.text or "", verdict.text)
        if (
            verdict.is_settled
            or not self.verdict.is_settled
            or (is_extension and score > _MIN_SETTLED_SCORE)
        ):
            self.verdict = verdict
        self.is_outvoted = bool(verdict.text) and verdict.text != self.verdict.text


def is_fragment(part: str, whole: str) -> bool:
    """Whether the words of `part` are consecutive words of `whole`, or all of them."""
    words = [normalise_text(word) for word in _WORD.findall(whole)]
    key = normalise_text(part)
    return any(key in accumulate(words[start:]) for start in range(len(words)))


def is_other_message(text: str, earlier: str) -> bool:
    """Whether `text` is neither a part of `earlier`, nor an extension or a respelling of it."""
    keys = normalise_text(text), normalise_text(earlier)
    if keys[0] in keys[1] or keys[1] in keys[0]:
        return False
    numbers, earlier_numbers = (re.findall(r"\d+", key) for key in keys)
    return numbers != earlier_numbers or SequenceMatcher(None, *keys).ratio() < _MIN_SIMILARITY


def _get_best_key(reading: LineReading) -> tuple[str, float]:
    return max(sum_by_key(reading.probabilities).items(), key=lambda item: item[1], default=("", 0))


def _add_scaled(sums: dict[str, float], values: dict[str, float], factor: float) -> None:
    for text, value in values.items():
        sums[text] = sums.get(text, 0) + factor * value
