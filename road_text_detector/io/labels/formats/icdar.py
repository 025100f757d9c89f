"""ICDAR text files: for each text line, a row of pixel coordinates and then the text."""

from __future__ import annotations

import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..file_index import FileIndex
from ..label import Label, LabelledImage
from ..orientation import align_labels
from ..parsing import is_number, locate_errors, parse_number, read_rows
from ..polygons import fit_quadrilateral, make_box, parse_points

_MIN_RECTANGLE_FILL = 0.8
_MIN_RECTANGLE_THICKNESS = 4


class _Row(NamedTuple):
    content: str
    separator: str | None
    numbers: list[float]  # the leading numeric fields, which may include the start of the text
    ends_with_text: bool  # whether a non-numeric field follows them


def has_icdar_prefix(path: Path) -> bool:
    return path.stem.casefold().startswith("gt_")


def read_icdar_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    stem = path.stem[3:] if has_icdar_prefix(path) else path.stem
    return [align_labels(images.find_by_stem(stem, path), read_icdar(path), path)]


def read_icdar(path: Path) -> list[Label]:
    """Read a file whose rows are all polygons, or all left, top, right and bottom."""
    rows = {location: _split_row(content) for location, content in read_rows(path)}
    # A box with the text 2,5 has six fields. A row with more, and six numbers, is a polygon.
    has_polygons = any(
        len(row.numbers) >= 6 and len(row.numbers) + row.ends_with_text > 6 for row in rows.values()
    )
    labels = []
    for location, row in rows.items():
        with locate_errors(location):
            labels.append(_parse_row(row, 8 if has_polygons else 4))
    return labels


def _split_row(content: str) -> _Row:
    """Split at the first separator that yields at least four leading numbers."""
    for separator in (",", ";", "\t", None):
        fields = [_unquote_field(field) for field in content.rstrip(separator).split(separator)]
        numbers = [parse_number(field) for field in takewhile(is_number, fields)]
        if len(numbers) >= 4:
            break
    return _Row(content, separator, numbers, len(fields) > len(numbers))


def _unquote_field(field: str) -> str:
    quoted = re.fullmatch(r'"(.*)"', field.strip())
    return re.sub(r'["\\]"', '"', quoted[1]) if quoted else field.strip()


def _parse_row(row: _Row, coordinate_count: int) -> Label:
    if len(row.numbers) < coordinate_count:
        raise ValueError(
            f"expected {coordinate_count} coordinates, then the text, got {row.content[:60]!r}"
        )
    if coordinate_count == 4:
        left, top, right, bottom = row.numbers[:4]
        if right <= left or bottom <= top:
            raise ValueError("a box must be left, top, right, bottom")
        polygon = make_box(left, top, right, bottom)
    else:
        coordinate_count = 2 * _count_vertices(row)
        polygon = parse_points(row.numbers[:coordinate_count])
        polygon = polygon if len(polygon) == 4 else fit_quadrilateral(polygon)
    text = "".join(row.content.split(row.separator, coordinate_count)[coordinate_count:])
    return Label(polygon, _unquote_field(text.strip().rstrip(row.separator)))


def _count_vertices(row: _Row) -> int:
    """Return how many leading number pairs are vertices, as opposed to a text such as 2,5."""
    points = np.array(row.numbers[: len(row.numbers) // 2 * 2]).reshape(-1, 2)
    count = len(points)
    if count == 4:
        return count
    # A vertex is no farther from the bounding box of its predecessors than that box is long.
    low, high = np.minimum.accumulate(points)[:-1], np.maximum.accumulate(points)[:-1]
    distances = np.maximum(low - points[1:], points[1:] - high).max(axis=1)
    if (outliers := np.flatnonzero((distances > (high - low).max(axis=1))[3:])).size:
        count = 4 + int(outliers[0])
    elif count % 2 and len(row.numbers) == 2 * count and not row.ends_with_text:
        count -= 1  # a decimal number is more probable than an odd vertex count without text
    # Near the origin the distance test fails, but text would add a spike to a complete rectangle.
    full_fill = _measure_polygon(points[:count])[0]
    for shorter_count in (4, count - count % 2):
        fill, thickness = _measure_polygon(points[:shorter_count])
        is_rectangle = fill >= _MIN_RECTANGLE_FILL and thickness >= _MIN_RECTANGLE_THICKNESS
        if is_rectangle and full_fill < _MIN_RECTANGLE_FILL * fill:
            return shorter_count
    return count


def _measure_polygon(points: np.ndarray) -> tuple[float, float]:
    """Return the filled fraction and the shorter side of the minimum-area rectangle."""
    contour = parse_points(points)
    width, height = cv2.minAreaRect(contour)[1]
    return cv2.contourArea(contour) / max(width * height, 1e-9), min(width, height)
