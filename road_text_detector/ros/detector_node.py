"""The lifecycle node: subscribes to images; publishes lines, signs, markers and overlays."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ..config import Config
from ..io.settings import NODE_NAME
from ..nn.sharing import enable_model_sharing
from ..pipeline import Pipeline
from ..results import FrameResult
from ..visualization.overlay import draw_overlay
from .diagnostics import Diagnostics, format_error
from .frame_queue import FrameQueue
from .image_input import ImageInput
from .image_subscription import InputFrame
from .lifecycle import reject_invalid_transitions
from .messages import make_image_message, make_jpeg_message
from .parameters import ConfigParameters
from .result_output import ResultOutput
from .sensor_input import SensorInput


def create_nodes(contexts: Sequence[Context]) -> list[DetectorNode]:
    """No node subscribes until all are configured, since bag playback waits for the first."""
    enable_model_sharing()
    nodes = list(map(DetectorNode, contexts))
    for node in nodes:
        if node.get_parameter("node.autostart").value:
            node.trigger_activate()
    return nodes


class DetectorNode(LifecycleNode):
    def __init__(self, context: Context) -> None:
        super().__init__(
            NODE_NAME, context=context, automatically_declare_parameters_from_overrides=True
        )
        reject_invalid_transitions(self)
        self._pipeline: Pipeline | None = None
        self._is_configured = False
        self._settings = ConfigParameters(self, self._apply_config)
        self._diagnostics = Diagnostics(self)
        self._queue = FrameQueue(self._try_process_frame)
        self._input = ImageInput(self, self._enqueue_frame, self._diagnostics)
        self._sensors = SensorInput(self)

        self._output = ResultOutput(self)
        self._stream_lock = threading.Lock()  # keeps the events of two threads in order
        self._is_stream_open = False
        jpeg_topic = self.resolve_topic_name("~/overlay") + "/compressed"
        self._overlay_outputs = [
            (self.create_publisher(Image, "~/overlay", 2), make_image_message),
            (self.create_publisher(CompressedImage, jpeg_topic, 2), make_jpeg_message),
        ]
        self._diagnostics_publisher = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # These timers must keep running when simulated time pauses or jumps back.
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.2, self._update_subscriptions, clock=steady_clock)
        self.create_timer(0.2, self._output.expire_limit, clock=steady_clock)
        self.create_timer(1.0, self._publish_diagnostics, clock=steady_clock)
        self.create_timer(1.0, self._refresh_markers, clock=steady_clock)
        if self._settings.config.node.autostart:
            self._build_pipeline()  # outside a transition, so that an error ends the process
            self.trigger_configure()

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            self._build_pipeline()
        except Exception as error:  # rclpy would discard it
            self.get_logger().error(f"Cannot configure: {format_error(error)}")
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._queue.start_worker()
        self._update_subscriptions()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self._input.destroy_subscriptions()
        self._sensors.destroy_subscriptions()
        self._queue.stop_worker()
        self._end_stream()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        self._is_configured = False
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self._input.destroy_subscriptions()
        self._queue.stop_worker()
        self._end_stream()
        super().destroy_node()

    def _build_pipeline(self) -> None:
        """Create the pipeline once. Later calls reconfigure it, so track ids stay unique."""
        if not self._pipeline:
            self._pipeline = Pipeline(self._settings.config, background_reading=True)
        elif not self._is_configured:
            self._pipeline.reconfigure(self._settings.config)
        self._is_configured = True

    def _apply_config(self, config: Config) -> None:
        if self._pipeline and self._is_configured:
            self._pipeline.reconfigure(config)

    def _update_subscriptions(self) -> None:
        if self._queue.is_running:
            self._sensors.update_subscriptions(self._settings.config.location)
            self._input.update_subscriptions(self._settings.config.node)
            if not self._input.has_publisher and self._queue.is_empty:
                self._end_stream()

    def _end_stream(self) -> None:
        """Publish `ended` for every open sign, and an unknown speed limit."""
        with self._stream_lock:
            if self._pipeline and self._is_stream_open:
                self._diagnostics.record_events(events := self._pipeline.end_stream())
                self._output.publish_end(events)
                self._is_stream_open = False

    def _refresh_markers(self) -> None:
        if self._queue.is_running:
            self._output.refresh_markers()

    def _publish_diagnostics(self) -> None:
        status = self._diagnostics.make_status(
            self._queue.received_count,
            self._queue.dropped_count,
            self._input.estimate_loss().fraction,
            warning=self._input.get_warning() if self._queue.is_running else "not active",
            error=self._input.error,
        )
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics_publisher.publish(DiagnosticArray(header=header, status=[status]))

    def _enqueue_frame(self, frame: InputFrame) -> None:
        self._sensors.state.fix_clock.add_image(frame.stamp_ns, time.time_ns())
        self._queue.put_frame(frame, max_size=self._settings.config.node.queue)

    def _try_process_frame(self, frame: InputFrame, dropped_count: int) -> None:
        try:
            if self._pipeline:
                with self._stream_lock:
                    self._process_frame(self._pipeline, frame, dropped_count)
        except Exception as error:  # no frame may terminate the node
            self._diagnostics.record_error(error)

    def _process_frame(self, pipeline: Pipeline, frame: InputFrame, dropped_count: int) -> None:
        start_time = time.perf_counter()
        image = frame.decode_image()
        decoded_time = time.perf_counter()
        self._sensors.take_messages()
        state, geometry = self._sensors.state, pipeline.config.location.image_geometry
        state.set_image_properties(frame.header.frame_id, geometry)
        result = pipeline.process_frame(
            image,
            frame.stamp_ns,
            camera=state.camera,
            pose=state.poses,
            dropped_count=dropped_count,
        )
        detected_time = time.perf_counter()
        self._is_stream_open = True
        self._diagnostics.record_events(result.events)
        self._output.publish_frame(frame.header, result)
        node_seconds = {
            "latency": time.perf_counter() - frame.arrival_time,
            "decode": frame.decode_seconds + decoded_time - start_time,
            "detect": detected_time - decoded_time,
        }
        self._diagnostics.record_frame(node_seconds | result.stage_seconds)
        self._publish_overlay(frame.header, image, result)
        self._sensors.check_frame((image.shape[1], image.shape[0]), frame.stamp_ns)

    def _publish_overlay(self, header: Header, image: np.ndarray, result: FrameResult) -> None:
        outputs = [output for output in self._overlay_outputs if output[0].get_subscription_count()]
        if outputs:
            caption, roi = f"{self._diagnostics.output_rate:.0f} Hz", self._settings.config.roi
            overlay = draw_overlay(
                image, result.lines, caption, result.signs, roi, result.speed_limit
            )
            for publisher, make_message in outputs:
                publisher.publish(make_message(header, overlay))
