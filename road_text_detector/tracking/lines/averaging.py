"""The mean of a line's best crops, aligned. It has less noise and fewer codec artefacts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ...recognition.crops import LineCrop

_MAX_CROP_COUNT, _MIN_CROP_COUNT = 6, 2
_MAX_ASPECT_RATIO = 1.35
_MIN_CORRELATION = 0.7
_STOP_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 3e-3)
_NO_MASK: Any = None
_BLUR_SIZES = (5, 1)
"""Alignment starts on blurred images, so that it does not lock onto the adjacent stroke."""


class CropBuffer:
    def __init__(self) -> None:
        self._crops: list[LineCrop] = []
        self.new_count = 0
        """The crops that have entered since the last average."""

    def add_crops(self, crops: Iterable[LineCrop]) -> None:
        for crop in crops:
            self._crops = sorted([*self._crops, crop], key=lambda x: -x.quality)[:_MAX_CROP_COUNT]
            self.new_count += crop in self._crops

    def absorb_buffer(self, other: CropBuffer) -> None:
        self.add_crops(other._crops)

    def compute_average(self) -> LineCrop | None:
        """The best crop, averaged with those that align with it. None if too few do."""
        self.new_count = 0
        if len(self._crops) < _MIN_CROP_COUNT:
            return None
        best = self._crops[0]
        reference = best.image.astype(np.float32)
        images, weights = [reference], [best.quality]
        for crop in self._crops[1:]:
            if (aligned := _align_crop(crop, best)) is not None:
                images.append(aligned)
                weights.append(crop.quality)
        if len(images) < _MIN_CROP_COUNT:
            return None
        average = replace(best, pixels=best.pixels.astype(np.float32))
        average.image[:] = np.average(images, axis=0, weights=weights)
        return average


def _align_crop(crop: LineCrop, reference: LineCrop) -> np.ndarray | None:
    """The image of `crop` with the geometry and the tone of `reference`, or None if they differ."""
    ratio = crop.aspect / reference.aspect
    if max(ratio, 1 / ratio) > _MAX_ASPECT_RATIO or len(crop.pixels) != len(reference.pixels):
        return None
    size = reference.image.shape[::-1]
    image: np.ndarray = cv2.resize(crop.image, size).astype(np.float32)
    template, half = [
        cv2.resize(x.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for x in (reference.image, image)
    ]
    matrix: np.ndarray = np.eye(2, 3, dtype=np.float32)
    try:
        for blur_size in _BLUR_SIZES:
            correlation, matrix = cv2.findTransformECC(
                template, half, matrix, cv2.MOTION_AFFINE, _STOP_CRITERIA, _NO_MASK, blur_size
            )
    except cv2.error:  # raised if the iteration diverges
        return None
    if correlation < _MIN_CORRELATION:
        return None
    matrix[:, 2] = 2 * matrix[:, 2] + 0.5 * (1 - matrix[:, :2].sum(axis=1))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    image = cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    (mean, deviation), (target_mean, target_deviation) = (
        np.ravel(cv2.meanStdDev(x)).tolist() for x in (image, reference.image)
    )
    return (image - mean) * (target_deviation / max(deviation, 1e-3)) + target_mean
