"""The `clips` metrics: whether each sign of a video is reported once, with its exact text."""

from __future__ import annotations

from collections.abc import Iterable

from ..io.labels.clips import ClipSignLabel
from ..texts import normalize_text, split_words
from .metrics import Metrics, Record, compute_f_metrics, compute_ratio


class _SignMatcher:
    """A labelled sign's words, each of which can be matched by only one reported line."""

    def __init__(self, label: ClipSignLabel) -> None:
        self.label = label
        required_words = _list_words(label.lines)
        self.required_count = len(required_words)
        self.record_indices: set[int] = set()
        # The required words come first. A matched word is replaced by None.
        self._words: list[str | None] = [*required_words, *_list_words(label.optional_lines)]

    @property
    def matched_required_count(self) -> int:
        return self._words[: self.required_count].count(None)

    def match_line(self, text: str, record_index: int) -> bool:
        """Match the first run of unmatched words whose concatenation is `text`, if there is one."""
        for start in range(len(self._words)):
            remainder = text
            for stop, word in enumerate(self._words[start:], start + 1):
                if word is None or not remainder.startswith(word):
                    break
                if not (remainder := remainder.removeprefix(word)):
                    self._words[start:stop] = [None] * (stop - start)
                    self.record_indices.add(record_index)
                    return True
        return False


def score_clips(clips: Iterable[tuple[list[ClipSignLabel], list[Record]]]) -> Metrics:
    """Score each video's labels against its sign records."""
    all_signs: list[_SignMatcher] = []
    line_count = correct_count = 0
    for labels, records in clips:
        all_signs += (signs := [_SignMatcher(label) for label in labels])
        for index, record in enumerate(records):
            visible = _find_visible_signs(signs, record["first_frame"], record["last_frame"])
            texts = [text for line in record["lines"] if (text := normalize_text(line.get("text")))]
            # A record without text counts as one false line if no labelled sign is visible.
            line_count += len(texts) if texts or visible else 1
            for text in texts:
                # Signs that this record has already matched have priority.
                candidates = sorted(visible, key=lambda sign: index not in sign.record_indices)
                correct_count += any(sign.match_line(text, index) for sign in candidates)
    word_count = sum(sign.required_count for sign in all_signs)
    recall = compute_ratio(sum(sign.matched_required_count for sign in all_signs), word_count)
    record_counts = [len(sign.record_indices) for sign in all_signs if sign.record_indices]
    return compute_f_metrics(compute_ratio(correct_count, line_count), recall) | {
        "once": compute_ratio(record_counts.count(1), len(record_counts)),
        "words": word_count,
        "lines": line_count,
    }


def _list_words(lines: list[str]) -> list[str]:
    return [word for line in lines for word in split_words(line)]


def _find_visible_signs(signs: list[_SignMatcher], first: int, last: int) -> list[_SignMatcher]:
    """Return the signs visible in frames `first` to `last`, by their end's distance from `last`."""
    visible = (x for x in signs if x.label.first_frame <= last and x.label.last_frame >= first)
    return sorted(visible, key=lambda sign: abs(sign.label.last_frame - last))
