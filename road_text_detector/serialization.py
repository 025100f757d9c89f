"""The keys and values of a result in each output format, derived from its `Export` annotations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

import numpy as np

from .results import Export, Format, Sign, TextLine

# The released order. Every other attribute follows these, in the order of declaration.
_LEADING_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    TextLine: ("polygon", "score", "text", "text_score", "track", "category", "sign"),
    Sign: (
        "id", "first_frame", "last_frame", "first_stamp_ns", "last_stamp_ns", "frame", "polygon",
        "score", "lines", "arrows", "is_complete", "position", "geo_position", "map_point",
    ),
}  # fmt: skip


def serialize_result(result: Any, format_name: Format) -> dict[str, Any]:
    """Return the JSON object of a result dataclass, without its unknown attributes."""
    fields: dict[str, Any] = {}
    result_type: type = type(result)
    for name, export, _ in _list_exports(result_type, format_name):
        value = getattr(result, name)
        if value is not None and (not export.requires or getattr(result, export.requires)):
            value = _serialize_value(value, export.digits, format_name)
            fields |= value if export.is_inlined else {export.key or name: value}
    return fields


def list_properties(result: Any) -> dict[str, Any]:
    """Return the GeoJSON properties of a result. An unknown or empty attribute is None."""
    return {
        key: _serialize_value(None if value == "" else value, export.digits, "geojson")
        for key, value, export in _flatten_result(type(result), result, "geojson")
    }


def list_cells(result_type: type, result: Any = None) -> dict[str, str]:
    """Return the CSV cells of `result` by column. If it is None, every cell is empty."""
    cells = {}
    for key, value, export in _flatten_result(result_type, result, "csv"):
        digits = export.csv_digits or export.digits
        if value is None or isinstance(value, str):
            cells[key] = escape_formula(value or "")
        else:
            cells[key] = str(value) if digits is None else f"{value:.{digits}f}"
    return cells


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet would evaluate it."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@cache
def _list_exports(result_type: type, format_name: Format) -> list[tuple[str, Export, Any]]:
    """Return each exported attribute's name, its declaration, and its dataclass if it has one."""
    hints: dict[str, Any] = dict.fromkeys(_LEADING_ATTRIBUTES.get(result_type, ()))
    hints |= get_type_hints(result_type, include_extras=True)
    return [
        (name, export, _find_dataclass(hint.__origin__))
        for name, hint in hints.items()
        for export in getattr(hint, "__metadata__", ())
        if format_name in export.formats
    ]


def _find_dataclass(hint: Any) -> Any:
    return next(filter(is_dataclass, (hint, *get_args(hint))), None)


def _serialize_value(value: Any, digits: int | None, format_name: Format) -> Any:
    if isinstance(value, np.ndarray):
        return value.astype(np.float64).round(digits or 0).tolist()
    if isinstance(value, (list, tuple)):
        return [_serialize_value(item, digits, format_name) for item in value]
    if is_dataclass(value):
        return serialize_result(value, format_name)
    return value if value is None or digits is None else round(value, digits or None)


def _flatten_result(
    result_type: type, result: Any, format_name: Format
) -> Iterator[tuple[str, Any, Export]]:
    """Yield the same keys for every `result`, even None. A list of strings is joined."""
    for name, export, nested_type in _list_exports(result_type, format_name):
        value = None if result is None else getattr(result, name)
        if nested_type:
            yield from _flatten_result(nested_type, value, format_name)
        else:
            if isinstance(value, (list, tuple)):
                value = export.separator.join(value)
            yield export.key or name, value, export
