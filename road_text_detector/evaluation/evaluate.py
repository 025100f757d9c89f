"""Evaluation of a detector, or of any detector's results file, on labelled frames."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..detection.detector import Detector
from ..detection.trace import trace_stages
from ..errors import InputError
from ..frame import convert_to_8_bit
from ..io.images.files import read_image
from ..io.labels import LabelledImage
from ..io.outputs.jsonl import read_results
from ..io.progress import show_progress
from .matching import DetectionMetrics, match_detections
from .report import Report
from .sources import SourceIndex


def evaluate_detector(
    frames: Sequence[LabelledImage],
    detector: Detector,
    protocol: str = "lines",
    report: Report | None = None,
) -> DetectionMetrics:
    """Run `detector` on `frames` and score it. Errors are added to `report`, if it is given."""
    metrics = DetectionMetrics()
    for frame in show_progress(frames, "evaluating", "frame"):
        image = convert_to_8_bit(read_image(frame.path))
        boxes, lines = trace_stages(detector, image) if report else (None, detector.detect(image))
        polygons = [line.polygon for line in lines]
        metrics.add(scores := match_detections(frame.labels, polygons, protocol))
        if report:
            report.add_frame(frame, image, polygons, scores, boxes)
    return metrics


def evaluate_results(
    frames: Sequence[LabelledImage],
    results: Path,
    protocol: str = "lines",
    report: Report | None = None,
) -> DetectionMetrics:
    """Score the JSONL file `results`. A frame without a row counts as having no detections."""
    polygons_by_path = _read_polygons(frames, results)
    metrics = DetectionMetrics()
    for frame in frames:
        polygons = polygons_by_path.get(frame.path, [])
        metrics.add(scores := match_detections(frame.labels, polygons, protocol))
        if report:
            report.add_frame(
                frame, convert_to_8_bit(read_image(frame.path)), polygons, scores, None
            )
    return metrics


def _read_polygons(frames: Sequence[LabelledImage], results: Path) -> dict[Path, list[np.ndarray]]:
    index = SourceIndex(frame.path for frame in frames)
    polygons_by_path: dict[Path, list[np.ndarray]] = {}
    for source, polygons in read_results(results):
        if path := index.find_path(source):
            if path in polygons_by_path:
                raise InputError(f"{results}: more than one row has a source named {path.stem}")
            polygons_by_path[path] = polygons
    if not polygons_by_path:
        raise InputError(f"{results}: no source matches a labelled image")
    return polygons_by_path
