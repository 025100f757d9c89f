"""Decoded frames of video files and of video topics, and their conversion to images."""

from __future__ import annotations

import errno
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ..frame_reader import Frame
from ..messages.encodings import PixelLayout, convert_color

_UNSPECIFIED_COLOR_PROPERTY = 2


class FrameHeader(NamedTuple):
    stamp_ns: int = 0
    log_time_ns: int | None = None
    frame_id: str = ""
    luma_layout: PixelLayout | None = None
    """Set if the luma plane holds a mono or Bayer image, and the chroma planes are padding."""


@dataclass
class DecodedFrame:
    """A `Frame` whose image is still an `av.VideoFrame`, so that skipping it costs nothing."""

    frame: Any
    error: str = ""
    header: FrameHeader = FrameHeader()
    frame_count: int = 1


class FrameConverter:
    def __init__(self) -> None:
        self._av = import_av()
        self._reformatter = self._av.video.reformatter.VideoReformatter()

    def convert_frame(self, decoded: DecodedFrame) -> Frame:
        """The image is uint8 of shape (height, width, channels), as BGR or grayscale."""
        if decoded.frame is None:
            return Frame(None, decoded.error, frame_count=decoded.frame_count)
        stamp_ns, log_time_ns, frame_id, luma_layout = decoded.header
        try:
            image = self._convert_pixels(decoded.frame, luma_layout)
        except self._av.FFmpegError as error:
            if not is_data_error(error):
                raise
            return Frame(None, f"cannot convert the pixel format {decoded.frame.format.name}")
        return Frame(image, decoded.error, stamp_ns, log_time_ns, frame_id)

    def _convert_pixels(self, frame: Any, luma_layout: PixelLayout | None) -> np.ndarray:
        if luma_layout:
            plane = frame.planes[0]
            shape, strides = (plane.height, plane.width, 1), (plane.line_size, 1, 1)
            luma = np.ndarray(shape, np.uint8, plane, 0, strides)
            return convert_color(luma.copy(), luma_layout)  # the codec keeps `plane` as a reference
        # libswscale refuses some transfer functions and primaries, even without converting them.
        frame.color_trc = frame.color_primaries = _UNSPECIFIED_COLOR_PROPERTY
        bgr_frame = self._reformatter.reformat(frame, format="bgr24", threads=1)
        return np.ascontiguousarray(bgr_frame.to_ndarray())


def import_av() -> Any:
    """PyAV is slow to import, and topics of images do not need it."""
    try:
        import av
    except ImportError as error:
        raise InputError(
            f"decoding H.264 and H.265 requires PyAV ({error}); run: pip install av"
        ) from None
    return av


def is_data_error(error: Exception) -> bool:
    """Whether an `FFmpegError` is caused by the video's content, rather than by memory or I/O."""
    return not isinstance(error, MemoryError) and getattr(error, "errno", None) != errno.EIO
