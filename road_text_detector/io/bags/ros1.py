"""The record syntax of ROS 1 bags, format 2.0."""

from __future__ import annotations

import io
import struct

import numpy as np

from .records import (
    ChannelRecord,
    ChunkRecord,
    IndexRecord,
    MessageRecord,
    Record,
    RecordStorage,
    RecordStream,
)
from .storage import Channel, DamagedRecordError

_MESSAGE, _INDEX_DATA, _CHUNK, _CHUNK_INFO, _CONNECTION = 2, 4, 5, 6, 7


class Ros1Storage(RecordStorage):
    first_record_offset = len(b"#ROSBAG V2.0\n")

    def read_record(self, stream: RecordStream) -> Record:
        header = _parse_fields(stream.read_prefixed())
        opcode, (size,) = _get_integer(header, b"op"), stream.unpack("<I")
        if opcode == _CHUNK:
            # The chunk that was open when the recorder stopped still has a size of 0.
            size = min(size or stream.size, stream.size - stream.offset)
            uncompressed_size = _get_integer(header, b"size")
            return ChunkRecord(header[b"compression"], stream.skip(size), size, uncompressed_size)
        if opcode == _MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            channel_id, log_time_ns = _get_integer(header, b"conn"), seconds * 10**9 + nanoseconds
            return MessageRecord(channel_id, log_time_ns, stream.skip(size), size)
        data = stream.read(size)
        if opcode == _INDEX_DATA:
            times, nanoseconds, offsets = np.frombuffer(data, "<u4").reshape(-1, 3).T.astype("u8")
            return IndexRecord(_get_integer(header, b"conn"), offsets, times * 10**9 + nanoseconds)
        if opcode == _CONNECTION:
            fields = _parse_fields(data)
            topic, message_type = header[b"topic"].decode(), fields[b"type"].decode()
            channel = Channel(topic, message_type, "ros1", fields.get(b"message_definition", b""))
            return ChannelRecord(_get_integer(header, b"conn"), channel)
        return None

    def read_summary(self, stream: RecordStream) -> tuple[list[int], int]:
        stream.offset = self.first_record_offset
        bag_header = _parse_fields(stream.read_prefixed())
        stream.offset = _get_integer(bag_header, b"index_pos")
        if not 0 < stream.offset <= stream.size:
            raise DamagedRecordError
        offsets = [stream.offset]
        while len(offsets) <= _get_integer(bag_header, b"chunk_count"):
            header = _parse_fields(stream.read_prefixed())
            stream.read_prefixed()
            if _get_integer(header, b"op") == _CHUNK_INFO:
                offsets.append(_get_integer(header, b"chunk_pos"))
        return offsets, stream.offset


def _parse_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = RecordStream(io.BytesIO(data)), {}
    while stream.offset < stream.size:
        name, value = stream.read_prefixed().split(b"=", 1)
        fields[name] = value
    return fields


def _get_integer(fields: dict[bytes, bytes], name: bytes) -> int:
    return int.from_bytes(fields[name], "little")
