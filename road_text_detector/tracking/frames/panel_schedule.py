"""When a stream's panels get their second search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...geometry import Box
from ...signs.panels.finder import Panel

_MAX_PANEL_COUNT = 12
_MIN_GROWTH = 1.05
_MIN_PERIOD_S, _MAX_PERIOD_S = 0.14, 1.0


@dataclass
class _SearchedPanel:
    box: Box
    """In the latest frame in which the panel was found."""
    searched_size: float
    searched_time_s: float


class PanelSchedule:
    """Decides which panels of a stream's frame to search: new, grown and long unsearched ones."""

    def __init__(self) -> None:
        self._entries: list[_SearchedPanel] = []

    def select_panels(self, panels: Sequence[Panel], time_s: float) -> list[Panel]:
        self._entries = [
            entry for entry in self._entries if 0 <= time_s - entry.searched_time_s < _MAX_PERIOD_S
        ]
        selected = []
        for panel in panels[:_MAX_PANEL_COUNT]:
            box = Box.enclose_polygon(panel.polygon)
            entry = max(self._entries, key=lambda e: _compute_overlap(e.box, box), default=None)
            if entry is None or _compute_overlap(entry.box, box) < 0.3:
                self._entries.append(_SearchedPanel(box, box.size, time_s))
                selected.append(panel)
                continue
            entry.box = box
            has_grown = box.size > _MIN_GROWTH * entry.searched_size
            if has_grown and time_s - entry.searched_time_s >= _MIN_PERIOD_S:
                entry.searched_size, entry.searched_time_s = box.size, time_s
                selected.append(panel)
        return selected


def _compute_overlap(first: Box, second: Box) -> float:
    return first.compute_intersection(second) / max(first.area, second.area)
