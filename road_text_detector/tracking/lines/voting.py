"""The text of one line, by a weighted vote over its readings."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from ...recognition.fragments import is_cut_from, is_fragment, is_minor_extension
from ...recognition.line_reader import CONFIDENT_SCORE, LineReading, sum_by_key
from ...texts import NUMBER, is_other_message, normalize_text

_MIN_SCORE, _MIN_NUMBER_SCORE = 0.5, 0.7
"""A wrong number, unlike a misspelt word, gives its reader no sign of the error."""
_DECAY = 0.9
"""The factor on earlier votes at each confident reading, so that no text is kept indefinitely."""
_MAX_CANDIDATES, _MAX_COMPARED_KEYS = 24, 5
_MIN_SETTLED_SUPPORT, _MIN_SETTLED_SCORE = 2.4, 0.8
_MIN_WHOLE_SUPPORT = 0.8
"""From this support, a line takes all the weight of its parts."""
_MIN_COUNTED_SCORE = 0.2
"""A reading below this score is treated as empty, so it never weakens an earlier one."""
_MIN_CHANGE_QUALITY = 0.4
"""A change of text is accepted only from crops with this fraction of the best quality yet."""


class VoteResult(NamedTuple):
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
        self._conflicting_reading: LineReading | None = None
        self._clear_votes()

    def _clear_votes(self) -> None:
        self.result = VoteResult()
        self.has_other_leader = False
        """Whether the result is kept although another text now leads."""
        self._weights: dict[str, float] = {}
        self._support: dict[str, float] = {}
        self._clearances: dict[str, tuple[float, float]] = {}
        """Of the latest reading of each text."""
        self._reading_weights: dict[str, float] = {}
        """The total weight of the readings whose best text has each key."""
        self._best_quality = self._upside_down_balance = 0.0

    @property
    def has_conflict(self) -> bool:
        """Whether the latest reading contradicts the result, so that another one is needed."""
        return self._conflicting_reading is not None

    @property
    def is_upside_down(self) -> bool:
        return self._upside_down_balance > 0

    def add_reading(self, reading: LineReading, has_new_appearance: bool = False) -> None:
        """Count `reading`.

        Two consecutive confident readings of a different text replace all earlier votes. One is
        enough if the line `has_new_appearance`.
        """
        key, score = _get_best_key(reading)
        conflicting, self._conflicting_reading = self._conflicting_reading, None
        if score >= CONFIDENT_SCORE and self._is_contradicted_by(key, reading):
            is_repeated = conflicting is not None and _get_best_key(conflicting)[0] == key
            if is_repeated or has_new_appearance:
                self.change_count += self._is_new_message(reading)
                self._clear_votes()
                if conflicting and is_repeated:
                    self._count_votes(conflicting)
            else:
                self._conflicting_reading = reading
        if score >= _MIN_COUNTED_SCORE:
            self._count_votes(reading)
            self._update_result()

    def _is_contradicted_by(self, key: str, reading: LineReading) -> bool:
        text = self.result.text
        return (
            text is not None
            and reading.quality >= _MIN_CHANGE_QUALITY * self._best_quality
            and not is_cut_from(key, reading.clearances, text)
            and not self._is_part(text, _get_best_text(reading))
        )

    def _is_new_message(self, reading: LineReading) -> bool:
        """False if `reading` only corrects a misreading, or adds words that were hidden."""
        text, earlier = _get_best_text(reading), self.result.text or ""
        is_extension = is_fragment(earlier, text)
        return self.result.is_settled and is_other_message(text, earlier) and not is_extension

    def _is_part(self, text: str, whole: str) -> bool:
        """Whether the readings of `text` showed only some words of the line `whole`."""
        clearances = self._clearances.get(text, (0.0, 0.0))
        is_part = is_fragment(text, whole) and not is_minor_extension(text, whole)
        return is_part and is_cut_from(text, clearances, whole)

    def _count_votes(self, reading: LineReading) -> None:
        key, score = _get_best_key(reading)
        decay = 1 - (1 - _DECAY) * score * min(reading.quality / max(self._best_quality, 1e-9), 1)
        self._weights = {text: weight * decay for text, weight in self._weights.items()}
        weight = reading.quality * score**4
        _add_scaled(self._weights, reading.probabilities, weight)
        _add_scaled(self._support, reading.probabilities, 1)
        self._clearances |= dict.fromkeys(reading.probabilities, reading.clearances)
        self._reading_weights = {k: w * decay for k, w in self._reading_weights.items()}
        _add_scaled(self._reading_weights, {key: weight}, 1)
        self._upside_down_balance += weight if reading.is_upside_down else -weight
        self._best_quality = max(self._best_quality, reading.quality * (score >= CONFIDENT_SCORE))

    def _update_result(self) -> None:
        self._weights = dict(Counter(self._weights).most_common(_MAX_CANDIDATES))
        self._support = {text: self._support[text] for text in self._weights}
        self._clearances = {text: self._clearances[text] for text in self._weights}
        self._reading_weights = dict(Counter(self._reading_weights).most_common(_MAX_CANDIDATES))
        result = self._find_leader()
        # A sign blurs as it passes. Unconfident readings then replace no text that was settled.
        is_extension = result.text and self._is_part(self.result.text or "", result.text)
        if (
            result.is_settled
            or not self.result.is_settled
            or (is_extension and result.score > _MIN_SETTLED_SCORE)
        ):
            self.result = result
        self.has_other_leader = bool(result.text) and result.text != self.result.text

    def _find_leader(self) -> VoteResult:
        key_weights, supports = sum_by_key(self._weights), sum_by_key(self._support)
        if not key_weights:
            return VoteResult()
        # `_weights` is in descending order, so each key gets its most frequent spelling.
        spellings = {normalize_text(text): text for text in reversed(self._weights)}
        # A line splits and merges as it nears. Readings of some of its words support the whole.
        keys = sorted(key_weights, key=key_weights.__getitem__, reverse=True)[:_MAX_COMPARED_KEYS]
        pairs = [
            (part, whole)
            for part in keys
            for whole in keys
            if part != whole and part in whole and self._is_part(spellings[part], spellings[whole])
        ]

        def compute_total_weight(key: str) -> float:
            fragment_weight = sum(key_weights[part] for part, whole in pairs if whole == key)
            max_weight = math.inf if supports[key] >= _MIN_WHOLE_SUPPORT else key_weights[key]
            return key_weights[key] + min(fragment_weight, max_weight)

        key = max(keys, key=compute_total_weight)
        # The parts of the leader neither confirm nor contradict it, nor do their alternatives.
        related = [a if b == key else b for a, b in pairs if key in (a, b)]
        total = sum(w for other, w in self._reading_weights.items() if other not in related)
        score = key_weights[key] / max(total, key_weights[key], 1e-12)
        if score < (_MIN_NUMBER_SCORE if NUMBER.search(key) else _MIN_SCORE):
            return VoteResult()
        return VoteResult(spellings[key], score, supports[key], key_weights[key])


def _get_best_key(reading: LineReading) -> tuple[str, float]:
    return max(sum_by_key(reading.probabilities).items(), key=lambda item: item[1], default=("", 0))


def _get_best_text(reading: LineReading) -> str:
    return max(reading.probabilities, key=reading.probabilities.__getitem__)


def _add_scaled(sums: dict[str, float], values: dict[str, float], factor: float) -> None:
    for text, value in values.items():
        sums[text] = sums.get(text, 0) + factor * value
