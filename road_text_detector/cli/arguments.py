"""The argument parser. It imports no numerical library, so that `--help` is fast."""

from __future__ import annotations

import argparse
import os
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path

from .. import __version__
from ..batch.outputs.selection import Outputs
from ..config import PRESETS

_CAMERA_DIRECTIONS = {"front": 0.0, "right": 90.0, "rear": 180.0, "left": 270.0}


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="road-text", description="Find road signs and their text."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        (
            "detect",
            "find signs and text in images, directories, videos and bags",
            _add_detect_arguments,
        ),
        ("evaluate", "score the detector or a results file on labels", _add_evaluate_arguments),
        (
            "label",
            "write frames and their detections, to correct in CVAT or Label Studio",
            _add_label_arguments,
        ),
        ("train", "train a model on labelled frames", _add_train_arguments),
        ("demo", "render a drive into a bag, and process it", _add_demo_arguments),
    ):
        add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    return parser


def _parse_integer(text: str, minimum: int, maximum: int) -> int:
    if not text.isdecimal() or not minimum <= int(text) <= maximum:
        raise argparse.ArgumentTypeError(
            f"expected an integer from {minimum} to {maximum}, got {text!r}"
        )
    return int(text)


def _parse_number(text: str, minimum: float, maximum: float) -> float:
    with suppress(ValueError):
        if minimum <= (value := float(text)) <= maximum:
            return value
    raise argparse.ArgumentTypeError(
        f"expected a number from {minimum:g} to {maximum:g}, got {text!r}"
    )


def _parse_direction(text: str) -> float:
    if text.lower() in _CAMERA_DIRECTIONS:
        return _CAMERA_DIRECTIONS[text.lower()]
    try:
        return _parse_number(text, -360, 360)
    except argparse.ArgumentTypeError as error:
        raise argparse.ArgumentTypeError(f"not {', '.join(_CAMERA_DIRECTIONS)}; {error}") from None


_parse_job_count = partial(_parse_integer, minimum=1, maximum=1024)
_parse_non_negative = partial(_parse_integer, minimum=0, maximum=2**31 - 1)


def _add_settings_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("settings").add_argument
    add("--preset", type=str.lower, choices=PRESETS, help="default: road")
    add("--config", type=Path, metavar="FILE", help="YAML settings, or the node's parameter file")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="one setting")


def _add_detect_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT")
    for output in fields(Outputs):
        add(*output.metadata["flags"], dest=output.name, type=Path, **output.metadata["argument"])
    add(
        "--read",
        action=argparse.BooleanOptionalAction,
        help="recognise the text of signs (default)",
    )
    add("--topic", help="the image topic, if a bag has several")
    add("--sequence", action="store_true", help="track across each directory's numbered images")
    add_executor = parser.add_mutually_exclusive_group().add_argument
    add_executor(
        "--jobs", type=_parse_job_count, default=1, metavar="N", help="local processes (default: 1)"
    )
    add_executor(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler (needs the `cluster` extra)"
    )
    add(
        "--worker-timeout",
        type=_parse_non_negative,
        default=60,
        metavar="SECONDS",
        help="how long the scheduler may have no worker (default: 60)",
    )
    _add_location_arguments(parser)
    _add_settings_arguments(parser)


def _add_location_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("positions, for a recording without poses or camera info")
    group.add_argument("--gpx", type=Path, metavar="TRACK.gpx", help="the vehicle's GPS track")
    group.add_argument(
        "--gpx-offset",
        type=partial(_parse_number, minimum=-2e9, maximum=2e9),
        metavar="SECONDS",
        help="from the track's first point to the earliest video's first frame",
    )
    add_camera = group.add_mutually_exclusive_group().add_argument
    add_camera("--calibration", type=Path, metavar="CAMERA.yaml", help="ROS, OpenCV or Kalibr")
    add_camera(
        "--fov",
        type=partial(_parse_number, minimum=5, maximum=175),
        metavar="DEGREES",
        help="the horizontal field of view, without a calibration",
    )
    group.add_argument(
        "--camera-direction",
        type=_parse_direction,
        default=0.0,
        metavar="DIRECTION",
        help="front (default), right, rear, left, or degrees clockwise from the front",
    )
    group.add_argument(
        "--time-lapse",
        type=partial(_parse_number, minimum=0.01, maximum=10_000),
        metavar="FACTOR",
        help="the real seconds in one second of a video",
    )


def _add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, metavar="LABEL_DIR")
    add("--results", type=Path, metavar="FILE.jsonl", help="score these results instead")
    add("--signs", type=Path, metavar="SIGNS.jsonl", help="score these sign records instead")
    add("--match", choices=("lines", "strict", "report", "icdar2003"), default="lines")
    add("--report", type=Path, metavar="PAGE.html", help="images of false negatives and positives")
    _add_settings_arguments(parser)


def _add_label_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT")
    add("-o", "--output", type=Path, required=True, metavar="DIRECTORY", help="new or empty")
    add(
        "--frames",
        type=partial(_parse_integer, minimum=1, maximum=100_000),
        default=40,
        metavar="N",
        help="frames to sample from all videos and bags together (default: 40)",
    )
    add(
        "--read",
        action=argparse.BooleanOptionalAction,
        help="write the text of every line, or of none (default: of the lines on signs)",
    )
    add("--topic", help="the image topic, if a bag has several")
    _add_settings_arguments(parser)


def _add_train_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", nargs="+", type=Path, metavar="LABEL_DIR")
    add("-o", "--output", type=Path, required=True, metavar="MODEL.npz")
    add("--font", action="append", default=[], type=Path, help="also render signs in this font")
    add("--scratch", action="store_true", help="start from rendered text, not the current model")
    add("--seed", type=_parse_non_negative, default=0)
    thread_count = min(os.cpu_count() or 1, 4)
    add("--jobs", type=_parse_job_count, default=thread_count, metavar="N", help="threads")
    _add_settings_arguments(parser)


def _add_demo_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "output_directory", nargs="?", type=Path, default=Path("demo"), help="default: demo"
    )
