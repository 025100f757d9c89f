"""Scores of signs on the clips and the `val` frames, with default settings and reading enabled."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from road_text_detector import Config, Pipeline, SignEvent
from road_text_detector.evaluation.signs import format_sign_scores, score_signs
from road_text_detector.io.images import read_image
from road_text_detector.io.jsonl import serialize_line, serialize_sign
from road_text_detector.io.labels.signs import SignLabels, find_sign_labels

from .common import create_parser, format_table, read_video_frames

_READING = Config().updated({"reading.enabled": True})
_SMALL_DISC_WIDTH = 24


def generate_events(pipeline: Pipeline, path: Path, step: int) -> Iterator[tuple[int, SignEvent]]:
    """Process every `step`-th frame, and yield each event with the number of its frame."""
    index = 0
    for index, (image, stamp_ns) in enumerate(read_video_frames(path)):
        if index % step == 0:
            yield from ((index // step, e) for e in pipeline.process_frame(image, stamp_ns).events)
    yield from ((index // step, event) for event in pipeline.end_stream())


def evaluate_clips(directory: Path) -> str:
    labels, pipeline, rows, leave_one_out = find_sign_labels(directory), Pipeline(_READING), [], []
    for step in (1, 6, 15):
        events = [
            (path, *item) for path in labels.paths for item in generate_events(pipeline, path, step)
        ]
        records = [
            serialize_sign(
                str(path),
                replace(
                    e.sign,
                    first_frame=step * e.sign.first_frame,
                    last_frame=step * e.sign.last_frame,
                ),
            )
            for path, _, e in events
            if e.kind == "ended" and not e.is_withdrawn
        ]
        delays = [index - e.sign.first_frame for _, index, e in events if e.kind == "confirmed"]
        metrics = score_signs(labels, records)["clips"]
        scores = (f"{metrics[name]:.3f}" for name in ("F", "P", "R", "once"))
        rows.append([step, *scores, len(records), f"{np.median(delays):g}"])
        for path in labels.paths if step == 1 else ():
            others = SignLabels(clips={p: x for p, x in labels.clips.items() if p != path})
            record_count = sum(record["source"] == str(path) for record in records)
            leave_one_out.append(
                [path.stem, record_count, f"{score_signs(others, records)['clips']['F']:.3f}"]
            )
    header = ["Every nth frame", "F", "P", "R", "`once`", "Records", "Median frames to `confirmed`"]
    clip_header = ["Clip", "Records", "F without it"]
    return format_table(header, rows) + "\n" + format_table(clip_header, leave_one_out)


def evaluate_stills(directory: Path) -> str:
    labels, pipeline, records, rows = find_sign_labels(directory), Pipeline(_READING), [], []
    for path in labels.paths:
        result = pipeline.process_image(read_image(path))
        records += [serialize_sign(str(path), sign) for sign in result.signs]
        rows.append({"source": str(path), "detections": list(map(serialize_line, result.lines))})
    scores = format_sign_scores(score_signs(labels, records, rows))
    return f"{directory.parent.name} {directory.name}\n{scores}\n"


def evaluate_small_discs(directory: Path) -> str:
    """Scale each frame down until its disc is `_SMALL_DISC_WIDTH` pixels wide."""
    pipeline, scaled_labels, records = Pipeline(_READING), SignLabels(), []
    for path, labels in find_sign_labels(directory).speed_limits.items():
        for index, label in enumerate(labels):
            if (scale := _SMALL_DISC_WIDTH / np.ptp(label.polygon[:, 0])) <= 1:
                image = cv2.resize(
                    read_image(path), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
                )
                name = path.with_stem(f"{path.stem}_{index}")
                polygon = label.polygon * scale * 1.0001  # rounding must not exclude the disc
                scaled_labels.speed_limits[name] = [label._replace(polygon=polygon)]
                records += [
                    serialize_sign(str(name), sign) for sign in pipeline.process_image(image).signs
                ]
    scores = format_sign_scores(score_signs(scaled_labels, records))
    return (
        f"{directory.parent.name} {directory.name}, discs of {_SMALL_DISC_WIDTH} pixels\n{scores}\n"
    )


if __name__ == "__main__":
    data = create_parser(__doc__).parse_args().data
    print(evaluate_clips(data / "clips"))
    for split in ("motorway-es/val", "streets-de/val", "streets-world/val", "streets-de/train"):
        print(evaluate_stills(data / split))
    print(evaluate_small_discs(data / "streets-de/train"))
