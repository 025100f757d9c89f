"""The timestamps of an AVI file's video chunks.

A chunk's timestamp is its ordinal. FFmpeg counts the chunks that it finds, so after a hole only the
file's index gives the true value.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Any

import numpy as np

_CHUNK_HEADER_BYTES = 8
_MAX_INDEX_BYTES = 16 << 20
_INDEX_ENTRY = np.dtype([("id", "S4"), ("flags", "<u4"), ("offset", "<u4"), ("size", "<u4")])


def read_avi_timestamps(path: Path, stream: Any) -> dict[tuple[int, int], int]:
    """Map the (byte offset, byte count) of each indexed packet of `stream` to its timestamp."""
    timestamps = {
        (entry.pos + _CHUNK_HEADER_BYTES, entry.size): entry.timestamp
        for entry in stream.index_entries
    }
    file_size = path.stat().st_size
    with path.open("rb") as file:
        (riff_size,) = struct.unpack("<4xI", file.read(_CHUNK_HEADER_BYTES))
        missing_bytes = riff_size + _CHUNK_HEADER_BYTES - file_size
        if missing_bytes <= 0 or not timestamps:
            return timestamps
        file.seek(max(file_size - _MAX_INDEX_BYTES, 0))
        _, marker, index_chunk = file.read().rpartition(b"idx1")

    # Bytes were removed before the index, so FFmpeg did not find it at the declared offset.
    index_size, index_data = int.from_bytes(index_chunk[:4], "little"), index_chunk[4:]
    if not marker or index_size != len(index_data) or index_size % _INDEX_ENTRY.itemsize:
        return timestamps
    entries = np.frombuffer(index_data, _INDEX_ENTRY)
    entries = entries[np.isin(entries["id"], [b"%02ddc" % stream.index, b"%02ddb" % stream.index])]
    first_offset, _ = min(timestamps)
    offsets = (entries["offset"].astype(np.int64) - entries["offset"][:1] + first_offset).tolist()
    return {
        (offset - shift, size): timestamp
        for shift in (missing_bytes, 0)
        for timestamp, (offset, size) in enumerate(
            zip(offsets, entries["size"].tolist(), strict=True)
        )
    }
