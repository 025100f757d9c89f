"""Receive messages without rclpy's executor, which rebuilds its wait set for each message."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile


class _PolledGroup(ReentrantCallbackGroup):
    """The executor does not wait for the subscriptions of this group."""

    def can_execute(self, entity: Any) -> bool:
        return False


def create_polled_subscription(node: Node, message_type: Any, topic: str, qos: QoSProfile) -> Any:
    """Return a subscription whose messages stay in the middleware until `take_message`."""
    return node.create_subscription(
        message_type, topic, lambda _: None, qos, callback_group=_PolledGroup()
    )


def take_message(subscription: Any) -> Any:
    """Return the oldest message of a polled subscription, or None if it has none."""
    with subscription.handle:
        message_and_info = subscription.handle.take_message(subscription.msg_type, False)
    return message_and_info and message_and_info[0]


class ReceiverThread:
    """Calls `on_ready` on its own thread whenever the polled `subscription` has a message."""

    def __init__(self, node: Node, subscription: Any, on_ready: Callable[[], None]) -> None:
        self._context, self._subscription, self._on_ready = node.context, subscription, on_ready
        self._stop_condition = GuardCondition(None, None, self._context)
        self._is_running = True
        self._thread = threading.Thread(target=self._run_loop, name="receiver", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Wait until `on_ready` has returned for the last time."""
        self._is_running = False
        self._stop_condition.trigger()
        self._thread.join()
        self._stop_condition.destroy()

    def _run_loop(self) -> None:
        # One subscription and one guard condition; no timer, client, service or event.
        wait_set = rclpy_implementation.WaitSet(1, 1, 0, 0, 0, 0, self._context.handle)
        while self._is_running:
            wait_set.clear_entities()
            wait_set.add_subscription(self._subscription.handle)
            wait_set.add_guard_condition(self._stop_condition.handle)
            wait_set.wait(-1)
            if self._is_running:
                self._on_ready()
