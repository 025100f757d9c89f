"""Pascal VOC XML: one file of boxes for each image."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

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
from ..polygons import make_box


def is_voc_file(path: Path) -> bool:
    return search_file(path, rb"<(\w+:)?annotation[\s>]")


def read_voc_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    """A file without objects yields no image unless it is `verified`.

    CVAT writes such a file for each frame that was not annotated.
    """
    root, labels = read_xml(path), []
    if root.tag != "annotation":
        return []
    for number, element in enumerate(root.findall("object"), 1):
        with locate_errors(f"{path}: object {number}"):
            labels.append(_parse_object(element))
    with locate_errors(str(path)):
        if not labels and not parse_flag(root.get("verified")):
            return []
        image_path = images.find_for_sidecar(path, root.findtext("filename", ""))
        width, height = (root.findtext(f"size/{tag}", "").strip() for tag in ("width", "height"))
        return [align_labels(image_path, labels, path, (width, height))]


def _parse_object(element: ElementTree.Element) -> Label:
    attributes = {
        attribute.findtext("name", "").strip(): attribute.findtext("value", "").strip()
        for attribute in element.findall("attributes/attribute")
    }
    coordinates = []
    for tag in ("bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax"):
        if (field := element.findtext(tag)) is None:
            raise KeyError(tag)
        coordinates.append(parse_number(field))
    left, top, right, bottom = coordinates
    polygon = make_box(left, top, right, bottom, parse_number(attributes.get("rotation") or "0"))
    if parse_flag(element.findtext("difficult")) or parse_flag(attributes.get("ignore")):
        return Label(polygon, DONT_CARE)
    return Label(polygon, get_transcription(attributes, element.findtext("name", "")))
