"""The node over DDS, on 1920x1080 bgr8 frames: delivery, added latency and memory."""

from __future__ import annotations

import os
import time
from contextlib import closing

import cv2
import numpy as np
import psutil

from road_text_detector.ros.dds import get_profile_variables, measure_receive_buffer_size

from .common import create_parser, format_table, load_images, read_video_frames

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import rclpy
from support.ros_nodes import NodeHarness, make_header, make_raw_message

_WARM_UP_FRAME_COUNT = 600
_FRAMES_PER_IMAGE = 10
_FRAMES_PER_SAMPLE = 30


def measure_stream(
    harness: NodeHarness, messages: list, frame_count: int, rate: float, reliable: bool
) -> list[list[str]]:
    """Publish `frame_count` frames at `rate` Hz, and return the rows of the result table."""
    camera = harness.create_camera(reliable=reliable, depth=5)
    process = psutil.Process(harness.process.pid)
    harness.request_detections(camera, make_raw_message(np.zeros((64, 64, 3), np.uint8), 0))
    initial_status = harness.wait_for_diagnostics()
    result_count, memory_samples, statuses = 0, [], []
    start_time = time.monotonic()
    for index in range(1, frame_count + 1):
        harness.detections.clear()
        message = messages[index % len(messages)]
        message.header = make_header(index / rate)
        camera.publish(message)
        harness.spin_for(start_time + index / rate - time.monotonic())
        assert harness.process.poll() is None, f"the node has exited:\n{harness.read_log()}"
        result_count += len(harness.detections)
        if index % _FRAMES_PER_SAMPLE == 0 and index >= min(_WARM_UP_FRAME_COUNT, frame_count // 2):
            memory_samples.append(process.memory_info().rss / 2**20)
            statuses.append(harness.get_diagnostics())
    actual_rate = frame_count / (time.monotonic() - start_time)
    harness.detections.clear()
    harness.spin_for(2)
    result_count += len(harness.detections)
    final_status = harness.get_diagnostics()
    received_count, dropped_count = (
        final_status[key] - initial_status[key] for key in ("received frames", "dropped frames")
    )
    detect_ms, latency_ms = (
        np.array([status[key] for status in statuses if key in status])
        for key in ("detect (ms)", "latency (ms)")
    )
    memory_by_fifth = np.array_split(memory_samples, min(5, len(memory_samples)))
    return [
        ["Publishing rate, Hz", f"{actual_rate:.1f}"],
        ["Frames received", f"{received_count:.0f} of {frame_count}"],
        ["Frames dropped by the node's queue", f"{dropped_count:.0f}"],
        ["Frames answered", f"{result_count} of {frame_count}"],
        ["`Pipeline.process_frame`, median ms", f"{np.median(detect_ms):.1f}"],
        [
            "Added from receiving to publishing, median ms",
            f"{np.median(latency_ms - detect_ms):.1f}",
        ],
        ["Median MB over time", ", ".join(f"{np.median(part):.0f}" for part in memory_by_fifth)],
        ["Maximum MB", f"{max(memory_samples):.0f}"],
        ["UDP receive buffer, MB", f"{measure_receive_buffer_size() / 2**20:.1f}"],
    ]


def main() -> None:
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--frames", type=int, default=20_000, help="at least 60")
    argument_parser.add_argument("--rate", type=float, default=30, help="in Hz")
    argument_parser.add_argument("--clip", help="loop this video of DATA/clips instead")
    argument_parser.add_argument("--scale", type=float, default=1, help="of the clip's frames")
    argument_parser.add_argument("--best-effort", action="store_true", help="the camera's QoS")
    argument_parser.add_argument(
        "--camera-profile", action="store_true", help="use the shared-memory profile on both sides"
    )
    argument_parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    arguments = argument_parser.parse_args()
    if arguments.camera_profile:
        os.environ.update(get_profile_variables(os.environ))
    if arguments.clip:
        clip = read_video_frames(arguments.data / "clips" / arguments.clip)
        images = (
            cv2.resize(
                x, None, fx=arguments.scale, fy=arguments.scale, interpolation=cv2.INTER_AREA
            )
            for x, _ in clip
        )
        messages = [make_raw_message(image, 0) for image in images]
    else:
        stills = [make_raw_message(x, 0) for x in load_images(arguments.data / "motorway-es/val")]
        messages = [message for message in stills for _ in range(_FRAMES_PER_IMAGE)]
    rclpy.init()
    with closing(NodeHarness()) as harness:
        harness.start_node(*(setting.replace("=", ":=", 1) for setting in arguments.set))
        reliable = not arguments.best_effort
        rows = measure_stream(harness, messages, arguments.frames, arguments.rate, reliable)
    print(format_table([f"{'Reliable' if reliable else 'Best-effort'} camera", ""], rows))


if __name__ == "__main__":
    main()
