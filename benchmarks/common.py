"""Interleaved timing, process measurement and Markdown tables for the benchmarks."""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.video.reader import VideoReader

ROAD_SETS = ("motorway-es", "streets-de")


def create_parser(description: str | None) -> argparse.ArgumentParser:
    argument_parser = argparse.ArgumentParser(description=description)
    argument_parser.add_argument("data", type=Path, help="the directory of the datasets")
    return argument_parser


def load_images(directory: Path) -> list[np.ndarray]:
    return [read_image(frame.path) for frame in read_labelled_directory(directory)]


def read_video_frames(path: Path) -> Iterator[tuple[np.ndarray, int]]:
    """Yield each frame's image and stamp in nanoseconds."""
    with closing(VideoReader(path)) as reader:
        for frame_range in reader.split_ranges(""):
            yield from ((x.image, x.stamp_ns) for x in reader.read_frames("", frame_range))


def generate_1080p_frames(clip_directory: Path, pattern: str = "*.mp4") -> Iterator[np.ndarray]:
    """Yield the frames of every clip, scaled to a width of 1920 and cropped to 1080 rows."""
    for path in sorted(clip_directory.glob(pattern)):
        for image, _ in read_video_frames(path):
            yield cv2.resize(image, (1920, len(image) * 1920 // image.shape[1]))[:1080]


def make_opencv_mser() -> Callable[[np.ndarray], object]:
    """Return the speed baseline: OpenCV's MSER alone, in both polarities."""
    mser = cv2.MSER.create(10, 20, 300_000)
    return lambda image: mser.detectRegions(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def time_interleaved(
    functions: Mapping[str, Callable[[Any], object]], inputs: Sequence[Any], round_count: int = 3
) -> dict[str, np.ndarray]:
    """Return each function's milliseconds per input, as the minimum over the rounds.

    The functions alternate on each input, since a shared machine's speed drifts within seconds.
    """
    times = [
        [[measure_seconds(function, item) for function in functions.values()] for item in inputs]
        for _ in range(round_count)
    ]
    return dict(zip(functions, 1e3 * np.min(times, axis=0).T, strict=True))


# A child's peak RSS includes its parent's at the fork, so a small intermediate process spawns it.
_MEASURE_SCRIPT = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, time.perf_counter() - start, usage.ru_maxrss / 1024)
"""


def measure_process(*command: object, **options: Any) -> tuple[float, float]:
    """Run `command`, and return its elapsed seconds and peak RSS in megabytes."""
    wrapped_command = [sys.executable, "-Sc", _MEASURE_SCRIPT, *map(str, command)]
    process = subprocess.run(wrapped_command, capture_output=True, text=True, check=True, **options)
    status, elapsed, megabytes = map(float, process.stdout.split()[-3:])
    assert status == 0, process.stderr
    return elapsed, megabytes


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def format_row(cells: Sequence[object]) -> str:
        return "| " + " | ".join(map(str, cells)) + " |\n"

    return format_row(header) + "|---" * len(header) + "|\n" + "".join(map(format_row, rows))
