"""A harness with real rclpy on both sides: the node in a subprocess, and a client node here."""

import array
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from support.encode import encode_raw_image

_HARNESS_INDICES = itertools.count()
NODE_COMMAND = [sys.executable, "-m", "road_text_detector.node"]
START_TIMEOUT = 120


def make_patched_node_command(statement):
    """Return a command that executes the Python `statement`, and then runs the node."""
    main = "from road_text_detector.node import main; sys.exit(main())"
    return [sys.executable, "-c", f"import sys; {statement}; {main}"]


def make_header(stamp_seconds):
    header = Header(frame_id="front")
    header.stamp.sec, header.stamp.nanosec = divmod(round(stamp_seconds * 1e9) + 42, 10**9)
    return header


def make_raw_message(bgr, stamp_seconds=1, encoding="bgr8", **layout):
    fields = encode_raw_image(bgr, encoding, **layout)
    fields["data"] = array.array("B", fields["data"])
    return Image(header=make_header(stamp_seconds), **fields)


def make_compressed_message(bgr, stamp_seconds=1):
    data = array.array("B", cv2.imencode(".jpg", bgr)[1].tobytes())
    return CompressedImage(header=make_header(stamp_seconds), format="jpg", data=data)


def get_box_corners(detection_array):
    boxes = [detection.bbox for detection in detection_array.detections]
    return [
        cv2.boxPoints(
            (
                (box.center.position.x, box.center.position.y),
                (box.size_x, box.size_y),
                -np.degrees(box.center.theta),
            )
        )
        for box in boxes
    ]


class NodeHarness:
    """Runs one detector process in a unique namespace, and communicates with it."""

    def __init__(self):
        self.namespace = f"/test_{os.getpid()}_{next(_HARNESS_INDICES)}"
        self.client_node = rclpy.create_node("client", namespace=self.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.client_node)
        self.detections = self.subscribe(Detection2DArray, "road_text_detector/detections")
        self._diagnostics = self.subscribe(DiagnosticArray, "/diagnostics")
        self._log_file = tempfile.NamedTemporaryFile()  # noqa: SIM115  closed in `close`
        self._log_offset = 0
        self._service_clients, self._original_parameters = {}, {}
        self._base_publishers = list(self.client_node.publishers)
        self._base_subscriptions = list(self.client_node.subscriptions)
        self.process = None

    def start_process(self, command):
        self.process = subprocess.Popen(
            command, stdout=self._log_file, stderr=subprocess.STDOUT, start_new_session=True
        )

    def start_node(self, *settings, arguments=(), command=NODE_COMMAND, wait=True):
        parameters = [part for setting in settings for part in ("-p", setting)]
        self.start_process(
            [*command, "--ros-args", "-r", f"__ns:={self.namespace}", *parameters, *arguments]
        )
        if wait:
            self.wait_until(self.get_diagnostics, timeout=START_TIMEOUT)
            self.wait_until(
                lambda: self.client_node.count_publishers("road_text_detector/detections")
            )
        return self

    def read_log(self):
        return Path(self._log_file.name).read_bytes()[self._log_offset :].decode()

    def wait_until(self, condition, timeout=60):
        """Spin until `condition()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out; node log:\n{self.read_log()}"
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def spin_for(self, seconds):
        deadline = time.monotonic() + seconds
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=remaining_seconds)

    def subscribe(self, message_type, topic):
        """Return a list to which received messages are appended."""
        messages = []
        self.client_node.create_subscription(message_type, topic, messages.append, 1000)
        return messages

    def create_camera(self, topic="image", message_type=Image, reliable=True, wait=True, depth=200):
        """Return a publisher. With `wait`, the node has subscribed to it."""
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        publisher = self.client_node.create_publisher(
            message_type, topic, QoSProfile(depth=depth, reliability=reliability)
        )
        if wait:
            self.wait_until(publisher.get_subscription_count, timeout=START_TIMEOUT)
        return publisher

    def find_detections(self, header):
        return next((message for message in self.detections if message.header == header), None)

    def request_detections(self, camera, message):
        """Publish `message` and return its detections. It is resent every 2 s during discovery."""
        self.detections.clear()
        resend_time = 0

        def poll_detections():
            nonlocal resend_time
            detections = self.find_detections(message.header)
            if not detections and time.monotonic() > resend_time:
                camera.publish(message)
                resend_time = time.monotonic() + 2
            return detections

        return self.wait_until(poll_detections)

    def get_diagnostics(self):
        """Return the latest status as a dict, with its message under "message"."""
        for status in (s for message in reversed(self._diagnostics) for s in message.status):
            if status.name.startswith(f"{self.namespace}/"):
                return {"message": status.message} | {v.key: float(v.value) for v in status.values}
        return {}

    def wait_for_diagnostics(self, predicate=bool):
        """Return the next status that satisfies `predicate`."""
        self._diagnostics.clear()
        return self.wait_until(lambda: (s := self.get_diagnostics()) and predicate(s) and s)

    def call_service(self, service_type, name, **fields):
        if name not in self._service_clients:
            self._service_clients[name] = self.client_node.create_client(
                service_type, f"road_text_detector/{name}"
            )
        client = self._service_clients[name]
        self.wait_until(client.service_is_ready, timeout=START_TIMEOUT)
        future = client.call_async(service_type.Request(**fields))
        self.wait_until(future.done, timeout=START_TIMEOUT)
        return future.result()

    def set_parameter(self, name, value):
        self._original_parameters.setdefault(name, self.get_parameter(name))
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call_service(SetParameters, "set_parameters", parameters=parameters).results[0]

    def get_parameter(self, name):
        (value,) = self.call_service(GetParameters, "get_parameters", names=[name]).values
        field_names = [None, "bool_value", "integer_value", "double_value", "string_value"]
        return getattr(value, field_names[value.type])

    def reset_state(self):
        """Undo a test's publishers, subscriptions and parameters, so that the node is reusable."""
        for publisher in set(self.client_node.publishers) - set(self._base_publishers):
            self.client_node.destroy_publisher(publisher)
        for subscription in set(self.client_node.subscriptions) - set(self._base_subscriptions):
            self.client_node.destroy_subscription(subscription)
        for name, value in reversed(list(self._original_parameters.items())):
            assert self.set_parameter(name, value).successful
        self._original_parameters.clear()
        self.wait_until(self._is_node_idle)
        self.detections.clear()
        self._log_offset = os.path.getsize(self._log_file.name)

    def _is_node_idle(self):
        """Whether the node has exactly the subscriptions that it has without a camera."""
        subscriptions = {
            (suffix, info.topic_type, info.qos_profile.reliability)
            for suffix in ("", "/compressed")
            for info in self.client_node.get_subscriptions_info_by_topic(
                f"{self.namespace}/image{suffix}"
            )
        }
        return subscriptions == {
            ("", "sensor_msgs/msg/Image", ReliabilityPolicy.RELIABLE),
            ("/compressed", "sensor_msgs/msg/CompressedImage", ReliabilityPolicy.RELIABLE),
        }

    def close(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
            try:
                self.process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)
        self._executor.shutdown()
        self.client_node.destroy_node()
        self._log_file.close()
