"""Compares the presets, cv2.MSER and PP-OCR on one thread: time, F and memory."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from road_text_detector.config import PRESETS, Config
from road_text_detector.evaluation.matching import DetectionMetrics, match_detections
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import read_labelled_directory

from .common import (
    ROAD_SETS,
    create_parser,
    format_table,
    load_images,
    make_opencv_mser,
    measure_process,
    time_interleaved,
)

MSER, STREAM = "cv2.MSER", "road, in a stream"
_APPROACH_FRAME_COUNT, _ZOOM_PER_FRAME = 24, 1.005
NEURAL = {f"PP-OCR ×{scale}": scale for scale in (1.25, 1, 0.85, 0.7, 0.6, 0.5, 0.4, 0.3)}


class Measurement(NamedTuple):
    median_ms: float
    f_score: float


def create_detector(name: str) -> Callable:
    """Import only what detector `name` needs, so that its memory can be measured in isolation."""
    if name == MSER:
        return make_opencv_mser()
    if name in NEURAL:
        from .neural import NeuralDetector

        return NeuralDetector(NEURAL[name])
    from road_text_detector import Detector

    return Detector(Config.preset(name)).analyse


def evaluate_accuracy(name: str, detect: Callable, frames: list, images: list) -> tuple[float, str]:
    """Return the detector's F and, for a preset, each stage's percentage of the time."""
    metrics, stage_seconds = DetectionMetrics(), Counter()
    for frame, image in zip(frames, images, strict=True):
        result = detect(image)
        if name in PRESETS:
            stage_seconds.update(result.seconds)
            result = [line.polygon for line in result.lines]
        metrics.add(match_detections(frame.labels, result))
    percentages = (100 * seconds / stage_seconds.total() for seconds in stage_seconds.values())
    return metrics.f_score, " / ".join(f"{percentage:.0f}" for percentage in percentages)


def measure_stream(frames: list, images: list) -> Measurement:
    """Score each image as the last frame of a zoom, and time `Pipeline` on that zoom.

    The zoom starts with a blurred frame, so that only partial searches can find the text.
    """
    from road_text_detector import Pipeline

    pipeline, metrics, times = Pipeline(), DetectionMetrics(), []
    for frame, image in zip(frames, images, strict=True):
        size, seconds = image.shape[1::-1], []
        for index in range(-_APPROACH_FRAME_COUNT, 1):
            matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, _ZOOM_PER_FRAME**index)
            view = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
            view = view if seconds else cv2.blur(view, (25, 25))
            start = time.perf_counter()
            lines = pipeline.process_frame(view).lines
            seconds.append(time.perf_counter() - start)
        pipeline.end_stream()
        times.append(1e3 * np.mean(seconds[1:]))
        metrics.add(match_detections(frame.labels, [line.polygon for line in lines]))
    return Measurement(np.median(times), metrics.f_score)


def format_equal_f_speed(preset: str, measurements: dict[str, Measurement]) -> str:
    """Compare `preset` with PP-OCR at its fastest scale whose F is at least the preset's."""
    ours, peers = measurements[preset], {k: v for k, v in measurements.items() if k in NEURAL}
    matching = [name for name, peer in peers.items() if peer.f_score >= ours.f_score]
    if not matching:
        best = max(peers, key=lambda name: peers[name].f_score)
        return f"No scale reaches this F; the best is {peers[best].f_score:.3f}, by {best}"
    fastest = min(matching, key=lambda name: peers[name].median_ms)
    peer = peers[fastest]
    return f"{peer.median_ms / ours.median_ms:.1f}× {fastest} (F {peer.f_score:.3f})"


def compare_detectors(directory: Path, names: list[str]) -> dict[str, Measurement]:
    """Print the tables of one dataset, and return each detector's median time and F."""
    frames, images = read_labelled_directory(directory), load_images(directory)
    detectors = {name: create_detector(name) for name in names}
    times, rows, measurements = time_interleaved(detectors, images, 2), [], {}
    for name, detect in detectors.items():
        f, stages = (
            (np.nan, "") if name == MSER else evaluate_accuracy(name, detect, frames, images)
        )
        median, percentile_99 = np.percentile(times[name], [50, 99])
        _, megabytes = measure_process(
            sys.executable, "-m", __spec__.name, directory, "--alone", name
        )
        ratios = (
            f"{ratio:.2f}×" for ratio in np.r_[percentile_99, np.median(times[MSER])] / median
        )
        f_text = "" if name == MSER else f"{f:.3f}"
        rows.append([name, f"{median:.1f}", *ratios, f_text, stages, f"{megabytes:.0f}"])
        measurements[name] = Measurement(median, f)
    median, f = measurements[STREAM] = measure_stream(frames, images)
    ratio = np.median(times[MSER]) / median
    rows.insert(0, [STREAM, f"{median:.1f}", "", f"{ratio:.2f}×", f"{f:.3f}", "", ""])
    dataset = directory.parent.name
    timing_header = ["Median ms", "99th percentile / median", f"Speed relative to {MSER}"]
    print(format_table([dataset, *timing_header, "F", "Stages %", "MB"], rows))
    if NEURAL.keys() & measurements.keys():
        rows = [
            [name, f"{measurements[name].f_score:.3f}", format_equal_f_speed(name, measurements)]
            for name in (STREAM, *PRESETS)
        ]
        print(
            format_table(
                [dataset, "F", "Speed relative to the fastest PP-OCR of at least that F"], rows
            )
        )
    return measurements


def plot_results(results: dict[str, dict[str, Measurement]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.3), layout="constrained")
    for axes, (title, points) in zip(figure.subplots(1, 2), results.items(), strict=True):
        axes.axvline(points.pop(MSER)[0], color="grey", ls=":", label=f"{MSER} alone")
        for names, style, label in (
            ([STREAM], "*", "ours, stream mode"),
            (PRESETS, "o", "ours, whole frames"),
            (NEURAL, "s-", "PP-OCRv6-small"),
        ):
            if series := [points[name] for name in names if name in points]:
                axes.plot(
                    *zip(*series, strict=True), style, label=label, ms=11 if style == "*" else 6
                )
        for name, point in points.items():
            if name == STREAM or NEURAL.get(name, 1) not in (0.3, 0.5, 1):
                continue  # adjacent labels would overlap
            axes.annotate(
                name.split()[-1], point, (0, -14), textcoords="offset points", ha="center"
            )
        axes.set(title=f"{title} val", xlabel="ms per frame, one thread", ylabel="F", ylim=(0, 1))
        axes.set(xscale="log", xlim=(2, 1500))
        axes.set_xticks([3, 10, 30, 100, 300, 1000], ["3", "10", "30", "100", "300", "1000"])
    figure.axes[0].legend(loc="lower left", fontsize="small")
    figure.savefig(path, dpi=100)


def main() -> None:
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--plot", type=Path, help="draw F against time in this file")
    argument_parser.add_argument("--alone", help="run only this detector, on the directory DATA")
    arguments = argument_parser.parse_args()
    if arguments.alone:
        detect = create_detector(arguments.alone)
        for frame in read_labelled_directory(arguments.data)[::4]:
            detect(read_image(frame.path))
        return
    names = [*PRESETS, MSER, *(NEURAL if find_spec("openvino") else ())]
    results = {name: compare_detectors(arguments.data / name / "val", names) for name in ROAD_SETS}
    if arguments.plot:
        plot_results(results, arguments.plot)


if __name__ == "__main__":
    main()
