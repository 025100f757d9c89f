"""A sign's lines, from tracks that may be fragments or repeats of each other."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from ...geometry import Box
from ...recognition.fragments import is_fragment, is_minor_extension
from ...recognition.texts import is_other_message, normalise_text
from ...results import TextLine
from ...signs.reading_order import sort_reading_order
from ..lines.history import LineHistory

_DIRECTIONS = ("up", "up_right", "right", "down_right", "down", "down_left", "left", "up_left")
_MAX_OVERLAP = 0.45
_MAX_NON_TEXT_PROBABILITY = 0.1
_MAX_REPEAT_DISTANCE = 1.5
"""In line heights. The position of a line that is no longer detected drifts by about this much."""


def select_lines(
    histories: Sequence[LineHistory], visible: Collection[LineHistory]
) -> list[LineHistory]:
    """The lines that remain when each one suppresses the weaker ones that it repeats.

    A row from a panel's second search counts only once it is read, and never alone.
    """
    if all(history in visible for history in histories):
        return list(histories)
    if all(history.origin == "panel" for history in histories):
        return []
    texts = {history: text for history in histories if (text := history.reliable_text)}
    candidates = [
        history
        for history in histories
        if history in texts
        or history in visible
        or (history.origin != "panel" and history.detection_count >= 3)
    ]
    candidates.sort(key=lambda h: _get_priority(h, h in visible), reverse=True)

    def list_others(history: LineHistory, others: Iterable[LineHistory]) -> Iterator[LineHistory]:
        """Lines that are detected side by side are distinct."""
        return (other for other in others if not (history in visible and other in visible))

    selected: list[LineHistory] = []
    for history in candidates:
        is_part = history in texts and any(
            _is_part(texts[history], texts[other]) and _are_near(history.box, other.box)
            for other in list_others(history, texts)
        )
        if not is_part and not any(_is_repeat(history, x) for x in list_others(history, selected)):
            selected.append(history)
    return selected


def are_all_read(selected: Collection[LineHistory], histories: Iterable[LineHistory]) -> bool:
    """Whether the `selected` lines have text, and cover the other `histories` that show some."""
    return all(history.reliable_text for history in selected) and not any(
        history.text.read_count
        and history.text.non_text_probability < _MAX_NON_TEXT_PROBABILITY
        and not any(_are_overlapping(history.box, other.box) for other in selected)
        for history in histories
        if not history.reliable_text
    )


def is_overwritten(undetected: LineHistory, visible: Sequence[LineHistory]) -> bool:
    """Whether other settled text now stands where the settled text of `undetected` was."""
    return undetected.text.is_settled and any(
        history.text.is_settled
        and (history.text.vote.change_count or not history.coexists_with(undetected))
        and _are_overlapping(history.box, undetected.box)
        and is_other_message(history.reliable_text or "", undetected.reliable_text or "")
        for history in visible
    )


def _are_overlapping(first: Box, second: Box) -> bool:
    return first.compute_intersection(second) > _MAX_OVERLAP * min(first.area, second.area)


def _get_priority(history: LineHistory, is_visible: bool) -> tuple[float, ...]:
    text, result = history.reliable_text or "", history.text.vote.result
    weight = result.weight * len(text) * min(result.support, 3)
    return weight, is_visible, history.detection_count


def _is_part(text: str, whole: str) -> bool:
    """Whether `text` is some words of `whole`, or some letters. A part of a number is not."""
    key, whole_key = normalise_text(text), normalise_text(whole)
    is_within = key != whole_key and key in whole_key and not is_minor_extension(text, whole)
    return is_within and (key.isalpha() or is_fragment(text, whole))


def _is_repeat(history: LineHistory, other: LineHistory) -> bool:
    key, other_key = (normalise_text(x.reliable_text or "") for x in (history, other))
    if key and key == other_key:
        return _are_near(history.box, other.box)
    # Two rows come to overlap when one is no longer detected, and its position drifts.
    is_other_row = (
        bool(key and other_key)
        and history.coexists_with(other)
        and SequenceMatcher(None, key, other_key).find_longest_match().size < len(key) / 2
    )
    return _are_overlapping(history.box, other.box) and not is_other_row


def _are_near(first: Box, second: Box) -> bool:
    offset = first.centre - second.centre
    gap = abs(offset.real) - (first.width + second.width) / 2
    return max(abs(offset.imag), gap) < _MAX_REPEAT_DISTANCE * max(first.height, second.height)


def count_quarter_turns(histories: Sequence[LineHistory]) -> int:
    """The clockwise rotation of a sign in the image, from the direction in which its text reads."""
    turns = {
        history.line.is_vertical + 2 * history.text.vote.is_upside_down
        for history in histories
        if history.text.vote.result.text
    }
    return turns.pop() if len(turns) == 1 else 0


def orient_sign(
    lines: Sequence[TextLine], arrows: Sequence[str], quarter_turns: int
) -> tuple[list[TextLine], list[str]]:
    """`lines` in reading order, and the directions of `arrows` on the upright sign."""
    polygons = [line.polygon for line in lines]
    if quarter_turns:
        cos, sin = math.cos(quarter_turns * math.pi / 2), math.sin(quarter_turns * math.pi / 2)
        rotation = np.array([(cos, -sin), (sin, cos)])
        polygons = [np.roll(polygon, -quarter_turns, axis=0) @ rotation for polygon in polygons]
    directions = [_DIRECTIONS[_DIRECTIONS.index(arrow) - 2 * quarter_turns] for arrow in arrows]
    return [lines[index] for index in sort_reading_order(polygons)], directions
