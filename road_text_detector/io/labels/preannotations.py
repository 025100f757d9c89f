"""Pre-annotations: detections in the import formats of CVAT and Label Studio."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from ...results import TextLine
from .parsing import search_file
from .polygons import rotate_points

IMAGE_DIRECTORY = "images"
FILE_NAMES = ("cvat.json", "cvat_labels.json", "label_studio.json", "label_studio.xml")

_GENERATOR = "road-text pre-annotations"
_CVAT_ATTRIBUTE = {
    "name": "text",
    "input_type": "text",
    "mutable": False,
    "default_value": "",
    "values": [""],
}
_CVAT_LABELS = [{"name": "text", "type": "any", "attributes": [_CVAT_ATTRIBUTE]}]
_LABEL_STUDIO_CONFIG = """\
<View>
  <Image name="image" value="$image" zoom="true" zoomControl="true"/>
  <RectangleLabels name="box" toName="image">
    <Label value="text" background="#00c000" selected="true"/>
  </RectangleLabels>
  <TextArea name="transcription" toName="image" perRegion="true" editable="true"
            maxSubmissions="1" displayMode="region-list" placeholder="Text, or ### to ignore"/>
</View>
"""


class PreannotatedImage(NamedTuple):
    name: str
    """The file name in `IMAGE_DIRECTORY`."""
    size: tuple[int, int]
    """The width and height in pixels."""
    lines: Sequence[TextLine]


def format_preannotations(images: Sequence[PreannotatedImage]) -> dict[str, str]:
    """Return the content of each file in `FILE_NAMES`."""
    documents = _make_coco_document(images), _CVAT_LABELS, [_make_task(x) for x in images]
    contents = [json.dumps(document, ensure_ascii=False, indent=1) + "\n" for document in documents]
    return dict(zip(FILE_NAMES, [*contents, _LABEL_STUDIO_CONFIG], strict=True))


def is_preannotation_file(path: Path) -> bool:
    """Whether `path` is the COCO file, under any name. The tools' exports drop its marker."""
    pattern = rb'"contributor"\s*:\s*"%s"' % _GENERATOR.encode()
    return path.suffix.lower() == ".json" and search_file(path, pattern)


def _get_rotation_degrees(line: TextLine) -> float:
    """Both tools require a clockwise angle from 0 to 360."""
    return round(-math.degrees(line.theta), 3) % 360


def _make_coco_document(images: Sequence[PreannotatedImage]) -> dict[str, Any]:
    lines = [(image_id, line) for image_id, image in enumerate(images, 1) for line in image.lines]
    return {
        "info": {"contributor": _GENERATOR},
        "licenses": [],
        "categories": [{"id": 1, "name": "text", "supercategory": ""}],
        "images": [
            {"id": image_id, "file_name": name, "width": width, "height": height}
            for image_id, (name, (width, height), _) in enumerate(images, 1)
        ],
        "annotations": [
            {"id": annotation_id, "image_id": image_id} | _make_coco_annotation(line)
            for annotation_id, (image_id, line) in enumerate(lines, 1)
        ],
    }


def _make_coco_annotation(line: TextLine) -> dict[str, Any]:
    """Without a segmentation, CVAT imports a rectangle, which it rotates about its centre."""
    (x, y), (width, height) = line.centre, line.size
    return {
        "category_id": 1,
        "bbox": [round(value, 2) for value in (x - width / 2, y - height / 2, width, height)],
        "area": round(width * height, 2),
        "segmentation": [],
        "iscrowd": 0,
        "attributes": {"rotation": _get_rotation_degrees(line), "text": line.text or ""},
    }


def _make_task(image: PreannotatedImage) -> dict[str, Any]:
    results = []
    for index, line in enumerate(image.lines):
        rectangle = _make_percent_rectangle(line, image.size)
        region = {
            "id": f"line{index}",
            "to_name": "image",
            "original_width": image.size[0],
            "original_height": image.size[1],
            "image_rotation": 0,
        }
        value = rectangle | {"rectanglelabels": ["text"]}
        results.append(region | {"from_name": "box", "type": "rectanglelabels", "value": value})
        if line.text:
            value = rectangle | {"text": [line.text]}
            results.append(
                region | {"from_name": "transcription", "type": "textarea", "value": value}
            )
    return {
        "data": {"image": "/data/local-files/?d=" + quote(f"{IMAGE_DIRECTORY}/{image.name}")},
        "predictions": [{"model_version": "road-text", "result": results}] if results else [],
    }


def _make_percent_rectangle(line: TextLine, image_size: tuple[int, int]) -> dict[str, Any]:
    """Label Studio rejects values above 100, so a box is limited to the image's size."""
    centre, extent = np.array(line.centre), np.minimum(line.size, image_size)
    rotation = _get_rotation_degrees(line)
    corner = rotate_points(centre - extent / 2, centre, rotation)
    percentages = np.minimum(100 * np.array([corner, extent]) / image_size, 100).round(4)
    (x, y), (width, height) = percentages.tolist()
    return {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}
