"""A second search of a sign's panel, enlarged and at full contrast, for lines that were missed."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..config import Roi, Text
from ..detection.detector import Detector
from ..frame import convert_to_bgr
from ..geometry import Box, Similarity
from ..results import TextLine
from .outlines import compute_depths
from .panels import Panel

_THRESHOLD = 0.2
_LINE_HEIGHT = 24
"""In pixels: a panel is scaled so that its smallest known line has this height."""
_MAX_SCALE, _MAX_AREA = 3.0, 400 * 300
_MARGIN = 0.5
"""In line heights."""
_MAX_KNOWN_FRACTION = 0.8
"""A line is new unless known ones cover this fraction of it."""
_MIN_GROWTH = 1.1
_MIN_PERIOD_S, _MAX_PERIOD_S = 0.14, 1.0


class PanelSearch:
    """It keeps no state between frames, and threads may share it."""

    def __init__(self, detector: Detector) -> None:
        config = detector.config
        verifier = replace(config.verifier, threshold=min(_THRESHOLD, config.verifier.threshold))
        runtime = replace(config.runtime, threads=1)
        self._text = config.text
        self._detector = Detector(
            replace(config, roi=Roi(), text=Text(), verifier=verifier, runtime=runtime),
            detector.model,
        )

    def find_lines(
        self, image: np.ndarray, panel: Panel, lines: Sequence[TextLine]
    ) -> list[TextLine]:
        """The lines on `panel` that are not among the frame's `lines`, or that extend one."""
        known = [lines[index] for index in panel.line_indices]
        height = min(min(line.size) for line in known)
        box, margin = Box.enclose_polygon(panel.polygon), _MARGIN * height
        left, top = (max(int(value - margin), 0) for value in box[:2])
        window = image[top : int(box.bottom + margin) + 1, left : int(box.right + margin) + 1]
        if not window.size:
            return []
        scale = min(_LINE_HEIGHT / height, _MAX_SCALE, (_MAX_AREA / window[..., 0].size) ** 0.5)
        enlarged = _enlarge_window(window, panel.polygon - (left, top), scale)
        to_frame = Similarity(1 / scale, complex(left, top))
        found = [
            replace(line, polygon=to_frame.transform_polygon(line.polygon))
            for line in self._detector.detect(enlarged)
        ]
        return [line for line in found if self._is_new(line, panel, known)]

    def _is_new(self, line: TextLine, panel: Panel, known: Sequence[TextLine]) -> bool:
        box = Box.enclose_polygon(line.polygon)
        boxes = [Box.enclose_polygon(other.polygon) for other in known]
        covered = max(box.compute_intersection(other) / min(box.height, other.height) for other in boxes)
        return (
            covered < _MAX_KNOWN_FRACTION * box.width
            and line.is_vertical == statistics.mode(other.is_vertical for other in known)
            and self._text.min_height <= min(line.size) <= self._text.max_height
            and compute_depths(panel.polygon.astype(np.float64), np.array([line.centre]))[0] > 0
        )


def _enlarge_window(window: np.ndarray, outline: np.ndarray, scale: float) -> np.ndarray:
    """`window` in grey at `scale`, with the range of the pixels inside `outline` stretched."""
    grey = cv2.cvtColor(convert_to_bgr(window), cv2.COLOR_BGR2GRAY)
    mask = cv2.fillConvexPoly(np.zeros_like(grey), outline.round().astype(np.int32), (255,))
    low, high, _, _ = cv2.minMaxLoc(cv2.blur(grey, (3, 3)), mask)
    gain = 200 / max(high - low, 10)
    grey = cv2.addWeighted(grey, gain, grey, 0, 28 - gain * low)
    interpolation = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=interpolation)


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
        for panel in panels:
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
