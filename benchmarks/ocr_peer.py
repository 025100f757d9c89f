"""RapidOCR with a tracker and a vote, against the default pipeline, on labelled videos."""

from __future__ import annotations

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from rapidocr import RapidOCR

from road_text_detector import Pipeline, TextLine, Tracker
from road_text_detector.evaluation.signs import score_signs
from road_text_detector.io.labels.signs import find_sign_labels

from .common import format_table, read_video_frames

_MIN_SINGLE_SCORE = 0.95
"""A text needs two equal readings, or one with this score."""
_OPTIONS = {
    "Global.use_cls": False,
    "Global.log_level": "error",
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
}


class Reading(NamedTuple):
    frame: int
    line: TextLine


def vote_on_track(path: Path, readings: list[Reading]) -> list[dict]:
    """A sign record with the track's most frequent text, or none."""
    ((text, count),) = Counter(x.line.text for x in readings).most_common(1)
    if count < 2 and max(x.line.score for x in readings if x.line.text == text) < _MIN_SINGLE_SCORE:
        return []
    frames = {"first_frame": readings[0].frame, "last_frame": readings[-1].frame}
    return [{"source": str(path), "lines": [{"text": text}]} | frames]


def compare_with_ocr(directory: Path, step: int) -> str:
    """RapidOCR takes every `step`-th frame, and the pipeline every frame."""
    labels, engine, pipeline = find_sign_labels(directory), RapidOCR(params=_OPTIONS), Pipeline()
    records, own_seconds, peer_seconds = [], [], []
    for path in labels.paths:
        tracker, tracks = Tracker(), defaultdict(list)
        for index, (image, stamp_ns) in enumerate(read_video_frames(path)):
            start = time.process_time()
            pipeline.process_frame(image, stamp_ns)
            own_seconds.append((end := time.process_time()) - start)
            if index % step:
                continue
            result = engine(image)
            peer_seconds.append(time.process_time() - end)
            found = (
                zip(result.boxes, result.scores, result.txts, strict=True) if len(result) else ()
            )
            lines = [TextLine(np.float32(box), score, text=text) for box, score, text in found]
            for line in tracker.update(lines, image.shape[1::-1], stamp_ns):
                tracks[line.track].append(Reading(index, line))
        pipeline.end_stream()
        records += [record for track in tracks.values() for record in vote_on_track(path, track)]
    scores, milliseconds = score_signs(labels, records)["clips"], 1e3 * np.mean(peer_seconds)
    row = [f"{milliseconds:.0f}", f"{np.mean(peer_seconds) / np.mean(own_seconds):.0f}×"]
    row += [f"{scores[name]:.3f}" for name in "FPR"]
    return format_table(["RapidOCR, mean ms", "Our speed over it", *"FPR"], [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, metavar="DIRECTORY")
    parser.add_argument(
        "--step", type=int, default=10, help="RapidOCR takes one of this many frames"
    )
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    print(compare_with_ocr(arguments.videos, arguments.step))
