"""Metrics of signs, line categories and reading. `docs/evaluation.md` defines them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..geometry import ConvexPolygons
from ..io.labels.parsing import locate_errors
from ..io.labels.sign_tables import LineLabel, PanelLabel, SpeedLimitLabel
from ..io.labels.signs import SignLabels
from ..texts import normalize_text
from .clips import score_clips
from .meaning import score_kinds, score_meaning, score_speeds
from .metrics import (
    MIN_DISC_WIDTH,
    Metrics,
    Record,
    collect_polygons,
    compute_f_metrics,
    compute_ratio,
)
from .sources import SourceIndex

_Label = TypeVar("_Label")
_MIN_PANEL_IOU = 0.6
_MIN_LINE_IOU = 0.5
_NUMBER = re.compile(r"[\d./:-]+")


def score_signs(
    labels: SignLabels,
    sign_records: Iterable[Record] | None = None,
    frame_rows: Iterable[Record] | None = None,
) -> dict[str, Metrics]:
    """Compute each group of metrics for which both labels and results are given.

    `sign_records` are the JSON objects of `--signs`. `frame_rows` are those of `-o`, for
    `categories` and `reading`.
    """
    scores: dict[str, Metrics] = {}
    if sign_records is not None:
        with locate_errors("sign records"):
            signs = _group_by_path(sign_records, labels.paths)
            if labels.clips:
                scores["clips"] = score_clips(_pair_by_path(labels.clips, signs))
            if labels.panels:
                scores["panels"] = _score_panels(_pair_by_path(labels.panels, signs))
            if labels.speed_limits:
                scores["limits"] = _score_limits(_pair_by_path(labels.speed_limits, signs))
            if any(sign.kind for signs_of_clip in labels.clips.values() for sign in signs_of_clip):
                scores["meaning"] = score_meaning(_pair_by_path(labels.clips, signs))
            if labels.speed_signs:
                scores["speeds"] = score_speeds(_pair_by_path(labels.speed_signs, signs))
            if any(line.kind for lines in labels.lines.values() for line in lines):
                rows = {
                    path: list(map(_list_sign_lines, records)) for path, records in signs.items()
                }
                scores["kinds"] = score_kinds(list(_match_lines(_pair_by_path(labels.lines, rows))))
    if frame_rows is not None and labels.lines:
        with locate_errors("frame results"):
            rows = _group_by_path(frame_rows, labels.lines)
            matches = list(_match_lines(_pair_by_path(labels.lines, rows)))
            scores["categories"] = _score_categories(matches)
            scores["reading"] = _score_reading(matches)
    return scores


def format_sign_scores(scores: Mapping[str, Metrics]) -> str:
    """Format one row for each group, such as `limits: read=0.920 wrong=0.000 discs=25`."""
    return "\n".join(
        f"{group}: " + " ".join(_format_metric(name, value) for name, value in metrics.items())
        for group, metrics in scores.items()
    )


def _format_metric(name: str, value: float) -> str:
    return f"{name}={value}" if isinstance(value, int) else f"{name}={value:.3f}"


def _list_sign_lines(record: Record) -> Record:
    """The lines of a sign as a frame's detections, each with the sign's kind."""
    return {"detections": [line | {"kind": record.get("kind")} for line in record["lines"]]}


def _group_by_path(records: Iterable[Record], paths: Iterable[Path]) -> dict[Path, list[Record]]:
    groups: dict[Path, list[Record]] = {path: [] for path in paths}
    index = SourceIndex(groups)
    for record in records:
        if path := index.find_path(record["source"]):
            groups[path].append(record)
    return groups


def _pair_by_path(
    labels: Mapping[Path, list[_Label]], records: Mapping[Path, list[Record]]
) -> list[tuple[list[_Label], list[Record]]]:
    return [(labels[path], records[path]) for path in labels]


def _score_panels(images: Iterable[tuple[list[PanelLabel], list[Record]]]) -> Metrics:
    """Panels may be labelled incompletely, so only a record on a labelled panel can be false."""
    label_count = false_count = match_count = 0
    arrow_results = []
    for labels, records in images:
        expected, reported = ConvexPolygons([x.polygon for x in labels]), collect_polygons(records)
        is_unmatched = np.ones(len(records), bool)
        for label, ious in zip(labels, expected.compute_iou(reported), strict=True):
            if (ious * is_unmatched).max(initial=0) >= _MIN_PANEL_IOU:
                index = int((ious * is_unmatched).argmax())
                is_unmatched[index] = False
                if label.arrows is not None:
                    arrow_results.append(set(records[index].get("arrows", ())) == label.arrows)
        is_on_label = expected.compute_intersections(reported).sum(axis=0) > reported.areas / 2
        label_count += len(labels)
        match_count += int((~is_unmatched).sum())
        false_count += int((is_unmatched & is_on_label).sum())
    return compute_f_metrics(
        compute_ratio(match_count, match_count + false_count),
        compute_ratio(match_count, label_count),
    ) | {"arrows": compute_ratio(sum(arrow_results), len(arrow_results)), "signs": label_count}


def _score_limits(images: Iterable[tuple[list[SpeedLimitLabel], list[Record]]]) -> Metrics:
    disc_count = read_count = wrong_count = 0
    for labels, records in images:
        discs = [label for label in labels if np.ptp(label.polygon[:, 0]) >= MIN_DISC_WIDTH]
        lines = [line for record in records for line in record["lines"]]
        reported = collect_polygons(lines)
        intersections = ConvexPolygons([x.polygon for x in discs]).compute_intersections(reported)
        for disc, is_inside in zip(discs, intersections > reported.areas / 2, strict=True):
            texts = {normalize_text(lines[i].get("text")) for i in np.flatnonzero(is_inside)}
            disc_count += 1
            read_count += disc.value in texts
            wrong_count += any(map(_NUMBER.fullmatch, texts - {disc.value}))
    return {
        "read": compute_ratio(read_count, disc_count),
        "wrong": compute_ratio(wrong_count, disc_count),
        "discs": disc_count,
    }


def _match_lines(
    images: Iterable[tuple[list[LineLabel], list[Record]]],
) -> Iterator[tuple[LineLabel, Record]]:
    """Yield each detected label with the detection of the highest IoU."""
    for labels, rows in images:
        detections = [detection for row in rows for detection in row["detections"]]
        expected = ConvexPolygons([label.polygon for label in labels])
        iou_matrix = expected.compute_iou(collect_polygons(detections))
        for label, ious in zip(labels, iou_matrix, strict=True):
            if ious.max(initial=0) >= _MIN_LINE_IOU:
                yield label, detections[ious.argmax()]


def _score_categories(matches: Sequence[tuple[LineLabel, Record]]) -> Metrics:
    """A detection without a category counts as `sign`."""
    pairs = [(label.category, detection.get("category", "sign")) for label, detection in matches]
    expected, reported = Counter(x for x, _ in pairs), Counter(x for _, x in pairs)
    correct = Counter(x for x, y in pairs if x == y)
    return compute_f_metrics(
        compute_ratio(correct["sign"], reported["sign"]),
        compute_ratio(correct["sign"], expected["sign"]),
    ) | {"plates": compute_ratio(correct["plate"], expected["plate"]), "lines": len(pairs)}


def _score_reading(matches: Sequence[tuple[LineLabel, Record]]) -> Metrics:
    """A detection without text is neither correct nor wrong."""
    line_count = correct_count = wrong_count = 0
    for label, detection in matches:
        if expected := normalize_text(label.text):
            reported = normalize_text(detection.get("text"))
            line_count += 1
            correct_count += reported == expected
            wrong_count += bool(reported) and reported != expected
    return {
        "correct": compute_ratio(correct_count, line_count),
        "wrong": compute_ratio(wrong_count, line_count),
        "lines": line_count,
    }
