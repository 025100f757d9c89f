"""A camera's model and poses, from the ROS messages of a bag or of a running system."""

from __future__ import annotations

import math
from typing import Any

from ..errors import InputError
from ..location.camera import CameraModel
from ..location.gps import DEFAULT_STD
from ..location.poses import PoseBuffer
from .calibration import Calibration, make_camera_model, parse_camera_info
from .encodings import get_stamp_ns
from .sensor_topics import Role, SensorTopics, is_rectified_topic

_NAMES = {"tf": "TF", "odometry": "odometry", "gps": "GPS"}


class SensorState:
    """One thread may add messages while another one reads `camera` and `poses`."""

    def __init__(self, image_topic: str) -> None:
        self.poses = PoseBuffer()
        self.camera: CameraModel | None = None
        self.topics = SensorTopics({}, {})
        self._image_topic = image_topic
        self._calibration: Calibration | None = None
        self._camera_error = ""

    def add_message(self, role: Role, message: Any) -> None:
        """`message` is from rclpy or from rosbags."""
        if role == "camera_info":
            self.set_calibration(parse_camera_info(message))
        elif role == "odometry":
            pose = message.pose.pose
            self.poses.add_odometry(
                message.header.frame_id or "odom",
                message.child_frame_id or "base_link",
                get_stamp_ns(message),
                *_unpack_pose(pose.position, pose.orientation),
            )
        elif role == "gps":
            self._add_fix(message)
        else:
            for item in message.transforms:
                self.poses.add_transform(
                    item.header.frame_id,
                    item.child_frame_id,
                    get_stamp_ns(item) if role == "tf" else None,
                    *_unpack_pose(item.transform.translation, item.transform.rotation),
                )

    def set_calibration(self, calibration: Calibration) -> None:
        if calibration != self._calibration:
            self._calibration = calibration
            try:
                self.camera = make_camera_model(calibration, is_rectified_topic(self._image_topic))
            except InputError as error:
                self.camera, self._camera_error = None, str(error)

    def discard_role(self, role: Role) -> None:
        """Discard what a topic has given, because another one replaces it."""
        if role == "camera_info":
            self.camera = self._calibration = None
        elif role == "tf":
            self.poses.clear_motion()
        elif role == "odometry":
            self.poses.clear_odometry()
        elif role == "gps":
            self.poses.clear_fixes()

    def describe_problem(self, image_size: tuple[int, int], stamp_ns: int) -> str:
        """What prevents positions for an image with this size and stamp. Empty if nothing does."""
        camera, problems = self.camera, self.topics.problems
        causes = [self.describe_camera_problem(image_size)]
        camera_frame = camera.frame_id if camera else ""
        if not (sources := self.poses.list_sources(camera_frame)):
            choices = [problems[role] for role in ("tf", "odometry", "gps") if role in problems]
            causes += choices or [
                "there is no TF from odom or map to the camera, no odometry and no valid GPS fix"
            ]
        elif camera and not (
            self.poses.find_position(camera_frame, stamp_ns) or self.poses.find_fix(stamp_ns)
        ):
            causes.append(
                f"the stamps of {_NAMES[sources[0].kind]} do not cover those of the images"
            )
        return "; ".join(filter(None, causes))

    def list_open_choices(self) -> list[str]:
        """The topics that the user has to select, and that would improve the positions."""
        camera, problems = self.camera, self.topics.problems
        sources = self.poses.list_sources(camera.frame_id if camera else "")
        has_tf = any(source.kind == "tf" for source in sources)
        roles: list[Role] = ["gps"] if has_tf else ["tf", "odometry", "gps"]
        return [
            f"{_NAMES[role]} is not used: {problems[role]}" for role in roles if role in problems
        ]

    def describe_camera_problem(self, size: tuple[int, int]) -> str:
        camera = self.camera
        if camera and camera.fits_image(size):
            return ""
        if camera:
            return "the calibration is for {}×{} pixels, but the images have {}×{}".format(
                *camera.window[2:], *size
            )
        if self._calibration:
            return f"the camera info is invalid: {self._camera_error}"
        return self.topics.problems.get("camera_info", "the image topic has no camera info")

    def _add_fix(self, message: Any) -> None:
        if message.status.status < 0:  # STATUS_NO_FIX and STATUS_UNKNOWN
            return
        variance = float(message.position_covariance[0] + message.position_covariance[4]) / 2
        is_known = message.position_covariance_type and variance > 0
        self.poses.add_fix(
            get_stamp_ns(message),
            message.latitude,
            message.longitude,
            math.sqrt(variance) if is_known else DEFAULT_STD,
            message.header.frame_id,
        )


def _unpack_pose(point: Any, rotation: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return (point.x, point.y, point.z), (rotation.x, rotation.y, rotation.z, rotation.w)
