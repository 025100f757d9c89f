"""Live H.264 and H.265 topics."""

import array
from functools import cache
from importlib import import_module

import numpy as np
import pytest
from support.encode import encode_video_packets
from support.requirements import require_module
from support.scenes import render_sign

require_module("rclpy")

from sensor_msgs.msg import CompressedImage
from support.ros_nodes import (
    get_box_corners,
    make_compressed_message,
    make_header,
    make_patched_node_command,
    make_raw_message,
)

IMAGE, BOXES = render_sign()
FRAME_COUNT, PIXELS_PER_FRAME = 12, 10
PACKAGES = {"CompressedVideo": "foxglove_msgs", "FFMPEGPacket": "ffmpeg_image_transport_msgs"}


def import_type(type_name):
    if type_name == "CompressedImage":
        return CompressedImage
    require_module(PACKAGES[type_name])
    return getattr(import_module(f"{PACKAGES[type_name]}.msg"), type_name)


@cache
def encode_moving_sign(codec, b_frame_count):
    """Return one GOP in which the position of the sign identifies the frame."""
    images = [np.roll(IMAGE, PIXELS_PER_FRAME * index, axis=1) for index in range(FRAME_COUNT)]
    return encode_video_packets(images, codec, FRAME_COUNT, b_frame_count)


def make_packets(type_name, codec, b_frame_count=0):
    packets = []
    for index, data in encode_moving_sign(codec, b_frame_count):
        header = make_header(index)
        fields = {
            "CompressedImage": {"header": header, "format": codec},
            "CompressedVideo": {"timestamp": header.stamp, "frame_id": "front", "format": codec},
            "FFMPEGPacket": {"header": header, "encoding": f"libx{codec[1:]}", "pts": index},
        }
        packets.append(import_type(type_name)(data=array.array("B", data), **fields[type_name]))
    return packets


def assert_results_match_their_frames(results):
    for result in results:
        index = result.header.stamp.sec
        assert result.header == make_header(index)
        shift = np.mean(get_box_corners(result), axis=(0, 1)) - np.mean(BOXES, axis=(0, 1))
        assert round(shift[0] / PIXELS_PER_FRAME) == index


@pytest.mark.parametrize(
    ("type_name", "topic", "codec"),
    [
        ("CompressedImage", "image/compressed", "h264"),
        ("CompressedVideo", "image", "h265"),
        ("CompressedVideo", "image/foxglove", "h264"),
        ("FFMPEGPacket", "image/ffmpeg", "h265"),
    ],
)
def test_every_packet_is_decoded_although_frames_are_dropped(node, type_name, topic, codec):
    camera = node.create_camera(topic, import_type(type_name))
    initial_status = node.wait_for_diagnostics()
    for packet in make_packets(type_name, codec):
        camera.publish(packet)
    node.wait_until(lambda: node.find_detections(make_header(FRAME_COUNT - 1)))
    assert_results_match_their_frames(node.detections)
    expected_count = initial_status["received frames"] + FRAME_COUNT
    node.wait_until(lambda: node.get_diagnostics()["received frames"] == expected_count)
    assert node.get_diagnostics()["bad frames"] == initial_status["bad frames"]


def test_reordered_frames_keep_their_headers_and_are_flushed_when_the_publisher_exits(node):
    node.set_parameter("node.queue", FRAME_COUNT)
    camera = node.create_camera("image/compressed", CompressedImage)
    packets = make_packets("CompressedImage", "h264", b_frame_count=2)
    for packet in [packets[3], *packets]:  # the subscriber joins before a key frame
        camera.publish(packet)
    node.wait_until(lambda: len(node.detections) >= FRAME_COUNT - 2)
    node.client_node.destroy_publisher(camera)
    node.wait_until(lambda: len(node.detections) == FRAME_COUNT)
    assert [result.header.stamp.sec for result in node.detections] == list(range(FRAME_COUNT))
    assert_results_match_their_frames(node.detections)
    assert "Skipping a frame" in node.read_log() and "[ERROR]" not in node.read_log()


def test_missing_pyav_or_message_package_gives_one_error_and_images_still_work(harness):
    command = make_patched_node_command(
        "sys.modules.update(av=None, foxglove_msgs=None, road_text_msgs=None)"
    )
    harness.start_node(command=command, arguments=["-r", "image:=front/image"])
    camera = harness.create_camera(
        "front/image/foxglove", import_type("CompressedVideo"), wait=False
    )
    harness.wait_for_diagnostics(lambda status: "foxglove-msgs" in status["message"])
    harness.client_node.destroy_publisher(camera)

    camera = harness.create_camera("front/image/compressed", CompressedImage)
    assert harness.request_detections(camera, make_compressed_message(IMAGE)).detections
    for packet in make_packets("CompressedImage", "h264"):
        camera.publish(packet)
    harness.wait_until(lambda: harness.get_diagnostics()["bad frames"] == FRAME_COUNT)
    camera = harness.create_camera("front/image")
    assert harness.request_detections(camera, make_raw_message(IMAGE, 2)).detections
    errors = [line for line in harness.read_log().splitlines() if "[ERROR]" in line]
    assert len(errors) == 2
    assert "ros-$ROS_DISTRO-foxglove-msgs" in errors[0] and "pip install av" in errors[1]
    assert harness.read_log().count("Run scripts/install.sh") == 1
