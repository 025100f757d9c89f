"""Plan and read the ranges of an H.264 or H.265 topic, across the files of a split bag."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ..frame_reader import FRAMES_PER_RANGE, MIN_FRAMES_PER_RANGE, FrameRange, VideoRange
from ..messages.decoder import get_codec, make_frame_header
from ..video.annex_b import Picture, PictureParser
from ..video.frames import DecodedFrame, FrameHeader
from ..video.packet_decoder import PacketDecoder
from .file import BagFile, BagMessage

_MAX_FRAMES_PER_RANGE = FRAMES_PER_RANGE * 3 // 2


class TopicSegment(NamedTuple):
    """A topic from a message at which decoding can start, and the decoder state it needs."""

    paths: tuple[Path, ...]
    """The file with the message, and the files after it."""
    message_index: int = 0
    codec: str = ""
    parameter_sets: bytes = b""


def split_video_ranges(paths: Sequence[Path], topic: str) -> list[VideoRange]:
    """Partition the stream that the files `paths` hold in sequence. No picture is decoded."""
    parser, ranges = PictureParser(), []
    # Each of these pairs a segment with the index of its picture in the stream.
    last_key = current_key = range_key = TopicSegment(tuple(paths)), 0
    range_start = picture_index = 0

    def append_range() -> None:
        segment, origin = range_key
        ranges.append(VideoRange(segment, FrameRange(range_start - origin, picture_index - origin)))

    for file_index, path in enumerate(paths):
        remaining_paths = tuple(paths[file_index:])
        with closing(BagFile(path)) as file:
            for message_index, message in enumerate(file.read_messages(topic)):
                for index_in_message, picture in enumerate(_parse_message(parser, message)):
                    if is_key := picture.is_key and index_in_message == 0:
                        state = picture.codec, picture.parameter_sets
                        key = TopicSegment(remaining_paths, message_index, *state), picture_index
                        # The leading pictures of an open GOP refer to the previous GOP.
                        current_key, last_key = key if picture.is_idr else last_key, key
                    if picture_index - range_start >= (
                        MIN_FRAMES_PER_RANGE if is_key else _MAX_FRAMES_PER_RANGE
                    ):
                        append_range()
                        range_key, range_start = current_key, picture_index
                    if picture_index == 0:
                        range_key = current_key
                    picture_index += 1
    append_range()
    return ranges


def decode_segment(
    open_path: Path, open_file: BagFile, topic: str, segment: TopicSegment
) -> Iterator[DecodedFrame]:
    """Decode to the end of the bag. The caller closes `open_file`, which is at `open_path`."""
    decoder, parser, start = PacketDecoder(), PictureParser(), segment.message_index
    if segment.codec:
        parser.parse_packet(segment.codec, segment.parameter_sets)
    for path in segment.paths:
        with nullcontext(open_file) if path == open_path else closing(BagFile(path)) as file:
            for message in file.read_messages(topic, start):
                header = FrameHeader()
                if not message.error:
                    header = make_frame_header(message.message, message.log_time_ns)
                for picture in _parse_message(parser, message):
                    yield from decoder.decode_picture(picture, header)
        start = 0
    yield from decoder.flush()


def _parse_message(parser: PictureParser, message: BagMessage) -> list[Picture]:
    """An unreadable message counts as one lost picture."""
    if message.error:
        return [Picture(error=message.error)]
    try:
        return parser.parse_packet(get_codec(message.message), bytes(message.message.data))
    except InputError as error:
        return [Picture(error=str(error))]
