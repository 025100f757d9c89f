"""One demuxing pass over a video, which finds its seek points and the damage to its container."""

from __future__ import annotations

from bisect import bisect_left
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import NamedTuple
from uuid import UUID

import numpy as np

from ...errors import InputError
from ..frame_reader import MIN_FRAMES_PER_RANGE, VideoProperties
from ..sensors.times import parse_time
from .container import MAX_REORDER_PACKETS, SeekPoint, VideoContainer

_PROBE_PACKETS = 200
"""About the most video packets that FFmpeg reads ahead while it opens a file."""
_TRANSPORT_PACKET_SIZES = (188, 192, 204)
_ASF_FILE_PROPERTIES_ID = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_MAX_ASF_HEADER_BYTES = 1 << 16


class Segment(NamedTuple):
    """The frames displayed from one key frame up to another. Times are in time base units."""

    start: SeekPoint | None
    """None is the start of the file."""
    stop_timestamp: int | None
    packet_count: int
    suspect_spans: tuple[tuple[int, int], ...]
    """The time spans in which the container may have lost packets."""
    origin_timestamp: int
    """The timestamp whose `stamp_ns` is 0."""
    frame_period: int
    is_decode_order: bool
    """Whether the packets' timestamps are in decoding order, although frames may be reordered."""


@dataclass
class VideoIndex:
    segments: list[Segment]
    frame_count: int
    frame_rate: float
    errors: list[str]
    properties: VideoProperties


@dataclass
class _PacketScan:
    timestamps: list[int] = field(default_factory=list)
    """Those of the displayed packets, in decoding order. The indices below refer to this list."""
    seek_points: dict[int, SeekPoint] = field(default_factory=dict)
    """The start of each segment but the first."""
    suspect_indices: list[int] = field(default_factory=list)
    """The packets near which data may be missing, in ascending order."""
    error_indices: set[int] = field(default_factory=set)
    """The subset of `suspect_indices` at which data is certainly missing."""


def index_video(path: Path) -> VideoIndex:
    with closing(VideoContainer(path)) as container:
        scan = _scan_packets(container)
        if not scan.timestamps:
            raise InputError(f"{path}: the video has no frames, or is cut off before them")
        timestamps, frame_count = np.array(scan.timestamps), len(scan.timestamps)
        intervals = np.diff(np.unique(timestamps)).tolist()
        frame_period = median_low(intervals or [container.nominal_frame_period])
        is_decode_order = not container.has_timestamps or bool(
            container.decoder.has_b_frames and (np.diff(timestamps) >= 0).all()
        )
        origin = container.stream.start_time
        if origin is None or is_decode_order:
            origin = int(timestamps.min())

        errors = []
        duration = int(timestamps.max()) + frame_period - origin
        if frame_count - 1 in scan.error_indices or _is_truncated(
            container, path, duration, frame_period
        ):
            errors.append(f"cut off after {frame_count} frames")
            scan.error_indices.discard(frame_count - 1)
            scan.suspect_indices.append(frame_count - 1)
        if scan.error_indices:
            timestamp = scan.timestamps[min(min(scan.error_indices), frame_count - 1)]
            seconds = float((timestamp - origin) * container.time_base)
            errors.append(f"the container is damaged, first at about {seconds:.2f} s")
        elif container.has_probe_error and not errors:
            errors.append("the container is damaged or cut off")
        if container.has_probe_error:
            probed_indices = range(0, min(_PROBE_PACKETS, frame_count), MAX_REORDER_PACKETS)
            scan.suspect_indices = sorted([*probed_indices, *scan.suspect_indices])
        frame_rate = 1 / float(np.mean(intervals or [frame_period]) * container.time_base)
        creation_ns = parse_time(container.stream.container.metadata.get("creation_time", ""))
        properties = VideoProperties(
            (container.decoder.width, container.decoder.height),
            round(duration * container.time_base * 10**9),
            creation_ns or None,
        )

    # Without display times, the frames that precede a key frame cannot be counted after a seek.
    points = {0: None} | ({} if is_decode_order else scan.seek_points)
    segments = [
        Segment(
            points[start],
            scan.timestamps[stop] if stop < frame_count else None,
            stop - start,
            _get_suspect_spans(scan, start, stop),
            origin,
            frame_period,
            is_decode_order,
        )
        for start, stop in pairwise([*points, frame_count])
    ]
    return VideoIndex(segments, frame_count, frame_rate, errors, properties)


def _scan_packets(container: VideoContainer) -> _PacketScan:
    scan, segment_start = _PacketScan(), 0
    for packet, timestamp, follows_error in container.read_packets():
        index = len(scan.timestamps)
        if packet.is_keyframe and container.format_name == "mpegts":
            # The continuity counter restarts where intact recordings were concatenated, which
            # marks one of the preceding packets as corrupt.
            scan.error_indices -= {index - 2, index - 1}
        if follows_error or packet.is_corrupt:
            scan.suspect_indices.append(index)
            scan.error_indices.add(index)
        if timestamp is None or packet.is_discard:
            continue
        scan.timestamps.append(timestamp)
        is_seekable = packet.is_keyframe and packet.pos is not None
        if is_seekable and index - segment_start >= MIN_FRAMES_PER_RANGE:
            seek_timestamp = timestamp if container.format_name == "avi" else packet.pts
            scan.seek_points[index] = SeekPoint(timestamp, packet.pos, packet.size, seek_timestamp)
            segment_start = index
    return scan


def _get_suspect_spans(scan: _PacketScan, start: int, stop: int) -> tuple[tuple[int, int], ...]:
    """Return the merged time spans around the suspect packets near the indices [start, stop)."""
    margin, spans = MAX_REORDER_PACKETS, list[tuple[int, int]]()
    first, last = (bisect_left(scan.suspect_indices, i) for i in (start - margin, stop + margin))
    for index in scan.suspect_indices[first:last]:
        window = scan.timestamps[max(index - margin, 0) : index + margin]
        span_start = spans.pop()[0] if spans and spans[-1][1] >= min(window) else min(window)
        spans.append((span_start, max(window)))
    return tuple(spans)


def _is_truncated(container: VideoContainer, path: Path, duration: int, frame_period: int) -> bool:
    """The declared duration is no evidence: an edit list or a longer audio stream changes it."""
    file_size = path.stat().st_size
    if container.has_trailing_error:
        return True
    if container.format_name == "mpegts":
        return all(file_size % packet_size for packet_size in _TRANSPORT_PACKET_SIZES)
    if container.format_name == "avi":  # `frames` is the header's length in time base units
        return container.stream.frames >= duration + frame_period
    if container.format_name == "asf":  # the file properties object holds the file's size
        with path.open("rb") as file:
            properties = file.read(_MAX_ASF_HEADER_BYTES).partition(_ASF_FILE_PROPERTIES_ID)[2]
        return int.from_bytes(properties[24:32], "little") > file_size
    return any(entry.pos + entry.size > file_size for entry in container.stream.index_entries)
