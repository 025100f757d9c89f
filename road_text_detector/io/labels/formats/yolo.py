"""YOLO text files: a class index, then a box, an oriented box or a polygon in image fractions."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ...images.files import read_image_geometry
from ..file_index import FileIndex
from ..label import UNTRANSCRIBED, Label, LabelledImage
from ..parsing import is_number, locate_errors, parse_number, read_rows
from ..polygons import fit_quadrilateral, make_box

# Files that identify a YOLO export of Label Studio, and the two of CVAT.
_EXPORT_MARKERS = (("notes.json", "classes.txt"), ("obj.data",), ("data.yaml", "train.txt"))
_EXPORT_DEPTH = 3


def is_yolo_file(path: Path) -> bool:
    """Whether a row has normalized coordinates, or the file is empty and part of a YOLO export."""
    if rows := read_rows(path):
        return any(_is_normalized_row(_split_row(content)) for _, content in rows)
    return any(
        all((directory / name).is_file() for name in names)
        for directory in path.absolute().parents[:_EXPORT_DEPTH]
        for names in _EXPORT_MARKERS
    )


def read_yolo_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    """An empty file yields no image: exports contain one for each task that was not annotated."""
    image_path, labels = images.find_by_stem(path.stem, path), []
    if not (rows := read_rows(path)):
        return []
    size = read_image_geometry(image_path).size
    for location, content in rows:
        with locate_errors(location):
            labels.append(Label(_parse_row(content, size), UNTRANSCRIBED))
    return [LabelledImage(image_path, labels)]


def _split_row(content: str) -> list[str]:
    content = content.replace('"', "").strip(",; \t")
    return re.split(r"[;\s]+|,\s+" if re.search(r"[;\s]", content) else ",", content)


def _is_normalized_row(fields: list[str]) -> bool:
    if len(fields) < 5 or not all(map(is_number, fields[:5])):
        return False
    values = np.array([parse_number(field) for field in fields[1:5]])
    return bool(_are_normalized(values) and (values % 1).any())


def _are_normalized(values: np.ndarray) -> bool:
    """Shapes may extend beyond the image, so the range is wider than 0 to 1."""
    return bool(((values > -1) & (values < 2)).all())


def _parse_row(content: str, size: tuple[int, int]) -> np.ndarray:
    class_index, *values = map(parse_number, _split_row(content))
    if class_index % 1 or len(values) < 4:
        raise ValueError(f"expected a class index and 4 or more coordinates, got {content[:60]!r}")
    # An unpaired last value is a confidence or a track id.
    points = np.array(values[: len(values) // 2 * 2]).reshape(-1, 2)
    if not _are_normalized(points):
        raise ValueError(f"expected fractions of the image size, got {content[:60]!r}")
    points *= size
    if len(points) > 2:
        return fit_quadrilateral(points)
    centre, extent = points
    return make_box(*(centre - extent / 2), *(centre + extent / 2))
