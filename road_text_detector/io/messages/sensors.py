"""Builds camera info, TF and GPS messages, for the demo's bag and its camera node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...location.camera import CameraModel
from .results import MessageTypes


def make_camera_info(types: MessageTypes, stamp: Any, camera: CameraModel) -> Any:
    """The `CameraInfo` of a monocular camera without binning or ROI."""
    k = list(camera.matrix)
    return types["sensor_msgs/msg/CameraInfo"](
        header=types["std_msgs/msg/Header"](stamp=stamp, frame_id=camera.frame_id),
        width=camera.width,
        height=camera.height,
        distortion_model=camera.distortion_model,
        d=list(camera.distortion) or [0.0] * 5,
        k=k,
        r=list(camera.rectification),
        p=[*k[:3], 0.0, *k[3:6], 0.0, *k[6:], 0.0],
    )


def make_tf_message(
    types: MessageTypes, stamp: Any, parent: str, child: str,
    translation: Sequence[float], rotation: Sequence[float],
) -> Any:  # fmt: skip
    """`rotation` is x, y, z and w."""
    vector, quaternion = (
        types[f"geometry_msgs/msg/{name}"](**dict(zip("xyzw", map(float, values), strict=False)))
        for name, values in (("Vector3", translation), ("Quaternion", rotation))
    )
    transform = types["geometry_msgs/msg/TransformStamped"](
        header=types["std_msgs/msg/Header"](stamp=stamp, frame_id=parent),
        child_frame_id=child,
        transform=types["geometry_msgs/msg/Transform"](translation=vector, rotation=quaternion),
    )
    return types["tf2_msgs/msg/TFMessage"](transforms=[transform])


def make_fix_message(
    types: MessageTypes, stamp: Any, frame_id: str, latitude: float, longitude: float
) -> Any:
    return types["sensor_msgs/msg/NavSatFix"](
        header=types["std_msgs/msg/Header"](stamp=stamp, frame_id=frame_id),
        status=types["sensor_msgs/msg/NavSatStatus"](status=0, service=1),  # a fix, from GPS
        latitude=float(latitude),
        longitude=float(longitude),
    )
