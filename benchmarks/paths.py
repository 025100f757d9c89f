"""Times the steps around detection, and the `evaluate` and `train` commands."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from support.encode import ENCODINGS, encode_raw_image
from support.scenes import CLI_COMMAND, run_cli

from road_text_detector import Detector, FrameResult, Tracker
from road_text_detector.io.images.files import encode_image
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.messages.encodings import decode_message
from road_text_detector.io.outputs.jsonl import format_frame_row
from road_text_detector.visualization.overlay import draw_overlay

from .common import (
    create_parser,
    format_table,
    load_images,
    measure_process,
    measure_seconds,
    time_interleaved,
)


def measure_steps(images: list[np.ndarray]) -> str:
    detect, tracker = Detector().detect, Tracker()
    lines = [detect(image) for image in images]
    functions = {
        "detect": lambda i: detect(images[i]),
        "track": lambda i: tracker.update(lines[i], (1, 1)),
        "draw the overlay": lambda i: draw_overlay(images[i], lines[i]),
        "JPEG of the overlay": lambda i: encode_image(images[i], ".jpg", 80),
        "JSON row": lambda i: format_frame_row({}, FrameResult(lines[i])),
    }
    messages = {name: encode_raw_image(images[0], name, bits=12) for name in ENCODINGS}
    messages["big-endian bgr16"] = encode_raw_image(images[0], "bgr16", big_endian=True)
    messages["padded bgr8"] = encode_raw_image(images[0], "bgr8", padding=64)
    messages["JPEG"] = {"format": "jpeg", "data": encode_image(images[0], ".jpg")}
    times = {k: np.median(v) for k, v in time_interleaved(functions, range(len(images))).items()}
    rows = [[name, f"{elapsed / times['detect']:.2f}×"] for name, elapsed in times.items()]
    end_to_end_times = time_interleaved(
        {
            name: lambda _, fields=fields: detect(decode_message(SimpleNamespace(**fields)))
            for name, fields in messages.items()
        },
        range(5),
    )
    rows += [
        [
            f"decode {name} and detect",
            f"{np.median(elapsed) / np.median(end_to_end_times['bgr8']):.2f}×",
        ]
        for name, elapsed in end_to_end_times.items()
    ]
    return format_table(["Step, at 1920×1080", "Time over detecting in bgr8"], rows)


def measure_commands(data_directory: Path, directory: Path) -> str:
    validation_directory, rows = data_directory / "motorway-es/val", []
    for preset in ("road", "hsw", "characterness"):
        for command in ("detect", "evaluate"):
            elapsed, _ = measure_process(
                *CLI_COMMAND, command, validation_directory, "--preset", preset
            )
            rows.append([f"`{command} --preset {preset}`, 44 frames", f"{elapsed:.1f}"])
    for frame in read_labelled_directory(data_directory / "motorway-es/train")[:40]:
        for file in (frame.path, frame.path.with_name(f"gt_{frame.path.stem}.txt")):
            shutil.copy(file, directory)
    elapsed = measure_seconds(
        lambda: print(run_cli("train", directory, "-o", directory / "model.npz").stdout)
    )
    return format_table(["Command", "Seconds"], [*rows, ["`train`, 40 frames", f"{elapsed:.0f}"]])


if __name__ == "__main__":
    data_directory = create_parser(__doc__).parse_args().data
    print(measure_steps(load_images(data_directory / "motorway-es/val")))
    with tempfile.TemporaryDirectory() as temporary_directory:
        print(measure_commands(data_directory, Path(temporary_directory)))
