"""What reading takes from a frame's pixels: crops, a panel's missed lines, and the veto."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..config import Config
from ..detection.stream.appearance import compute_descriptors
from ..recognition.crops import LineCrop, extract_crop, is_truncated
from ..recognition.recogniser import get_crop_height, load_built_in_recogniser
from ..results import TextLine
from ..tracking.clock import StreamClock
from ..tracking.frames.context_cache import LineContext
from ..tracking.frames.panel_schedule import PanelSchedule
from .category.classifier import (
    MIN_SIGN_PROBABILITY,
    SIGN_INDEX,
    CategoryClassifier,
    find_private_lines,
)
from .disc_search import Ring
from .observations import LineObservation
from .panels.finder import Panel
from .panels.rows import find_missed_rows
from .text_check import TextCheck

_MAX_SPEED_VALUE_ASPECT = 1.7
_MAX_SEARCHED_PANELS = 12
_RING_SEARCH_PERIOD_S = 0.29


@dataclass
class ReadingState:
    """What a stream's frame takes from the earlier ones."""

    clock: StreamClock = field(default_factory=StreamClock)
    time_s: float = 0.0
    ring_search_time_s: float = 0.0
    panels: PanelSchedule = field(default_factory=PanelSchedule)
    check: TextCheck = field(default_factory=TextCheck)

    def advance_time(self, stamp_ns: int | None) -> None:
        interval_count = self.clock.count_intervals(stamp_ns)
        if interval_count is None:
            self.panels, self.check = PanelSchedule(), TextCheck()
        self.time_s += (interval_count or 1) * self.clock.interval_s

    def start_ring_search(self, is_forced: bool) -> bool:
        """Whether this frame is searched whole for rings. A disc is in view for seconds."""
        is_due = is_forced or self.time_s - self.ring_search_time_s >= _RING_SEARCH_PERIOD_S
        self.ring_search_time_s = self.time_s if is_due else self.ring_search_time_s
        return is_due


class LineObserver:
    """It has no state of its own, so threads may share it."""

    def __init__(self, config: Config, classifier: CategoryClassifier) -> None:
        self._config, self._classifier = config, classifier
        load_built_in_recogniser()

    def add_crops(
        self,
        image: np.ndarray,
        items: Sequence[LineObservation],
        rings: Sequence[Ring | None],
        context: LineContext,
        state: ReadingState,
    ) -> list[LineObservation]:
        """`items`, each with its crop if it may be read, and otherwise with the veto."""
        are_read = [
            self._may_read(item, is_private)
            for item, is_private in zip(items, context.is_private, strict=True)
        ]
        unread = [item.line for item, is_read in zip(items, are_read, strict=True) if not is_read]
        non_text = state.check.find_non_text(image, unread, state.time_s)
        return [
            replace(item, crop=self._extract_crop(image, item.line, ring))
            if is_read
            else replace(item, is_non_text=item.line in non_text)
            for item, ring, is_read in zip(items, rings, are_read, strict=True)
        ]

    def find_missed_rows(
        self, image: np.ndarray, lines: list[TextLine], context: LineContext, state: ReadingState
    ) -> list[list[LineObservation]]:
        """For each panel of `context`, the further lines that a second search finds on it."""
        panels = [
            panel
            for panel in context.panels
            if panel.is_outlined
            and context.probabilities[panel.line_indices, SIGN_INDEX].max() >= MIN_SIGN_PROBABILITY
        ]
        due = state.panels.select_panels(panels[:_MAX_SEARCHED_PANELS], state.time_s)
        return [
            self._search_panel(image, panel, lines, context) if panel in due else []
            for panel in context.panels
        ]

    def _search_panel(
        self, image: np.ndarray, panel: Panel, lines: list[TextLine], context: LineContext
    ) -> list[LineObservation]:
        text, known = self._config.text, [lines[index] for index in panel.line_indices]
        rows = [
            row
            for row in find_missed_rows(image, panel.polygon, known)
            if text.min_height <= row.size[1] <= text.max_height
        ]
        if not rows:
            return []
        probabilities = context.probabilities[panel.line_indices].mean(axis=0).tolist()
        are_private = find_private_lines(self._classifier.predict_probabilities(image, rows))
        return [
            LineObservation(row, probabilities, descriptor, self._extract_crop(image, row), "panel")
            for row, descriptor, is_private in zip(
                rows, compute_descriptors(image, rows), are_private, strict=True
            )
            if not is_private
        ]

    def _may_read(self, item: LineObservation, is_private: bool) -> bool:
        if is_private:
            return self._config.reading.plates
        may_be_sign = item.probabilities[SIGN_INDEX] >= MIN_SIGN_PROBABILITY
        return may_be_sign or self._config.signs.include_other

    def _extract_crop(
        self, image: np.ndarray, line: TextLine, ring: Ring | None = None
    ) -> LineCrop | None:
        """None if the frame's border cuts the line: a part would be taken for the whole."""
        if is_truncated(line, image.shape[1::-1]):
            return None
        row_count = get_crop_height(self._config.reading)
        return extract_crop(image, _select_crop_box(line, ring), bool(ring), row_count)


def _select_crop_box(line: TextLine, ring: Ring | None) -> TextLine:
    """A detected box often takes in part of the ring, which is then read as a digit."""
    (width, height), (x, y) = line.size, line.centre
    is_central = ring and abs(complex(x - ring.x, y - ring.y)) < 0.25 * ring.radius
    is_short = (
        not line.is_vertical and abs(line.theta) < 0.3 and width < _MAX_SPEED_VALUE_ASPECT * height
    )
    return ring.make_line() if ring and is_central and is_short else line
