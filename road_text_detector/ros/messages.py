"""rclpy message classes, and conversion of images to messages."""

from __future__ import annotations

import array
from contextlib import suppress
from importlib import import_module

import geometry_msgs.msg
import nav_msgs.msg
import numpy as np
import sensor_msgs.msg
import std_msgs.msg
import tf2_msgs.msg
import vision_msgs.msg
import visualization_msgs.msg
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ..io.images.files import encode_image

_MODULES = [
    geometry_msgs.msg,
    nav_msgs.msg,
    sensor_msgs.msg,
    std_msgs.msg,
    tf2_msgs.msg,
    vision_msgs.msg,
    visualization_msgs.msg,
]
with suppress(ImportError):  # the node runs without this package
    _MODULES.append(import_module("road_text_msgs.msg"))

MESSAGE_TYPES = {
    f"{module.__name__.replace('.', '/')}/{name}": message_type
    for module in _MODULES
    for name, message_type in vars(module).items()
    if isinstance(message_type, type)
}
"""rclpy's message classes by ROS type name, for the builders in `io.messages`."""


def _make_byte_array(data: bytes | memoryview) -> array.array[int]:
    # rclpy accepts an `array` without validation, and validates other sequences byte by byte.
    result = array.array("B")
    result.frombytes(data)
    return result


def make_image_message(header: Header, bgr: np.ndarray) -> Image:
    height, width, _ = bgr.shape
    data = _make_byte_array(np.ascontiguousarray(bgr).reshape(-1).data)
    return Image(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )


def make_jpeg_message(header: Header, bgr: np.ndarray) -> CompressedImage:
    data = _make_byte_array(encode_image(bgr, ".jpg", 80))
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)
