"""The page structure of TIFF files."""

from __future__ import annotations

import io
import struct
import warnings
from collections.abc import Iterator
from typing import Any

from PIL.TiffImagePlugin import BITSPERSAMPLE, IMAGEWIDTH, SAMPLEFORMAT, ImageFileDirectory_v2

from ...errors import InputError

# Signature: the position and struct format of the header's offset to the first directory.
_OFFSET_FIELDS = {
    b"II*\0": (4, "<I"),
    b"MM\0*": (4, ">I"),
    b"II+\0": (8, "<Q"),
    b"MM\0+": (8, ">Q"),
}
_SUBFILE_TYPE = 254
_THUMBNAIL_OR_MASK = 0b101
_SAMPLE_FORMATS = {1: "uint", 2: "int", 3: "float"}


class BufferFile(io.RawIOBase):
    """A read-only file over a buffer. `io.BytesIO` would copy the whole buffer for each page."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._data, self._position = memoryview(data), 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._data))[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        chunk = self._data[self._position :][: None if size == -1 else size]
        self._position += len(chunk)
        return bytes(chunk)


def is_tiff(data: bytes | memoryview) -> bool:
    return bytes(data[:4]) in _OFFSET_FIELDS


def split_pages(data: bytes, name: str) -> Iterator[memoryview]:
    """Yield one buffer repeatedly, with its header changed so that the next page is the first.

    OpenCV's own page access takes time proportional to the page index; this takes constant time.
    Thumbnails, pyramid levels and masks after the first page are skipped.
    """
    position, offset_format = _OFFSET_FIELDS[data[:4]]
    buffer = memoryview(bytearray(data))
    offset = _load_first_directory(buffer, name).next
    visited = {struct.unpack_from(offset_format, buffer, position)[0]}
    yield buffer
    while offset and offset not in visited:
        visited.add(offset)
        struct.pack_into(offset_format, buffer, position, offset)
        directory = _load_first_directory(buffer, f"{name}: page {len(visited)}")
        offset = directory.next
        if not directory.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
            yield buffer


def check_sample_type(data: bytes | memoryview, name: str) -> None:
    """Raise `InputError` unless the first page has unsigned samples of at most 16 bits."""
    directory = _load_first_directory(data, name)
    kind = _SAMPLE_FORMATS.get(directory.get(SAMPLEFORMAT, (1,))[0], "uint")
    bit_count = directory.get(BITSPERSAMPLE, (1,))[0]
    if kind != "uint" or bit_count > 16:
        raise InputError(
            f"{name}: the TIFF sample type is {kind}{bit_count}; convert it to uint8 or uint16"
        )


def _load_first_directory(data: bytes | memoryview, name: str) -> ImageFileDirectory_v2:
    position, _ = _OFFSET_FIELDS[bytes(data[:4])]
    file: Any = BufferFile(data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            directory = ImageFileDirectory_v2(file.read(2 * position))
            file.seek(directory.next)
            directory.load(file)
            if IMAGEWIDTH in directory and isinstance(directory.get(_SUBFILE_TYPE, 0), int):
                return directory
    except (OverflowError, SyntaxError, ValueError, struct.error):
        pass
    raise InputError(f"{name}: the TIFF image is damaged or truncated")
