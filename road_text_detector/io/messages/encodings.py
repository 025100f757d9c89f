"""Decode `sensor_msgs` images. The node and the bag reader share this table of encodings."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from ...errors import InputError
from ...frame import check_size, convert_to_8_bit
from ..images.files import decode_image


class PixelLayout(NamedTuple):
    channel_count: int
    sample_bytes: int
    conversion_code: int | None = None  # for cv2.cvtColor, to BGR
    block_size: tuple[int, int] = (1, 1)  # the width and the height must be multiples of these
    chroma_rows_per_row: float = 0  # the size of a semi-planar format's UV plane, in luma planes


_CHANNEL_ORDERS = {"mono": (1, None), "bgr": (3, None), "bgra": (4, None)} | {
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGRA),
    # OpenCV names a Bayer pattern by its second row.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
LAYOUTS = {
    **{
        f"{name}{8 * sample_bytes}": PixelLayout(channel_count, sample_bytes, code)
        for name, (channel_count, code) in _CHANNEL_ORDERS.items()
        for sample_bytes in (1, 2)
    },
    **{f"8uc{count}": PixelLayout(count, 1) for count in (1, 3, 4)},
    **{f"16uc{count}": PixelLayout(count, 2) for count in (3, 4)},
    **dict.fromkeys(("uyvy", "yuv422"), PixelLayout(2, 1, cv2.COLOR_YUV2BGR_UYVY, (2, 1))),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), PixelLayout(2, 1, cv2.COLOR_YUV2BGR_YUYV, (2, 1))),
    "nv12": PixelLayout(1, 1, cv2.COLOR_YUV2BGR_NV12, (2, 2), chroma_rows_per_row=0.5),
    "nv21": PixelLayout(1, 1, cv2.COLOR_YUV2BGR_NV21, (2, 2), chroma_rows_per_row=0.5),
    "nv24": PixelLayout(1, 1, chroma_rows_per_row=2),
}
_DEPTH_ENCODINGS = ("16uc1", "32fc1")
_DEPTH_ERROR = "this is a depth image; use the camera's colour or mono topic"
# Limited-range BT.601, as in OpenCV's 4:2:0 and 4:2:2 conversions. Its 4:4:4 one is full-range.
_YUV_GAINS = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])


def decode_message(message: Any) -> np.ndarray:
    """Return the 8-bit image in an `Image` or a still `CompressedImage`, from rclpy or rosbags."""
    return _decode_compressed(message) if hasattr(message, "format") else _decode_raw(message)


def get_stamp_ns(message: Any) -> int:
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def get_frame_id(message: Any) -> str:
    return getattr(message, "header", message).frame_id


def _decode_raw(message: Any) -> np.ndarray:
    encoding, name = message.encoding.strip().lower(), f"image with encoding {message.encoding!r}"
    if encoding in _DEPTH_ENCODINGS:
        raise InputError(f"{name}: {_DEPTH_ERROR}")
    if encoding not in LAYOUTS:
        raise InputError(f"{name}: unknown encoding")
    layout, width, height, step = LAYOUTS[encoding], message.width, message.height, message.step
    check_size(width, height, name)
    if width % layout.block_size[0] or height % layout.block_size[1]:
        raise InputError(f"{name}: its size must be even, not {width}x{height}")
    pixel_bytes = layout.channel_count * layout.sample_bytes
    row_count = height + int(height * layout.chroma_rows_per_row)
    if step < width * pixel_bytes:
        raise InputError(f"{name}: step {step} is too small for a width of {width}")
    if len(message.data) < row_count * step:
        raise InputError(f"{name}: short buffer: {len(message.data)} bytes, not {row_count * step}")
    dtype = np.dtype(f"{'>' if message.is_bigendian else '<'}u{layout.sample_bytes}")
    shape = (row_count, width, layout.channel_count)
    pixels = np.ndarray(shape, dtype, message.data, 0, (step, pixel_bytes, layout.sample_bytes))
    if encoding == "nv24":  # each row of the UV plane has a stride of 2 * step
        chroma = np.ndarray(
            (height, width, 2), dtype, message.data, height * step, (2 * step, 2, 1)
        )
        return cv2.transform(cv2.merge([pixels[:height], chroma]), _YUV_TO_BGR)
    if layout.sample_bytes > 1:
        pixels = convert_to_8_bit(pixels)
    return convert_color(pixels, layout)


def convert_color(pixels: np.ndarray, layout: PixelLayout) -> np.ndarray:
    code = layout.conversion_code
    return pixels if code is None else cv2.cvtColor(pixels, code)


def _decode_compressed(message: Any) -> np.ndarray:
    """compressed_image_transport writes `format` as "SOURCE; CODEC compressed [STORED]".

    STORED is the encoding of the array that it passed to `cv::imencode`, and so of the array that
    decoding returns. It is omitted if the source was not converted.
    """
    image_format, name = message.format.lower(), f"compressed image with format {message.format!r}"
    source_encoding, _, description = (part.strip() for part in image_format.partition(";"))
    if source_encoding in _DEPTH_ENCODINGS or "compresseddepth" in image_format:
        raise InputError(f"{name}: {_DEPTH_ERROR}")
    pixels = convert_to_8_bit(decode_image(memoryview(message.data), name))
    _, separator, stored_encoding = (part.strip() for part in description.partition("compressed"))
    # Other publishers write "rgb8" or "rgb8; jpeg" for an ordinary JPEG, which decodes to BGR.
    if not stored_encoding and (separator or source_encoding.startswith("bayer")):
        stored_encoding = source_encoding
    is_mosaic = stored_encoding.startswith("bayer") and pixels.shape[2] == 1
    is_rgb = stored_encoding.startswith("rgb") and pixels.shape[2] > 1
    if is_mosaic and stored_encoding in LAYOUTS:
        return convert_color(pixels, LAYOUTS[stored_encoding])
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if is_rgb else pixels
