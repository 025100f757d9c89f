"""CSV tables with a header row, as scripts and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InputError
from ..text import read_text
from .parsing import MAX_FILE_BYTES, parse_number

_MAX_TITLE_ROWS = 10


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's location, as PATH:LINE, and its stripped fields by column name.

    The header must contain `columns`, in any order and letter case. Blank rows are skipped.
    """
    text = read_text(path, MAX_FILE_BYTES)
    header_index, delimiter = _find_header(text, columns, path)
    lines = io.StringIO(text).readlines()[header_index:]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    try:
        header = _normalize_header(next(reader))
        for row in reader:
            location, fields = f"{path}:{header_index + reader.line_num}", [f.strip() for f in row]
            if not any(fields) or _normalize_header(row) == header:
                continue
            if any(fields[len(header) :]):
                raise InputError(
                    f"{location}: expected {len(header)} fields, got {len(fields)}; "
                    f"quote a field that contains {delimiter!r}"
                )
            yield location, dict.fromkeys(columns, "") | dict(zip(header, fields, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}:{header_index + reader.line_num}: invalid CSV: {error}") from None


def has_column(path: Path, column: str) -> bool:
    try:
        return bool(_find_header(read_text(path, MAX_FILE_BYTES), [column], path))
    except InputError:
        return False


def parse_coordinates(row: dict[str, str], columns: Sequence[str]) -> list[float]:
    """Parse the fields, unless all that are non-integers could be thousands, such as 1.059."""
    fractional = [row[column] for column in columns if re.search("[.,]", row[column])]
    if fractional and all(re.fullmatch(r"[1-9][.,]\d{3}", field) for field in fractional):
        raise ValueError(f"{fractional[0]} is ambiguous; remove thousands separators")
    return [parse_number(row[column]) for column in columns]


def _normalize_header(fields: list[str]) -> list[str]:
    return [field.strip().casefold() for field in fields]


def _find_header(text: str, columns: Sequence[str], path: Path) -> tuple[int, str]:
    """Return the header's line index and the delimiter."""
    for index, line in enumerate(text.split("\n", _MAX_TITLE_ROWS + 1)[: _MAX_TITLE_ROWS + 1]):
        for delimiter in ",;\t|":
            header = _normalize_header(line.replace('"', "").split(delimiter))
            if all(header.count(column) == 1 for column in columns):
                return index, delimiter
    raise InputError(f"{path}: expected a header row with the columns {','.join(columns)}")
