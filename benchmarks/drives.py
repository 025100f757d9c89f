"""`road-text detect` on recordings: overhead, speed-up of two jobs, memory and time per frame."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from support.recordings import write_bag
from support.scenes import CLI_COMMAND, render_sign

from road_text_detector import Config, Detector
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.io.video.writer import VideoWriter

from .common import create_parser, format_table, measure_process, measure_seconds

SHORT_BAG_FRAMES, LONG_BAG_FRAMES, VIDEO_FRAMES = 100, 1000, 1500
SMALL_VIDEO_FRAMES = (1000, 10_000)
_REPEAT_COUNT = 10
"""Each 1080p image is repeated this many times, so that there are tracks."""


def write_video(path: Path, images: Iterable[np.ndarray]) -> Path:
    with closing(VideoWriter(path, 30)) as writer:
        for image in images:
            writer.write_frame(image)
    return path


def decode_jpeg(jpeg: np.ndarray) -> np.ndarray:
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)


def run_detect(directory: Path, *arguments: object) -> tuple[float, float]:
    """Return the command's seconds, including start-up, and its peak megabytes."""
    return measure_process(*CLI_COMMAND, "detect", *arguments, "-o", directory / "out.jsonl")


def measure_bags(jpegs: list[np.ndarray], directory: Path) -> list[list[str]]:
    short_bag, long_bag = (
        write_bag(directory / str(count), range(count), get_frame_data=jpegs.__getitem__)
        for count in (SHORT_BAG_FRAMES, LONG_BAG_FRAMES)
    )
    detect = Detector().detect
    detect(decode_jpeg(jpegs[0]))  # compiles the kernels, if they are not cached
    bare_seconds = measure_seconds(
        lambda: [detect(decode_jpeg(jpeg)) for jpeg in jpegs[:LONG_BAG_FRAMES]]
    )
    long_seconds, long_megabytes = run_detect(directory, long_bag)
    two_job_seconds, _ = run_detect(directory, long_bag, "--jobs", 2)
    short_seconds, short_megabytes = run_detect(directory, short_bag)
    rows = [
        ["Frames per second from a JPEG bag, one job", f"{LONG_BAG_FRAMES / long_seconds:.0f}"],
        ["Time relative to decoding and detection alone", f"{long_seconds / bare_seconds:.2f}×"],
        ["Speed-up of `--jobs 2` on that bag", f"{long_seconds / two_job_seconds:.2f}×"],
        [
            f"Peak MB for {SHORT_BAG_FRAMES} and {LONG_BAG_FRAMES} frames",
            f"{short_megabytes:.0f}, {long_megabytes:.0f}",
        ],
    ]
    for option, *values in (
        ("--overlay", directory / "overlay.mp4"),
        ("--catalogue", directory / "signs.html"),
        ("--bag-out", directory / "detections"),
        ("--no-read",),
    ):
        ratio = run_detect(directory, short_bag, option, *values)[0] / short_seconds
        rows.append([f"Time with `{option}`, {SHORT_BAG_FRAMES} frames", f"{ratio:.2f}×"])
    return rows


def measure_long_video(jpegs: list[np.ndarray], directory: Path) -> list[list[str]]:
    video = write_video(directory / "drive.mp4", map(decode_jpeg, jpegs[:VIDEO_FRAMES]))
    seconds, two_job_seconds = (run_detect(directory, video, "--jobs", n)[0] for n in (1, 2))
    return [
        ["Frames per second from an H.264 video, one job", f"{VIDEO_FRAMES / seconds:.0f}"],
        [
            f"Speed-up of `--jobs 2` on that video of {VIDEO_FRAMES} frames",
            f"{seconds / two_job_seconds:.2f}×",
        ],
    ]


def measure_time_per_frame(directory: Path) -> list[list[str]]:
    """Small frames, without start-up, so that a cost that grows with the length would show."""
    image = render_sign(["Soria"], 16, size=(160, 96))[0]
    rows = [["Video"], ["Video with `--overlay`"]]
    for frame_count in SMALL_VIDEO_FRAMES:
        images = (np.roll(image, index % 20, axis=1) for index in range(frame_count))
        video = write_video(directory / "small.mp4", images)
        for row, overlay in zip(rows, (None, directory / "overlay.mp4"), strict=True):
            outputs = Outputs(directory / "out.jsonl", overlay)
            seconds = measure_seconds(run_batch, [video], Config(), outputs)
            row.append(f"{1e3 * seconds / frame_count:.2f}")
    return rows


def measure_drives(data_directory: Path, directory: Path) -> str:
    paths = sorted(data_directory.glob("motorway-es/train/*.jpg"))[::5]
    repeated = [jpeg for path in paths for jpeg in [np.fromfile(path, np.uint8)] * _REPEAT_COUNT]
    jpegs = list(islice(cycle(repeated), max(LONG_BAG_FRAMES, VIDEO_FRAMES)))
    rows = measure_bags(jpegs, directory) + measure_long_video(jpegs, directory)
    header = ["ms per 160×96 frame", *(f"{count:,} frames" for count in SMALL_VIDEO_FRAMES)]
    return "\n".join(
        [
            format_table(["1080p recordings", ""], rows),
            format_table(header, measure_time_per_frame(directory)),
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        print(measure_drives(create_parser(__doc__).parse_args().data, Path(temporary_directory)))
