"""Reading of text files with a size limit."""

from __future__ import annotations

from pathlib import Path

from ..errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """Read UTF-8 with an optional BOM, and convert every line ending to a newline."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if len(text) > max_bytes:
        raise InputError(f"{path}: exceeds the size limit of {max_bytes >> 20} MB")
    return text
