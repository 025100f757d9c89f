"""ROS 2 bags, written without ROS."""

from __future__ import annotations

import errno
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..messages.definitions import load_definitions
from ..messages.topics import RESULT_TOPICS
from ..outputs.locked_directory import create_temporary_directory

# The fields of vision_msgs 4, from which the type hashes follow.
_VISION_MSGS = {
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "vision_msgs/Point2D position\nfloat64 theta",
    "BoundingBox2D": "vision_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\n"
    "geometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox2D bbox\nstring id",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
}
# `ros2 bag play` offers the recorded QoS, and a transient-local subscriber needs that policy.
_OFFERED_QOS_BY_TYPE = {
    topic.type_name: [
        Qos(
            history=QosHistory.KEEP_LAST,
            depth=topic.depth,
            reliability=QosReliability.RELIABLE,
            durability=QosDurability.TRANSIENT_LOCAL,
            deadline=QosTime(0, 0),  # a duration of 0 selects the default
            lifespan=QosTime(0, 0),
            liveliness=QosLiveliness.AUTOMATIC,
            liveliness_lease_duration=QosTime(0, 0),
            avoid_ros_namespace_conventions=False,
        )
    ]
    for topic in RESULT_TOPICS.values()
    if topic.is_transient_local
}


@cache
def get_message_typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in _VISION_MSGS.items():
        store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    store.register(load_definitions())
    return store


@cache
def get_message_types() -> dict[str, Callable[..., Any]]:
    """Constructors by ROS type name that, like rclpy's, take lists and have default values."""
    return {name: partial(_create_message, name) for name in get_message_typestore().types}


def _create_message(type_name: str, /, **values: Any) -> Any:
    store = get_message_typestore()
    _, fields = store.fielddefs[type_name]
    return store.types[type_name](*(_convert_field(f, values.get(name)) for name, f in fields))


def _convert_field(description: Any, value: Any) -> Any:
    """`value` as rosbags stores it, or for None the field's zero value."""
    kind, detail = description
    if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
        (item_kind, item_detail), length = detail
        if value is None:
            value = [_convert_field(detail[0], None)] * length * (kind == Nodetype.ARRAY)
        is_numeric = item_kind == Nodetype.BASE and item_detail[0] != "string"
        return np.asarray(value, item_detail[0]) if is_numeric else value
    if value is not None:
        return value
    if kind == Nodetype.NAME:
        return _create_message(detail)
    return "" if detail[0] == "string" else 0


def make_message(name: str, *fields: Any) -> Any:
    """A message from its type, as `package/Name`, and its fields in order."""
    return get_message_typestore().types[name.replace("/", "/msg/")](*fields)


def make_header(stamp_ns: int, frame_id: str) -> Any:
    stamp = make_message("builtin_interfaces/Time", *divmod(stamp_ns, 10**9))
    return make_message("std_msgs/Header", stamp, frame_id)


class BagWriter:
    """Writes SQLite with version 8 metadata, which Humble and later read."""

    def __init__(self, path: Path, topic_types: Mapping[str, str]) -> None:
        """The database file takes its name from the first topic of `topic_types`."""
        # rosbags puts the path in a URI, which a # or ? in the user's directory would corrupt.
        self._directory, self._path = create_temporary_directory(), path
        name = next(iter(topic_types)).split("/")[-1]
        self._writer = Writer(Path(self._directory.path, name), version=8)
        with self._convert_errors():
            self._writer.open()
            self._connections = {
                topic: self._writer.add_connection(
                    topic,
                    type_name,
                    typestore=get_message_typestore(),
                    offered_qos_profiles=_OFFERED_QOS_BY_TYPE.get(type_name, ()),
                )
                for topic, type_name in topic_types.items()
            }

    def write_message(self, topic: str, log_time_ns: int, message: Any) -> None:
        connection = self._connections[topic]
        data = get_message_typestore().serialize_cdr(message, connection.msgtype)
        with self._convert_errors():
            self._writer.write(connection, log_time_ns, data)

    def close(self) -> None:
        with self._directory, self._convert_errors():
            self._writer.close()
            shutil.move(self._writer.path, self._path)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OSError(errno.EIO, str(error), self._path.name) from None
