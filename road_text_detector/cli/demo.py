"""`road-text demo`: render a drive into a bag, and process it."""

from __future__ import annotations

from argparse import Namespace
from contextlib import closing
from pathlib import Path

import numpy as np

from ..batch.outputs.selection import Outputs
from ..batch.runner import run_batch
from ..config import Config
from ..descriptions import format_quantity
from ..errors import InputError
from ..io.bags import writer as bag_writer
from ..io.images.files import encode_image
from ..io.outputs.atomic import replace_atomically, write_atomically
from ..io.outputs.jsonl import read_records
from ..io.progress import show_progress
from ..io.sensors.topics import ROLE_TYPES, Role
from ..pipeline import Pipeline
from ..synthetic.drive import CAMERA_FRAME, FRAME_RATE, LAP_FRAMES, Drive
from ..visualization.overlay import draw_overlay

_PREVIEW_FRAME_INDEX = 22
_SENSOR_TOPICS: dict[Role, str] = {
    "camera_info": "/camera/camera_info",
    "tf": "/tf",
    "tf_static": "/tf_static",
    "gps": "/gps/fix",
}
_FILE_DESCRIPTIONS = {
    "signs.html": "the sign catalogue, with a map",
    "signs.csv": "the same signs as a table",
    "signs.jsonl": "the same signs as JSON records",
    "signs.geojson": "the same signs as a map layer",
    "overlay.mp4": "the drive with its signs and tracks",
    "picture.jpg": "one frame with its signs",
    "results.jsonl": "the lines of each frame",
    "drive": "the rendered drive, as a ROS 2 bag",
}


def _write_drive_bag(path: Path, drive: Drive, frame_count: int) -> None:
    topic, types = "/camera/image_raw/compressed", bag_writer.get_message_types()
    topic_types = {topic: "sensor_msgs/msg/CompressedImage"}
    topic_types |= {name: ROLE_TYPES[role] for role, name in _SENSOR_TOPICS.items()}
    with (
        replace_atomically(path) as temporary_path,
        closing(bag_writer.BagWriter(temporary_path, topic_types)) as bag,
    ):
        for index, (image, _) in enumerate(
            show_progress(drive.generate_frames(frame_count), "rendering", "frame", frame_count)
        ):
            stamp_ns = index * 10**9 // FRAME_RATE
            data = np.frombuffer(encode_image(image, ".jpg"), np.uint8)
            header = bag_writer.make_header(stamp_ns, CAMERA_FRAME)
            for role, message in drive.make_sensor_messages(types, header.stamp, index).items():
                bag.write_message(_SENSOR_TOPICS[role], stamp_ns, message)
            bag.write_message(
                topic,
                stamp_ns,
                bag_writer.make_message("sensor_msgs/CompressedImage", header, "jpeg", data),
            )


def run_command(arguments: Namespace) -> int:
    directory, drive = arguments.output_directory, Drive()
    marker_path = directory / ".road-text-demo"
    existing_names = [name for name in _FILE_DESCRIPTIONS if (directory / name).exists()]
    if existing_names and not marker_path.exists():
        raise InputError(
            f"{directory / existing_names[0]}: it exists, and is not from an earlier demo"
        )
    write_atomically(marker_path, b"")
    _write_drive_bag(directory / "drive", drive, LAP_FRAMES)
    config = Config()
    outputs = Outputs(
        results=directory / "results.jsonl",
        overlay=directory / "overlay.mp4",
        catalogue=directory / "signs.html",
        signs=directory / "signs.jsonl",
        geojson=directory / "signs.geojson",
    )
    summary = run_batch([directory / "drive"], config, outputs)
    image, _ = drive.render_frame(_PREVIEW_FRAME_INDEX)
    result = Pipeline(config).process_image(image)
    preview = draw_overlay(image, result.lines, signs=result.signs)
    write_atomically(directory / "picture.jpg", encode_image(preview, ".jpg"))
    print(f"Found {summary.sign_count} signs in {summary.frame_count} rendered frames:")
    for record in read_records(directory / "signs.jsonl"):
        text = " | ".join(line["text"] for line in record["lines"] if "text" in line)
        location = (
            ["at {latitude:.5f}, {longitude:.5f}".format(**record)] if "latitude" in record else []
        )
        quantity = format_quantity(record.get("value"), record.get("unit"))
        meaning = f"{record.get('kind', 'sign')} {quantity}".strip()
        print(f"  {record['id']}. {meaning}:", text or "(not read)", *record["arrows"], *location)
    print("Wrote:")
    for name, description in _FILE_DESCRIPTIONS.items():
        print(f"  {directory / name!s:24} {description}")
    print(f"Open {directory / 'signs.html'} to see the signs on a map.")
    return 1 if summary.errors else 0
