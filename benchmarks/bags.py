"""Bag reading time for each frame at two lengths, by layout. A ratio of 1 means linear time."""

from __future__ import annotations

import argparse
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from support.encode import encode_video_packets, render_numbered_image
from support.recordings import TOPIC, get_storage_path, write_bag

from road_text_detector.io.bags.reader import BagReader

from .common import format_table

LAYOUTS = (
    "indexed", "zstd", "no-message-index", "no-summary", "unchunked", "unchunked-no-summary",
    "empty-profile", "ros1-profile", "sqlite3", "ros1",
)  # fmt: skip


def measure_frame_time_ms(path: Path, frame_count: int) -> float:
    """Index, plan, read and decode the file as one worker does, without detection."""
    start = time.perf_counter()
    with closing(BagReader(path)) as reader:
        decoded_count = sum(
            frame.image is not None
            for frame_range in reader.split_ranges(TOPIC)
            for frame in reader.read_frames(TOPIC, frame_range)
        )
    assert decoded_count == frame_count and not reader.errors
    return 1e3 * (time.perf_counter() - start) / frame_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs=2, default=(1000, 10_000), metavar="COUNT")
    frame_counts = parser.parse_args().frames
    images = [render_numbered_image(index) for index in range(256)]
    images = [images[index % 256] for index in range(max(frame_counts))]
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
    cases = {layout: (layout, "jpeg", jpegs) for layout in LAYOUTS}
    for name, gop_size in (("H.264, GOP of 30", 30), ("H.264, one key frame", len(images))):
        packets = [data for _, data in encode_video_packets(images, "h264", gop_size)]
        cases[name] = "indexed", "h264", packets
    rows = []
    for name, (layout, image_format, payloads) in cases.items():
        times_ms = []
        for frame_count in (10, *frame_counts):  # the first run loads libraries and message types
            with TemporaryDirectory() as directory:
                options = {"get_frame_data": payloads.__getitem__, "image_format": image_format}
                bag = write_bag(Path(directory, "a.bag"), range(frame_count), layout, **options)
                times_ms.append(measure_frame_time_ms(get_storage_path(bag), frame_count))
        _, short_ms, long_ms = times_ms
        rows.append([name, f"{short_ms:.3f}", f"{long_ms:.3f}", f"{long_ms / short_ms:.2f}"])
    print(format_table(["Layout", *(f"ms a frame at {n:,}" for n in frame_counts), "Ratio"], rows))


if __name__ == "__main__":
    main()
