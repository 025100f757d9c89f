"""An `updated` event for every change of a sign's text, meaning or position."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...results import Sign, SignEvent

_REPORTED_FIELDS = (
    "kind", "value", "unit", "conditions", "exit", "distance_m", "position", "geo_position",
)  # fmt: skip


class UpdateDetector:
    def __init__(self) -> None:
        self._announced: dict[int, list[Any]] = {}

    def add_updates(self, signs: Sequence[Sign], events: Sequence[SignEvent]) -> list[SignEvent]:
        """`events`, and an update for each of `signs` that differs from its last event."""
        for event in events:
            self._announced[event.sign.id] = _summarize_sign(event.sign)
            if event.kind == "ended":
                del self._announced[event.sign.id]
        updates = []
        for sign in signs:
            if (summary := _summarize_sign(sign)) != self._announced[sign.id]:
                self._announced[sign.id] = summary
                updates.append(SignEvent("updated", sign))
        return [*events, *updates]


def _summarize_sign(sign: Sign) -> list[Any]:
    lines = [(line.text, line.role, line.arrow) for line in sign.lines if line.text]
    return [lines, *(getattr(sign, name) for name in _REPORTED_FIELDS)]
