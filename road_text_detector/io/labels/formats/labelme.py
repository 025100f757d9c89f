"""LabelMe JSON: one file of shapes for each image."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..file_index import FileIndex
from ..label import DONT_CARE, UNTRANSCRIBED, Label, LabelledImage
from ..orientation import align_labels
from ..parsing import get_transcription, locate_errors, parse_flag, read_json, search_file
from ..polygons import fit_quadrilateral, make_box

_POLYGON_TYPES = ("polygon", "rectangle", "oriented_rectangle", "rotation", "quadrilateral")


def is_labelme_file(path: Path) -> bool:
    return search_file(path, rb"""["']shapes["']\s*:""")


def read_labelme_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    document, labels = read_json(path), []
    if not (isinstance(document, dict) and "shapes" in document):
        return []
    with locate_errors(str(path)):
        for number, shape in enumerate(document["shapes"], 1):
            with locate_errors(f"{path}: shape {number}"):
                labels.append(Label(_parse_outline(shape), _get_text(shape)))
        image_path = images.find_for_sidecar(path, document.get("imagePath") or "")
        size = document.get("imageWidth"), document.get("imageHeight")
        return [align_labels(image_path, labels, path, size)]


def _parse_outline(shape: dict[str, Any]) -> np.ndarray:
    shape_type = (shape.get("shape_type") or "polygon").strip().casefold()
    points = np.array(shape["points"], np.float64).reshape(-1, 2)
    if shape_type == "circle":  # the centre, and a point on the circumference
        radius = np.linalg.norm(points[1] - points[0])
        return make_box(*(points[0] - radius), *(points[0] + radius))
    if shape_type in ("rectangle", "mask") and len(points) == 2:  # any two opposite corners
        return make_box(*points.min(axis=0), *points.max(axis=0))
    if shape_type not in _POLYGON_TYPES:
        raise ValueError(f"expected a shape_type with an area, got {shape_type!r}")
    return fit_quadrilateral(points)


def _get_text(shape: dict[str, Any]) -> str:
    """The label is the text. If it is the class name "text", the description is the text."""
    flags = shape | (shape.get("flags") or {})
    if parse_flag(flags.get("ignore")) or parse_flag(flags.get("difficult")):
        return DONT_CARE
    text = get_transcription(shape, str(shape.get("label") or ""))
    return str(shape.get("description") or text) if text == UNTRANSCRIBED else text
