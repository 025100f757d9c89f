"""The default preset's speed by setting, by frame size, and at start-up."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from support.scenes import CLI_COMMAND

from road_text_detector import Config, Detector

from .common import (
    ROAD_SETS,
    create_parser,
    format_table,
    load_images,
    measure_process,
    time_interleaved,
)

_SIZES = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160), (7680, 4320))
_DETECT_SCRIPT = """
import sys, numpy
from road_text_detector import Detector
Detector().detect(numpy.load(sys.argv[1]))
"""


def measure_settings(data: Path) -> str:
    overrides = [{}, {"runtime.threads": 2}, {"roi.bottom": 0.6}, {"text.min_height": 24}]
    functions = {
        "".join(f"`{k}={v}`" for k, v in override.items()): Detector(
            Config().updated(override)
        ).detect
        for override in overrides
    }
    columns = []
    for name in ROAD_SETS:
        times = list(
            map(np.median, time_interleaved(functions, load_images(data / name / "val")).values())
        )
        columns.append([f"{times[0] / time:.2f}×" for time in times[1:]])
    return format_table(
        ["Speed-up from", *ROAD_SETS], zip(list(functions)[1:], *columns, strict=True)
    )


def measure_frame_sizes(typical_images: list[np.ndarray], directory: Path) -> str:
    """Tile or crop the frames without scaling, so that every size has equal detail per pixel."""
    mosaic = np.vstack([np.hstack(typical_images[row * 4 :][:4]) for row in range(4)])
    detect, functions, costs = Detector().detect, {}, {}
    np.save(directory / "frame.npy", mosaic[:8, :8])
    _, baseline_megabytes = measure_process(
        sys.executable, "-c", _DETECT_SCRIPT, directory / "frame.npy"
    )
    for width, height in _SIZES:
        tiles = [
            mosaic[y : y + height, x : x + width].copy()
            for y in range(0, len(mosaic) - height + 1, height)
            for x in range(0, mosaic.shape[1] - width + 1, width)
        ]
        np.save(directory / "frame.npy", tiles[0])
        _, peak_megabytes = measure_process(
            sys.executable, "-c", _DETECT_SCRIPT, directory / "frame.npy"
        )
        name, pixels = f"{width}×{height}", width * height
        functions[name] = lambda _, tiles=tiles: list(map(detect, tiles))
        costs[name] = np.array([1 / len(tiles), peak_megabytes - baseline_megabytes]) / pixels
    rows = {
        k: costs[k] * (time, 1) for k, (time,) in time_interleaved(functions, [None], 7).items()
    }
    relative = ([k, *(f"{x:.2f}×" for x in v / rows["1920×1080"])] for k, v in rows.items())
    return format_table(["Size", "Time per pixel, relative to 1080p", "Memory per pixel"], relative)


def measure_startup(image: np.ndarray, directory: Path) -> str:
    cv2.imwrite(str(directory / "frame.jpg"), image)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory / "cache")}
    detect = [*CLI_COMMAND, "detect", directory / "frame.jpg"]
    times = {
        "First start, with compilation": measure_process(*detect, env=environment)[0],
        "To the first result, kernels cached": min(
            measure_process(*detect, env=environment)[0] for _ in range(7)
        ),
        "`road-text --help`": min(measure_process(*CLI_COMMAND, "--help")[0] for _ in range(7)),
    }
    return format_table(
        ["Start", "Seconds"], ([name, f"{time:.2f}"] for name, time in times.items())
    )


if __name__ == "__main__":
    data = create_parser(__doc__).parse_args().data
    typical_images = load_images(data / "motorway-es/val")
    with tempfile.TemporaryDirectory() as temporary_directory:
        print(
            measure_settings(data),
            measure_frame_sizes(typical_images, Path(temporary_directory)),
            sep="\n",
        )
        print(measure_startup(typical_images[0], Path(temporary_directory)))
