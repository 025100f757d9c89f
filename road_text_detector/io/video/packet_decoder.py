"""Decode the H.264 and H.265 pictures of one topic with PyAV."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...frame import MAX_PIXELS
from .annex_b import Picture
from .frames import DecodedFrame, FrameHeader, import_av

# A picture that is still pending after this many later ones is lost. Both codecs buffer at most 16.
_MAX_PENDING_COUNT = 64


@dataclass
class _PendingFrame(DecodedFrame):
    gop_index: int = 0


class PacketDecoder:
    """Returns exactly one `DecodedFrame` for each picture passed in, in presentation order.

    Each IDR picture starts a new codec context, so that the output from there on, including error
    concealment, does not depend on where decoding started.
    """

    def __init__(self) -> None:
        self._av = import_av()
        self._context: Any = None
        self._parameter_sets = b""
        self._pending: dict[int, _PendingFrame] = {}  # by picture index, in decoding order
        self._picture_count = self._gop_index = 0

    def decode_picture(self, picture: Picture, header: FrameHeader) -> list[DecodedFrame]:
        output = []
        is_new_codec = self._context is None or self._context.name != picture.codec
        if not picture.error and (picture.is_idr or is_new_codec):
            output = self.flush()
            self._context = self._av.CodecContext.create(picture.codec, "r")
            self._context.thread_count = 1
            # The H.264 decoder flags a damaged frame. The H.265 decoder only raises, on request.
            error_mode = {"err_detect": "explode"} if picture.codec == "hevc" else {}
            self._context.options = {"max_pixels": str(MAX_PIXELS)} | error_mode
        index = self._picture_count
        self._picture_count += 1
        self._gop_index += picture.is_key
        entry = self._pending[index] = _PendingFrame(None, header=header, gop_index=self._gop_index)
        if picture.error:
            entry.error = picture.error
        elif not picture.parameter_sets:
            entry.error = f"{picture.codec} packet precedes the first key frame with SPS and PPS"
        else:
            is_current = picture.parameter_sets == self._parameter_sets
            self._parameter_sets = picture.parameter_sets
            packet = self._av.Packet(
                picture.data if is_current else self._parameter_sets + picture.data
            )
            packet.pts = index
            try:
                output += self._receive_frames(self._context.decode(packet))
            except self._av.FFmpegError:
                entry.error = f"damaged {picture.codec} packet, or its reference frame is missing"
        return output + self._pop_lost_pictures(index - _MAX_PENDING_COUNT)

    def flush(self) -> list[DecodedFrame]:
        """Return the pictures that are buffered for reordering, and reset the codec."""
        output = []
        if self._context is not None:
            with suppress(self._av.FFmpegError):  # the pending pictures are then reported as lost
                output = self._receive_frames(self._context.decode(None))
        self._context, self._parameter_sets = None, b""
        return output + self._pop_lost_pictures(self._picture_count)

    def _receive_frames(self, frames: list[Any]) -> list[DecodedFrame]:
        output: list[DecodedFrame] = []
        for frame in frames:
            if (entry := self._pending.get(frame.pts)) is None:
                continue  # already reported as lost
            # Only a B-frame overtakes earlier pictures, and only those of its own GOP.
            first_live_index = frame.pts
            if frame.pict_type == self._av.video.frame.PictureType.B and self._context.has_b_frames:
                first_live_index = next(
                    index
                    for index, other in self._pending.items()
                    if other is entry or (other.gop_index == entry.gop_index and not other.error)
                )
            output += self._pop_lost_pictures(first_live_index)
            self._reorder_headers(frame.pts)
            if frame.is_corrupt and not entry.error:
                entry.error = f"damaged {self._context.name} packet"
            entry.frame = None if entry.error else frame
            output.append(self._pending.pop(frame.pts))
        return output

    def _reorder_headers(self, index: int) -> None:
        """Give picture `index` the oldest header if it overtakes pictures with earlier stamps.

        Some publishers stamp a packet with its capture time, others with its time of publication.
        With B-frames the latter stamps are in decoding order, and would otherwise run backwards.
        """
        entries = [entry for other, entry in self._pending.items() if other <= index]
        headers = [entry.header for entry in entries]
        stamps = [header.stamp_ns for header in headers]
        if stamps == sorted(stamps):
            for entry, header in zip(entries, headers[1:] + headers[:1], strict=True):
                entry.header = header

    def _pop_lost_pictures(self, stop_index: int) -> list[DecodedFrame]:
        lost = [self._pending.pop(index) for index in list(self._pending) if index < stop_index]
        for entry in lost:
            entry.error = entry.error or "video packet without its key or reference frame"
        return [*lost]
