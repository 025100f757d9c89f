"""Adds kind, value, conditions, roles and arrows to signs. It has no state."""

from __future__ import annotations

from dataclasses import replace

from ..config import Config
from ..results import Sign
from ..texts import split_words
from ..tracking.lines.history import MIN_SPEED_SCORE
from ..tracking.signs.snapshots import SignLayout, SignSnapshot, TrackedSigns
from . import vocabulary
from .kinds import SPEED_KINDS, classify_sign
from .layout import assign_columns, find_arrow
from .quantities import parse_distance, parse_speed
from .roles import assign_roles, find_exit_number, is_route_number

_MAX_HEADING_COUNT = 2
_MIN_END_SECONDS = 0.09


def interpret_signs(tracked: TrackedSigns, config: Config) -> TrackedSigns:
    """A meaning needs the text, so there is none without reading."""
    if not config.reading.enabled:
        return tracked

    def interpret(snapshot: SignSnapshot) -> SignSnapshot:
        return snapshot._replace(sign=interpret_sign(snapshot, config.signs.speed_unit))

    events = [event._replace(snapshot=interpret(event.snapshot)) for event in tracked.events]
    return TrackedSigns(list(map(interpret, tracked.signs)), events)


def interpret_sign(snapshot: SignSnapshot, speed_unit: str) -> Sign:
    sign = snapshot.sign
    if not any(line.category == "sign" for line in snapshot.lines):
        return sign
    texts = [
        x.text
        for x in sign.lines
        if x.text and (x.text_score >= MIN_SPEED_SCORE or not parse_speed(x.text))
    ]
    kind, value, unit = classify_sign(
        snapshot.kinds, texts, bool(sign.arrows), bool(sign.is_complete)
    )
    if kind == "speed_limit_end" and _is_brief(snapshot):
        return _omit_struck_values(sign)
    conditions = snapshot.plates
    if kind in SPEED_KINDS and value:
        unit = unit or (None if speed_unit == "unknown" else speed_unit)
        conditions = _list_qualifying_lines(sign, snapshot.layout) + conditions
    sign = replace(sign, kind=kind, value=value, unit=unit, conditions=conditions or None)
    if kind == "speed_limit_end" and not value:
        return _omit_struck_values(sign)
    if kind == "route":
        lines = [
            replace(x, role="route") if is_route_number(x.text or "") else x for x in sign.lines
        ]
        return replace(sign, lines=lines)
    return _interpret_directions(sign, snapshot) if kind == "direction" else sign


def _is_brief(snapshot: SignSnapshot) -> bool:
    """Whether a video has shown the sign for too short a time to tell a bar from glare."""
    interval_s = snapshot.last.interval_s
    return 0 < snapshot.last.time_s - snapshot.first.time_s + interval_s < _MIN_END_SECONDS


def _omit_struck_values(sign: Sign) -> Sign:
    lines = [
        replace(x, text=None, text_score=0.0) if parse_speed(x.text or "") else x
        for x in sign.lines
    ]
    return replace(sign, lines=lines, is_complete=all(line.text for line in lines))


def _list_qualifying_lines(sign: Sign, layout: SignLayout) -> list[str]:
    """A speed sign's other lines. Unread ones directly above the value are `SPEED LIMIT`."""
    texts = [line.text or "" for line in sign.lines]
    index = next(index for index, text in enumerate(texts) if parse_speed(text))
    value_box = layout.line_boxes[index]
    return [
        text
        for other_index, (text, box) in enumerate(zip(texts, layout.line_boxes, strict=True))
        if not parse_speed(text) and not box.compute_intersection(value_box) > box.area / 2
        if (
            not set(split_words(text))
            <= vocabulary.LIMIT_WORDS | vocabulary.END_WORDS | vocabulary.MINIMUM_WORDS
            if text
            else not 0 < index - other_index <= _MAX_HEADING_COUNT
        )
    ]


def _interpret_directions(sign: Sign, snapshot: SignSnapshot) -> Sign:
    layout = snapshot.layout
    texts, boxes = [line.text or "" for line in sign.lines], layout.line_boxes
    roles = assign_roles(texts, boxes, snapshot.roles)
    destinations = [box for box, role in zip(boxes, roles, strict=True) if role == "destination"]
    columns = assign_columns([*boxes, *(arrow.box for arrow in layout.arrows)], destinations)
    arrow_columns = list(zip(layout.arrows, columns[len(boxes) :], strict=True))
    lines = []
    for index in sorted(range(len(boxes)), key=columns.__getitem__):
        arrows = [arrow for arrow, column in arrow_columns if column == columns[index]]
        has_arrow = roles[index] in ("destination", "route", None)
        arrow = find_arrow(boxes[index], arrows or layout.arrows) if has_arrow else None
        lines.append(replace(sign.lines[index], role=roles[index], arrow=arrow))
    exits = {find_exit_number(line.text or "") for line in lines if line.role == "exit"} - {""}
    # A distance in a destination's row is that destination's, and not the junction's.
    distances = {
        parse_distance(text)
        for text, box in zip(texts, boxes, strict=True)
        if not any(other.top < box.centre.imag < other.bottom for other in destinations)
    } - {None}
    return replace(
        sign,
        lines=lines,
        exit=exits.pop() if len(exits) == 1 else None,
        distance_m=distances.pop() if len(distances) == 1 else None,
    )
