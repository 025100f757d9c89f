"""Agreement of label coordinates with an image's size and EXIF orientation."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...errors import InputError
from ..images.files import read_image_geometry
from .label import Label, LabelledImage
from .polygons import fit_quadrilateral


def align_labels(
    image_path: Path,
    labels: list[Label],
    label_path: Path,
    declared_size: tuple[Any, Any] = (None, None),
    is_size_reliable: bool = True,
) -> LabelledImage:
    """Return `labels` in the coordinates of the oriented image, or raise `InputError`.

    `declared_size` is the (width, height) in the label file, if it has one. Labels are rotated if
    it is the size before EXIF orientation, unless `is_size_reliable` is false: some tools declare
    that size whichever orientation the coordinates have.
    """
    size = tuple(round(float(value or 0)) for value in declared_size)
    try:
        geometry = read_image_geometry(image_path)
    except InputError:
        return LabelledImage(image_path, labels)  # reported when the pixels are needed
    fits_stored = _are_inside(labels, geometry.stored_size)
    if not all(size):
        size = geometry.size
        if fits_stored and not _are_inside(labels, geometry.size):
            # Labels of other images may fit both sizes, so rotating only these would be unsafe.
            size, is_size_reliable = geometry.stored_size, False
    if size == geometry.size:
        return LabelledImage(image_path, labels)
    if size == geometry.stored_size and is_size_reliable and fits_stored:
        labels = [
            Label(fit_quadrilateral(geometry.orient_points(label.polygon)), label.text)
            for label in labels
        ]
        return LabelledImage(image_path, labels)
    message = "{}: the labels are for an image size of {}x{}, but {} is {}x{}".format(
        label_path, *size, image_path.name, *geometry.size
    )
    if size == geometry.stored_size:
        message += " after its EXIF rotation; correct the size or remove the EXIF orientation"
    raise InputError(message)


def _are_inside(labels: list[Label], size: tuple[int, int]) -> bool:
    """Whether the centre of every label is within `size`. Corners may exceed the image."""
    return all((label.polygon.mean(axis=0) <= size).all() for label in labels)
