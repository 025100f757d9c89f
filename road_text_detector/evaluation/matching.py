"""Matching of detected lines to labels under each protocol, and precision, recall and F."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry import ConvexPolygons
from ..io.labels import Label
from .metrics import compute_f_score, compute_ratio

FRAGMENT_SCORE = 0.8
"""The score of a line that is split into fragments, or of labels merged into one detection."""


class MatchScores(NamedTuple):
    """One frame's match scores, from 0 to 1, for each non-ignored label and each detection."""

    labels: np.ndarray
    detections: np.ndarray  # NaN for an unmatched detection on ignored labels


@dataclass
class DetectionMetrics:
    """Counts and score sums accumulated over frames."""

    frame_count: int = 0
    label_count: int = 0
    detection_count: int = 0
    false_positive_count: int = 0
    label_score_sum: float = 0.0
    detection_score_sum: float = 0.0

    def add(self, scores: MatchScores) -> None:
        self.frame_count += 1
        self.label_count += len(scores.labels)
        self.detection_count += int(np.isfinite(scores.detections).sum())
        self.false_positive_count += int((scores.detections == 0).sum())
        self.label_score_sum += float(scores.labels.sum())
        self.detection_score_sum += float(np.nansum(scores.detections))

    @property
    def precision(self) -> float:
        return compute_ratio(self.detection_score_sum, self.detection_count)

    @property
    def recall(self) -> float:
        return compute_ratio(self.label_score_sum, self.label_count)

    @property
    def f_score(self) -> float:
        return compute_f_score(self.precision, self.recall)

    def __str__(self) -> str:
        return (
            f"P={self.precision:.3f} R={self.recall:.3f} F={self.f_score:.3f} "
            f"labels={self.label_count} detections={self.detection_count}"
        )


def match_detections(
    labels: Sequence[Label], polygons: Sequence[np.ndarray], protocol: str = "lines"
) -> MatchScores:
    """Score one frame. `protocol` is lines, strict, report or icdar2003: see docs/evaluation.md."""
    expected = ConvexPolygons([label.polygon for label in labels if not label.ignored])
    detections = ConvexPolygons(polygons)
    if protocol == "icdar2003":
        similarity = expected.compute_box_match(detections)
        scores = MatchScores(similarity.max(axis=1, initial=0), similarity.max(axis=0, initial=0))
    elif protocol == "report":
        scores = _match_one_to_one(expected.compute_box_match(detections), 0.7)
    else:
        scores = _match_one_to_one(expected.compute_iou(detections), 0.5)
    if protocol == "lines":
        _match_fragments(expected, scores.labels, detections, scores.detections)
        _match_fragments(detections, scores.detections, expected, scores.labels)
    is_unmatched = scores.detections < (0.5 if protocol == "icdar2003" else 1e-9)
    scores.detections[is_unmatched & find_ignored_detections(labels, detections)] = np.nan
    return scores


def find_ignored_detections(labels: Sequence[Label], detections: ConvexPolygons) -> np.ndarray:
    """Return a mask of the detections with more than half of their area on ignored labels."""
    ignored = ConvexPolygons([label.polygon for label in labels if label.ignored])
    return ignored.compute_intersections(detections).sum(axis=0) > detections.areas / 2


def _match_one_to_one(similarity: np.ndarray, min_similarity: float) -> MatchScores:
    """Match greedily, in descending order of `similarity`, of shape (labels, detections)."""
    scores = MatchScores(np.zeros(similarity.shape[0]), np.zeros(similarity.shape[1]))
    for _, i, j in sorted(
        ((similarity[i, j], i, j) for i, j in np.argwhere(similarity >= min_similarity))
    )[::-1]:
        if not scores.labels[i] and not scores.detections[j]:
            scores.labels[i] = scores.detections[j] = 1
    return scores


def _match_fragments(
    targets: ConvexPolygons,
    target_scores: np.ndarray,
    parts: ConvexPolygons,
    part_scores: np.ndarray,
) -> None:
    """Set the scores of unmatched `targets` and of the `parts` that are their fragments."""
    is_inside = targets.compute_intersections(parts) > parts.areas / 2
    for index in np.flatnonzero(target_scores == 0):
        indices = np.flatnonzero(is_inside[index] & (part_scores == 0))
        if is_fragmented_match(targets.hulls[index], parts, indices):
            target_scores[index] = part_scores[indices] = FRAGMENT_SCORE


def is_fragmented_match(target: np.ndarray, parts: ConvexPolygons, indices: np.ndarray) -> bool:
    """Whether two or more `parts`, selected by `indices`, are collinear and match `target`."""
    if len(indices) < 2:
        return False
    union = ConvexPolygons([np.concatenate([parts.hulls[i] for i in indices])])
    return bool(
        union.compute_thickness(0) <= 1.6 * max(parts.compute_thickness(i) for i in indices)
        and parts.areas[indices].sum() >= union.areas[0] / 2
        and union.compute_iou(ConvexPolygons([target]))[0, 0] >= 0.5
    )
