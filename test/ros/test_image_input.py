"""Topic selection, QoS and delivery. These tests depend on the distribution's Fast DDS version."""

import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support.requirements import require_module
from support.scenes import compute_f_score, render_sign

from road_text_detector.ros.dds import get_profile_variables, measure_receive_buffer_size

require_module("rclpy")

from sensor_msgs.msg import CompressedImage, Image
from support.ros_nodes import (
    get_box_corners,
    make_compressed_message,
    make_patched_node_command,
    make_raw_message,
)

IMAGE, BOXES = render_sign()
SMALL_IMAGE = np.zeros((32, 32, 3), np.uint8)
LARGE_FRAME_COUNT = 30
# The node as it starts under Linux's default net.core.rmem_max, which a test may not change.
SMALL_BUFFER_COMMAND = make_patched_node_command(
    "from road_text_detector.ros import dds; dds.measure_receive_buffer_size = lambda: 425984"
)
# A best-effort 1080p camera. Each frame waits for the previous result, or 1 s, so that delivery
# does not depend on the machine's load. Every frame is still one burst of 6 MB.
CAMERA_PROGRAM = f"""
import array, sys, time, rclpy
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray
rclpy.init()
node, results = rclpy.create_node("camera", namespace=sys.argv[1]), []
node.create_subscription(Detection2DArray, "road_text_detector/detections", results.append, 10)
camera = node.create_publisher(Image, "image", rclpy.qos.qos_profile_sensor_data)
while not results:
    camera.publish(Image(width=1, height=1, step=1, encoding="mono8", data=[0]))
    rclpy.spin_once(node, timeout_sec=0.1)
data = array.array("B", bytes(3 * 1920 * 1080))
message = Image(width=1920, height=1080, step=3 * 1920, encoding="bgr8", data=data)
for message.header.stamp.sec in range(1, {LARGE_FRAME_COUNT} + 1):
    camera.publish(message)
    deadline = time.monotonic() + 1
    while results[-1].header != message.header and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.1)
"""


def assert_large_frames_arrive(harness, camera_variables):
    command = [sys.executable, "-c", CAMERA_PROGRAM, harness.namespace]
    subprocess.run(command, env=os.environ | camera_variables, check=True, timeout=120)
    harness.wait_until(
        lambda: sum(d.header.stamp.sec > 0 for d in harness.detections) == LARGE_FRAME_COUNT, 10
    )


def publish_with_gaps(harness, camera):
    """Publish a 30 Hz stream in which every fourth frame is missing."""
    for index in range(60):
        if index % 4 != 3:
            harness.request_detections(camera, make_raw_message(SMALL_IMAGE, index / 30))


def test_subscription_matches_a_publisher_that_restarts_with_another_type_or_qos(node):
    for index, (topic, message_type, reliable) in enumerate(
        [
            ("image", Image, False),
            ("image/compressed", CompressedImage, True),
            ("image", Image, True),
            ("image/compressed", CompressedImage, False),
        ]
    ):
        camera = node.create_camera(topic, message_type, reliable)
        message = make_compressed_message(IMAGE, index)
        if message_type is Image:
            message = make_raw_message(IMAGE, index, "mono8")
        result = node.request_detections(camera, message)
        assert compute_f_score(BOXES, get_box_corners(result)) == 1
        node.client_node.destroy_publisher(camera)


def test_raw_is_preferred_and_parameters_override_the_selection(node):
    cameras = [
        node.create_camera(),
        node.create_camera("image/compressed", CompressedImage, wait=False),
    ]
    node.wait_until(lambda: node.client_node.count_subscribers("image/compressed") == 0)
    assert [camera.get_subscription_count() for camera in cameras] == [1, 0]
    assert node.set_parameter("node.transport", "compressed").successful
    assert node.set_parameter("node.reliability", "best_effort").successful
    node.wait_until(lambda: "image/compressed (best effort)" in node.read_log())
    node.wait_until(lambda: [camera.get_subscription_count() for camera in cameras] == [0, 1])


