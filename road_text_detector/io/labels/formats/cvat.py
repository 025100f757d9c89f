"""The XML format "CVAT for images 1.1": one file with the shapes of all images."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..file_index import FileIndex
from ..label import DONT_CARE, Label, LabelledImage
from ..orientation import align_labels
from ..parsing import (
    get_transcription,
    locate_errors,
    parse_flag,
    parse_number,
    read_xml,
    search_file,
)
from ..polygons import compute_mask_outline, fit_quadrilateral, make_box


def is_cvat_file(path: Path) -> bool:
    return search_file(path, rb"<(\w+:)?annotations[\s>]")


def read_cvat_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    """Images without shapes are omitted: exports also list frames that were not annotated."""
    labelled_images = []
    for number, image in enumerate(read_xml(path).findall("image"), 1):
        with locate_errors(f"{path}: image {number}"):
            if labels := [_parse_shape(shape) for shape in image if shape.tag != "tag"]:
                image_path = images.find_by_name(
                    image.attrib["name"], path, image.get("subset", "")
                )
                size = image.get("width"), image.get("height")
                labelled_images.append(align_labels(image_path, labels, path, size))
    return labelled_images


def _parse_shape(shape: ElementTree.Element) -> Label:
    attributes = {x.get("name", "").strip(): x.text for x in shape.findall("attribute")}
    text = DONT_CARE if parse_flag(attributes.get("ignore")) else get_transcription(attributes)
    return Label(_parse_outline(shape), text)


def _parse_outline(shape: ElementTree.Element) -> np.ndarray:
    def parse_numbers(*names: str) -> list[float]:
        return [parse_number(shape.attrib[name]) for name in names]

    rotation = parse_number(shape.get("rotation") or "0")
    if shape.tag == "box":
        left, top, right, bottom = parse_numbers("xtl", "ytl", "xbr", "ybr")
        return make_box(left, top, right, bottom, rotation)
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = parse_numbers("cx", "cy", "rx", "ry")
        return make_box(x - radius_x, y - radius_y, x + radius_x, y + radius_y, rotation)
    if shape.tag == "polygon":
        points = shape.attrib["points"].split(";")
        return fit_quadrilateral([list(map(parse_number, point.split(","))) for point in points])
    if shape.tag == "mask":  # row-major, which is column-major for the transposed mask
        left, top, width, height = map(int, parse_numbers("left", "top", "width", "height"))
        lengths = list(map(int, shape.attrib["rle"].split(",")))
        return fit_quadrilateral(
            compute_mask_outline(lengths, height, width)[:, ::-1] + (left, top)
        )
    raise ValueError(f"expected a box, ellipse, polygon or mask, got {shape.tag!r}")
