"""The node's CPU load at 1080p and 30 Hz, its throughput with four cameras, and its start-up."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

from road_text_detector import Pipeline
from road_text_detector.ros.dds import get_profile_variables

from .common import create_parser, format_table, generate_1080p_frames

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import rclpy
from rclpy.publisher import Publisher
from rclpy.serialization import serialize_message
from support.ros_nodes import NODE_COMMAND, NodeHarness, make_header
from vision_msgs.msg import Detection2DArray

from road_text_detector.ros.messages import make_image_message

_RATE = 30
_CAMERA_NAMES = ("front", "left", "right", "rear")
_EXCERPT_FRAME_COUNT, _WARM_UP_FRAME_COUNT = 80, 60
_IDLE_FRAME_COUNT = 300
_IDLE_ENVIRONMENT = ("MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=268435456")
"""Otherwise page faults in each frame's buffer would triple the baseline."""
_IDLE_SCRIPT = """
import sys, rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("idle", namespace=sys.argv[1])
node.create_subscription(Image, "image", lambda message: None, 5)
rclpy.spin(node)
"""


def get_cpu_seconds(harness: NodeHarness) -> float:
    return sum(psutil.Process(harness.process.pid).cpu_times()[:2])


def get_resident_megabytes(harness: NodeHarness) -> float:
    return psutil.Process(harness.process.pid).memory_info().rss / 2**20


def publish_frames(
    harness: NodeHarness, cameras: list, frames: Iterable[list]
) -> tuple[float, int]:
    """Each of `frames` has a message for each camera.

    Return the subscriber's load in percent of a core at `_RATE`, and the frame count.
    """
    start_time, start_cpu_seconds, count = time.monotonic(), get_cpu_seconds(harness), 0
    for count, messages in enumerate(frames, 1):
        for camera, message in zip(cameras, messages, strict=True):
            camera.publish(message)
        harness.spin_for(max(start_time + count / _RATE - time.monotonic(), 1e-3))
    load = 100 * (get_cpu_seconds(harness) - start_cpu_seconds) * _RATE / count
    if (rate := count / (time.monotonic() - start_time)) < 0.98 * _RATE:
        print(f"The publisher reached only {rate:.1f} of {_RATE} Hz.")
    harness.spin_for(1)
    return load, count


def measure_idle_load(clip_directory: Path) -> float:
    with closing(NodeHarness()) as harness:
        command = [sys.executable, "-c", _IDLE_SCRIPT, harness.namespace]
        harness.start_process(["env", *_IDLE_ENVIRONMENT, *command])
        images = islice(generate_1080p_frames(clip_directory), _IDLE_FRAME_COUNT)
        frames = ([make_image_message(make_header(0), image)] for image in images)
        camera = harness.create_camera(depth=5)
        harness.spin_for(1)
        return publish_frames(harness, [camera], frames)[0]


def measure_start_up(harness: NodeHarness, camera: Publisher, image: np.ndarray) -> list[list[str]]:
    """Start the node while the camera publishes `image`, and wait for its first result."""
    start_time = time.monotonic()
    harness.start_node(wait=False)
    harness.wait_until(camera.get_subscription_count, timeout=120)
    while not harness.detections:
        assert harness.process.poll() is None, f"the node has exited:\n{harness.read_log()}"
        camera.publish(make_image_message(make_header(0), image))
        harness.spin_for(1 / _RATE)
    seconds = f"{time.monotonic() - start_time:.1f}; {get_cpu_seconds(harness):.1f}"
    harness.spin_for(0.5)
    harness.detections.clear()
    return [["From the start of the process to the first answer, s; CPU s", seconds]]


def measure_one_camera(clip_directory: Path) -> list[list[str]]:
    images = enumerate(generate_1080p_frames(clip_directory), 1)
    frames = ([make_image_message(make_header(index / _RATE), image)] for index, image in images)
    idle_load = measure_idle_load(clip_directory)
    with closing(NodeHarness()) as harness:
        camera = harness.create_camera(depth=5, wait=False)
        start_up_rows = measure_start_up(
            harness, camera, next(generate_1080p_frames(clip_directory))
        )
        load, count = publish_frames(harness, [camera], frames)
        return [
            *start_up_rows,
            ["A subscriber that does nothing, % of a core", f"{idle_load:.1f}"],
            ["The node, % of a core more", f"{load - idle_load:.1f}"],
            ["Frames answered", f"{len(harness.detections)} of {count}"],
            ["Memory, MB", f"{get_resident_megabytes(harness):.0f}"],
        ]


def serialize_excerpts(clip_directory: Path) -> list[bytes]:
    """The start of every second clip, as one stream of about 3 GB."""
    images = (
        image
        for path in sorted(clip_directory.glob("*.mp4"))[::2]
        for image in islice(generate_1080p_frames(clip_directory, path.name), _EXCERPT_FRAME_COUNT)
    )
    return [
        serialize_message(make_image_message(make_header(index / _RATE), image))
        for index, image in enumerate(images)
    ]


def measure_four_cameras(excerpts: list[bytes]) -> list[list[str]]:
    """The cameras publish at the same instants, each from another start index in `excerpts`.

    The frames are serialised beforehand, since decoding would take CPU time from the node.
    """
    with closing(NodeHarness()) as harness:
        topics = [f"{harness.namespace}/{name}/image" for name in _CAMERA_NAMES]
        entries = [f"{name}={topic}" for name, topic in zip(_CAMERA_NAMES, topics, strict=True)]
        harness.start_node(
            command=[*NODE_COMMAND, "--camera-topics", ",".join(entries)], wait=False
        )
        answers: list[bytes] = []
        for name in _CAMERA_NAMES:
            topic = f"{name}/road_text_detector/detections"
            harness.client_node.create_subscription(
                Detection2DArray, topic, answers.append, 1000, raw=True
            )
        cameras = [harness.create_camera(topic, depth=5) for topic in topics]
        offsets = [number * len(excerpts) // (len(cameras) + 1) for number in range(len(cameras))]
        frames = [[excerpts[i - offset] for offset in offsets] for i in range(len(excerpts))]
        # The first frames allocate each camera's buffers, and are all searched whole at once.
        publish_frames(harness, cameras, frames[-_WARM_UP_FRAME_COUNT:])
        answers.clear()
        load, count = publish_frames(harness, cameras, frames)
        total = count * len(cameras)
        return [
            [
                "Four cameras: frames answered after a warm-up",
                f"{len(answers) / total:.1%} of {total}",
            ],
            ["Four cameras: the whole process, % of a core", f"{load:.0f}"],
            ["Four cameras: memory, MB", f"{get_resident_megabytes(harness):.0f}"],
        ]


def report_node_load(data: Path) -> str:
    """Every subscriber and the cameras use the node's shared-memory profile."""
    Pipeline()  # compiles the kernels, as scripts/install.sh does
    os.environ.update(get_profile_variables(os.environ))
    rclpy.init()
    rows = measure_one_camera(data / "clips")
    rows += measure_four_cameras(serialize_excerpts(data / "clips"))
    return format_table(["The clips at 1080p and 30 Hz", ""], rows)


if __name__ == "__main__":
    print(report_node_load(create_parser(__doc__).parse_args().data))
