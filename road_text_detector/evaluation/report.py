"""An HTML report of false positives, and of missed labels with the stage that rejected them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..geometry import ConvexPolygons
from ..io.images.files import encode_image
from ..io.labels import LabelledImage
from ..visualization.html import render_template
from ..visualization.overlay import GREEN, GREY, RED, draw_boxes
from .matching import DetectionMetrics, MatchScores

_STAGE_DESCRIPTIONS = {
    "regions": "the label contains no region of character size",
    "characters": "the character classifier rejected all of its regions",
    "grouping": "no line proposal overlaps it",
    "verifier": "the verifier rejected its proposals, or refined them to another box",
    "threshold": "a matching line scored below the threshold, or was suppressed by NMS",
    "detector": "missing from a results file, which does not record stages",
}
_MAX_FIGURES_PER_SECTION = 300


def _find_rejecting_stage(label: np.ndarray, boxes: dict[str, np.ndarray]) -> str:
    """Return the stage after the last one whose `boxes` still cover the polygon `label`."""
    target = ConvexPolygons([label])
    height, low, high = target.compute_thickness(0), target.low[0], target.high[0]

    def select_boxes(stage: str) -> ConvexPolygons:
        centres = boxes[stage].mean(axis=1)
        return ConvexPolygons(boxes[stage][((centres >= low) & (centres <= high)).all(axis=1)])

    if (target.compute_iou(select_boxes("verifier")) >= 0.5).any():
        return "threshold"
    for stage, next_stage in (
        ("grouping", "verifier"),
        ("characters", "grouping"),
        ("regions", "characters"),
    ):
        candidates = select_boxes(stage)
        is_tall = (candidates.high - candidates.low).max(axis=1, initial=0) >= 0.4 * height
        if (
            is_tall & (target.compute_intersections(candidates)[0] >= 0.5 * candidates.areas)
        ).any():
            return next_stage
    return "regions"


class Report:
    """Collects crops of the errors, at most `_MAX_FIGURES_PER_SECTION` for each cause."""

    def __init__(self) -> None:
        self.miss_counts = dict.fromkeys(_STAGE_DESCRIPTIONS, 0)
        self._figures: dict[str, list[tuple[bytes, str]]] = defaultdict(list)
        self._error_counts: Counter[str] = Counter()

    def add_frame(
        self,
        frame: LabelledImage,
        image: np.ndarray,
        polygons: Sequence[np.ndarray],
        scores: MatchScores,
        boxes: dict[str, np.ndarray] | None,
    ) -> None:
        labels = [label for label in frame.labels if not label.ignored]
        layers = {
            GREY: [label.polygon for label in frame.labels if label.ignored],
            GREEN: [label.polygon for label in labels],
            RED: list(polygons),
        }
        errors = [("False positives", p, "") for p in compress(polygons, scores.detections == 0)]
        for label in compress(labels, scores.labels == 0):
            stage = _find_rejecting_stage(label.polygon, boxes) if boxes else "detector"
            self.miss_counts[stage] += 1
            errors.append((f"Missed at: {stage}", label.polygon, label.text))
        for heading, polygon, text in errors:
            self._error_counts[heading] += 1
            if len(self._figures[heading]) < _MAX_FIGURES_PER_SECTION:
                jpeg = encode_image(_render_crop(image, polygon, layers), ".jpg")
                self._figures[heading].append((jpeg, f"{frame.path.name} {text}"))

    def render_html(self, title: str, metrics: DetectionMetrics) -> str:
        stages = [
            (stage, count, _STAGE_DESCRIPTIONS[stage])
            for stage, count in self.miss_counts.items()
            if count or stage != "detector"
        ]
        sections = [
            (heading, self._error_counts[heading], figures)
            for heading, figures in sorted(self._figures.items(), reverse=True)
        ]
        return render_template(
            "error_report.html", title=title, metrics=metrics, stages=stages, sections=sections
        )


def _render_crop(
    image: np.ndarray, polygon: np.ndarray, layers: dict[tuple[int, int, int], list[np.ndarray]]
) -> np.ndarray:
    """Return a 300x130 crop centred on `polygon`, with the polygons of `layers` by colour."""
    size = np.array([300, 130])
    scale = min((size / (1.5 * np.ptp(polygon, axis=0) + 30)).min(), 3)
    offset = size / 2 - scale * polygon.mean(axis=0)
    matrix = np.c_[scale * np.eye(2), offset + (scale - 1) / 2]
    canvas = convert_to_bgr(cv2.warpAffine(image, matrix, size.tolist()))
    for colour, polygons in layers.items():
        draw_boxes(canvas, [scale * p + offset for p in polygons], colour)
    return canvas
