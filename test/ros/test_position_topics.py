"""Positions through the live node, from a real drive."""

import math
import re

import pytest
from support.location_bags import IMAGE_TOPIC, INFO_TOPIC, KITTI_POINT, read_entries
from support.requirements import get_shared_path, require_module
from support.scenes import render_sign

require_module("rclpy")

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import NavSatFix
from support.ros_nodes import make_raw_message
from vision_msgs.msg import Detection2DArray
from visualization_msgs.msg import Marker, MarkerArray

from road_text_detector.io.bags.writer import get_message_typestore
from road_text_detector.ros.messages import MESSAGE_TYPES
from road_text_detector.synthetic.drive import Drive

LATCHED = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TOPICS = {
    INFO_TOPIC: ("camera_info", QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)),
    IMAGE_TOPIC: ("image/compressed", 50),
    "/tf": ("/tf", 50),
    "/tf_static": ("/tf_static", LATCHED),
    "/gps/fix": ("fix", 50),
}


def convert_to_rclpy(message):
    data = get_message_typestore().serialize_cdr(message, message.__msgtype__)
    return deserialize_message(bytes(data), MESSAGE_TYPES[message.__msgtype__])


def measure_error(pose):
    return math.dist((pose.position.x, pose.position.y, pose.position.z), KITTI_POINT)


def wait_for_sign_counts(harness):
    """The values of the node's first `/diagnostics` message in which a sign has ended."""
    arrays = harness.subscribe(DiagnosticArray, "/diagnostics")

    def list_values():
        statuses = (s for array in arrays for s in array.status if harness.namespace in s.name)
        rows = ({item.key: item.value for item in status.values} for status in statuses)
        return [values for values in rows if values["signs"] != "0"]

    harness.wait_until(list_values)
    return list_values()[0]


def test_reference_sign_is_one_marker_after_two_passes(harness):
    entries = read_entries(get_shared_path("data/posed/kitti-0001"))
    messages = [(entry.topic, convert_to_rclpy(entry.message)) for entry in entries]
    publishers = {
        topic: harness.client_node.create_publisher(type(message), *TOPICS[topic])
        for topic, message in dict(messages).items()
    }
    publishers["/tf_static"].publish(dict(messages)["/tf_static"])  # before the node starts
    signs, events = (
        harness.subscribe(Detection2DArray, f"road_text_detector/{name}")
        for name in ("signs", "sign_events")
    )
    harness.start_node("signs.include_other:=true", "reading.enabled:=false")
    harness.wait_until(lambda: all(x.get_subscription_count() for x in publishers.values()))
    harness.spin_for(1)  # for the node to match the publishers too
    for topic, message in messages * 2:
        if topic == IMAGE_TOPIC:
            harness.request_detections(publishers[topic], message)
        elif topic != "/tf_static":
            publishers[topic].publish(message)
    harness.client_node.destroy_publisher(publishers[IMAGE_TOPIC])

    def list_matches(arrays, class_id):
        return [
            detection
            for array in arrays
            for detection in array.detections
            if detection.results[0].hypothesis.class_id == class_id
            and measure_error(detection.results[0].pose.pose) < 1
        ]

    harness.wait_until(lambda: len(list_matches(events, "ended")) == 2)
    first, second = list_matches(events, "ended")
    assert first.header.frame_id == "odom" and 0 < first.results[0].pose.covariance[0] < 1
    assert {detection.id for detection in list_matches(signs, "sign")} == {first.id, second.id}
    assert {array.header.frame_id for array in signs} == {"camera_optical"}

    markers = {}  # of a subscriber that starts late

    def store_markers(array):
        markers.update({(marker.ns, str(marker.id)): marker for marker in array.markers})

    topic = "road_text_detector/markers"
    harness.client_node.create_subscription(MarkerArray, topic, store_markers, LATCHED)
    harness.wait_until(lambda: markers.get(("signs", second.id), Marker()).action == Marker.DELETE)
    panel, text, disc = (markers[name, first.id] for name in ("signs", "text", "uncertainty"))
    assert (panel.action, panel.type, panel.header.frame_id) == (Marker.ADD, Marker.CUBE, "odom")
    assert (text.type, text.text) == (Marker.TEXT_VIEW_FACING, f"#{first.id}")
    assert measure_error(panel.pose) < 1

    repeated = []  # a volatile subscriber has no history, as rviz2 after a change of fixed frame
    harness.client_node.create_subscription(MarkerArray, topic, repeated.append, 10)
    harness.wait_until(lambda: repeated)
    assert [marker.pose for marker in repeated[0].markers] == [panel.pose, text.pose, disc.pose]
    assert "No positions" not in harness.read_log()
    assert "stamps of GPS" not in harness.read_log()
    values = wait_for_sign_counts(harness)
    assert (values["signs"], values["signs without a position"]) == ("2", "0")

    other_receiver = harness.client_node.create_publisher(NavSatFix, "other_fix", 1)
    harness.wait_until(lambda: not publishers["/gps/fix"].get_subscription_count())
    assert harness.set_parameter("location.gps_topic", other_receiver.topic_name).successful
    harness.wait_until(other_receiver.get_subscription_count)


def test_missing_inputs_are_logged_once(harness):
    harness.start_node()
    for name in ("left_fix", "right_fix"):
        harness.client_node.create_publisher(NavSatFix, name, 1)
    camera, image = harness.create_camera(), render_sign()[0]
    later_frame_count = 0
    for index in range(200):
        harness.request_detections(camera, make_raw_message(image, 1 + index / 4))
        if (later_frame_count := later_frame_count + ("No positions" in harness.read_log())) > 6:
            break
        harness.spin_for(0.25)
    (message,) = re.findall("No positions: (.*)", harness.read_log())
    assert message == (
        "the image topic has no camera info; set location.gps_topic to one of: "
        f"{harness.namespace}/left_fix, {harness.namespace}/right_fix"
    )
    harness.client_node.destroy_publisher(camera)
    values = wait_for_sign_counts(harness)
    count = values["signs"]
    assert values["signs without a position"] == count
    assert values["signs without a position: no valid calibration"] == count


@pytest.mark.parametrize("index", [0, 1])
def test_rclpy_serialises_the_messages_of_the_demo(index):
    messages = Drive(320, 180).make_sensor_messages(MESSAGE_TYPES, Time(sec=3), index)
    assert len(messages) == (2 if index else 4)
    for message in messages.values():
        assert deserialize_message(serialize_message(message), type(message)) == message
