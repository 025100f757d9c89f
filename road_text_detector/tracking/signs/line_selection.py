"""A sign's lines, from tracks that may be fragments or repeats of each other."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from ...geometry import Box
from ...recognition.fragments import is_fragment, is_minor_extension
from ...texts import is_other_message, normalize_text
from .sign_line import SignLine

_MAX_OVERLAP = 0.45
_MAX_NON_TEXT_PROBABILITY = 0.1
_MAX_REPEAT_DISTANCE = 1.5
"""In line heights. The position of a line that is no longer detected drifts by about this much."""


def select_lines(lines: Sequence[SignLine], visible: Collection[SignLine]) -> list[SignLine]:
    """The lines that remain when each one suppresses the weaker ones that it repeats.

    A row from a panel's second search counts only once it is read, and never alone.
    """
    if all(line in visible for line in lines):
        return list(lines)
    if all(line.history for line in lines):
        return []
    texts = {line: text for line in lines if (text := line.text)}
    candidates = [
        line
        for line in lines
        if line in texts
        or line in visible
        or (not line.history and line.state.detection_count >= 3)
    ]
    candidates.sort(key=lambda x: _get_priority(x, x in visible), reverse=True)

    def list_others(line: SignLine, others: Iterable[SignLine]) -> Iterator[SignLine]:
        """Lines that are detected side by side are distinct."""
        return (other for other in others if not (line in visible and other in visible))

    selected: list[SignLine] = []
    for line in candidates:
        is_part = line in texts and any(
            _is_part(texts[line], texts[other]) and _are_near(line.box, other.box)
            for other in list_others(line, texts)
        )
        if not is_part and not any(_is_repeat(line, x) for x in list_others(line, selected)):
            selected.append(line)
    return selected


def are_all_read(selected: Collection[SignLine], lines: Iterable[SignLine]) -> bool:
    """Whether the `selected` lines cover those of `lines` that show text, but gave none."""
    return not any(
        line.state.read_count
        and line.state.non_text_probability < _MAX_NON_TEXT_PROBABILITY
        and not any(_are_overlapping(line.box, other.box) for other in selected)
        for line in lines
        if not line.text
    )


def is_overwritten(undetected: SignLine, visible: Sequence[SignLine]) -> bool:
    """Whether other settled text now stands where the settled text of `undetected` was."""
    return undetected.state.is_settled and any(
        line.state.is_settled
        and (line.state.change_count or not line.coexists_with(undetected))
        and _are_overlapping(line.box, undetected.box)
        and is_other_message(line.text, undetected.text)
        for line in visible
    )


def _are_overlapping(first: Box, second: Box) -> bool:
    return first.compute_intersection(second) > _MAX_OVERLAP * min(first.area, second.area)


def _get_priority(line: SignLine, is_visible: bool) -> tuple[float, ...]:
    text, result = line.text, line.state.vote
    weight = result.weight * len(text) * min(result.support, 3)
    return weight, is_visible, line.state.detection_count


def _is_part(text: str, whole: str) -> bool:
    """Whether `text` is some words of `whole`, or some letters. A part of a number is not."""
    key, whole_key = normalize_text(text), normalize_text(whole)
    is_within = key != whole_key and key in whole_key and not is_minor_extension(text, whole)
    return is_within and (key.isalpha() or is_fragment(text, whole))


def _is_repeat(line: SignLine, other: SignLine) -> bool:
    key, other_key = (normalize_text(x.text) for x in (line, other))
    if key and key == other_key:
        return _are_near(line.box, other.box)
    # Two rows come to overlap when one is no longer detected, and its position drifts.
    is_other_row = (
        bool(key and other_key)
        and line.coexists_with(other)
        and SequenceMatcher(None, key, other_key).find_longest_match().size < len(key) / 2
    )
    return _are_overlapping(line.box, other.box) and not is_other_row


def _are_near(first: Box, second: Box) -> bool:
    offset = first.centre - second.centre
    gap = abs(offset.real) - (first.width + second.width) / 2
    return max(abs(offset.imag), gap) < _MAX_REPEAT_DISTANCE * max(first.height, second.height)
