"""The index and chunk handling that MCAP and ROS 1 bags share.

Both are sequences of records. Messages are at the top level or in chunks, which may be compressed
and followed by index records. A summary may follow the data. One forward pass therefore serves
every layout, and also a file that was cut off before its summary.
"""

from __future__ import annotations

import bz2
import io
import struct
import sys
import zlib
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
import numpy as np

from .storage import TRUNCATION_ERROR, BagIndex, Channel, DamagedRecordError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PARSE_ERRORS = (DamagedRecordError, LookupError, ValueError, OverflowError, struct.error)
_BLOCK_SIZE = 1 << 20
_DECOMPRESSORS: dict[bytes, Any] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}


class MessageRecord(NamedTuple):
    channel_id: int
    log_time_ns: int
    data_offset: int
    data_size: int


class ChunkRecord(NamedTuple):
    compression: bytes
    data_offset: int
    data_size: int
    uncompressed_size: int
    crc: int = 0
    """The CRC-32 of the uncompressed data, or 0 if it is unknown."""


class IndexRecord(NamedTuple):
    """The messages of one channel in the preceding chunk."""

    channel_id: int
    offsets: np.ndarray
    log_times_ns: np.ndarray


class ChannelRecord(NamedTuple):
    channel_id: int
    channel: Channel


Record = MessageRecord | ChunkRecord | IndexRecord | ChannelRecord | None


class RecordStream:
    """A file or a chunk, with bounds checks, so that a damaged length allocates no memory."""

    def __init__(self, file: BinaryIO, start: int = 0, size: int | None = None) -> None:
        """Offsets count from byte `start` of `file`."""
        self.file, self._start = file, start
        self.size = file.seek(0, io.SEEK_END) if size is None else size
        self.offset = 0

    def skip(self, byte_count: int) -> int:
        """Advance by `byte_count`, and return the previous offset."""
        if not 0 <= byte_count <= self.size - self.offset:
            raise DamagedRecordError
        self.offset += byte_count
        return self.offset - byte_count

    def read(self, byte_count: int) -> bytes:
        self.file.seek(self._start + self.skip(byte_count))
        return self.file.read(byte_count)

    def unpack(self, struct_format: str) -> tuple[int, ...]:
        return struct.unpack(struct_format, self.read(struct.calcsize(struct_format)))

    def read_prefixed(self) -> bytes:
        """Read a field that starts with its length as a uint32."""
        return self.read(*self.unpack("<I"))

    def compute_crc(self) -> int:
        """Return the CRC-32 of the whole stream, and advance to its end."""
        self.offset = crc = 0
        while self.offset < self.size:
            crc = zlib.crc32(self.read(min(self.size - self.offset, _BLOCK_SIZE)), crc)
        return crc


