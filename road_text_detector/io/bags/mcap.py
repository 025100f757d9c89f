"""The record syntax of MCAP files, of any profile."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import numpy as np

from .records import (
    PARSE_ERRORS,
    ChannelRecord,
    ChunkRecord,
    IndexRecord,
    MessageRecord,
    Record,
    RecordStorage,
    RecordStream,
)
from .storage import Channel, DamagedRecordError

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER_SIZE = 29
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _MESSAGE_INDEX, _CHUNK_INDEX = range(2, 9)


class McapStorage(RecordStorage):
    first_record_offset = len(_MAGIC)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas = {0: ("", b"")}  # id: (name, definition); id 0 means no schema

    def read_record(self, stream: RecordStream) -> Record:
        opcode, size = stream.unpack("<BQ")
        end_offset = stream.offset + size
        record: Record = None
        if opcode == 0:  # a file system can leave zeros after a power loss
            raise DamagedRecordError
        if opcode == _CHUNK:
            uncompressed_size, crc = stream.unpack("<16xQI")
            if end_offset > stream.size:  # cut off: the CRC of a prefix is unknown
                end_offset, crc = stream.size, 0
            compression = stream.read_prefixed()
            data_size = min(*stream.unpack("<Q"), end_offset - stream.offset)
            record = ChunkRecord(compression, stream.offset, data_size, uncompressed_size, crc)
        elif opcode == _MESSAGE:
            channel_id, log_time_ns = stream.unpack("<H4xQ8x")
            record = MessageRecord(channel_id, log_time_ns, stream.offset, size - 22)
        elif opcode == _MESSAGE_INDEX:
            (channel_id,) = stream.unpack("<H")
            log_times_ns, offsets = np.frombuffer(stream.read_prefixed(), "<u8").reshape(-1, 2).T
            record = IndexRecord(channel_id, offsets, log_times_ns)
        elif opcode == _SCHEMA:
            (schema_id,) = stream.unpack("<H")
            raw_name, _, definition = (stream.read_prefixed() for _ in range(3))
            self._schemas[schema_id] = raw_name.decode(), definition
        elif opcode == _CHANNEL:
            channel_id, schema_id = stream.unpack("<HH")
            topic, serialization = (stream.read_prefixed().decode() for _ in range(2))
            if schema_id in self._schemas:  # a summary may repeat channels without their schemas
                name, definition = self._schemas[schema_id]
                record = ChannelRecord(channel_id, Channel(topic, name, serialization, definition))
        stream.skip(end_offset - stream.offset)
        return record

    def read_summary(self, stream: RecordStream) -> tuple[list[int], int]:
        stream.offset = footer_offset = max(stream.size - len(_MAGIC) - _FOOTER_SIZE, 0)
        opcode, summary_offset = stream.unpack("<B8xQ12x")
        if opcode != _FOOTER or stream.read(len(_MAGIC)) != _MAGIC:
            raise DamagedRecordError
        stream.offset = summary_offset or footer_offset
        offsets = [stream.offset]
        with suppress(*PARSE_ERRORS):  # the forward pass reports a damaged summary
            while stream.offset < footer_offset:
                opcode, size = stream.unpack("<BQ")
                end_offset = stream.offset + size
                if opcode == _CHUNK_INDEX:
                    offsets += stream.unpack("<16xQ")
                stream.skip(end_offset - stream.offset)
        return offsets, stream.size - len(_MAGIC)
