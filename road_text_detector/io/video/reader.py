"""The `FrameReader` of video files. Importing it imports PyAV."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from ...errors import InputError
from ...frame import check_size
from ..frame_reader import (
    FRAMES_PER_RANGE,
    Frame,
    FrameRange,
    SequentialCursor,
    VideoProperties,
    VideoRange,
    split_range,
)
from .container import VideoContainer, VideoPacket, convert_to_fraction
from .decoder import SegmentDecoder
from .frames import DecodedFrame, FrameConverter
from .index import Segment, VideoIndex, index_video

_MAX_UNSPLIT_PACKETS = 3 * FRAMES_PER_RANGE
_MAX_PROBED_PACKETS = 600


class Orientation(NamedTuple):
    """The operations that make a stored frame upright, in the order of application."""

    transpose: bool = False
    flip_columns: bool = False
    flip_rows: bool = False


class VideoReader:
    """A segment is always decoded from its key frame, so no frame depends on the order of reads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._container = VideoContainer(path)
        self._orientation = _read_orientation(self._container)
        ratio = float(convert_to_fraction(self._container.stream.sample_aspect_ratio)) or 1.0
        self._pixel_aspect_ratio = 1 / ratio if self._orientation.transpose else ratio
        self._converter = FrameConverter()
        self._cursor = SequentialCursor(self._decode_segment)

    @cached_property
    def _index(self) -> VideoIndex:
        """Only planning needs it: a range holds everything that a worker needs."""
        return index_video(self._path)

    @property
    def frame_counts(self) -> dict[str, int]:
        return {"": self._index.frame_count}

    @property
    def frame_rate(self) -> float:
        return self._index.frame_rate

    @property
    def errors(self) -> list[str]:
        return self._index.errors

    @property
    def properties(self) -> VideoProperties:
        return self._index.properties

    def split_ranges(self, topic: str) -> list[VideoRange]:
        """Split only long segments, and the last two, so that workers finish at the same time.

        A worker that starts inside a segment must first decode the frames before its range.
        """
        ranges, segments = [], self._index.segments
        for index, segment in enumerate(segments):
            count = segment.packet_count
            is_split = count > _MAX_UNSPLIT_PACKETS or index >= len(segments) - 2
            parts = split_range(0, count, count) if is_split else [FrameRange(0, None)]
            ranges += [VideoRange(segment, frames, count) for frames in parts]
        return ranges

    def read_frames(self, topic: str, frame_range: VideoRange) -> Iterator[Frame]:
        segment, frames, _ = frame_range
        return map(self._convert_frame, self._cursor.read_range(frames, segment))

    def close(self) -> None:
        self._cursor.close()
        self._container.close()

    def _decode_segment(self, segment: Segment) -> Iterator[DecodedFrame]:
        packets = self._seek_segment(segment)
        return SegmentDecoder(self._container, segment).decode_frames(packets)

    def _seek_segment(self, segment: Segment) -> Iterator[VideoPacket]:
        if segment.start and (packets := self._container.read_packets_from(segment.start, True)):
            return packets
        self._container.close()
        self._container = VideoContainer(self._path)
        if segment.start is None:
            return self._container.read_packets()
        if packets := self._container.read_packets_from(segment.start, seek=False):
            return packets
        raise InputError(f"{self._path}: the file changed while it was read")

    def _convert_frame(self, decoded: DecodedFrame) -> Frame:
        if decoded.frame is not None:
            check_size(decoded.frame.width, decoded.frame.height, str(self._path))
        frame = self._converter.convert_frame(decoded)
        if frame.image is None:
            return frame
        image = _deinterlace_image(frame.image) if decoded.frame.interlaced_frame else frame.image
        image = _orient_image(image, self._orientation)
        return frame._replace(image=image, pixel_aspect_ratio=self._pixel_aspect_ratio)


def _read_orientation(container: VideoContainer) -> Orientation:
    """Decode the first frame, and round its display matrix to a multiple of 90 degrees.

    This also gives the decoder any parameters that only the first packet holds.
    """
    for packet, _, _ in islice(container.read_packets(), _MAX_PROBED_PACKETS):
        with suppress(av.FFmpegError):
            if frames := container.decoder.decode(packet):
                break
    else:
        frames = []
        with suppress(av.FFmpegError):
            frames = container.decoder.decode(None)
    matrix = frames[0].side_data.get("DISPLAYMATRIX") if frames else None
    if matrix is None:
        return Orientation()
    # The matrix maps a stored pixel (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    if abs(b) > abs(a):
        return Orientation(True, c < 0, b < 0)
    return Orientation(False, a < 0, d < 0)


def _orient_image(image: np.ndarray, orientation: Orientation) -> np.ndarray:
    if orientation.transpose:
        image = cv2.transpose(image)
    if orientation.flip_columns:
        image = cv2.flip(image, 1)
    return cv2.flip(image, 0) if orientation.flip_rows else image


def _deinterlace_image(image: np.ndarray) -> np.ndarray:
    """Keep the top field, and interpolate the bottom field, which was exposed at another time."""
    top_field = image[::2]
    next_rows = np.concatenate([top_field[1:], top_field[-1:]])
    result = image.copy()
    result[1::2] = cv2.addWeighted(top_field, 0.5, next_rows, 0.5, 0)[: len(image) // 2]
    return result
