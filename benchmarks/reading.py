"""The built-in recogniser against PP-OCR."""

from __future__ import annotations

import time
from pathlib import Path

import cv2
import numpy as np

from road_text_detector import Detector, TextLine
from road_text_detector.config import Reading
from road_text_detector.geometry import ConvexPolygons
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.labels.signs import find_sign_labels
from road_text_detector.recognition import recogniser as recognisers
from road_text_detector.recognition.crops import LineCrop, extract_crop
from road_text_detector.recognition.ctc import decode_lattice
from road_text_detector.recognition.line_reader import LineReader
from road_text_detector.texts import normalize_text
from road_text_detector.tracking.lines.voting import TextVote

from .common import ROAD_SETS, create_parser, format_table

_SETTINGS = {"Built-in": Reading(), "PP-OCR": Reading(recogniser="ppocr")}
_SCORE_EDGES = (0.5, 0.7, 0.9, 0.97, 1.001)

Sample = tuple[list[LineCrop], str]
"""A line's crop for each recogniser, and its text."""


def make_sample(image: np.ndarray, line: TextLine, text: str) -> Sample:
    heights = map(recognisers.get_crop_height, _SETTINGS.values())
    return [extract_crop(image, line, row_count=height) for height in heights], text


def collect_road_samples(directory: Path) -> list[Sample]:
    """The detected lines that match a transcribed label."""
    samples, detector = [], Detector()
    for path, labels in find_sign_labels(directory).lines.items():
        lines = detector.detect(image := read_image(path))
        polygons = ConvexPolygons([line.polygon for line in lines])
        for label in (label for label in labels if normalize_text(label.text)):
            (overlaps,) = ConvexPolygons([label.polygon]).compute_iou(polygons)
            if overlaps.max(initial=0) >= 0.5:
                samples.append(make_sample(image, lines[overlaps.argmax()], label.text))
    return samples


def collect_word_samples(directory: Path) -> list[Sample]:
    return [
        make_sample(image, TextLine(label.polygon, 1), label.text)
        for frame in read_labelled_directory(directory)
        for image in [read_image(frame.path)]
        for label in frame.labels
        if not label.ignored
    ]


def measure_samples(samples: list[Sample]) -> np.ndarray:
    """The score, the correctness and the seconds, of shape (3, recognisers, samples).

    The time is that of one pass of the network and the beam search.
    """
    language_model = recognisers.load_built_in_recogniser().language_model
    instances = list(map(recognisers.create_recogniser, _SETTINGS.values()))
    results = []
    for crops, expected in samples:
        for instance, crop in zip(instances, crops, strict=True):
            (vote := TextVote()).add_reading(LineReader(instance).read_crop(crop))
            start = time.thread_time()
            lattice = instance.compute_lattice(crop.image)
            decode_lattice(lattice, instance.code_points, language_model)
            seconds, (text, score, *_) = time.thread_time() - start, vote.result
            results.append((score, normalize_text(text or "") == normalize_text(expected), seconds))
    return np.reshape(results, (len(samples), len(instances), 3)).T


def compare_recognisers(data: Path) -> str:
    names = (*ROAD_SETS, "streets-world")
    results = {name: measure_samples(collect_road_samples(data / name / "val")) for name in names}
    road_scores, is_road_correct, _ = np.concatenate(list(results.values()), axis=2)[:, 0]
    results["icdar2003"] = measure_samples(collect_word_samples(data / "icdar2003/val"))
    rows = []
    for name, (scores, is_correct, seconds) in results.items():
        rates = zip(is_correct.mean(1), ((scores > 0) & (is_correct == 0)).mean(1), strict=True)
        cells = [f"{correct:.2f}; {wrong:.2f}" for correct, wrong in rates]
        speed = f"{1e3 * seconds[0].mean():.2f}", f"{seconds[1].sum() / seconds[0].sum():.1f}×"
        rows.append([name, scores.shape[1], *cells, *speed])
    header = ["`val`", "Lines", *(f"{x}: correct; wrong" for x in _SETTINGS), "ms", "Speed"]
    bins = []
    for low, high in zip(_SCORE_EDGES, _SCORE_EDGES[1:], strict=False):
        in_bin = (road_scores >= low) & (road_scores < high)
        bins.append([f"{low}–{high:.2g}", in_bin.sum(), f"{is_road_correct[in_bin].mean():.2f}"])
    calibration = format_table(["`text_score`", "Lines", "Fraction correct"], bins)
    return f"{format_table(header, rows)}\n{calibration}"


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(compare_recognisers(create_parser(__doc__).parse_args().data))
