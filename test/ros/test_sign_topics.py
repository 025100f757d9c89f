"""`~/signs` and `~/sign_events`."""

import pytest
from support.requirements import require_module
from support.streams import render_approach, render_panel, run_stream

require_module("rclpy")

from support.ros_nodes import make_raw_message
from vision_msgs.msg import Detection2DArray


def get_classes(detection):
    return [result.hypothesis.class_id for result in detection.results]


def test_sign_is_confirmed_with_its_text_and_ends_when_the_camera_goes(node):
    signs, events = (
        node.subscribe(Detection2DArray, f"road_text_detector/{name}")
        for name in ("signs", "sign_events")
    )
    camera = node.create_camera()
    node.spin_for(0.5)  # for the node to discover the two subscriptions
    frames = render_approach(render_panel(["Lindau", "Isny 12"]))
    for index, (frame, expected) in enumerate(zip(frames, run_stream(frames)[0], strict=True)):
        message = make_raw_message(frame, 100 + index / 15)
        actual = node.request_detections(camera, message).detections
        assert list(map(get_classes, actual)) == [["text", line.text] for line in expected.lines]
    node.wait_until(lambda: signs and signs[-1].header == message.header)
    (sign,) = signs[-1].detections
    assert get_classes(sign) == ["sign", "Lindau", "Isny 12"]
    centre = sign.bbox.center.position
    assert (centre.x, centre.y, sign.bbox.size_y) == pytest.approx((490, 110, 110), abs=15)

    node.client_node.destroy_publisher(camera)
    node.wait_until(lambda: events and get_classes(events[-1].detections[0])[0] == "ended")
    assert [(d.id, get_classes(d)) for array in events for d in array.detections] == [
        (sign.id, [kind, "Lindau", "Isny 12"]) for kind in ("confirmed", "ended")
    ]
