"""Plan and read the ranges of an H.264 or H.265 topic, across the files of a split bag."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ..frame_reader import FRAMES_PER_RANGE, Frame, FrameRange, SequentialCursor
from ..messages.decoder import get_codec, make_frame_header
from ..video.annex_b import Picture, PictureParser
from ..video.packet_decoder import DecodedPicture, FrameHeader, PacketDecoder
from .file import BagFile, BagMessage

# A range ends at the first key frame after the minimum, or else at the maximum.
_MIN_RANGE_SIZE, _MAX_RANGE_SIZE = FRAMES_PER_RANGE * 3 // 4, FRAMES_PER_RANGE * 3 // 2


class SeekPoint(NamedTuple):
    """A message at which decoding can start, and the decoder state that it needs."""

    paths: tuple[Path, ...]
    """The file with the message, and the files after it."""
    message_index: int = 0
    codec: str = ""
    parameter_sets: bytes = b""


class VideoRange(NamedTuple):
    seek_point: SeekPoint
    frames: FrameRange
    """Indices in presentation order, counted from `seek_point`."""


def split_video_ranges(paths: Sequence[Path], topic: str) -> list[VideoRange]:
    """Partition the stream that the files `paths` hold in sequence. No picture is decoded."""
    parser, ranges = PictureParser(), []
    # Each of these pairs a seek point with the index of its picture in the stream.
    last_key = current_seek = range_seek = SeekPoint(tuple(paths)), 0
    range_start = picture_index = 0

    def append_range() -> None:
        seek_point, origin = range_seek
        ranges.append(
            VideoRange(seek_point, FrameRange(range_start - origin, picture_index - origin))
        )

    for file_index, path in enumerate(paths):
        remaining_paths = tuple(paths[file_index:])
        with closing(BagFile(path)) as file:
            for message_index, message in enumerate(file.read_messages(topic)):
                for index_in_message, picture in enumerate(_parse_message(parser, message)):
                    if is_key := picture.is_key and index_in_message == 0:
                        state = picture.codec, picture.parameter_sets
                        key = SeekPoint(remaining_paths, message_index, *state), picture_index
                        # The leading pictures of an open GOP refer to the previous GOP.
                        current_seek, last_key = key if picture.is_idr else last_key, key
                    if picture_index - range_start >= (
                        _MIN_RANGE_SIZE if is_key else _MAX_RANGE_SIZE
                    ):
                        append_range()
                        range_seek, range_start = current_seek, picture_index
                    if picture_index == 0:
                        range_seek = current_seek
                    picture_index += 1
    append_range()
    return ranges


class VideoRangeReader:
    """Reads the ranges of one seek point. Ascending ranges continue with the same decoder.

    The total time therefore stays linear for a stream with few key frames.
    """

    def __init__(self, path: Path, file: BagFile, topic: str, seek_point: SeekPoint) -> None:
        """`file` is the open file at `path`, which the caller closes."""
        self.topic, self.seek_point = topic, seek_point
        self._path, self._file = path, file
        self._decoder = PacketDecoder()
        self._messages: Generator[BagMessage] | None = None
        self._cursor = SequentialCursor(self._decode_pictures)

    def read_frames(self, frames: FrameRange) -> Iterator[Frame]:
        for picture in self._cursor.read_range(frames):
            stamp_ns, frame_id, log_time_ns, _ = picture.header
            if picture.error:
                yield Frame(None, picture.error)
            else:
                image = self._decoder.convert_to_image(picture)
                yield Frame(image, "", stamp_ns, log_time_ns, frame_id)

    def close(self) -> None:
        if self._messages:
            self._messages.close()

    def _decode_pictures(self) -> Iterator[DecodedPicture]:
        self.close()
        self._decoder.flush()
        self._messages, parser = self._read_messages(), PictureParser()
        if self.seek_point.codec:
            parser.parse_packet(self.seek_point.codec, self.seek_point.parameter_sets)
        for message in self._messages:
            header = FrameHeader(0, "")
            if not message.error:
                header = make_frame_header(message.message, message.log_time_ns)
            for picture in _parse_message(parser, message):
                yield from self._decoder.decode_picture(picture, header)
        yield from self._decoder.flush()

    def _read_messages(self) -> Generator[BagMessage]:
        start = self.seek_point.message_index
        for path in self.seek_point.paths:
            with nullcontext(self._file) if path == self._path else closing(BagFile(path)) as file:
                yield from file.read_messages(self.topic, start)
            start = 0


def _parse_message(parser: PictureParser, message: BagMessage) -> list[Picture]:
    """An unreadable message counts as one lost picture."""
    if message.error:
        return [Picture(error=message.error)]
    try:
        return parser.parse_packet(get_codec(message.message), bytes(message.message.data))
    except InputError as error:
        return [Picture(error=str(error))]
