"""A camera's model and poses, from the ROS messages of a bag or of a running system."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ...errors import InputError
from ...location.camera import CameraModel
from ...location.failures import Failure
from ...location.gps.fixes import DEFAULT_STD, MAX_STD
from ...location.poses import PoseBuffer
from ...location.time_series import SECOND_NS
from ..messages.encodings import get_stamp_ns
from .calibration import Calibration, make_camera_model, parse_camera_info
from .clock import FixClock
from .topics import Role, SensorTopics, is_rectified_topic

_NAMES = {"tf": "TF", "odometry": "odometry", "gps": "GPS"}


class SensorState:
    """One thread may add messages while another one reads `camera` and `poses`."""

    def __init__(self, image_topic: str, poses: PoseBuffer | None = None) -> None:
        self.poses = poses or PoseBuffer()
        self.camera: CameraModel | None = None
        self.topics = SensorTopics({}, {})
        self.fix_clock = FixClock()
        self._image_topic, self._image_frame = image_topic, ""
        self._is_rectified = is_rectified_topic(image_topic)
        self._calibration: Calibration | None = None
        self._camera_error = ""

    def add_message(self, role: Role, message: Any, receive_time_ns: int) -> None:
        """`message` is from rclpy or from rosbags. The time is on the clock of `fix_clock`."""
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
            self._add_fix(message, receive_time_ns)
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
            self._update_camera()

    def set_image_properties(self, frame_id: str, geometry: str) -> None:
        """`frame_id` serves a calibration without one. `geometry` is `location.image_geometry`."""
        is_rectified = geometry == "rectified" or (
            geometry == "auto" and is_rectified_topic(self._image_topic)
        )
        if (frame_id, is_rectified) != (self._image_frame, self._is_rectified):
            self._image_frame, self._is_rectified = frame_id, is_rectified
            self._update_camera()

    def set_approximate_camera(self, camera: CameraModel) -> None:
        self.camera = replace(camera, frame_id=self._image_frame or camera.frame_id)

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
            self.fix_clock = FixClock()

    def describe_problem(self, image_size: tuple[int, int], stamp_ns: int) -> str:
        """What prevents positions for an image with this size and stamp. Empty if nothing does."""
        camera, problems = self.camera, self.topics.problems
        causes = [self.describe_camera_problem(image_size)]
        camera_frame = camera.frame_id if camera else ""
        sources = self.poses.list_sources(camera_frame)
        has_pose = self.poses.find_position(camera_frame, stamp_ns) or self.poses.find_fix(stamp_ns)
        if not has_pose and (cause := self.describe_pose_fault()):
            causes.append(cause)
        elif not sources:
            choices = [problems[role] for role in ("tf", "odometry", "gps") if role in problems]
            causes += choices or [
                "there is no TF from odom or map to the camera, no odometry and no valid GPS fix"
            ]
        elif camera and not has_pose:
            causes.append(
                f"the stamps of {_NAMES[sources[0].kind]} do not cover those of the images"
            )
        return "; ".join(filter(None, causes))

    def describe_pose_fault(self) -> str:
        """Why the poses that arrive cannot be used. Empty if they can, or if none arrive."""
        camera_frame = self.camera.frame_id if self.camera else ""
        if conflict := self.poses.find_second_parent(camera_frame):
            return "the TF frame {} has two parents, {} and {}".format(*conflict)
        if self.poses.find_failure(camera_frame) is Failure.INACCURATE_FIXES:
            return f"the hdop or covariance of the GPS fixes gives a std over {MAX_STD:.0f} m"
        return ""

    def list_warnings(self) -> list[str]:
        """What makes the positions less accurate, such as a topic that the user has to select."""
        camera, problems = self.camera, self.topics.problems
        sources = self.poses.list_sources(camera.frame_id if camera else "")
        has_tf = any(source.kind == "tf" for source in sources)
        roles: list[Role] = ["gps"] if has_tf else ["tf", "odometry", "gps"]
        warnings = [
            f"{_NAMES[role]} is not used: {problems[role]}" for role in roles if role in problems
        ]
        if seconds := round(self.fix_clock.shift_ns / SECOND_NS):
            warnings.append(
                f"the stamps of GPS are {abs(seconds)} s {'behind' if seconds > 0 else 'ahead of'} "
                "those of the images, and are corrected by the receive times"
            )
        elif self.fix_clock.std_seconds:
            warnings.append(
                "the stamps of GPS and of the images disagree with their receive times, "
                "which increases the std"
            )
        return warnings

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

    def _update_camera(self) -> None:
        if calibration := self._calibration:
            calibration = calibration._replace(frame_id=calibration.frame_id or self._image_frame)
            try:
                self.camera = make_camera_model(calibration, self._is_rectified)
            except InputError as error:
                self.camera, self._camera_error = None, str(error)

    def _add_fix(self, message: Any, receive_time_ns: int) -> None:
        if message.status.status < 0:  # STATUS_NO_FIX and STATUS_UNKNOWN
            return
        clock, stamp_ns = self.fix_clock, get_stamp_ns(message)
        previous_shift_ns = clock.shift_ns
        clock.add_fix(stamp_ns, receive_time_ns)
        if clock.shift_ns != previous_shift_ns:
            self.poses.clear_fixes()
        self.poses.set_fix_clock_std(clock.std_seconds)
        variance = float(message.position_covariance[0] + message.position_covariance[4]) / 2
        is_known = message.position_covariance_type and variance > 0
        self.poses.add_fix(
            stamp_ns + clock.shift_ns,
            message.latitude,
            message.longitude,
            math.sqrt(variance) if is_known else DEFAULT_STD,
            message.header.frame_id,
        )


def _unpack_pose(point: Any, rotation: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return (point.x, point.y, point.z), (rotation.x, rotation.y, rotation.z, rotation.w)
