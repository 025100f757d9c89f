"""The topics of `road_text_msgs`, and the subscriber in docs/node.md."""

import json
import re
import sys
from pathlib import Path

import pytest
from support.records import FULL_SIGN, UNKNOWN_SIGN, convert_to_record
from support.requirements import ROOT, require_module

require_module("rclpy")
require_module("road_text_msgs.msg._sign")  # the source directory passes for `road_text_msgs.msg`

from ament_index_python import get_package_share_directory
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from road_text_msgs.msg import Sign, SignArray, SignEvent, SpeedLimit
from std_msgs.msg import Header
from support.ros_nodes import make_raw_message

from road_text_detector.io.bags.writer import get_message_types, get_message_typestore, make_header
from road_text_detector.io.messages.definitions import load_definitions
from road_text_detector.io.messages.records import make_record_array
from road_text_detector.ros.messages import MESSAGE_TYPES
from road_text_detector.serialization import serialize_result
from road_text_detector.synthetic.drive import FRAME_RATE, Drive

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LIMIT_TOPIC = "road_text_detector/speed_limit"


@pytest.fixture(scope="module")
def frames():
    """The demo's drive past a limit of 80, until that sign has ended."""
    drive = Drive(960, 540)
    return [
        make_raw_message(drive.render_frame(index)[0], index / FRAME_RATE)
        for index in range(10, 58, 2)
    ]


def pass_limit(node, frames):
    """Return the camera, and the list of the limit's messages, whose last one is known."""
    limits, camera = [], node.create_camera()
    node.client_node.create_subscription(SpeedLimit, LIMIT_TOPIC, limits.append, LATCHED)
    node.wait_until(lambda: limits)
    for message in frames:
        node.request_detections(camera, message)
    node.wait_until(lambda: len(limits) > 1)
    assert [limit.is_known for limit in limits] == [False, True] and limits[1].value == 80
    return camera, limits


def test_documented_subscriber_prints_the_signs_and_the_limit(node, harness, frames):
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/node.md").read_text(), re.DOTALL)
    arguments = ["--ros-args", "-r", f"__ns:={node.namespace}"]
    harness.start_process([sys.executable, "-u", "-c", program, *arguments])
    arrays = node.subscribe(SignArray, "road_text_detector/road_signs")
    events = node.subscribe(SignEvent, "road_text_detector/road_sign_events")
    harness.wait_until(lambda: "limit: unknown" in harness.read_log())
    camera, limits = pass_limit(node, frames)
    node.wait_until(lambda: arrays and arrays[-1].header == frames[-1].header)
    sign_id = limits[1].sign_id
    assert {(x.kind, x.value) for array in arrays for x in array.signs if x.id == sign_id} == {
        (Sign.KIND_SPEED_LIMIT, 80)
    }
    node.wait_until(lambda: any((x.kind, x.sign.id) == ("ended", sign_id) for x in events))

    node.client_node.destroy_publisher(camera)
    node.wait_until(lambda: len(limits) == 3, timeout=2.5)  # before the limit would expire
    assert not limits[2].is_known and limits[2].header == frames[-1].header
    harness.wait_until(lambda: harness.read_log().count("limit: unknown") == 2)
    assert re.findall("^limit: (.*?) *$", harness.read_log(), re.M) == ["unknown", "80", "unknown"]
    assert "Aeropuerto: up_right" in harness.read_log()


def test_limit_is_unknown_while_the_camera_is_silent_and_after_deactivation(node, frames):
    camera, limits = pass_limit(node, frames)
    node.wait_until(lambda: not limits[-1].is_known)
    node.request_detections(camera, frames[-1])  # as when a paused replay continues
    node.wait_until(lambda: limits[-1].is_known)
    for label in ("deactivate", "activate"):
        transition = Transition(label=label)
        assert node.call_service(ChangeState, "change_state", transition=transition).success
    node.wait_until(lambda: not limits[-1].is_known, timeout=1.5)
    assert [limit.is_known for limit in limits] == [False, True, False, True, False]


def test_rclpy_reads_the_record_from_the_node_and_from_a_bag():
    signs, store = [FULL_SIGN, UNKNOWN_SIGN], get_message_typestore()
    stored = make_record_array(get_message_types(), make_header(0, ""), signs)
    for data in (
        serialize_message(make_record_array(MESSAGE_TYPES, Header(), signs)),
        bytes(store.serialize_cdr(stored, stored.__msgtype__)),
    ):
        full, _ = deserialize_message(data, SignArray).signs
        assert convert_to_record(full) == serialize_result(FULL_SIGN, "record")


@pytest.mark.parametrize("type_name", sorted(load_definitions()))
def test_type_hash_in_a_bag_equals_that_of_ros(type_name):
    package, name = type_name.split("/", 1)
    description = Path(get_package_share_directory(package), f"{name}.json")
    if not description.exists():
        pytest.skip("Humble has no type hashes")
    expected = json.loads(description.read_text())["type_hashes"][0]["hash_string"]
    assert get_message_typestore().hash_rihs01(type_name) == expected
