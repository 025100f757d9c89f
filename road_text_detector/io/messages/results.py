"""Results as `vision_msgs` messages, for the node and for bags."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...geometry import fit_rectangle
from ...results import Position, Sign, SignEvent, TextLine

MessageTypes = Mapping[str, Any]
"""Message classes by ROS type name. Those of rclpy and of rosbags both take fields by keyword."""
_UNIFORM_ANGLE_VARIANCE = math.pi**2 / 3


class _Detection(NamedTuple):
    id: int | None
    box: TextLine
    hypotheses: list[tuple[str, float]]
    position: Position | None = None


def make_detection_array(types: MessageTypes, header: Any, lines: Sequence[TextLine]) -> Any:
    """A `Detection2DArray` with one detection for each line."""
    return _make_array(types, header, [_Detection(x.track, x, x.hypotheses) for x in lines])


def make_sign_array(types: MessageTypes, header: Any, signs: Sequence[Sign]) -> Any:
    """A `Detection2DArray` with one detection of the class `sign` for each sign."""
    return _make_array(types, header, [_describe_sign(sign, "sign") for sign in signs])


def make_event_array(types: MessageTypes, header: Any, events: Sequence[SignEvent]) -> Any:
    """As `make_sign_array`, with each event's kind as the class."""
    return _make_array(types, header, [_describe_sign(e.sign, e.kind) for e in events])


def _describe_sign(sign: Sign, class_id: str) -> _Detection:
    texts = [(line.text, line.text_score) for line in sign.lines if line.text]
    box = TextLine(fit_rectangle(sign.polygon), sign.score)
    return _Detection(sign.id, box, [(class_id, sign.score), *texts], sign.position)


def make_pose(types: MessageTypes, x: float, y: float, z: float, yaw: float = 0.0) -> Any:
    """A `geometry_msgs/Pose`, rotated by `yaw` radians about z."""
    return types["geometry_msgs/msg/Pose"](
        position=types["geometry_msgs/msg/Point"](x=float(x), y=float(y), z=float(z)),
        orientation=types["geometry_msgs/msg/Quaternion"](
            x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2)
        ),
    )


def _make_array(types: MessageTypes, header: Any, detections: Sequence[_Detection]) -> Any:
    empty_pose = _make_pose_with_covariance(types, None) if detections else None
    messages = [_make_detection(types, header, item, empty_pose) for item in detections]
    return types["vision_msgs/msg/Detection2DArray"](header=header, detections=messages)


def _make_detection(types: MessageTypes, header: Any, item: _Detection, empty_pose: Any) -> Any:
    results = [_make_hypothesis(types, *hypothesis, empty_pose) for hypothesis in item.hypotheses]
    if item.position:  # a pose is in the frame of its detection's header
        results[0].pose = _make_pose_with_covariance(types, item.position)
        header = types["std_msgs/msg/Header"](stamp=header.stamp, frame_id=item.position.frame_id)
    return types["vision_msgs/msg/Detection2D"](
        header=header, results=results, bbox=_make_box(types, item.box), id=str(item.id)
    )


def _make_pose_with_covariance(types: MessageTypes, position: Position | None) -> Any:
    covariance, point = np.zeros(36), (0.0, 0.0, 0.0)
    if position:
        covariance[::7] = [position.std**2] * 3 + [_UNIFORM_ANGLE_VARIANCE] * 3
        point = position.x, position.y, position.z
    pose = make_pose(types, *point)
    return types["geometry_msgs/msg/PoseWithCovariance"](pose=pose, covariance=covariance)


def _make_hypothesis(types: MessageTypes, class_id: str, score: float, pose: Any) -> Any:
    # rclpy aborts the process if a float field holds an int or a NumPy scalar.
    hypothesis = types["vision_msgs/msg/ObjectHypothesis"](class_id=class_id, score=float(score))
    return types["vision_msgs/msg/ObjectHypothesisWithPose"](hypothesis=hypothesis, pose=pose)


def _make_box(types: MessageTypes, line: TextLine) -> Any:
    x, y, width, height = map(float, (*line.centre, *line.size))
    position = types["vision_msgs/msg/Point2D"](x=x, y=y)
    centre = types["vision_msgs/msg/Pose2D"](position=position, theta=line.theta)
    return types["vision_msgs/msg/BoundingBox2D"](center=centre, size_x=width, size_y=height)
