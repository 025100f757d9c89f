"""Scores of signs on the clips and the `val` frames, with default settings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, product
from pathlib import Path

import cv2
import numpy as np

from road_text_detector import Pipeline
from road_text_detector.evaluation.signs import format_sign_scores, score_signs
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels.signs import SignLabels, find_sign_labels
from road_text_detector.io.outputs.jsonl import serialize_line, serialize_sign

from .common import create_parser, format_table, read_video_frames

_START_FRAME_COUNT = 6
_SMALL_DISC_WIDTH = 24


def collect_records(
    pipeline: Pipeline, path: Path, frames: Sequence[tuple[np.ndarray, int]], indices: range
) -> list[dict]:
    """Process the `frames` at `indices`. Each record also has the frame of its `confirmed`."""
    events = [(i, e) for i in indices for e in pipeline.process_frame(*frames[i]).events]
    events += [(indices[-1], event) for event in pipeline.end_stream()]
    confirmed = {e.sign.id: index for index, e in events if e.kind == "confirmed"}
    return [
        serialize_sign(str(path), e.sign)
        | {
            "first_frame": indices[e.sign.first_frame],
            "last_frame": indices[e.sign.last_frame],
            "confirmed_frame": confirmed[e.sign.id],
        }
        for _, e in events
        if e.kind == "ended" and not e.is_withdrawn
    ]


def evaluate_clips(directory: Path) -> str:
    """Each row is the mean over its start frames, which shift the parts of the search."""
    labels, pipeline = find_sign_labels(directory), Pipeline()
    runs: dict[tuple[int, int], list[dict]] = defaultdict(list)
    for path in labels.paths:
        frames = list(read_video_frames(path))
        for step, start in product((1, 6, 15), range(_START_FRAME_COUNT)):
            indices = range(start, len(frames), step)
            runs[step, start] += collect_records(pipeline, path, frames, indices)
    rows = []
    for step, group in groupby(runs, lambda key: key[0]):
        record_lists = [runs[key] for key in group]
        metrics = [score_signs(labels, records)["clips"] for records in record_lists]
        scores = np.array([[x[name] for name in ("F", "P", "R", "once")] for x in metrics])
        delays = [x["confirmed_frame"] - x["first_frame"] for xs in record_lists for x in xs]
        f_range = f"{scores[:, 0].min():.2f} to {scores[:, 0].max():.2f}"
        means = (f"{score:.3f}" for score in scores.mean(axis=0))
        rows.append([step, *means, f_range, f"{np.median(delays) / step:g}"])
    header = ["Every nth frame", "F", "P", "R", "`once`", "Range of F", "Frames to `confirmed`"]
    return format_table(header, rows)


def evaluate_stills(directory: Path) -> str:
    labels, pipeline, records, rows = find_sign_labels(directory), Pipeline(), [], []
    for path in labels.paths:
        result = pipeline.process_image(read_image(path))
        records += [serialize_sign(str(path), sign) for sign in result.signs]
        rows.append({"source": str(path), "detections": list(map(serialize_line, result.lines))})
    scores = format_sign_scores(score_signs(labels, records, rows))
    return f"{directory.parent.name} {directory.name}\n{scores}\n"


def evaluate_small_discs(directory: Path) -> str:
    """Scale each frame down until its disc is `_SMALL_DISC_WIDTH` pixels wide."""
    pipeline, scaled_labels, records = Pipeline(), SignLabels(), []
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