def test_timeout_warning_names_other_topics_and_a_qos_mismatch(node):
    node.request_detections(camera := node.create_camera(), make_raw_message(SMALL_IMAGE))
    node.set_parameter("node.reliability", "reliable")
    node.client_node.destroy_publisher(camera)
    node.create_camera("elsewhere", wait=False)
    node.create_camera(reliable=False, wait=False)
    node.wait_until(lambda: "set node.reliability to auto" in node.read_log())
    assert f"No image on {node.namespace}/image" in node.read_log()
    assert re.search(f"exist: .*{node.namespace}/elsewhere", node.read_log())
    node.wait_until(lambda: "no image on" in node.get_diagnostics()["message"])


def test_full_queue_drops_the_oldest_frames_and_a_long_queue_drops_none(node):
    noise = cv2.blur(np.random.default_rng(0).integers(0, 256, (600, 600, 3), np.uint8), (3, 3))
    messages = [make_compressed_message(noise, index) for index in range(41)]
    camera = node.create_camera("image/compressed", CompressedImage)
    node.request_detections(camera, messages[0])
    initial_count = node.wait_for_diagnostics()["dropped frames"]

    def publish_burst(burst):
        node.detections.clear()
        for message in burst:
            camera.publish(message)
        node.wait_until(lambda: node.find_detections(burst[-1].header))
        return [result.header.stamp.sec for result in node.detections]

    dropped_count = 20 - len(publish_burst(messages[1:21]))
    assert dropped_count > 0
    node.wait_until(
        lambda: node.get_diagnostics()["dropped frames"] == initial_count + dropped_count
    )
    node.set_parameter("node.queue", 20)
    assert publish_burst(messages[21:]) == list(range(21, 41))


def test_diagnostics_report_rates_and_stage_durations(node):
    camera, message = node.create_camera(), make_raw_message(IMAGE)
    node.wait_until(
        lambda: (
            node.request_detections(camera, message)
            and node.get_diagnostics().get("regions (ms)", 0) > 0
        )
    )
    status = node.get_diagnostics()
    assert status["latency (ms)"] >= status["detect (ms)"] > status["regions (ms)"]
    assert status["output rate (Hz)"] > 0 and {"input rate (Hz)", "decode (ms)"} <= set(status)


def test_large_frames_arrive_from_a_reliable_camera(node):
    camera = node.create_camera()
    message = make_raw_message(np.zeros((1080, 1920, 3), np.uint8), 0)
    node.request_detections(camera, message)
    for message.header.stamp.sec in range(1, 11):
        camera.publish(message)
        node.wait_until(lambda: node.find_detections(message.header))


def test_large_frames_arrive_from_an_unconfigured_best_effort_camera(node):
    if "udp_input" not in str(get_profile_variables({}, measure_receive_buffer_size())):
        pytest.skip("net.core.rmem_max is too small for a 1080p frame")
    assert_large_frames_arrive(node, {})


def test_loss_is_reported_with_its_remedy_and_selects_the_compressed_topic(node):
    raw_camera = node.create_camera(reliable=False)
    publish_with_gaps(node, raw_camera)
    status = node.wait_for_diagnostics(
        lambda status: (
            node.request_detections(raw_camera, make_raw_message(SMALL_IMAGE, 58 / 30))
            and "are lost" in status["message"]
        )
    )
    assert status["lost frames (%)"] == pytest.approx(25, abs=2)
    assert "make the camera's publisher reliable" in status["message"]
    jpeg_camera = node.create_camera("image/compressed", CompressedImage, reliable=False)
    assert node.request_detections(jpeg_camera, make_compressed_message(IMAGE, 3)).detections
    node.wait_until(lambda: not raw_camera.get_subscription_count())


def test_small_receive_buffer_gives_a_working_remedy_and_selects_the_compressed_topic(harness):
    harness.start_node(command=SMALL_BUFFER_COMMAND)
    raw_camera = harness.create_camera(reliable=False)
    harness.wait_until(lambda: "sysctl -w net.core.rmem_max=" in harness.read_log())
    camera_variables = dict(re.findall(r"(FAST\w+)=([^\s;]+)", harness.read_log()))
    assert_large_frames_arrive(harness, camera_variables)
    jpeg_camera = harness.create_camera("image/compressed", CompressedImage, reliable=False)
    assert harness.request_detections(jpeg_camera, make_compressed_message(IMAGE)).detections
    harness.wait_until(lambda: not raw_camera.get_subscription_count())
