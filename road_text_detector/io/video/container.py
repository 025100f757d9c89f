"""Demuxing with PyAV: the packets of a file's video stream, with usable timestamps."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import av.logging

from ...errors import InputError
from ...frame import check_size
from .frames import is_data_error

MAX_REORDER_PACKETS = 16
"""The largest distance between a frame's positions in decoding order and in display order."""
_DEFAULT_FRAME_RATE = 25
_MAX_CONSECUTIVE_READ_ERRORS = 1000
_AVI_CHUNK_HEADER_BYTES = 8
_BYTE_SEEK_MARGIN = 1 << 14
"""The parser needs the end of the preceding frame to assign a key frame its byte offset."""
# Older versions of PyAV raise on a tag that is not UTF-8, unless this argument is given.
_OPEN_ARGUMENTS: dict[str, Any] = (
    {"metadata_errors": "replace"} if hasattr(av.container.Container, "metadata_errors") else {}
)


class VideoPacket(NamedTuple):
    packet: Any
    timestamp: int | None
    """The presentation time in units of the stream's time base."""
    follows_error: bool
    """Whether the demuxer skipped invalid data since the previous packet."""


class SeekPoint(NamedTuple):
    """A key frame's packet. `byte_offset` and `byte_count` identify it after a seek."""

    timestamp: int
    byte_offset: int
    byte_count: int
    seek_timestamp: int
    """The timestamp by which the container indexes the packet."""


@cache
def _enable_log_capture() -> None:
    """FFmpeg reports some data loss only in its log, and a lost H.264 frame only at DEBUG level."""
    logger = logging.getLogger("libav")
    logger.addHandler(logging.NullHandler())
    logger.propagate = False
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.DEBUG)


class VideoContainer:
    """An open file and its main video stream."""

    def __init__(self, path: Path) -> None:
        _enable_log_capture()
        try:
            with av.logging.Capture() as logs:
                # FFmpeg parses no protocol from an absolute path, and the whitelist keeps a
                # playlist with a video's suffix from opening URLs.
                self._container = av.open(
                    str(path.absolute()),
                    container_options={"protocol_whitelist": "file"},
                    **_OPEN_ARGUMENTS,
                )
        except av.FFmpegError as error:
            if isinstance(error, (MemoryError, FileNotFoundError, PermissionError)):
                raise
            raise InputError(
                f"{path}: not a video that FFmpeg reads, or cut off before its index"
            ) from None
        self.stream: Any = self._container.streams.best("video")
        if self.stream is None or self.stream.codec_context is None:
            raise InputError(f"{path}: the file has no video stream that FFmpeg decodes")
        self.decoder = self.stream.codec_context
        self.decoder.thread_count = 1
        check_size(self.decoder.width or 1, self.decoder.height or 1, str(path))
        self.format_name = self._container.format.name.split(",")[0]
        # Other demuxers also log errors about the headers of intact files.
        self.has_probe_error = self.format_name == "matroska" and self._has_demuxer_error(logs)
        self.has_trailing_error = False
        # These have no index, and their demuxers may skip damaged packets without an error.
        self.is_mpeg_stream = self.format_name in ("mpegts", "mpeg")
        self.has_timestamps = not self._container.format.flags & av.format.Flags.no_timestamps.value
        self.time_base = convert_to_fraction(self.stream.time_base)
        frame_rate = convert_to_fraction(self.stream.guessed_rate) or _DEFAULT_FRAME_RATE
        self.nominal_frame_period = max(1, round(1 / (frame_rate * self.time_base)))
        # FFmpeg numbers the AVI chunks that it finds, so after a hole only the index is correct.
        self._avi_timestamps = {
            (entry.pos + _AVI_CHUNK_HEADER_BYTES, entry.size): entry.timestamp
            for entry in (self.stream.index_entries if self.format_name == "avi" else ())
        }

    def read_packets(self) -> Iterator[VideoPacket]:
        """Yield every packet. The container must not have been read or seeked before."""
        return self._assign_timestamps(self._demux(), None)

    def read_packets_from(self, point: SeekPoint, seek: bool) -> Iterator[VideoPacket] | None:
        """Return the packets from `point` on, or None if the demuxer does not arrive there."""
        try:
            if seek and self.is_mpeg_stream:
                byte_offset = max(point.byte_offset - _BYTE_SEEK_MARGIN, 0)
                self._container.seek(byte_offset, unsupported_byte_offset=True)
            elif seek:
                self._container.seek(point.seek_timestamp, stream=self.stream)
        except av.FFmpegError:
            return None
        packets = self._demux()
        for packet, _ in packets:
            if (packet.pos, packet.size) == (point.byte_offset, point.byte_count):
                return self._assign_timestamps(chain([(packet, False)], packets), point.timestamp)
            if seek and (packet.pos or 0) > point.byte_offset:
                break
        return None

    def close(self) -> None:
        self._container.close()

    def _demux(self) -> Iterator[tuple[Any, bool]]:
        """Yield (packet, follows_error), and set `has_trailing_error` at the end of the file."""
        packets, has_error, failure_count = self._container.demux(self.stream), False, 0
        while failure_count < _MAX_CONSECUTIVE_READ_ERRORS:
            try:
                with av.logging.Capture() as logs:
                    packet = next(packets, None)
            except av.FFmpegError as error:
                if not is_data_error(error):
                    raise
                packets, has_error = self._container.demux(self.stream), True
                failure_count += 1
                continue
            has_error |= self._has_demuxer_error(logs)
            if packet is None or (packet.size == 0 and packet.pos is None):  # PyAV's flush packet
                break
            if packet.size:
                yield packet, has_error
                has_error, failure_count = False, 0
        self.has_trailing_error = has_error

    def _has_demuxer_error(self, logs: list[tuple[int, str, str]]) -> bool:
        demuxer_name = self._container.format.name
        return any(level <= av.logging.ERROR and name == demuxer_name for level, name, _ in logs)

    def _assign_timestamps(
        self, packets: Iterator[tuple[Any, bool]], first_timestamp: int | None
    ) -> Iterator[VideoPacket]:
        offset, avi_offset, clock_start, max_timestamp = 0, 0, 0, None
        tolerance = MAX_REORDER_PACKETS * self.nominal_frame_period
        for index, (packet, follows_error) in enumerate(packets):
            timestamp = packet.pts
            if not self.has_timestamps:
                timestamp = index * self.nominal_frame_period
            elif self.format_name == "avi" and packet.dts is not None:
                timestamp = self._avi_timestamps.get(
                    (packet.pos, packet.size), packet.dts + avi_offset
                )
                follows_error |= timestamp != packet.dts + avi_offset
                avi_offset = timestamp - packet.dts
            if timestamp is not None:
                if max_timestamp is None:
                    offset = 0 if first_timestamp is None else first_timestamp - timestamp
                    clock_start, max_timestamp = timestamp, timestamp + offset
                elif packet.is_keyframe and (
                    timestamp < max_timestamp - offset - tolerance
                    or timestamp <= clock_start < max_timestamp - offset
                ):
                    # The clock restarts where recordings were concatenated. A small step back is
                    # damaged data that was parsed as a key frame.
                    clock_start = timestamp
                    offset = max_timestamp + self.nominal_frame_period - timestamp
                timestamp += offset
                max_timestamp = max(max_timestamp, timestamp)
            yield VideoPacket(packet, timestamp, follows_error)


def convert_to_fraction(rational: Any) -> Fraction:
    """Convert a PyAV rational, whose type depends on the version. An unknown value gives 0."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)
