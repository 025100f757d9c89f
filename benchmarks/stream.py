"""Stream mode on the clips: speed against cv2.MSER, and signs against a whole search."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np

from road_text_detector import Config, Pipeline
from road_text_detector.evaluation.signs import score_signs
from road_text_detector.io.labels.signs import find_sign_labels

from .common import create_parser, format_table, make_opencv_mser, read_video_frames
from .sign_accuracy import collect_records

_INTERVALS = (Config().search.interval, 1)
_FRAMES_PER_TURN = 30
"""The contenders take turns on this many frames, since a shared machine's speed drifts."""


def measure_cpu_seconds(paths: list[Path]) -> np.ndarray:
    """Return the CPU time of each frame: a row for cv2.MSER, then one for each interval."""
    mser = make_opencv_mser()
    pipelines = [Pipeline(Config().updated({"search.interval": n})) for n in _INTERVALS]
    functions = [lambda image, _: mser(image), *(x.process_frame for x in pipelines)]
    seconds: list[list[float]] = [[] for _ in functions]
    for path in paths:
        frames = list(read_video_frames(path))
        for start in range(0, len(frames), _FRAMES_PER_TURN):
            for function, row in zip(functions, seconds, strict=True):
                for frame in frames[start : start + _FRAMES_PER_TURN]:
                    start_time = time.process_time()
                    function(*frame)
                    row.append(time.process_time() - start_time)
        for pipeline in pipelines:
            pipeline.end_stream()
    return np.array(seconds)


def compare_searches(paths: list[Path], step: int) -> list[list[dict]]:
    """Return the records of each interval, from every `step`-th frame."""
    pipelines = [Pipeline(Config().updated({"search.interval": n})) for n in _INTERVALS]
    record_lists: list[list[dict]] = [[] for _ in pipelines]
    for path in paths:
        frames = list(read_video_frames(path))
        for records, pipeline in zip(record_lists, pipelines, strict=True):
            records += collect_records(pipeline, path, frames, range(0, len(frames), step))
    return record_lists


def compute_delays(records: list[dict], references: list[dict]) -> list[int]:
    """For each reference, the delay of the record whose frames overlap it most, if any does."""
    delays = []
    for reference in references:

        def count_shared_frames(record: dict, reference: dict = reference) -> int:
            first = max(record["first_frame"], reference["first_frame"])
            last = min(record["last_frame"], reference["last_frame"])
            return (last - first + 1) * (record["source"] == reference["source"])

        if count_shared_frames(record := max(records, key=count_shared_frames)) > 0:
            delays.append(record["confirmed_frame"] - reference["confirmed_frame"])
    return delays


def report_stream(data: Path) -> str:
    labels = find_sign_labels(data / "clips")
    mser_seconds, *seconds = measure_cpu_seconds(list(labels.paths))
    records = compare_searches(list(labels.paths), 1)
    delays = compute_delays(*records)
    rows = [
        ["Mean ms", *(f"{1e3 * x.mean():.2f}" for x in seconds)],
        [
            "Speed relative to cv2.MSER",
            *(f"{mser_seconds.mean() / x.mean():.1f}×" for x in seconds),
        ],
        ["99th percentile / mean", *(f"{np.percentile(x, 99) / x.mean():.2f}×" for x in seconds)],
        ["Sign F", *(f"{score_signs(labels, x)['clips']['F']:.3f}" for x in records)],
        [
            "Frames by which `confirmed` is later: median, mean, range",
            f"{np.median(delays):g}, {np.mean(delays):.1f}, {min(delays)} to {max(delays)}",
            "",
        ],
    ]
    for step in (1, 2, 3):
        found, expected = compare_searches(list(labels.paths), step) if step > 1 else records
        found_count = len(compute_delays(found, expected))
        rows.append([f"Signs found in every {step} frames", found_count, len(expected)])
    return format_table(["clips", *(f"`search.interval={n}`" for n in _INTERVALS)], rows)


if __name__ == "__main__":
    print(report_stream(create_parser(__doc__).parse_args().data))
