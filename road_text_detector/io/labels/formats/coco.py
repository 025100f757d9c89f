"""COCO JSON with boxes, rotated boxes, polygons or masks, as CVAT and Label Studio export it."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ..file_index import FileIndex
from ..label import DONT_CARE, Label, LabelledImage
from ..orientation import align_labels
from ..parsing import get_transcription, locate_errors, parse_flag, read_json, search_file
from ..polygons import compute_mask_outline, fit_quadrilateral, make_box


def is_coco_file(path: Path) -> bool:
    return search_file(path, rb"""["'](file_name|image_id)["']\s*:""")


def read_coco_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    """Images without annotations are omitted: exports also list tasks that were not annotated."""
    document = read_json(path)
    if not (isinstance(document, dict) and {"images", "annotations"} <= set(document)):
        return []
    labels_by_id = defaultdict(list)
    labelled_images: dict[Path, LabelledImage] = {}
    with locate_errors(str(path)):
        entries = {str(entry["id"]): entry for entry in document["images"]}
        if len(entries) < len(document["images"]):
            raise ValueError("two images have the same id")
        for number, annotation in enumerate(document["annotations"], 1):
            with locate_errors(f"{path}: annotation {number}"):
                if (image_id := str(annotation["image_id"])) not in entries:
                    raise ValueError(f"no image has the id {image_id}")
                labels_by_id[image_id].append(_parse_annotation(annotation))
        # Label Studio declares the size before EXIF rotation, whatever its editor displayed.
        is_size_reliable = "Label Studio" not in str(document.get("info"))
        subset = path.stem.partition("instances_")[2]  # CVAT's images are in images/SUBSET
        for image_id, labels in labels_by_id.items():
            entry = entries[image_id]
            image_path = images.find_by_name(entry["file_name"], path, subset)
            size = entry.get("width"), entry.get("height")
            # Label Studio repeats an image for each of its annotators, the latest first.
            labelled_images.setdefault(
                image_path, align_labels(image_path, labels, path, size, is_size_reliable)
            )
    return list(labelled_images.values())


def _parse_annotation(annotation: dict[str, Any]) -> Label:
    attributes = annotation.get("attributes") or {}
    segmentation: Any = annotation.get("segmentation") or [[]]
    is_mask = isinstance(segmentation, dict)
    points = _parse_mask(segmentation) if is_mask else np.hstack(segmentation)
    if points.size:
        polygon = fit_quadrilateral(points)
    else:
        left, top, width, height = map(float, annotation["bbox"])
        rotation = float(attributes.get("rotation") or 0)
        polygon = make_box(left, top, left + width, top + height, rotation)
    # CVAT sets iscrowd on every mask, where it only means that the segmentation is run-length.
    is_crowd = not is_mask and parse_flag(annotation.get("iscrowd"))
    if is_crowd or parse_flag(annotation.get("ignore")) or parse_flag(attributes.get("ignore")):
        return Label(polygon, DONT_CARE)
    return Label(polygon, get_transcription(annotation | attributes))


def _parse_mask(mask: dict[str, Any]) -> np.ndarray:
    height, width = map(int, mask["size"])
    counts = mask["counts"]
    lengths = _decode_run_lengths(counts) if isinstance(counts, str) else counts
    return compute_mask_outline(lengths, width, height)


def _decode_run_lengths(text: str) -> list[int]:
    """Decode compressed counts: signed little-endian groups of 5 bits, one group per character.

    Bit 5 marks a continuation. From the fourth on, a count is relative to the one two before it.
    """
    lengths: list[int] = []
    value = bit_count = 0
    for code in (ord(character) - ord("0") for character in text):
        value, bit_count = value | (code & 0x1F) << bit_count, bit_count + 5
        if not 0 <= code < 0x40 or bit_count > 60:
            raise ValueError("the mask's counts are not a compressed run-length string")
        if not code & 0x20:
            value -= bool(code & 0x10) << bit_count
            lengths.append(value + (lengths[-2] if len(lengths) > 2 else 0))
            value = bit_count = 0
    return lengths
