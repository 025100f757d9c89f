"""The publishers of the result topics."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence

from rclpy.node import Node
from std_msgs.msg import Header

from ..io.messages.topics import RESULT_TOPICS, TopicWriter
from ..results import FrameResult, SignEvent
from .messages import MESSAGE_TYPES
from .qos import make_qos

_LIMIT_TIMEOUT_SECONDS = 3.0
"""Without a processed frame for this long, the vehicle may have passed a sign."""


class ResultOutput:
    """Any thread may call it."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._publishers = {
            name: node.create_publisher(
                message_type, f"~/{name}", make_qos(topic.depth, True, topic.is_transient_local)
            )
            for name, topic in RESULT_TOPICS.items()
            if (message_type := MESSAGE_TYPES.get(topic.type_name))
        }
        if missing := [f"~/{name}" for name in RESULT_TOPICS if name not in self._publishers]:
            node.get_logger().warning(
                f"road_text_msgs is not installed, so {', '.join(missing)} are not published. "
                "Run scripts/install.sh in the workspace, and source install/setup.bash again."
            )
        self._writer = TopicWriter(
            MESSAGE_TYPES,
            lambda name, message: self._publishers[name].publish(message),
            self._is_requested,
        )
        self._lock = threading.Lock()  # a timer's message must not overtake that of a newer frame
        self._last_header = Header(stamp=self._clock.now().to_msg())
        self._last_frame_time = time.monotonic()
        self._writer.write_limit(self._last_header, None)

    def publish_frame(self, header: Header, result: FrameResult) -> None:
        with self._lock:
            self._last_header, self._last_frame_time = header, time.monotonic()
            self._writer.write_frame(header, result)
            self._writer.write_events(header, result.events)

    def publish_end(self, events: Sequence[SignEvent]) -> None:
        """Publish a stream's last `events` and an unknown limit, with the last frame's header."""
        with self._lock:
            self._writer.write_events(self._last_header, events)
            self._writer.write_limit(self._last_header, None)

    def expire_limit(self) -> None:
        """Call this periodically. The next frame restores the limit, as after a paused replay."""
        with self._lock:
            if time.monotonic() - self._last_frame_time > _LIMIT_TIMEOUT_SECONDS:
                self._writer.write_limit(self._last_header, None)

    def refresh_markers(self) -> None:
        with self._lock:
            self._writer.refresh_markers(self._clock.now().to_msg())

    def _is_requested(self, name: str) -> bool:
        """A transient-local message is also for subscribers that start later."""
        return name in self._publishers and (
            RESULT_TOPICS[name].is_transient_local
            or self._publishers[name].get_subscription_count() > 0
        )
