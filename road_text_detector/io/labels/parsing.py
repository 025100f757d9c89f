"""Parsing steps that several label formats share."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...errors import InputError
from ..text import read_text
from .label import UNTRANSCRIBED

MAX_FILE_BYTES = 256 << 20
_SKIPPED_ROW = re.compile(r'[\s,;"\x1a]*(#\s|sep=|$)')
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def search_file(path: Path, pattern: bytes) -> bool:
    """Whether the file contains `pattern`, which identifies a format among unrelated files.

    NUL bytes are ignored, so that a label file in UTF-16 is reported by its reader, not skipped.
    """
    try:
        with path.open("rb") as file:
            return bool(re.search(pattern, file.read(MAX_FILE_BYTES).replace(b"\0", b""), re.I))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_rows(path: Path) -> list[tuple[str, str]]:
    """Return each row's location, as PATH:LINE, and its stripped content.

    Blank rows, comments and a spreadsheet's `sep=` row are skipped.
    """
    rows = enumerate(read_text(path, MAX_FILE_BYTES).split("\n"), 1)
    return [
        (f"{path}:{number}", row.strip()) for number, row in rows if not _SKIPPED_ROW.match(row)
    ]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, MAX_FILE_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: invalid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: invalid JSON: nested too deeply") from None


def read_xml(path: Path) -> ElementTree.Element:
    """Parse the file, with tags in lower case and without namespaces."""
    text = read_text(path, MAX_FILE_BYTES)
    if "<!ENTITY" in text:
        raise InputError(f"{path}: XML entity declarations are not allowed")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: invalid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Convert the exceptions that a malformed record raises to an `InputError` at `location`."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{location}: the field {error} is missing") from None
    except ValueError as error:
        raise InputError(f"{location}: {error}") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError) as error:
        raise InputError(f"{location}: a field has the wrong type or length: {error}") from None


def is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field.strip()))


def parse_number(field: str) -> float:
    """Parse a number with a decimal point or a decimal comma."""
    if not is_number(field):
        raise ValueError(f"expected a number, got {field[:40]!r}")
    return float(field.replace(",", "."))


def parse_flag(value: object) -> bool:
    """Parse a boolean that may be stored as a number or a string. None is false."""
    word = str(value).strip().casefold()
    if word in ("1", "1.0", "true", "yes"):
        return True
    if word in ("0", "0.0", "false", "no", "none", "unspecified", ""):
        return False
    raise ValueError(f"expected 0, 1, true or false, got {value!r}")


def get_transcription(attributes: Mapping[str, Any], class_name: str = "") -> str:
    """Return the `text` or `transcription` attribute, or else a `class_name` other than "text"."""
    for key, value in attributes.items():
        if key.casefold() in ("text", "transcription") and value not in (None, ""):
            return str(value).strip()
    return UNTRANSCRIBED if class_name.strip().casefold() in ("", "text") else class_name.strip()


def parse_keyword(field: str, column: str, keywords: Sequence[str]) -> str:
    keyword = re.sub("[- ]", "_", field.strip().casefold())
    if keyword not in keywords:
        raise ValueError(f"{column}: expected one of {', '.join(keywords)}, got {field!r}")
    return keyword
