"""The node's CPU load at 1080p and 30 Hz, against a subscriber that does nothing."""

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

from road_text_detector.ros.dds import get_profile_variables

from .common import create_parser, format_table, generate_1080p_frames

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import rclpy
from support.ros_nodes import NodeHarness, make_header

from road_text_detector.ros.messages import make_image_message

_RATE = 30
_IDLE_FRAME_COUNT = 600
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


def measure_load(harness: NodeHarness, images: Iterable[np.ndarray]) -> tuple[float, int]:
    """Publish `images`. Return the subscriber's load in percent of a core, and the frame count."""
    camera, process = harness.create_camera(depth=5), psutil.Process(harness.process.pid)
    harness.spin_for(2)
    start_time, start_cpu_seconds, count = time.monotonic(), sum(process.cpu_times()[:2]), 0
    for count, image in enumerate(images, 1):
        camera.publish(make_image_message(make_header(count / _RATE), image))
        harness.spin_for(start_time + count / _RATE - time.monotonic())
    return 100 * (sum(process.cpu_times()[:2]) - start_cpu_seconds) * _RATE / count, count


def report_node_load(data: Path) -> str:
    """Both subscribers and the camera use the node's shared-memory profile."""
    os.environ.update(get_profile_variables(os.environ))
    rclpy.init()
    with closing(NodeHarness()) as harness:
        command = [sys.executable, "-c", _IDLE_SCRIPT, harness.namespace]
        harness.start_process(["env", *_IDLE_ENVIRONMENT, *command])
        images = islice(generate_1080p_frames(data / "clips"), _IDLE_FRAME_COUNT)
        idle_load, _ = measure_load(harness, images)
    with closing(NodeHarness()) as harness:
        load, count = measure_load(harness.start_node(), generate_1080p_frames(data / "clips"))
        harness.spin_for(1)
        rows = [
            ["A subscriber that does nothing, % of a core", f"{idle_load:.1f}"],
            ["The node, % of a core more", f"{load - idle_load:.1f}"],
            ["Frames answered", f"{len(harness.detections)} of {count}"],
        ]
    return format_table(["The clips at 1080p and 30 Hz", ""], rows)


if __name__ == "__main__":
    print(report_node_load(create_parser(__doc__).parse_args().data))
