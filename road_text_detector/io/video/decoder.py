"""Decodes one segment of a video, and accounts for every frame that is missing from it."""

from __future__ import annotations

import heapq
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from statistics import median_low
from typing import Any

import av
import av.logging

from .container import MAX_REORDER_PACKETS, VideoContainer, VideoPacket
from .frames import DecodedFrame, FrameHeader, is_data_error
from .index import Segment

# Decoders mark no frame for these, or only a later one. Other errors occur in intact files too.
_MISSING_REFERENCE_LOG = re.compile("Frame num gap|Could not find ref with POC")
_INVALID_DATA_LOG = re.compile(r"concealing \d+ DC|error y=|is outside the valid range")
# The HEVC decoder accepts a zeroed payload, which emulation prevention rules out in valid data.
_ZEROED_PAYLOAD = re.compile(rb"(?<!\x00)\x00{64,}[^\x00\x01]")
_INTERVAL_HISTORY = 15


class SegmentDecoder:
    """A gap between timestamps is lost frames near damage, and a variable frame rate elsewhere."""

    def __init__(self, container: VideoContainer, segment: Segment) -> None:
        self._decoder, self._segment = container.decoder, segment
        self._is_mpeg_stream, self._time_base = container.is_mpeg_stream, container.time_base
        self._start_timestamp = (
            segment.start.timestamp if segment.start else segment.origin_timestamp
        )
        self._last_timestamp = self._start_timestamp - segment.frame_period
        self._intervals: deque[int] = deque(maxlen=_INTERVAL_HISTORY)
        self._pending_timestamps: list[int] = []  # a heap, of the packets without a frame yet
        self._lookahead: deque[VideoPacket] = deque()
        self._has_output = self._is_interlaced = False
        # Each counts down the output frames for which the evidence still applies.
        self._failed_packet_countdown = self._missing_packet_countdown = 0
        self._has_unreported_damage = False
        # In decoding order: the timestamps of the packets that gave no frame, since the last key
        # frame, and whether there was damage to explain them.
        self._unmatched_timestamps: set[int] = set()
        self._is_gop_damaged = False

    def decode_frames(self, packets: Iterator[VideoPacket]) -> Iterator[DecodedFrame]:
        """`packets` start at the segment's key frame, and may continue past the segment."""
        self._decoder.flush_buffers()
        stop_timestamp = self._segment.stop_timestamp
        for frame in self._decode_packets(packets):
            timestamp = self._assign_timestamp(frame)
            if self._has_output and timestamp <= self._last_timestamp:
                if self._is_gop_damaged:
                    continue  # output too late, and already reported as lost
                timestamp = self._last_timestamp
            if self._segment.start and not self._has_output and timestamp < self._start_timestamp:
                continue  # a leading frame of an open GOP, which the previous segment decodes
            if stop_timestamp is not None and timestamp >= stop_timestamp:
                break
            gap_reports = list(self._report_gap(timestamp))
            yield from gap_reports
            if self._has_output and timestamp > self._last_timestamp and not gap_reports:
                self._intervals.append(timestamp - self._last_timestamp)
            seconds = (timestamp - self._segment.origin_timestamp) * self._time_base
            error = "damaged, and decoded in part" if frame.is_corrupt else ""
            yield DecodedFrame(frame, error, FrameHeader(round(seconds * 10**9)))
            self._record_output(frame, timestamp)
        if stop_timestamp is None:
            last_timestamp = max([self._last_timestamp, *self._pending_timestamps])
            stop_timestamp = last_timestamp + self._segment.frame_period
        yield from self._report_gap(stop_timestamp)
        if self._has_unreported_damage:
            yield DecodedFrame(None, "damaged video data", frame_count=0)

    def _decode_packets(self, packets: Iterator[VideoPacket]) -> Iterator[Any]:
        self._lookahead.extend(islice(packets, MAX_REORDER_PACKETS))
        while self._lookahead:
            self._lookahead.extend(islice(packets, 1))
            yield from self._decode_packet(self._lookahead.popleft())
        yield from self._decode_packet(None)

    def _decode_packet(self, video_packet: VideoPacket | None) -> list[Any]:
        """None drains the decoder."""
        packet, timestamp, follows_error = video_packet or (None, None, False)
        try:
            with av.logging.Capture() as logs:
                if packet is not None:
                    packet.pts = timestamp
                frames, has_failed = self._decoder.decode(packet), False
        except av.FFmpegError as error:
            if not is_data_error(error):
                raise
            frames, has_failed = [], True
        if packet is None:
            return frames
        if timestamp is not None and self._segment.start and timestamp < self._start_timestamp:
            return frames  # the references of a leading frame precede the seek point
        # In decoding order the next frame would take a failed packet's timestamp.
        if has_failed and self._segment.is_decode_order:
            self._missing_packet_countdown = MAX_REORDER_PACKETS
        elif timestamp is not None and not packet.is_discard:
            heapq.heappush(self._pending_timestamps, timestamp)
            self._unmatched_timestamps.add(timestamp)

        messages = "".join(message for _, _, message in logs)
        lacks_reference = not packet.is_keyframe and bool(_MISSING_REFERENCE_LOG.search(messages))
        has_invalid_data = has_failed or self._has_invalid_data(packet, messages)
        if has_invalid_data or any(frame.is_corrupt for frame in frames):
            self._failed_packet_countdown = MAX_REORDER_PACKETS
        if lacks_reference and not self._failed_packet_countdown:
            self._missing_packet_countdown = MAX_REORDER_PACKETS
        is_damaged = has_invalid_data or lacks_reference
        self._has_unreported_damage |= is_damaged
        self._is_gop_damaged |= is_damaged or follows_error
        return frames

    def _has_invalid_data(self, packet: Any, log_messages: str) -> bool:
        if self._decoder.name == "hevc" and bytes(64) in (data := bytes(packet)):
            return bool(_ZEROED_PAYLOAD.search(data))
        return bool(_INVALID_DATA_LOG.search(log_messages))

    def _assign_timestamp(self, frame: Any) -> int:
        """In decoding order, each frame takes the earliest pending timestamp."""
        self._unmatched_timestamps.discard(frame.pts)
        dropped_count = 0
        if frame.key_frame and frame.pts is not None:
            dropped = {value for value in self._unmatched_timestamps if value < frame.pts}
            self._unmatched_timestamps -= dropped
            if self._is_gop_damaged and not frame.interlaced_frame:
                dropped_count = len(dropped)
        if self._segment.is_decode_order and self._pending_timestamps:
            pending = self._pending_timestamps
            return heapq.nsmallest(dropped_count + 1, pending)[-1] if dropped_count else pending[0]
        if frame.pts is None or self._segment.is_decode_order:
            return self._last_timestamp + self._get_frame_period()
        return frame.pts

    def _get_frame_period(self) -> int:
        return median_low(self._intervals or [self._segment.frame_period])

    def _report_gap(self, timestamp: int) -> Iterator[DecodedFrame]:
        """Report the frames that are missing between the last output frame and `timestamp`."""
        # After damage, a decoder may output a frame before it has received an earlier one.
        undecoded_count = sum(
            self._last_timestamp < upcoming < timestamp
            for packet, upcoming, _ in self._lookahead
            if upcoming is not None and not packet.is_discard
        )
        while self._pending_timestamps and self._pending_timestamps[0] < timestamp:
            undecoded_count += heapq.heappop(self._pending_timestamps) > self._last_timestamp
        estimated_count = max(
            round((timestamp - self._last_timestamp) / self._get_frame_period()) - 1, 0
        )
        if estimated_count and self._may_lack_packets(timestamp):
            lost_count = estimated_count
        elif self._is_interlaced:  # each field may have its own packet
            lost_count = estimated_count if self._failed_packet_countdown else 0
        elif self._failed_packet_countdown or not self._has_output:
            lost_count = undecoded_count
        else:  # a packet may hold only a reference frame that is never displayed
            lost_count = min(undecoded_count, estimated_count)
        if lost_count:
            self._has_unreported_damage = False
            yield DecodedFrame(None, "missing or undecodable", frame_count=lost_count)

    def _may_lack_packets(self, timestamp: int) -> bool:
        """Whether there is evidence of packet loss between the last output and `timestamp`."""
        return bool(
            self._missing_packet_countdown
            or (self._is_mpeg_stream and self._failed_packet_countdown)
            or any(
                start <= timestamp and self._last_timestamp <= stop
                for start, stop in self._segment.suspect_spans
            )
        )

    def _record_output(self, frame: Any, timestamp: int) -> None:
        if self._pending_timestamps and self._pending_timestamps[0] == timestamp:
            heapq.heappop(self._pending_timestamps)
        self._last_timestamp, self._has_output = timestamp, True
        self._is_interlaced = frame.interlaced_frame
        if frame.key_frame and not (
            self._failed_packet_countdown or self._missing_packet_countdown
        ):
            self._is_gop_damaged = False
        self._has_unreported_damage &= not frame.is_corrupt
        self._failed_packet_countdown = max(self._failed_packet_countdown - 1, 0)
        self._missing_packet_countdown = max(self._missing_packet_countdown - 1, 0)
