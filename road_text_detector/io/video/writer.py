"""Writes H.264 video that a browser plays. Importing this module does not import PyAV."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

_FAST_START = {"movflags": "+faststart"}
_MUXER_OPTIONS = {".mp4": _FAST_START, ".mov": _FAST_START, ".mkv": {}, ".avi": {}}
WRITABLE_VIDEO_SUFFIXES = tuple(_MUXER_OPTIONS)
# AVI has no presentation timestamps, which B-frames need.
_ENCODER_OPTIONS = {"preset": "superfast", "crf": "21", "bf": "0"}
_DEFAULT_FRAME_RATE = 10
_COLORSPACE_BT601, _COLOR_RANGE_LIMITED = 6, 1


class VideoWriter:
    """Frames are scaled to the first frame's size. An odd dimension is padded by one pixel."""

    def __init__(self, path: Path, frame_rate: float) -> None:
        """A `frame_rate` outside 0.5 to 240 Hz, such as 0 for unknown, gives 10 Hz."""
        self._path = path
        self._frame_rate = Fraction(
            frame_rate if 0.5 <= frame_rate <= 240 else _DEFAULT_FRAME_RATE
        ).limit_denominator(1001)
        self._stream: Any = None
        self._frame_size, self._frame_count = (0, 0), 0

    def write_frame(self, image: np.ndarray, pixel_aspect_ratio: float = 1.0) -> None:
        """`image` is uint8 BGR. The first frame's `pixel_aspect_ratio` applies to the video."""
        import av

        with self._convert_errors():
            if self._stream is None:
                self._frame_size = image.shape[1], image.shape[0]
                self._open_stream(pixel_aspect_ratio)
            width, height = self._frame_size
            if image.shape[:2] != (height, width):
                image = cv2.resize(image, self._frame_size)
            if width % 2 or height % 2:
                image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            frame = self._reformatter.reformat(
                av.VideoFrame.from_ndarray(image, "bgr24"), format="yuv420p", threads=1
            )
            frame.pts = self._frame_count
            self._container.mux(self._stream.encode(frame))
        self._frame_count += 1

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            with self._convert_errors(), self._container:
                self._container.mux(stream.encode(None))

    def _open_stream(self, pixel_aspect_ratio: float) -> None:
        import av

        self._container = av.open(
            str(self._path.absolute()),
            "w",
            container_options=_MUXER_OPTIONS[self._path.suffix.lower()],
        )
        self._reformatter = av.video.reformatter.VideoReformatter()
        self._stream = self._container.add_stream(
            "libx264", self._frame_rate, options=dict(_ENCODER_OPTIONS)
        )
        encoder = self._stream.codec_context
        encoder.width, encoder.height = (side + side % 2 for side in self._frame_size)
        encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
        encoder.colorspace, encoder.color_range = _COLORSPACE_BT601, _COLOR_RANGE_LIMITED
        encoder.sample_aspect_ratio = Fraction(pixel_aspect_ratio).limit_denominator(1000)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        import av

        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            message = f"cannot write the video: {error.strerror}"
            raise OSError(errno.EIO, message, self._path.name) from None