class RecordStorage(ABC):
    """A message's address is (chunk offset, offset in the chunk + 1), or (record offset, 0)."""

    first_record_offset: int

    def __init__(self, path: Path) -> None:
        self._stream = RecordStream(path.open("rb"))
        self._cached_chunk: tuple[int, RecordStream] | None = None
        self._crc_results: dict[int, bool] = {}
        """By chunk offset, so that interleaved reads of several topics check each chunk once."""

    @abstractmethod
    def read_record(self, stream: RecordStream) -> Record:
        """Parse the record at `stream.offset` and advance past it. Other record types give None.

        A chunk that is cut off is returned with its remaining bytes.
        """

    @abstractmethod
    def read_summary(self, stream: RecordStream) -> tuple[list[int], int]:
        """Return the known offsets of chunks and of the summary, and the end of the last record.

        Raises one of `PARSE_ERRORS` if the file was not closed or is cut off.
        """

    def build_index(self) -> BagIndex:
        index = self._scan_file(use_index_records=True)
        if index.entries.keys() - index.channels.keys():  # defined only inside chunks
            index = self._scan_file(use_index_records=False)
        return index

    def read_message(self, block: int, offset: int) -> bytes:
        try:
            stream = self._load_chunk(block) if offset else self._stream
            stream.offset = offset - 1 if offset else block
            record = self.read_record(stream)
        except PARSE_ERRORS:
            raise DamagedRecordError from None
        if not isinstance(record, MessageRecord):
            raise DamagedRecordError
        if not self._crc_results.get(block, True):
            raise DamagedRecordError(f"the chunk at byte {block} fails its CRC check")
        stream.offset = record.data_offset
        return stream.read(record.data_size)

    def close(self) -> None:
        self._stream.file.close()

    def _scan_file(self, use_index_records: bool) -> BagIndex:
        index = BagIndex()
        damaged_offsets: list[int] = []
        try:
            resume_offsets, end_offset = self.read_summary(self._stream)
        except PARSE_ERRORS:
            resume_offsets, end_offset = [], self._stream.size
            index.errors.append(TRUNCATION_ERROR)
        is_truncated = bool(index.errors)
        records = self._read_top_level_records(sorted(resume_offsets), end_offset, damaged_offsets)
        for offset, record, index_records in records:
            if not isinstance(record, ChunkRecord):
                _add_record(index, record, offset, 0)
            elif index_records and use_index_records:
                for channel_id, offsets, log_times_ns in index_records:
                    rows = np.column_stack(
                        [np.full_like(offsets, offset), offsets + 1, log_times_ns]
                    )
                    index.entries[channel_id].frombytes(rows.tobytes())
            elif not self._scan_chunk(index, offset, record.uncompressed_size):
                damaged_offsets.append(offset)
        # The last incomplete record of a truncated file is expected.
        if damaged_offsets := sorted(set(damaged_offsets))[: -1 if is_truncated else None]:
            index.errors.append(f"damaged at byte {damaged_offsets[0]}, so frames may be missing")
        return index

    def _read_top_level_records(
        self, resume_offsets: list[int], end_offset: int, damaged_offsets: list[int]
    ) -> Iterator[tuple[int, Record, list[IndexRecord]]]:
        """Yield (offset, record, its complete list of index records or an empty list).

        After a damaged record, append to `damaged_offsets` and continue at the next resume offset.
        """
        stream, offset = self._stream, self.first_record_offset
        last_chunk_offset = 0
        pending: tuple[int, Record, list[IndexRecord]] = (0, None, [])
        while offset < end_offset:
            stream.offset = offset
            try:
                record = self.read_record(stream)
                if stream.offset > end_offset:  # a damaged length would hide all later records
                    raise DamagedRecordError
            except PARSE_ERRORS:
                damaged_offsets.append(offset)
                # The fault can be in an earlier length field, so `offset` itself is unreliable.
                resume_index = bisect_right(resume_offsets, last_chunk_offset)
                if resume_index == len(resume_offsets):
                    break
                offset = last_chunk_offset = resume_offsets[resume_index]
                pending[2].clear()
                continue
            next_offset = stream.offset
            if isinstance(record, IndexRecord):
                pending[2].append(record)
            else:
                yield pending
                pending = offset, record, []
            if isinstance(record, ChunkRecord):
                last_chunk_offset = offset
            offset = next_offset
        yield pending[0], pending[1], []

    def _scan_chunk(self, index: BagIndex, chunk_offset: int, expected_size: int) -> bool:
        """Add a chunk's records to `index`, and return whether the chunk is complete."""
        try:
            stream = self._load_chunk(chunk_offset)
            stream.offset = 0
            while (offset := stream.offset) < stream.size:
                _add_record(index, self.read_record(stream), chunk_offset, offset + 1)
        except PARSE_ERRORS:
            return False
        return stream.size >= expected_size

    def _load_chunk(self, offset: int) -> RecordStream:
        if self._cached_chunk is None or self._cached_chunk[0] != offset:
            self._stream.offset = offset
            if not isinstance(chunk := self.read_record(self._stream), ChunkRecord):
                raise DamagedRecordError
            if chunk.compression in (b"", b"none"):  # a small message needs no copy of its chunk
                stream = RecordStream(self._stream.file, chunk.data_offset, chunk.data_size)
            else:
                self._stream.offset = chunk.data_offset
                data = decompress_bytes(chunk.compression, self._stream.read(chunk.data_size))
                stream = RecordStream(io.BytesIO(data))
            if chunk.crc and offset not in self._crc_results:
                self._crc_results[offset] = stream.compute_crc() == chunk.crc
            self._cached_chunk = offset, stream
        return self._cached_chunk[1]


def _add_record(index: BagIndex, record: Record, block: int, offset: int) -> None:
    if isinstance(record, MessageRecord):
        index.entries[record.channel_id].extend((block, offset, record.log_time_ns))
    elif isinstance(record, ChannelRecord):
        index.channels[record.channel_id] = record.channel


def decompress_bytes(compression: bytes, data: bytes) -> bytes:
    """Return the decodable prefix of `data`, which may be cut off or damaged."""
    parts = []
    with suppress(RuntimeError, OSError, zstd.ZstdError):  # from lz4, bz2 and zstd
        while data:
            decompressor = _DECOMPRESSORS[compression]()
            parts.append(decompressor.decompress(data))
            data = decompressor.unused_data
    return b"".join(parts)


def decompress_file(path: Path, output_path: Path) -> None:
    """Write the decodable prefix of a zstd file."""
    with (
        zstd.open(path) as source,
        output_path.open("wb") as output,
        suppress(EOFError, zstd.ZstdError),
    ):
        while block := source.read1(_BLOCK_SIZE):
            output.write(block)
