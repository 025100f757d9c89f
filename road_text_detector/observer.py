"""The half of the pipeline that reads pixels. A batch run executes it in its workers."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .config import Config
from .detection.detector import Analysis, Detector
from .detection.regions.schedule import WHOLE_SEARCH
from .detection.stream.appearance import compute_descriptors
from .detection.stream.search import StreamSearch
from .detection.stream.thumbnails import compute_thumbnail
from .frame import convert_to_8_bit, crop_to_roi
from .nn.jit import log_compilation
from .results import SignImages, TextLine
from .signs.category.classifier import (
    MIN_SIGN_PROBABILITY,
    SIGN_INDEX,
    CategoryClassifier,
    find_private_lines,
)
from .signs.disc_search import Ring, RingFollower, find_rings
from .signs.images import extract_sign_images
from .signs.line_observer import LineObserver, ReadingState
from .signs.observations import FrameObservation, LineObservation
from .signs.panels.finder import Panel, PanelFinder
from .tracking.frames.context_cache import ContextCache, LineContext

_PANEL_WEIGHT = 0.5
_RING_SIGN_ODDS = 5.0


class StreamState(NamedTuple):
    """What the search of a camera's frame takes from the earlier frames."""

    search: StreamSearch
    rings: RingFollower
    contexts: ContextCache
    reading: ReadingState


class FrameObserver:
    """Runs the per-frame stages. It has no state of its own, so threads may share it."""

    def __init__(self, config: Config, with_images: bool = False) -> None:
        self.detector = Detector(config)
        self._config, self._with_images = config, with_images
        with log_compilation():
            self._classifier, self._panel_finder = CategoryClassifier(), PanelFinder()
            self._line_observer = (
                LineObserver(config, self._classifier) if config.reading.enabled else None
            )
            # This compiles the kernels now, and not at the first frame that has text.
            line = TextLine(np.array([(8, 8), (24, 8), (24, 16), (8, 16)], np.float32), 1.0)
            image = np.zeros((32, 32, 3), np.uint8)
            self._classifier.predict_probabilities(image, [line])
            self._panel_finder.find_panels(image, [line])
            compute_descriptors(image, [line])
            self.observe_frame(image)
            self.start_stream().search.compile_kernels(image)

    def start_stream(self) -> StreamState:
        return StreamState(
            StreamSearch(self.detector), RingFollower(), ContextCache(), ReadingState()
        )

    def observe_frame(
        self,
        image: np.ndarray,
        stamp_ns: int | None = None,
        stream: StreamState | None = None,
        frame_count: int = 1,
    ) -> FrameObservation:
        """Without `stream`, search the whole image. `frame_count` is 1 plus the dropped frames."""
        image = convert_to_8_bit(image)
        thumbnail = compute_thumbnail(image)
        if stream:
            analysis = stream.search.analyse_image(image, thumbnail, stamp_ns, frame_count)
        else:
            analysis = self.detector.analyse(image)
        start, reading_state = time.perf_counter(), stream.reading if stream else ReadingState()
        reading_state.advance_time(stamp_ns)
        found_rings = self._find_rings(image, stream, reading_state)
        lines, rings = _add_ring_proposals(analysis.lines, found_rings)
        height, width = image.shape[:2]
        if stream and (stream.search.part == WHOLE_SEARCH or not lines):
            stream.contexts.discard_context()
        items, panels, images, missed = [], [], [], []
        if lines:
            context = self._get_context(image, lines, rings, stream)
            items, panels = _list_observations(image, lines, context, analysis), context.panels
            images = self._extract_images(image, lines, panels) if self._with_images else []
            if self._line_observer:
                items = self._line_observer.add_crops(image, items, rings, context, reading_state)
                missed = self._line_observer.find_missed_rows(image, lines, context, reading_state)
        if stream:
            stream.search.discard_lines([item.line for item in items if item.is_non_text])
        seconds = analysis.seconds | {"signs": time.perf_counter() - start}
        return FrameObservation(
            width, height, stamp_ns, thumbnail, items, panels, images, seconds, missed
        )

    def _get_context(
        self,
        image: np.ndarray,
        lines: list[TextLine],
        rings: list[Ring | None],
        stream: StreamState | None,
    ) -> LineContext:
        if stream and (context := stream.contexts.pop_context(lines)):
            return context
        probabilities = self._classify_lines(image, lines, rings)
        is_private = find_private_lines(probabilities)
        panels = self._find_panels(image, lines, probabilities[:, SIGN_INDEX], is_private)
        context = LineContext(_pool_by_panel(probabilities, lines, panels), is_private, panels)
        if stream:
            stream.contexts.store_context(lines, context)
        return context

    def _find_rings(
        self, image: np.ndarray, stream: StreamState | None, state: ReadingState
    ) -> list[Ring]:
        """Only the recogniser can verify a ring, so there are none without it."""
        if not self._config.reading.enabled:
            return []
        window, (left, top) = crop_to_roi(image, self._config.roi)
        if stream:
            is_whole_search = state.start_ring_search(stream.search.part == WHOLE_SEARCH)
            found = stream.rings.find_rings(window, is_whole_search)
        else:
            found = find_rings(window)
        text = self._config.text
        rings = [ring._replace(x=ring.x + left, y=ring.y + top) for ring in found]
        lines = [ring.make_line() for ring in rings]
        non_text = state.check.find_non_text(image, lines, state.time_s)
        if stream:
            stream.rings.discard_rings([found[lines.index(line)] for line in non_text])
        return [
            ring
            for ring, line in zip(rings, lines, strict=True)
            if line not in non_text and text.min_height <= line.size[1] <= text.max_height
        ]

    def _classify_lines(
        self, image: np.ndarray, lines: list[TextLine], rings: list[Ring | None]
    ) -> np.ndarray:
        probabilities = self._classifier.predict_probabilities(image, lines).astype(np.float64)
        for row in (row for row, ring in zip(probabilities, rings, strict=True) if ring):
            row[SIGN_INDEX] *= _RING_SIGN_ODDS
            row /= row.sum()
        return probabilities

    def _find_panels(
        self,
        image: np.ndarray,
        lines: list[TextLine],
        sign_probabilities: np.ndarray,
        is_private: np.ndarray,
    ) -> list[Panel]:
        is_candidate = self._config.signs.include_other | (
            sign_probabilities >= MIN_SIGN_PROBABILITY
        )
        indices = np.flatnonzero(is_candidate & ~is_private).tolist()
        panels = self._panel_finder.find_panels(image, [lines[index] for index in indices])
        return [replace(p, line_indices=[indices[i] for i in p.line_indices]) for p in panels]

    def _extract_images(
        self, image: np.ndarray, lines: list[TextLine], panels: list[Panel]
    ) -> list[SignImages]:
        on_panel = {index for panel in panels for index in panel.line_indices}
        hidden = [line.polygon for index, line in enumerate(lines) if index not in on_panel]
        outlines = [panel.polygon for panel in panels]
        return extract_sign_images(image, outlines, [] if self._config.reading.plates else hidden)


