"""Sign labels for still images: lines.csv, panels.csv, speed_limits.csv and signs.csv."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, TypeVar

import numpy as np

from ...enumerations import DIRECTIONS, KINDS, ROLES
from .file_index import FileIndex
from .parsing import locate_errors, parse_keyword, parse_number
from .polygons import make_box, parse_points
from .table import parse_coordinates, read_table

_Label = TypeVar("_Label")
_BOX_COLUMNS = ("left", "top", "right", "bottom")
_CORNER_COLUMNS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
_MEANING_COLUMNS = {"kind": KINDS, "role": ROLES, "arrow": (*DIRECTIONS, "none")}
_CATEGORIES = ("sign", "plate", "vehicle", "paint", "caption", "other", "not_text")


class LineLabel(NamedTuple):
    polygon: np.ndarray
    category: str
    text: str
    """This field and the following ones are empty if they are not labelled."""
    kind: str = ""
    role: str = ""
    arrow: str = ""
    """`none` is no arrow."""


class PanelLabel(NamedTuple):
    polygon: np.ndarray
    arrows: frozenset[str] | None  # None if unknown


class SpeedSignLabel(NamedTuple):
    polygon: np.ndarray
    kind: str
    value: float | None


class SpeedLimitLabel(NamedTuple):
    polygon: np.ndarray
    value: str


def read_speed_signs(path: Path, images: FileIndex) -> dict[Path, list[SpeedSignLabel]]:
    return _read_labels(path, images, (*_BOX_COLUMNS, "kind", "value"), _parse_speed_sign)


def read_lines(path: Path, images: FileIndex) -> dict[Path, list[LineLabel]]:
    return _read_labels(path, images, (*_CORNER_COLUMNS, "category", "text"), _parse_line)


def read_panels(path: Path, images: FileIndex) -> dict[Path, list[PanelLabel]]:
    return _read_labels(path, images, (*_BOX_COLUMNS, "arrows"), _parse_panel)


def read_speed_limits(path: Path, images: FileIndex) -> dict[Path, list[SpeedLimitLabel]]:
    return _read_labels(path, images, (*_BOX_COLUMNS, "value"), _parse_speed_limit)


def _read_labels(
    path: Path,
    images: FileIndex,
    columns: Sequence[str],
    parse_row: Callable[[dict[str, str]], _Label],
) -> dict[Path, list[_Label]]:
    """Group the rows by their `image` column, which is a file's stem, name or path."""
    labels = defaultdict(list)
    for location, row in read_table(path, ("image", *columns)):
        with locate_errors(location):
            name = row["image"]
            if images.has_stem(name):
                image_path = images.find_by_stem(name, path)
            elif PureWindowsPath(name).suffix:
                image_path = images.find_by_name(name, path)
            else:
                raise ValueError(f"there is no image {name!r}")
            labels[image_path].append(parse_row(row))
    return dict(labels)


def _parse_box(row: dict[str, str]) -> np.ndarray:
    return make_box(*parse_coordinates(row, _BOX_COLUMNS))


def _parse_line(row: dict[str, str]) -> LineLabel:
    polygon = parse_points(parse_coordinates(row, _CORNER_COLUMNS))
    category = parse_keyword(row["category"], "category", _CATEGORIES)
    meaning = [
        "" if row.get(column, "") in ("", "?") else parse_keyword(row[column], column, keywords)
        for column, keywords in _MEANING_COLUMNS.items()
    ]
    return LineLabel(polygon, category, row["text"], *meaning)


def _parse_panel(row: dict[str, str]) -> PanelLabel:
    if row["arrows"] == "?":
        return PanelLabel(_parse_box(row), None)
    words = re.findall(r"[^\s,;]+", row["arrows"])
    arrows = frozenset(parse_keyword(word, "arrows", DIRECTIONS) for word in words)
    return PanelLabel(_parse_box(row), arrows)


def _parse_speed_limit(row: dict[str, str]) -> SpeedLimitLabel:
    value = parse_number(row["value"])
    if value < 0 or not value.is_integer():
        raise ValueError(f"value: expected a non-negative integer, got {row['value']!r}")
    return SpeedLimitLabel(_parse_box(row), str(int(value)))


def _parse_speed_sign(row: dict[str, str]) -> SpeedSignLabel:
    value = parse_number(row["value"]) if row["value"] else None
    return SpeedSignLabel(_parse_box(row), parse_keyword(row["kind"], "kind", KINDS), value)
