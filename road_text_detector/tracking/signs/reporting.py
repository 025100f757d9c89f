"""Which of a sign's lines and texts are reported, and the sign's snapshot."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...enumerations import KINDS, Category
from ...geometry import Box
from ...recognition.fragments import is_fragment
from ...results import Sign
from ...texts import normalize_text
from ..lines.history import LineState, ReadingPolicy
from .line_selection import are_all_read, select_lines
from .orientation import arrange_sign
from .sign_line import SignLine
from .snapshots import LineSnapshot, SignSnapshot
from .track import SignTrack

_MIN_PLATE_FRAME_COUNT, _MIN_PLATE_PROBABILITY = 2, 0.25


class SignPolicy(NamedTuple):
    categories: Collection[Category]
    """Of the lines that form signs."""
    reading: ReadingPolicy | None

    def list_lines(self, track: SignTrack) -> list[SignLine]:
        """The lines of `track` that show it to be a sign, or that its own search has added."""
        return [
            line
            for line in track.lines.values()
            if line.state.line.category in self.categories and line.state.origin != "plate"
        ]

    def select_lines(self, track: SignTrack) -> list[SignLine]:
        """`list_lines` without fragments and repeats."""
        return select_lines(self.list_lines(track), set(track.visible))


class Message(NamedTuple):
    """A sign's reported lines, with the states that hold their texts."""

    states: dict[SignLine, LineState]
    number: int

    def list_texts(self) -> list[str]:
        return [state.reliable_text for state in self.states.values() if state.reliable_text]


def select_message(
    track: SignTrack, policy: SignPolicy, previous: Message | None = None
) -> Message:
    """The current message, unless it differs from `previous` only by fragments or weak readings."""
    message = Message(
        {line: line.state for line in policy.select_lines(track)}, track.message_count
    )
    if previous is None or sorted(message.list_texts()) == sorted(previous.list_texts()):
        return message
    states = message.states.values()
    texts = [
        x.reliable_text for x in states if x.reliable_text and (x.is_settled or x.change_count)
    ]
    earlier = previous.list_texts()
    if message.number == previous.number:
        is_new = any(not any(is_fragment(text, whole) for whole in earlier) for text in texts)
    else:
        is_new = bool(texts) and {*map(normalize_text, texts)} != {*map(normalize_text, earlier)}
    is_present = all(line in track.lines.values() for line in previous.states)
    is_outdated = not is_present and message.number == previous.number
    return message if is_new or is_outdated else previous


def compute_sign_score(states: Iterable[LineState]) -> float:
    """The probability that at least one line is a true detection of its category."""
    scores = (
        x.max_score * (x.sign_probability if x.line.category == "sign" else 1) for x in states
    )
    return 1.0 - math.prod(1 - score for score in scores)


def make_snapshot(
    track: SignTrack, policy: SignPolicy, message: Message, in_best_view: bool = False
) -> SignSnapshot:
    """The sign in its latest frame, or in its best one."""
    assert track.id is not None
    view, all_lines = (
        track.best_view if in_best_view else track.latest_view,
        policy.list_lines(track),
    )
    reported = [line for line, state in message.states.items() if state.is_text]
    states = [message.states[line] for line in reported]
    polygons = view.locate_lines(reported, track.latest_view)
    arrows = track.arrows.list_arrows(view.transform)
    order, layout = arrange_sign(Box.enclose_polygon(view.outline), states, polygons, arrows)
    lines = [
        replace(
            states[i].line, polygon=polygons[i], sign=track.id, text=states[i].reliable_text,
            text_score=states[i].vote.score if states[i].reliable_text else 0.0,
        )
        for i in order
    ]  # fmt: skip
    first, last, text_lines = track.first, track.last, [x for x in all_lines if x.state.is_text]
    is_complete = all(x.text for x in lines) and are_all_read(message.states, text_lines)
    images = None
    if in_best_view:
        images = track.image_selector.make_images([reported[i] for i in order], track.latest_view)
    sign = Sign(
        track.id, view.outline, compute_sign_score(message.states.values()), lines,
        list(dict.fromkeys(arrow.direction for arrow in layout.arrows)),
        view.frame, first.frame, last.frame, first.stamp_ns, last.stamp_ns,
        images, is_complete=is_complete if policy.reading else None,
    )  # fmt: skip
    detected = [
        LineSnapshot(
            x.state.line.category or "other",
            x.state.detection_count,
            x.polygon,
            x.views.list_views(),
        )
        for x in all_lines
        if not x.history
    ]
    kinds, plates = _pool_kinds(all_lines), _list_plates(track, policy)
    roles = [states[i].role_weights / states[i].role_weights.sum() for i in order]
    return SignSnapshot(sign, first, last, track.box, detected, layout, kinds, roles, plates)


def _pool_kinds(lines: Iterable[SignLine]) -> np.ndarray:
    weights = sum((line.state.kind_weights for line in lines), np.full(len(KINDS), 1e-6))
    return weights / weights.sum()


def _list_plates(track: SignTrack, policy: SignPolicy) -> list[str]:
    """The plates that have their own tracks, or else the one that `track`'s search has found."""
    min_count, texts = min(_MIN_PLATE_FRAME_COUNT, track.frame_count), []
    for plate, frame_count in track.plates.items():
        lines = sorted(
            select_lines([*plate.lines.values()], set(plate.visible)), key=lambda x: x.box.top
        )
        probability = _pool_kinds(lines)[KINDS.index("supplementary")]
        if frame_count >= min_count and probability >= _MIN_PLATE_PROBABILITY:
            texts.append(" ".join(line.text for line in lines if line.text))
    found = [x for x in track.lines.values() if x.state.origin == "plate"]
    if sum(line.state.detection_count for line in found) >= min_count:
        texts += [line.text for line in found if not any(texts)]
    return list(dict.fromkeys(filter(None, texts))) or texts[:1]
