"""An HTML report of the frames with the most errors, and of the stage that rejected each label."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..geometry import Box, ConvexPolygons, warp_box
from ..io.images.files import encode_image
from ..io.labels import LabelledImage
from ..io.labels.label import UNTRANSCRIBED
from ..io.labels.polygons import make_box
from ..signs.images import encode_thumbnail
from ..visualization.html import render_template
from .matching import DetectionMetrics, MatchScores

_FALSE_POSITIVE = "false positive"
_CAUSE_DESCRIPTIONS = {
    _FALSE_POSITIVE: "a detection matches no label",
    "regions": "the label contains no region of character size",
    "characters": "the character classifier rejected all of its regions",
    "grouping": "no line proposal overlaps it",
    "verifier": "the verifier rejected its proposals, or refined them to another box",
    "threshold": "a matching line scored below the threshold, or was suppressed by NMS",
    "detector": "missing from a results file, which does not record stages",
}
_MAX_FRAME_COUNT, _MAX_CROPS_PER_FRAME = 300, 24
_MAX_FRAME_SIDE, _CROP_SIZE, _JPEG_QUALITY = 1280, (300, 130), 80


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


class _Error(NamedTuple):
    cause: str
    """`_FALSE_POSITIVE`, or the stage that rejected a label."""
    polygon: np.ndarray
    text: str


class _FrameErrors(NamedTuple):
    name: str
    size: tuple[int, int]
    jpeg: bytes
    layers: dict[str, list[np.ndarray]]
    """The polygons of the labels, the ignored labels and the detections."""
    errors: list[_Error]
    crops: list[bytes]
    """Of the first errors."""


class Report:
    """Keeps the `_MAX_FRAME_COUNT` frames that have the most errors, and counts all errors."""

    def __init__(self) -> None:
        self._cause_counts = dict.fromkeys(_CAUSE_DESCRIPTIONS, 0)
        self._frames: list[tuple[tuple[int, int], _FrameErrors]] = []
        """A heap, by error count. Of equal frames, the earlier one ranks higher."""
        self._error_frame_count = 0

    def add_frame(
        self,
        frame: LabelledImage,
        image: np.ndarray,
        polygons: Sequence[np.ndarray],
        scores: MatchScores,
        boxes: dict[str, np.ndarray] | None,
    ) -> None:
        labels = [label for label in frame.labels if not label.ignored]
        errors = []
        for label in compress(labels, scores.labels == 0):
            stage = _find_rejecting_stage(label.polygon, boxes) if boxes else "detector"
            text = "" if label.text == UNTRANSCRIBED else label.text
            errors.append(_Error(stage, label.polygon, text))
        for polygon in compress(polygons, scores.detections == 0):
            errors.append(_Error(_FALSE_POSITIVE, polygon, ""))
        for error in errors:
            self._cause_counts[error.cause] += 1
        self._error_frame_count += bool(errors)
        rank = len(errors), -self._error_frame_count
        is_full = len(self._frames) == _MAX_FRAME_COUNT
        if not errors or (is_full and rank < self._frames[0][0]):
            return
        layers = {
            "ignored": [label.polygon for label in frame.labels if label.ignored],
            "label": [label.polygon for label in labels],
            "detection": list(polygons),
        }
        crops = [_encode_crop(image, error.polygon) for error in errors[:_MAX_CROPS_PER_FRAME]]
        jpeg = encode_thumbnail(convert_to_bgr(image), _MAX_FRAME_SIDE, _JPEG_QUALITY)
        item = _FrameErrors(
            str(frame.path), (image.shape[1], len(image)), jpeg, layers, errors, crops
        )
        (heapq.heapreplace if is_full else heapq.heappush)(self._frames, (rank, item))

    def render_html(self, title: str, metrics: DetectionMetrics) -> str:
        causes = [
            (cause, count, _CAUSE_DESCRIPTIONS[cause])
            for cause, count in self._cause_counts.items()
            if count or cause != "detector"
        ]
        return render_template(
            "error_report.html",
            title=title,
            metrics=metrics,
            causes=causes,
            frames=[item for _, item in sorted(self._frames, reverse=True)],
            error_frame_count=self._error_frame_count,
            false_positive=_FALSE_POSITIVE,
            get_crop_box=_get_crop_box,
        )


def _get_crop_box(polygon: np.ndarray) -> Box:
    """A box around `polygon` with the aspect ratio of `_CROP_SIZE`, in the frame's pixels."""
    scale = min((_CROP_SIZE / (1.5 * np.ptp(polygon, axis=0) + 30)).min(), 3)
    centre, half_size = polygon.mean(axis=0), np.divide(_CROP_SIZE, 2 * scale)
    return Box(*(centre - half_size), *(centre + half_size))


def _encode_crop(image: np.ndarray, polygon: np.ndarray) -> bytes:
    crop = warp_box(image, make_box(*_get_crop_box(polygon)), _CROP_SIZE, cv2.INTER_LINEAR)
    return encode_image(convert_to_bgr(crop), ".jpg", _JPEG_QUALITY)
