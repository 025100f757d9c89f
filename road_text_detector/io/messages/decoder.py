"""Decode the messages of one camera topic: raw images, compressed images or video packets."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

from ...errors import InputError
from ..frame_reader import Frame
from ..video.annex_b import PictureParser
from ..video.frames import DecodedFrame, FrameConverter, FrameHeader
from ..video.packet_decoder import PacketDecoder
from .encodings import LAYOUTS, PixelLayout, decode_message, get_frame_id, get_stamp_ns

# FFMPEGPacket.encoding is a codec or an encoder name, such as libx264 or hevc_nvenc.
_CODEC_PATTERNS = {"h264": r"[hx]\.?264|\bavc1?\b", "hevc": r"[hx]\.?265|hevc"}


def is_video_message(message: Any) -> bool:
    """Return whether `message` is a video packet, which must be decoded in order with the rest."""
    if hasattr(message, "step"):
        return False
    return hasattr(message, "pts") or hasattr(message, "timestamp") or bool(_match_codec(message))


def get_codec(message: Any) -> str:
    """Return FFmpeg's name for the codec of a video packet."""
    if codec := _match_codec(message):
        return codec
    raise InputError(
        f"video packet with format {_get_format(message)!r}: only H.264 and H.265 are supported"
    )


def make_frame_header(message: Any, log_time_ns: int | None = None) -> FrameHeader:
    stamp_ns, frame_id = get_stamp_ns(message), get_frame_id(message)
    return FrameHeader(stamp_ns, log_time_ns, frame_id, _get_luma_layout(message))


def _get_luma_layout(message: Any) -> PixelLayout | None:
    """ffmpeg_image_transport writes `encoding` as "CODEC;PIXEL_FORMAT;STORED;SOURCE".

    If STORED has one channel and PIXEL_FORMAT is yuv420p or nv12, it copies the image to the luma
    plane without conversion, and fills the chroma planes with zeros.
    """
    match = re.match(
        r"[^;]*;(?:yuv420p|nv12);(mono8|8uc1|bayer_\w+8)\b", _get_format(message).lower()
    )
    return LAYOUTS.get(match[1]) if match else None


def _get_format(message: Any) -> str:
    return message.format if hasattr(message, "format") else message.encoding


def _match_codec(message: Any) -> str | None:
    name = _get_format(message).lower()
    return next((c for c, pattern in _CODEC_PATTERNS.items() if re.search(pattern, name)), None)


class MessageDecoder:
    """A stateful decoder for one topic, with messages from rclpy or rosbags.

    It accepts `Image`, `CompressedImage`, `CompressedVideo` and `FFMPEGPacket`. A video packet that
    is damaged or precedes the first key frame gives no frame and raises no error: it increments
    `lost_frame_count`, and `loss_reason` holds the latest cause.
    """

    def __init__(self) -> None:
        self.lost_frame_count = 0
        self.loss_reason = ""
        self._parser = PictureParser()
        self._decoder: PacketDecoder | None = None

    def decode(self, message: Any) -> list[Frame]:
        """Return the frames that `message` completes, in presentation order.

        Raises InputError for an invalid image, an unsupported codec or a missing PyAV.
        """
        if not is_video_message(message):
            image = decode_message(message)
            return [Frame(image, "", get_stamp_ns(message), None, get_frame_id(message))]
        decoder = self._decoder = self._decoder or PacketDecoder()
        pictures = []
        for picture in self._parser.parse_packet(get_codec(message), bytes(message.data)):
            pictures += decoder.decode_picture(picture, make_frame_header(message))
        return self._convert_frames(pictures)

    def flush(self) -> list[Frame]:
        """Return the frames that are buffered for reordering. Decoding resumes at a key frame."""
        return self._convert_frames(self._decoder.flush()) if self._decoder else []

    @cached_property
    def _converter(self) -> FrameConverter:
        return FrameConverter()

    def _convert_frames(self, decoded_frames: list[DecodedFrame]) -> list[Frame]:
        frames = list(map(self._converter.convert_frame, decoded_frames))
        for frame in frames:
            if frame.error:
                self.lost_frame_count += 1
                self.loss_reason = frame.error
        return [frame for frame in frames if not frame.error]