def _list_observations(
    image: np.ndarray, lines: list[TextLine], context: LineContext, analysis: Analysis
) -> list[LineObservation]:
    """The `lines` that follow those of `analysis` are proposed by their rings."""
    rows = zip(
        lines, context.probabilities.tolist(), compute_descriptors(image, lines), strict=True
    )
    return [
        LineObservation(*row, origin="detector" if index < len(analysis.lines) else "ring")
        for index, row in enumerate(rows)
    ]


def _add_ring_proposals(
    lines: list[TextLine], rings: list[Ring]
) -> tuple[list[TextLine], list[Ring | None]]:
    """`lines`, followed by one for each ring that encloses none; and the ring of each line."""
    line_rings = [
        next((ring for ring in rings if ring.encloses_line(line)), None) for line in lines
    ]
    empty_rings = [ring for ring in rings if ring not in line_rings]
    return [*lines, *(ring.make_line() for ring in empty_rings)], [*line_rings, *empty_rings]


def _pool_by_panel(
    probabilities: np.ndarray, lines: list[TextLine], panels: list[Panel]
) -> np.ndarray:
    """Move the category probabilities of each line towards the mean of its panel."""
    pooled = probabilities.copy()
    for indices in (panel.line_indices for panel in panels if len(panel.line_indices) > 1):
        lengths = np.array([max(*lines[index].size, 1) for index in indices])
        mean = lengths @ pooled[indices] / lengths.sum()
        pooled[indices] += _PANEL_WEIGHT * (mean - pooled[indices])
    return pooled
