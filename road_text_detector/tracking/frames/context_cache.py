"""Reuses a frame's categories and panels in the next one, if its lines have only moved."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...results import TextLine
from ...signs.arrows import Arrow
from ...signs.context import LineContext
from ...signs.panels.finder import Panel

_MAX_SIZE_CHANGE = 0.2
"""As a fraction of the line's height, or of a third of a longer side."""


class ContextCache:
    """An entry serves one frame. Signs join or split after three, so one wrong panel moves none."""

    def __init__(self) -> None:
        self._entry: tuple[list[TextLine], LineContext] | None = None

    def store_context(self, lines: list[TextLine], context: LineContext) -> None:
        self._entry = lines, context

    def discard_context(self) -> None:
        self._entry = None

    def pop_context(self, lines: list[TextLine]) -> LineContext | None:
        """The stored context, moved to `lines`, if those are its lines in the same order."""
        entry, self._entry = self._entry, None
        if entry is None or len(entry[0]) != len(lines):
            return None
        previous, context = entry
        if not all(map(_has_only_moved, previous, lines)):
            return None
        panels = [_move_panel(panel, previous, lines) for panel in context.panels]
        return context._replace(panels=panels)


def _has_only_moved(previous: TextLine, line: TextLine) -> bool:
    height = min(line.size)
    return math.dist(previous.centre, line.centre) < 2 * height and all(
        abs(old - new) < _MAX_SIZE_CHANGE * max(height, new / 3)
        for old, new in zip(previous.size, line.size, strict=True)
    )


def _move_panel(panel: Panel, previous: list[TextLine], lines: list[TextLine]) -> Panel:
    if not panel.is_outlined:
        return replace(panel, polygon=lines[panel.line_indices[0]].polygon)
    shifts = [complex(*lines[i].centre) - complex(*previous[i].centre) for i in panel.line_indices]
    shift = sum(shifts) / len(shifts)
    offsets = [shift.real, shift.imag] * 2
    arrows = [
        Arrow(x.direction, *np.add([x.box, x.region_box], offsets).tolist()) for x in panel.arrows
    ]
    return replace(panel, polygon=panel.polygon + np.array(offsets[:2], np.float32), arrows=arrows)
