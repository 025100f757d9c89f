"""Each stage's output as boxes, for stage images and for locating where a label was missed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..frame import crop_to_roi
from ..results import TextLine
from .detector import Detector
from .grouping.lines import compute_corners

_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


class StageTrace(NamedTuple):
    boxes: dict[str, np.ndarray]  # by stage, in order; each of shape (n, 4, 2)
    lines: list[TextLine]


def _compute_box_corners(
    left: np.ndarray, top: np.ndarray, width: np.ndarray, height: np.ndarray
) -> np.ndarray:
    return np.c_[left, top][:, None] + np.c_[width, height][:, None] * _UNIT_SQUARE


def _compute_region_corners(rows: np.ndarray, octave: int) -> np.ndarray:
    return (
        _compute_box_corners(rows["left"], rows["top"], rows["width"], rows["height"]) * 2**octave
    )


def _compute_character_corners(rows: np.ndarray) -> np.ndarray:
    width, height = rows["width"], rows["height"]
    return _compute_box_corners(rows["x"] - width / 2, rows["y"] - height / 2, width, height)


def trace_stages(detector: Detector, image: np.ndarray) -> StageTrace:
    """Detect the lines in `image`, and return each stage's boxes in frame coordinates."""
    region_corners = [
        _compute_region_corners(regions.rows, layer.octave)
        for layer, regions in detector.iterate_regions(image)
    ]
    analysis = detector.analyse(image)
    character_rows = np.concatenate([table.rows for table in analysis.characters])
    boxes = {
        "regions": np.concatenate(region_corners),
        "characters": _compute_character_corners(character_rows),
        "grouping": compute_corners(analysis.proposals.rows),
        "verifier": compute_corners(analysis.verified),
    }
    origin = crop_to_roi(image, detector.config.roi)[1]
    boxes = {stage: (corners + origin).astype(np.float32) for stage, corners in boxes.items()}
    return StageTrace(boxes, analysis.lines)
