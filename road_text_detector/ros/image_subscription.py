"""One subscription to an image or video topic."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header

from ..errors import InputError
from ..io.frame_reader import Frame
from ..io.messages.decoder import MessageDecoder, is_video_message
from ..io.messages.encodings import decode_message, get_stamp_ns
from .diagnostics import Diagnostics
from .frame_loss import LossEstimator
from .input_selection import ImageTopic, SubscriptionSpec
from .polling import ReceiverThread, create_polled_subscription, take_message
from .qos import make_qos


@dataclass(frozen=True)
class InputFrame:
    header: Header
    stamp_ns: int
    content: Any  # a decoded video frame, or an image message, which is decoded only if processed
    arrival_time: float  # time.perf_counter()
    decode_seconds: float = 0.0  # already spent on a video frame

    def decode_image(self) -> np.ndarray:
        is_decoded = isinstance(self.content, np.ndarray)
        return self.content if is_decoded else decode_message(self.content)


def import_message_type(topic: ImageTopic) -> Any:
    package, _, name = topic.type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError):  # old versions of foxglove_msgs lack CompressedVideo
        raise InputError(
            f"{topic.name}: its type {topic.type_name} is not installed; run `sudo apt install "
            f"ros-$ROS_DISTRO-{package.replace('_', '-')}` and restart the node"
        ) from None


class ImageSubscription:
    """Calls `on_frame` for each frame, on a thread of its own.

    Video is decoded here, before the frame queue, because a packet depends on earlier packets.
    """

    def __init__(
        self,
        node: Node,
        spec: SubscriptionSpec,
        on_frame: Callable[[InputFrame], None],
        diagnostics: Diagnostics,
    ) -> None:
        self.loss_estimator = LossEstimator()
        self._node, self._on_frame, self._diagnostics = node, on_frame, diagnostics
        self._decoder, self._decoder_lock = MessageDecoder(), threading.Lock()
        self.last_message_time = -np.inf  # time.monotonic()
        qos = make_qos(spec.depth, spec.is_reliable, spec.is_transient_local)
        self._subscription = create_polled_subscription(
            node, import_message_type(spec.topic), spec.topic.name, qos
        )
        self._receiver = ReceiverThread(node, self._subscription, self._try_receive_message)

    def flush_decoder(self) -> None:
        """Emit the video frames that are buffered for reordering."""
        with self._decoder_lock:
            self._emit_video_frames(self._decoder.flush)

    def destroy(self) -> None:
        self._receiver.stop()
        self._node.destroy_subscription(self._subscription)

    def _try_receive_message(self) -> None:
        try:
            if message := take_message(self._subscription):
                self._on_message(message)
        except Exception as error:  # no message may terminate the thread
            self._diagnostics.record_error(error)

    def _on_message(self, message: Any) -> None:
        self.last_message_time = time.monotonic()
        stamp_ns = get_stamp_ns(message)
        self.loss_estimator.add_stamp(stamp_ns)
        if is_video_message(message):
            with self._decoder_lock:
                self._emit_video_frames(lambda: self._decoder.decode(message))
        else:
            self._on_frame(InputFrame(message.header, stamp_ns, message, time.perf_counter()))

    def _emit_video_frames(self, decode_frames: Callable[[], list[Frame]]) -> None:
        start_time, previous_lost_count = time.perf_counter(), self._decoder.lost_frame_count
        try:
            frames = decode_frames()
        except Exception as error:  # no packet may terminate the node
            self._diagnostics.record_error(error)
            return
        decode_seconds = time.perf_counter() - start_time
        if lost_count := self._decoder.lost_frame_count - previous_lost_count:
            self._diagnostics.record_undecodable_frames(lost_count, self._decoder.loss_reason)
        for frame in frames:
            assert frame.stamp_ns is not None
            seconds, nanoseconds = divmod(frame.stamp_ns, 10**9)
            header = Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame.frame_id)
            self._on_frame(
                InputFrame(header, frame.stamp_ns, frame.image, start_time, decode_seconds)
            )
