"""Subscribes to the camera info and the poses of the camera, and reports what is missing."""

from __future__ import annotations

import math
import threading
import time
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from .. import config
from ..io.sensors.state import SensorState
from ..io.sensors.topics import ROLE_TYPES, TF_TYPE, Role, SensorTopics, select_sensor_topics
from .messages import MESSAGE_TYPES
from .polling import create_polled_subscription, take_message
from .qos import make_qos

_QUEUE_DEPTH = 1000
_CHECK_INTERVAL_SECONDS = 1.0
_MAX_FAILED_CHECK_COUNT = 5
_POSE_DELAY_NS = 500_000_000
"""The poses of an image may arrive this long after it."""


class _Spec(NamedTuple):
    role: Role
    topic: str
    is_reliable: bool
    is_transient_local: bool


class SensorInput:
    """Messages are taken in batches. rclpy's executor would spend over 1 ms on each of them."""

    def __init__(self, node: Node) -> None:
        self._node, self._image_topic = node, node.resolve_topic_name("image")
        self.state = SensorState(self._image_topic)
        self._lock = threading.Lock()
        self._subscriptions: dict[_Spec, Any] = {}
        self._used_topics: dict[Role, str] = {}
        self._logged_messages: set[str] = set()
        self._check_time, self._failed_check_count = -math.inf, 0

    def update_subscriptions(self, settings: config.Location) -> None:
        """Match the subscriptions to the current publishers. Call this periodically."""
        self.take_messages()
        topics = self._select_topics(settings)
        with self._lock:
            self._match_topics(topics)

    def take_messages(self) -> None:
        """Add the messages that have arrived to `state`. Any thread may call this."""
        with self._lock:
            for spec, subscription in self._subscriptions.items():
                for message in islice(
                    iter(partial(take_message, subscription), None), _QUEUE_DEPTH
                ):
                    self.state.add_message(spec.role, message, time.time_ns())

    def destroy_subscriptions(self) -> None:
        with self._lock:
            while self._subscriptions:
                self._node.destroy_subscription(self._subscriptions.popitem()[1])

    def check_frame(self, image_size: tuple[int, int], stamp_ns: int) -> None:
        """Log once what has prevented positions for five seconds. Call this for each frame."""
        if (now := time.monotonic()) - self._check_time < _CHECK_INTERVAL_SECONDS:
            return
        self._check_time = now
        problem = self.state.describe_problem(image_size, stamp_ns - _POSE_DELAY_NS)
        messages = [f"No positions: {problem}"] if problem else self.state.list_warnings()
        self._failed_check_count = self._failed_check_count + 1 if messages else 0
        if self._failed_check_count >= _MAX_FAILED_CHECK_COUNT:
            for message in sorted(set(messages) - self._logged_messages):
                self._logged_messages.add(message)
                self._node.get_logger().warning(message)

    def _match_topics(self, topics: SensorTopics) -> None:
        self.state.topics = topics
        # Receiving TF costs CPU time, which is wasted without a calibration.
        is_usable = "camera_info" in topics.names or self.state.camera
        names = topics.names if is_usable else {}
        specs = {spec for role, name in names.items() for spec in self._list_specs(role, name)}
        for spec in self._subscriptions.keys() - specs:
            # If only the publisher has gone, its last messages can still be queued.
            if spec.role in names or spec.role in topics.problems:
                self._node.destroy_subscription(self._subscriptions.pop(spec))
        for role, name in list(self._used_topics.items()):
            if role in topics.problems or names.get(role, name) != name:
                self.state.discard_role(role)
                del self._used_topics[role]
        for spec in sorted(specs - self._subscriptions.keys()):
            self._subscribe(spec)

    def _select_topics(self, settings: config.Location) -> SensorTopics:
        node = self._node
        topic_types = {
            name: type_name
            for name, type_names in node.get_topic_names_and_types()
            for type_name in type_names
            if type_name in ROLE_TYPES.values() and node.count_publishers(name)
        }
        topics = select_sensor_topics(topic_types, self._image_topic, settings)
        for role, type_name in ROLE_TYPES.items():
            # A remapping of /tf applies as it does to a tf2 listener.
            if type_name == TF_TYPE and (name := node.resolve_topic_name(f"/{role}")) != f"/{role}":
                topics.names[role] = name
        return topics

    def _list_specs(self, role: Role, topic: str) -> list[_Spec]:
        """Only a transient-local subscription gets a latched message, and it gets no other."""
        profiles = [info.qos_profile for info in self._node.get_publishers_info_by_topic(topic)]
        is_reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles)
        return [
            _Spec(role, topic, is_reliable, qos.durability == DurabilityPolicy.TRANSIENT_LOCAL)
            for qos in profiles
        ]

    def _subscribe(self, spec: _Spec) -> None:
        qos = make_qos(_QUEUE_DEPTH, spec.is_reliable, spec.is_transient_local)
        self._subscriptions[spec] = create_polled_subscription(
            self._node, MESSAGE_TYPES[ROLE_TYPES[spec.role]], spec.topic, qos
        )
        if spec.role not in self._used_topics:
            self._used_topics[spec.role] = spec.topic
            self._node.get_logger().info(f"Locating signs with {spec.topic}")
