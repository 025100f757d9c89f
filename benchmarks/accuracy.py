"""The figures of docs/accuracy.md: datasets, degradations, thresholds, tracking and reading."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from support.conditions import CONDITIONS, evaluate_under_condition
from support.scenes import get_polygons
from support.tracking import count_switches, generate_drive_frames, generate_zoom_frames

from road_text_detector import Config, Detector
from road_text_detector.config import PRESETS
from road_text_detector.evaluation.evaluate import evaluate_detector
from road_text_detector.evaluation.matching import match_detections
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import LabelledImage, read_labelled_directory
from road_text_detector.synthetic.drive import Drive

from .common import create_parser, format_table

ROAD_SPLITS = ("motorway-es/val", "streets-de/val", "streets-world/val")
SPLITS = (*ROAD_SPLITS, "msra-td500/test", "icdar2003/val", "au-mstr/test")
_MAX_NIGHT_LEVEL = 45
"""Of the median pixel value in the upper half of a frame."""
Frames = list[LabelledImage]


def evaluate_splits(data: Path) -> str:
    rows = []
    for split in SPLITS:
        frames = read_labelled_directory(data / split)
        road, *others = (
            evaluate_detector(frames, Detector(Config.preset(name))) for name in PRESETS
        )
        values = (
            road.precision,
            road.recall,
            road.f_score,
            road.false_positive_count / road.frame_count,
        )
        rows.append(
            [split, *(f"{x:.3f}" for x in (*values, *(metrics.f_score for metrics in others)))]
        )
    return format_table(
        ["Set", "P", "R", "F", "False positives per frame", *list(PRESETS)[1:]], rows
    )


def evaluate_subsets(frames: Frames) -> str:
    """Score each country of streets-world, and its night frames."""

    def is_night(frame: LabelledImage) -> bool:
        image = read_image(frame.path)
        return bool(np.median(image[: len(image) // 2]) < _MAX_NIGHT_LEVEL)

    subsets = {x: [f for f in frames if f.path.name.startswith(x)] for x in ("kr_", "ru_", "us_")}
    subsets["Night"] = list(filter(is_night, frames))
    detector, rows = Detector(), []
    for name, subset in subsets.items():
        metrics = evaluate_detector(subset, detector)
        label_count = sum(not label.ignored for frame in subset for label in frame.labels)
        scores = (f"{x:.3f}" for x in (metrics.precision, metrics.recall, metrics.f_score))
        rows.append([name, len(subset), label_count, *scores])
    return format_table(["streets-world val", "Frames", "Labels", "P", "R", "F"], rows)


def evaluate_conditions(frames: Frames) -> str:
    detector = Detector()
    rows = (
        [name, f"{evaluate_under_condition(name, frames, detector).f_score:.3f}"]
        for name in CONDITIONS
    )
    return format_table(["motorway-es val", "F"], rows)


def evaluate_thresholds(sets: dict[str, Frames]) -> str:
    rows = []
    for threshold in (0.2, 0.4, 0.6, 0.8):
        detector = Detector(Config().updated({"verifier.threshold": threshold}))
        results = (evaluate_detector(frames, detector) for frames in sets.values())
        cells = (
            f"{t.precision:.2f} / {t.recall:.2f} / {t.f_score:.2f} / "
            f"{t.false_positive_count / t.frame_count:.2f}"
            for t in results
        )
        rows.append([threshold, *cells])
    return format_table(["P / R / F / false positives per frame", *sets], rows)


def evaluate_calibration(frames: Frames) -> str:
    detector, scores, is_correct = Detector(Config().updated({"verifier.threshold": 0.3})), [], []
    for frame in frames:
        lines = detector.detect(read_image(frame.path))
        scores += [line.score for line in lines]
        is_correct += match_detections(frame.labels, get_polygons(lines)).detections.tolist()
    scores, is_correct = np.array([scores, is_correct])[:, np.isfinite(is_correct)]
    rows, edges = [], (0.3, 0.5, 0.7, 0.85, 0.95, 1)
    for low, high in zip(edges, edges[1:], strict=False):
        in_bin = (scores > low) & (scores <= high)
        rows.append([f"{low}–{high}", in_bin.sum(), f"{(is_correct[in_bin] > 0).mean():.2f}"])
    return format_table(["Score", "Lines", "Fraction correct"], rows)


def evaluate_tracking(frames: Frames) -> str:
    detector = Detector()
    zooms = (
        generate_zoom_frames(read_image(f.path), f.labels, seed) for seed, f in enumerate(frames)
    )
    rows = [
        ["Rendered drive", *count_switches(detector, generate_drive_frames(Drive(), 900))],
        ["Zooms into real frames", *np.sum([count_switches(detector, z) for z in zooms], axis=0)],
    ]
    return format_table(["Tracking", "Id switches", "Tracks"], rows)


if __name__ == "__main__":
    data = create_parser(__doc__).parse_args().data
    road_sets = {split: read_labelled_directory(data / split) for split in ROAD_SPLITS}
    motorway = road_sets["motorway-es/val"]
    print(evaluate_splits(data))
    print(evaluate_subsets(road_sets["streets-world/val"]))
    print(evaluate_conditions(motorway))
    print(evaluate_calibration([frame for frames in road_sets.values() for frame in frames]))
    print(evaluate_thresholds(road_sets))
    print(evaluate_tracking(motorway))
