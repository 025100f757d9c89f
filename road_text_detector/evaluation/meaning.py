"""Metrics of kinds, values, roles and arrows. `docs/evaluation.md` defines them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..geometry import ConvexPolygons
from ..io.labels.clips import ClipSignLabel
from ..io.labels.sign_tables import LineLabel, SpeedSignLabel
from ..texts import normalize_text
from .metrics import (
    MIN_DISC_WIDTH,
    Metrics,
    Record,
    collect_polygons,
    compute_f_score,
    compute_ratio,
)

_LIMIT_KINDS = ("speed_limit", "speed_limit_end")
_FRAME_TOLERANCE = 5
_MIN_COVERED_FRACTION = 0.25


def _compute_accuracy(results: Sequence[bool]) -> float:
    return compute_ratio(sum(results), len(results))


def score_meaning(clips: Iterable[tuple[list[ClipSignLabel], list[Record]]]) -> Metrics:
    """Score each video's labels against its sign records."""
    are_new: list[bool] = []
    are_found: list[bool] = []
    kinds: list[bool] = []
    arrows: list[bool] = []
    false_count = 0
    for labels, records in clips:
        claimed: set[int] = set()
        for record in records:
            first, last = (
                record["first_frame"] - _FRAME_TOLERANCE,
                record["last_frame"] + _FRAME_TOLERANCE,
            )
            visible = {
                i: x
                for i, x in enumerate(labels)
                if x.first_frame <= last and x.last_frame >= first
            }
            if record.get("kind") in _LIMIT_KINDS:
                claim = record["kind"], record.get("value")
                equal = [i for i, label in visible.items() if (label.kind, label.value) == claim]
                unclaimed = sorted(set(equal) - claimed, key=lambda i: (not labels[i].lines, i))
                claimed.update(unclaimed[:1])
                are_new.append(bool(unclaimed))
                false_count += not equal
            if label := _find_label(list(visible.values()), record):
                kinds.append(record.get("kind") == label.kind)
                expected = {normalize_text(text): arrow for text, arrow in label.arrows}
                arrows += [
                    line.get("arrow", "none") == expected[key]
                    for line in record["lines"]
                    if (key := normalize_text(line.get("text"))) in expected
                ]
        are_found += [
            i in claimed for i, x in enumerate(labels) if x.kind in _LIMIT_KINDS and x.lines
        ]
    return {
        "speeds": compute_f_score(_compute_accuracy(are_new), _compute_accuracy(are_found)),
        "false_speeds": false_count,
        "kinds": _compute_accuracy(kinds),
        "arrows": _compute_accuracy(arrows),
        "speed_signs": len(are_found),
        "records": len(kinds),
        "destinations": len(arrows),
    }


def _find_label(labels: Sequence[ClipSignLabel], record: Record) -> ClipSignLabel | None:
    """The label that has most of the record's lines, and of those the one that ends nearest."""
    keys = {normalize_text(line.get("text")) for line in record["lines"]} - {""}
    ranks = [
        (
            len(keys & {*map(normalize_text, x.lines + x.optional_lines)}),
            -abs(x.last_frame - record["last_frame"]),
        )
        for x in labels
    ]
    return labels[ranks.index(max(ranks))] if ranks and max(ranks)[0] else None


def score_speeds(images: Iterable[tuple[list[SpeedSignLabel], list[Record]]]) -> Metrics:
    are_correct, are_wrong = [], []
    for all_labels, records in images:
        labels = [x for x in all_labels if np.ptp(x.polygon[:, 0]) >= MIN_DISC_WIDTH]
        boxes = ConvexPolygons([label.polygon for label in labels])
        fractions = boxes.compute_intersections(collect_polygons(records)) / boxes.areas[:, None]
        for label, row in zip(labels, fractions, strict=True):
            covering = [records[i] for i in np.flatnonzero(row > _MIN_COVERED_FRACTION)]
            claims, expected = {(x.get("kind"), x.get("value")) for x in covering}, label[1:]
            are_correct.append(expected in claims)
            are_wrong.append(any(kind == "speed_limit" and x for kind, x in claims - {expected}))
    correct, wrong = map(_compute_accuracy, (are_correct, are_wrong))
    return {"correct": correct, "wrong": wrong, "signs": len(are_correct)}


def score_kinds(matches: Sequence[tuple[LineLabel, Record]]) -> Metrics:
    """Each record is a sign's line, with the `kind` of that sign."""
    results = {
        name: [
            line.get(name, default) == getattr(x, name) for x, line in matches if getattr(x, name)
        ]
        for name, default in (("kind", None), ("role", "other"), ("arrow", "none"))
    }
    accuracies = {f"{name}s": _compute_accuracy(row) for name, row in results.items() if row}
    return accuracies | {f"{name}_count": len(row) for name, row in results.items() if row}
