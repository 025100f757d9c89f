"""Directories of images with text line labels in any supported format."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ...errors import InputError
from ...process import log_error
from ..images.files import IMAGE_SUFFIXES, find_files, get_natural_sort_key
from .file_index import FileIndex
from .formats.coco import is_coco_file, read_coco_file
from .formats.cvat import is_cvat_file, read_cvat_file
from .formats.icdar import has_icdar_prefix, read_icdar_file
from .formats.label_studio import is_label_studio_file, read_label_studio_file
from .formats.labelme import is_labelme_file, read_labelme_file
from .formats.paddle import is_paddle_file, read_paddle_file
from .formats.voc import is_voc_file, read_voc_file
from .formats.yolo import is_yolo_file, read_yolo_file
from .label import LabelledImage
from .preannotations import FILE_NAMES, is_preannotation_file

_Reader = Callable[[Path, FileIndex], list[LabelledImage]]
_LABEL_SUFFIXES = {".txt", ".json", ".xml"}
_EXPORT_SUFFIXES = {".zip", ".json", ".xml", ".csv", ".tsv"}
# The order of precedence for an image with labels in several formats.
_READERS: list[_Reader] = [
    read_icdar_file,
    read_label_studio_file,
    read_coco_file,
    read_cvat_file,
    read_paddle_file,
    read_labelme_file,
    read_voc_file,
    read_yolo_file,
]


def read_labelled_directory(directory: Path) -> list[LabelledImage]:
    """Like `find_labelled_images`, but raise `InputError` if there are none."""
    if labelled_images := find_labelled_images(directory):
        return labelled_images
    raise InputError(
        f"{directory}: no images with labels "
        "(ICDAR, COCO, CVAT, Label Studio, YOLO, Pascal VOC, LabelMe or PaddleOCR)"
    )


def find_labelled_images(directory: Path) -> list[LabelledImage]:
    """Return the images under `directory` that have text line labels, in natural order.

    Pre-annotations are read only if there are no other labels. A fallback for each image would
    restore the boxes of a frame from which the user deleted them all.
    """
    if not directory.is_dir():
        raise InputError(f"{directory}: not a directory")
    images = FileIndex(find_files(directory, IMAGE_SUFFIXES))
    paths = find_files(directory, _LABEL_SUFFIXES)
    preannotation_paths = list(filter(is_preannotation_file, paths))
    labelled_images = _read_label_files([x for x in paths if x not in preannotation_paths], images)
    if labelled_images or not preannotation_paths:
        return labelled_images
    _reject_unread_exports(directory, preannotation_paths)
    log_error(f"{directory}: no corrected labels; using the detections of `road-text label`")
    return _read_label_files(preannotation_paths, images)


def list_dataset_files(directory: Path) -> list[Path]:
    """List every file under `directory` that may be an image or a label file."""
    return find_files(directory, IMAGE_SUFFIXES | _LABEL_SUFFIXES | {".csv"})


def _read_label_files(paths: list[Path], images: FileIndex) -> list[LabelledImage]:
    candidates: list[tuple[tuple[bool, int], Path, LabelledImage]] = []
    for path in paths:
        if reader := _select_reader(path, images):
            rank = _READERS.index(reader)
            candidates += [((not x.labels, rank), path, x) for x in reader(path, images)]
    selected: dict[Path, tuple[tuple[bool, int], Path, LabelledImage]] = {}
    for precedence, path, image in sorted(candidates, key=lambda candidate: candidate[0]):
        best_precedence, best_path, best = selected.setdefault(
            image.path, (precedence, path, image)
        )
        if precedence == best_precedence and _serialize_labels(image) != _serialize_labels(best):
            raise InputError(f"{image.path}: has different labels in {best_path} and in {path}")
    return [selected[path][2] for path in sorted(selected, key=get_natural_sort_key)]


def _reject_unread_exports(directory: Path, preannotation_paths: list[Path]) -> None:
    """Raise `InputError` for a file that gave no labels, but may hold the user's corrections."""
    own_paths = {path.with_name(name) for path in preannotation_paths for name in FILE_NAMES}
    for path in find_files(directory, _EXPORT_SUFFIXES):
        if path not in own_paths and path not in preannotation_paths:
            is_archive = path.suffix.lower() == ".zip"
            action = "extract it" if is_archive else "export CVAT's COCO or Label Studio's JSON"
            raise InputError(
                f"{path}: no labels were read from this file; {action}, "
                "or remove it to use the uncorrected detections"
            )


def _select_reader(path: Path, images: FileIndex) -> _Reader | None:
    """Return the reader for the format of `path`, or None if it is not a label file."""
    if path.suffix.lower() == ".xml":
        if is_voc_file(path):
            return read_voc_file
        return read_cvat_file if is_cvat_file(path) else None
    if path.suffix.lower() == ".json":
        if is_labelme_file(path):
            return read_labelme_file
        if is_label_studio_file(path):
            return read_label_studio_file
        return read_coco_file if is_coco_file(path) else None
    if is_paddle_file(path):
        return read_paddle_file
    if images.has_stem(path.stem) and is_yolo_file(path):
        return read_yolo_file
    return read_icdar_file if has_icdar_prefix(path) or images.has_stem(path.stem) else None


def _serialize_labels(image: LabelledImage) -> list[tuple[bytes, str]]:
    return sorted((label.polygon.tobytes(), label.text) for label in image.labels)
