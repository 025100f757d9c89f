"""A camera node that publishes the rendered drive in a loop, with its camera info and poses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from rclpy.context import Context
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..io.sensors.topics import ROLE_TYPES, Role
from ..synthetic.drive import CAMERA_FRAME, FRAME_RATE, Drive
from .messages import MESSAGE_TYPES, make_image_message
from .qos import make_qos

NODE_NAME = "demo_camera"


def create_nodes(contexts: Sequence[Context]) -> list[DemoCamera]:
    return list(map(DemoCamera, contexts))


class DemoCamera(Node):
    def __init__(self, context: Context) -> None:
        super().__init__(NODE_NAME, context=context)
        self._drive, self._indices = Drive(), count()
        self._publisher = self.create_publisher(Image, "image", 2)
        namespace = self.resolve_topic_name("image").rpartition("/")[0]
        latched = make_qos(1, is_transient_local=True)
        topics: dict[Role, str] = {
            "camera_info": f"{namespace}/camera_info",
            "tf": "~/tf",  # not /tf, where the drive would disturb a robot's own frames
            "tf_static": "~/tf_static",
            "gps": "~/fix",
        }
        self._sensor_publishers = {
            role: self.create_publisher(
                MESSAGE_TYPES[ROLE_TYPES[role]], topic, latched if role == "tf_static" else 10
            )
            for role, topic in topics.items()
        }
        self.create_timer(1 / FRAME_RATE, self._publish_frame)

    def _publish_frame(self) -> None:
        index = next(self._indices)
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=CAMERA_FRAME)
        messages = self._drive.make_sensor_messages(MESSAGE_TYPES, header.stamp, index)
        for role, message in messages.items():
            self._sensor_publishers[role].publish(message)
        self._publisher.publish(make_image_message(header, self._drive.render_frame(index)[0]))
