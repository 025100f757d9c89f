"""Keep the image subscriptions matched to the camera's publishers, and report input problems."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.utilities import get_rmw_implementation_identifier

from .. import config
from ..errors import InputError
from .dds import Middleware, measure_receive_buffer_size
from .diagnostics import Diagnostics
from .frame_loss import FrameLoss
from .image_subscription import ImageSubscription, InputFrame, import_message_type
from .input_selection import (
    COMPRESSED_TYPE,
    RAW_TYPE,
    VIDEO_TYPES,
    ImageTopic,
    PublisherQos,
    SubscriptionSpec,
    list_candidate_topics,
    select_subscriptions,
)
from .launch_arguments import SUBSCRIBED_MESSAGE

_INPUT_TIMEOUT_SECONDS = 3.0
_WARNING_PERIOD_SECONDS = 10.0
_IDLE_SECONDS = 0.5


class ImageInput:
    def __init__(
        self, node: Node, on_frame: Callable[[InputFrame], None], diagnostics: Diagnostics
    ) -> None:
        self.error = ""
        """Why the camera's topic cannot be subscribed to. Empty if it can."""
        self.has_publisher = False
        """False once the camera has gone, and its last message has arrived."""
        self._node, self._on_frame, self._diagnostics = node, on_frame, diagnostics
        self._base_topic = node.resolve_topic_name("image")
        self._raw_topic = ImageTopic(self._base_topic, RAW_TYPE)
        self._middleware = Middleware(
            get_rmw_implementation_identifier(), os.environ, measure_receive_buffer_size()
        )
        self._subscriptions: dict[SubscriptionSpec, ImageSubscription] = {}
        self._has_measured_raw_loss = False
        self._timeout_start = self._warning_time = time.monotonic()

    def update_subscriptions(self, settings: config.Node) -> None:
        """Match the subscriptions to the current publishers. Call this periodically."""
        # The timeout runs from activation or the last message, also across resubscriptions.
        self._timeout_start = self._last_input_time if self._subscriptions else time.monotonic()
        publishers = self._find_usable_publishers(settings.transport)
        self.has_publisher = bool(publishers) or self._is_receiving()
        if not publishers and self.has_publisher:
            return  # messages can still be queued after their publisher has gone
        if self._raw_topic not in publishers:
            self._has_measured_raw_loss = False
        elif self._get_lossy_topic() == self._raw_topic:
            self._has_measured_raw_loss = True
        is_lossy = self._middleware.is_buffer_limited or self._has_measured_raw_loss
        specs = select_subscriptions(self._base_topic, publishers, settings, is_lossy)
        for spec, subscription in list(self._subscriptions.items()):
            if spec not in specs or spec.topic not in publishers:
                subscription.flush_decoder()
            if spec not in specs:
                self._subscriptions.pop(spec).destroy()
        for spec in specs:
            if spec not in self._subscriptions:
                self._subscribe(spec, has_raw_publisher=self._raw_topic in publishers)
        self._log_timeout(settings)

    def destroy_subscriptions(self) -> None:
        self.error = ""
        while self._subscriptions:
            self._subscriptions.popitem()[1].destroy()

    def estimate_loss(self) -> FrameLoss:
        losses = (s.loss_estimator.estimate_loss() for s in self._subscriptions.values())
        return max(losses, default=FrameLoss())

    def get_warning(self) -> str:
        """Return the current input problem for `/diagnostics`, or an empty string."""
        if self._has_timed_out:
            return f"no image on {self._base_topic}"
        if topic := self._get_lossy_topic():
            return (
                f"about {self.estimate_loss().fraction:.0%} of the frames on {topic.name} are "
                f"lost: {self._middleware.format_loss_remedy()}"
            )
        return ""

    @property
    def _last_input_time(self) -> float:
        message_times = (s.last_message_time for s in self._subscriptions.values())
        return max([self._timeout_start, *message_times])

    @property
    def _has_timed_out(self) -> bool:
        return time.monotonic() - self._last_input_time > _INPUT_TIMEOUT_SECONDS

    def _is_receiving(self) -> bool:
        threshold = time.monotonic() - _IDLE_SECONDS
        return any(s.last_message_time > threshold for s in self._subscriptions.values())

    def _get_lossy_topic(self) -> ImageTopic | None:
        for spec, subscription in self._subscriptions.items():
            if not spec.is_reliable and subscription.loss_estimator.estimate_loss().is_significant:
                return spec.topic
        return None

    def _find_publishers(self, topic: ImageTopic) -> list[PublisherQos]:
        return [
            PublisherQos(
                info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
                info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
            )
            for info in self._node.get_publishers_info_by_topic(topic.name)
            if info.topic_type == topic.type_name
        ]

    def _find_usable_publishers(self, transport: str) -> dict[ImageTopic, list[PublisherQos]]:
        """Return the publishers whose message type is installed, and update `error`."""
        publishers, errors = {}, []
        for topic in list_candidate_topics(self._base_topic, transport):
            if topic_publishers := self._find_publishers(topic):
                try:
                    import_message_type(topic)
                    publishers[topic] = topic_publishers
                except InputError as import_error:
                    errors.append(str(import_error))
        error = errors[0] if errors and not publishers else ""
        if error and error != self.error:
            self._node.get_logger().error(error)
        self.error = error
        return publishers

    def _subscribe(self, spec: SubscriptionSpec, has_raw_publisher: bool) -> None:
        on_frame = partial(self._forward_frame, spec)
        self._subscriptions[spec] = ImageSubscription(self._node, spec, on_frame, self._diagnostics)
        logger = self._node.get_logger()
        reliability = "reliable" if spec.is_reliable else "best effort"
        logger.info(f"{SUBSCRIBED_MESSAGE} {spec.topic.name} ({reliability})")
        remedy = self._middleware.format_loss_remedy()
        if spec.topic != self._raw_topic and has_raw_publisher:
            logger.info(
                f"{self._base_topic} is not used, because large best-effort frames are lost. "
                f"To use it, {remedy}; or set node.transport to raw"
            )
        elif has_raw_publisher and not spec.is_reliable and self._middleware.is_buffer_limited:
            logger.info(f"To prevent the loss of large frames, {remedy}")

    def _forward_frame(self, spec: SubscriptionSpec, frame: InputFrame) -> None:
        # Until the next update, a camera that publishes raw and compressed would be received twice.
        is_duplicate = (
            len(self._subscriptions) > 1
            and spec.topic != self._raw_topic
            and self._find_publishers(self._raw_topic)
        )
        if not is_duplicate:
            self._on_frame(frame)

    def _log_timeout(self, settings: config.Node) -> None:
        now = time.monotonic()
        is_new_timeout = self._warning_time <= self._last_input_time
        is_due = is_new_timeout or now > self._warning_time + _WARNING_PERIOD_SECONDS
        if self._has_timed_out and is_due and not self.error:
            self._warning_time = now
            self._node.get_logger().warning(
                f"No image on {self._base_topic} for {now - self._last_input_time:.0f} s. "
                f"Image topics that exist: {', '.join(self._list_image_topics()) or 'none'}."
                f"{self._format_qos_advice(settings)}"
            )

    def _list_image_topics(self) -> list[str]:
        overlay_topic = self._node.resolve_topic_name("~/overlay")
        return [
            name
            for name, type_names in self._node.get_topic_names_and_types()
            if {RAW_TYPE, COMPRESSED_TYPE, *VIDEO_TYPES} & set(type_names)
            and not name.startswith(overlay_topic)
            and self._node.count_publishers(name)
        ]

    def _format_qos_advice(self, settings: config.Node) -> str:
        topics = [spec.topic for spec in self._subscriptions]
        if all(qos.is_reliable for topic in topics for qos in self._find_publishers(topic)):
            return ""
        if settings.reliability == "reliable":
            return " The publisher is best effort: set node.reliability to auto."
        return (
            " The publisher is best effort, so large frames can be lost: "
            f"{self._middleware.format_loss_remedy()}."
        )
