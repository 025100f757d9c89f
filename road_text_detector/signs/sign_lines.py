"""A sign's lines, from tracks that may be fragments or repeats of each other."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from ..geometry import Box
from ..recognition.fragments import is_fragment
from ..recognition.texts import is_other_message
from ..results import TextLine
from .line_history import LineHistory
from .reading_order import sort_reading_order

_DIRECTIONS = ("up", "up_right", "right", "down_right", "down", "down_left", "left", "up_left")
_MAX_OVERLAP = 0.45
_MAX_REPEAT_DISTANCE = 1.5
"""In line heights. The position of a line that is no longer detected drifts by about this much."""


def select_lines(
    histories: Sequence[LineHistory], visible: Collection[LineHistory]
) -> list[LineHistory]:
    """The lines that remain when each one suppresses the weaker ones that it repeats."""
    if all(history in visible for history in histories):
        return list(histories)
    selected: list[LineHistory] = []
    for history in sorted(histories, key=lambda h: _get_priority(h, h in visible), reverse=True):
        is_visible = history in visible
        if not (is_visible or history.reliable_text or history.detection_count >= 3):
            continue
        rivals = (other for other in selected if not (is_visible and other in visible))
        if not any(_is_repeat(history, other) for other in rivals):
            selected.append(history)
    return selected


def is_overwritten(undetected: LineHistory, visible: Sequence[LineHistory]) -> bool:
    """Whether other settled text now stands where the settled text of `undetected` was."""
    return undetected.text.is_settled and any(
        history.text.is_settled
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


def _is_repeat(history: LineHistory, other: LineHistory) -> bool:
    box, other_box = history.box, other.box
    if _are_overlapping(box, other_box):
        return True
    text, other_text = history.reliable_text, other.reliable_text
    if (
        not text
        or not other_text
        or not (is_fragment(text, other_text) or is_fragment(other_text, text))
    ):
        return False
    offset = box.centre - other_box.centre
    gap = abs(offset.real) - (box.width + other_box.width) / 2
    return max(abs(offset.imag), gap) < _MAX_REPEAT_DISTANCE * max(box.height, other_box.height)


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
