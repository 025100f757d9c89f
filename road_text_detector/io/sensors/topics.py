"""Selects the topics that locate a camera, among those of a bag or of a running system."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ... import config

Role = Literal["camera_info", "tf", "tf_static", "odometry", "gps"]

TF_TYPE = "tf2_msgs/msg/TFMessage"
ROLE_TYPES: dict[Role, str] = {
    "camera_info": "sensor_msgs/msg/CameraInfo",
    "tf": TF_TYPE,
    "tf_static": TF_TYPE,
    "odometry": "nav_msgs/msg/Odometry",
    "gps": "sensor_msgs/msg/NavSatFix",
}
_TRANSPORT_SUFFIX = re.compile(r"/(compressed|foxglove|ffmpeg|h26[45])$")


class SensorTopics(NamedTuple):
    names: dict[Role, str]
    problems: dict[Role, str]
    """For each role whose topic the user has to select or to correct, the reason."""


def is_rectified_topic(image_topic: str) -> bool:
    """No message says whether an image is rectified, so this follows ROS's naming convention.

    >>> is_rectified_topic("/left/image_rect_color"), is_rectified_topic("/direct/image_raw")
    (True, False)
    """
    return bool(re.search(r"(?<![a-z])(rect|undistort)", image_topic.lower()))


def select_sensor_topics(
    topic_types: Mapping[str, str], image_topic: str, settings: config.Location
) -> SensorTopics:
    """`topic_types` has the message type of each topic that has messages or a publisher."""
    topics = SensorTopics({}, {})
    base_topic = _TRANSPORT_SUFFIX.sub("", _make_absolute(image_topic))
    parts = base_topic.split("/")
    namespaces = ["/".join(parts[:count]) for count in range(len(parts), 0, -1)]
    for role, type_name in ROLE_TYPES.items():
        candidates = {
            _make_absolute(name): name
            for name in sorted(topic_types)
            if topic_types[name] == type_name
        }
        setting = f"{role.removesuffix('_static')}_topic"
        if requested := getattr(settings, setting):
            matches = [_make_absolute(requested) + "_static" * (role == "tf_static")]
        elif role == "camera_info":  # any other one may belong to another camera
            matches = [f"{namespace}/{role}" for namespace in namespaces[:2]]
        elif type_name == TF_TYPE:
            candidates = {k: name for k, name in candidates.items() if k.endswith(f"/{role}")}
            matches = [f"{namespace}/{role}" for namespace in namespaces]
            matches += list(candidates) * (len(candidates) == 1)
        else:
            matches = list(candidates) * (len(candidates) == 1)
        listed_names = ", ".join(candidates.values())
        if match := next((name for name in matches if name in candidates), None):
            topics.names[role] = candidates[match]
        elif role == "tf_static":
            continue
        elif requested:
            topics.problems[role] = (
                f"location.{setting} is {requested}, "
                f"but the {type_name} topics are: {listed_names or 'none'}"
            )
        elif candidates:
            topics.problems[role] = f"set location.{setting} to one of: {listed_names}"
    return topics


def _make_absolute(topic: str) -> str:
    """A ROS 1 bag may hold names without the leading slash."""
    return "/" + topic.strip().strip("/")
