"""The default pipeline on a directory of labelled videos: speed against cv2.MSER, and scores."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from road_text_detector import Pipeline, SignEvent
from road_text_detector.evaluation.signs import score_signs
from road_text_detector.io.labels.signs import SignLabels, find_sign_labels
from road_text_detector.io.outputs.jsonl import serialize_sign

from .common import format_table, make_opencv_mser, read_video_frames

_MSER_PERIOD = 19
"""cv2.MSER is timed on one of this many frames. No search cycle has that length."""
_START_FRAMES = (0, 2, 3, 5, 7, 10)
"""They shift the parts of the search, which changes the frames in which a sign is found."""
_SCORE_NAMES = ("F", "P", "R", "once", "speeds", "false_speeds", "kinds", "arrows")


def measure_speed(paths: Iterable[Path]) -> str:
    """CPU time. Each frame is timed directly after it is decoded, as in a live stream."""
    pipeline, mser, times = Pipeline(), make_opencv_mser(), {}
    for path in paths:
        own, peer = [], []
        for index, (image, stamp_ns) in enumerate(read_video_frames(path)):
            start = time.thread_time()
            pipeline.process_frame(image, stamp_ns)
            own.append((end := time.thread_time()) - start)
            if index % _MSER_PERIOD == _MSER_PERIOD // 2:
                mser(image)
                peer.append(time.thread_time() - end)
        pipeline.end_stream()
        times[path.stem] = np.array(own), np.array(peer)
    times["All"] = tuple(map(np.concatenate, zip(*times.values(), strict=True)))
    rows = (
        [
            name,
            f"{1e3 * own.mean():.1f}",
            f"{peer.mean() / own.mean():.1f}×",
            f"{np.percentile(own, 99) / own.mean():.1f}×",
        ]
        for name, (own, peer) in times.items()
    )
    return format_table(["Video", "Mean ms", "Speed over cv2.MSER", "99th percentile / mean"], rows)


def list_records(path: Path, events: Iterable[SignEvent], start_frame: int) -> list[dict]:
    records = [
        serialize_sign(str(path), event.sign)
        for event in events
        if event.kind == "ended" and not event.is_withdrawn
    ]
    return [
        x | {key: x[key] + start_frame for key in ("first_frame", "last_frame")} for x in records
    ]


def measure_scores(labels: SignLabels) -> str:
    pipelines = {start: Pipeline() for start in _START_FRAMES}
    records: dict[int, list[dict]] = {start: [] for start in _START_FRAMES}
    for path in labels.paths:
        for index, frame in enumerate(read_video_frames(path)):
            for start, pipeline in pipelines.items():
                if index >= start:
                    records[start] += list_records(
                        path, pipeline.process_frame(*frame).events, start
                    )
        for start, pipeline in pipelines.items():
            records[start] += list_records(path, pipeline.end_stream(), start)
    results = [score_signs(labels, x) for x in records.values()]
    scores = np.array([[(x["clips"] | x["meaning"])[n] for n in _SCORE_NAMES] for x in results])
    rows = {"Mean": scores.mean(0), "Lowest": scores.min(0), "Highest": scores.max(0)}
    return format_table(
        ["Over the start frames", *_SCORE_NAMES],
        ([name, *(f"{x:.3f}" for x in row)] for name, row in rows.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, metavar="DIRECTORY")
    cv2.setNumThreads(1)
    video_labels = find_sign_labels(parser.parse_args().videos)
    print(measure_speed(video_labels.paths), flush=True)
    print(measure_scores(video_labels))
