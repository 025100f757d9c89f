"""Bag output and image decoding, compared with ROS's libraries."""

import json
import sqlite3
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from support.encode import BAYER, PLAIN
from support.recordings import read_rows, write_bag
from support.requirements import require_module
from support.scenes import render_sign

from road_text_detector import Config, Sign, SignEvent
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.frame import convert_to_bgr
from road_text_detector.io.messages.encodings import decode_message
from road_text_detector.io.messages.results import make_event_array

require_module("rclpy")

from ament_index_python import get_package_share_directory
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header
from support.ros_nodes import get_box_corners, make_raw_message
from vision_msgs.msg import Detection2DArray

from road_text_detector.ros import messages


def test_rclpy_deserialises_the_output_bag(tmp_path):
    outputs = Outputs(tmp_path / "out.jsonl", bag=tmp_path / "output #1")
    for bag_name in ("first", "second"):  # the second run replaces the output bag
        run_batch([write_bag(tmp_path / bag_name, range(12))], Config(), outputs)
    database = sqlite3.connect(outputs.bag / "detections.db3")
    records = database.execute(
        "SELECT timestamp, data FROM messages JOIN topics ON topic_id = topics.id "
        "WHERE name = '/road_text_detector/detections' ORDER BY timestamp"
    ).fetchall()
    for (logged_ns, data), row in zip(records, read_rows(outputs.results), strict=True):
        message = deserialize_message(data, Detection2DArray)
        stamp_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        assert (stamp_ns, logged_ns - stamp_ns) == (row["stamp_ns"], 7_000_000)
        assert [d.id for d in message.detections] == [str(d["track"]) for d in row["detections"]]
        for box, detection in zip(get_box_corners(message), row["detections"], strict=True):
            assert np.sort(box, 0) == pytest.approx(np.sort(detection["polygon"], 0), abs=0.1)
    assert message.detections

    description = Path(get_package_share_directory("vision_msgs"), "msg/Detection2DArray.json")
    if description.exists():  # Humble has no type hashes
        type_hash = json.loads(description.read_text())["type_hashes"][0]["hash_string"]
        assert (
            database.execute(
                "SELECT type_description_hash FROM topics WHERE type LIKE 'vision_msgs/%'"
            ).fetchall()
            == [(type_hash,)] * 3
        )


@pytest.mark.parametrize("score", [0, np.float32(0.5)])
def test_rclpy_serialises_a_sign_event_with_any_type_of_number(score):
    outline = np.array([(0, 0), (40, 0), (40, 20), (0, 20)])
    events = [SignEvent("ended", Sign(3, outline, score, [], []), is_withdrawn=True)]
    data = serialize_message(make_event_array(messages.MESSAGE_TYPES, Header(), events))
    (detection,) = deserialize_message(data, Detection2DArray).detections
    assert (detection.id, detection.bbox.size_x) == ("3", 40)
    assert [(r.hypothesis.class_id, r.hypothesis.score) for r in detection.results] == [
        ("ended", score)
    ]


@pytest.mark.skipif(not find_spec("cv_bridge"), reason="needs cv_bridge")
def test_cv_bridge_decodes_equally_and_reads_the_overlay():
    bridge = pytest.importorskip("cv_bridge", exc_type=ImportError).CvBridge()
    image = render_sign()[0]
    for encoding in [*PLAIN, *BAYER, "yuv422"]:
        message = make_raw_message(image, encoding=encoding)
        decoded = convert_to_bgr(decode_message(message)).astype(int)
        assert np.abs(decoded - bridge.imgmsg_to_cv2(message, "bgr8")).max() <= 2, encoding
    assert (bridge.imgmsg_to_cv2(messages.make_image_message(message.header, image)) == image).all()
