"""Label Studio's JSON export: a list of tasks, with regions in percent of the image size."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from ...images.files import IMAGE_SUFFIXES, read_image_geometry
from ..file_index import FileIndex
from ..label import UNTRANSCRIBED, Label, LabelledImage
from ..orientation import align_labels
from ..parsing import locate_errors, parse_flag, read_json, search_file
from ..polygons import fit_quadrilateral, make_box, rotate_points

_RECTANGLE_TYPES = ("rectangle", "rectanglelabels")
_POLYGON_TYPES = ("polygon", "polygonlabels")
_UNSUPPORTED_TYPE_PREFIXES = ("bitmask", "brush", "ellipse", "keypoint", "magicwand", "vector")


def is_label_studio_file(path: Path) -> bool:
    return search_file(path, rb"""["'](from_name|was_cancelled)["']\s*:""")


def read_label_studio_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    """Only submitted annotations count: predictions, drafts and skipped tasks are omitted."""
    document, labelled_images = read_json(path), []
    for number, task in enumerate(document if isinstance(document, list) else [document], 1):
        with locate_errors(f"{path}: task {number}"):
            submitted = [
                annotation
                for annotation in task.get("annotations") or ()
                if not parse_flag(annotation.get("was_cancelled"))
            ]
            if submitted:
                latest = max(submitted, key=lambda annotation: annotation.get("updated_at") or "")
                image_path = images.find_by_name(_get_image_name(task["data"]), path)
                labelled_images.append(_parse_results(latest["result"], image_path, path))
    return labelled_images


def _get_image_name(data: dict[str, Any]) -> str:
    """The project defines the key. The value is a URL, whose path or query names the file."""
    names = set()
    for url in (urlsplit(value.strip()) for value in data.values() if isinstance(value, str)):
        query = parse_qs(url.query)
        name = (query.get("d") or query.get("filepath") or [unquote(url.path)])[0]
        if PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES:
            names.add(name)
    if len(names) != 1:
        raise ValueError(f"data: expected the URL of one image, got {len(names)}")
    return names.pop()


def _parse_results(results: list[dict[str, Any]], image_path: Path, path: Path) -> LabelledImage:
    """A region's shape and its text are separate results with the same id."""
    shapes = []
    texts: dict[str, list[Any]] = defaultdict(list)
    for result in results:
        result_type = result["type"].strip().casefold()
        if result_type.startswith(_UNSUPPORTED_TYPE_PREFIXES):
            raise ValueError(f"expected a rectangle or a polygon, got the type {result_type!r}")
        if result_type in _RECTANGLE_TYPES + _POLYGON_TYPES:
            shapes.append(result)
        elif result_type == "textarea" and result.get("id"):
            text = result["value"]["text"]
            texts[result["id"]] += text if isinstance(text, list) else [text]
    size = next(
        ((x["original_width"], x["original_height"]) for x in shapes if x.get("original_width")),
        None,
    )
    scale = np.array(size or read_image_geometry(image_path).size, np.float64) / 100
    labels = [
        Label(
            _parse_outline(shape["value"], scale),
            " ".join(map(str, texts[shape.get("id", "")])).strip() or UNTRANSCRIBED,
        )
        for shape in shapes
    ]
    return align_labels(image_path, labels, path, tuple(scale * 100))


def _parse_outline(value: dict[str, Any], scale: np.ndarray) -> np.ndarray:
    """`scale` is the pixels per percent in x and y. A rectangle rotates about its first corner."""
    if "points" in value:
        return fit_quadrilateral(np.array(value["points"], np.float64) * scale)
    corner = scale * (float(value["x"]), float(value["y"]))
    extent = scale * (float(value["width"]), float(value["height"]))
    box = make_box(*corner, *(corner + extent))
    return fit_quadrilateral(rotate_points(box, corner, float(value.get("rotation") or 0)))
