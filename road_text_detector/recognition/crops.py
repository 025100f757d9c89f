"""Rectified crops of lines: the input of the recogniser."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..geometry import warp_box
from ..results import TextLine

CROP_HEIGHT = 48
_MAX_CROP_WIDTH = 2048
_MIN_CONTRAST = 160
_MARGIN = 0.18
"""In line heights, on each side."""
_MIN_BORDER_DISTANCE = 0.3
"""A line that ends within this many heights of the frame's border may continue beyond it."""


@dataclass(frozen=True, eq=False)
class LineCrop:
    jpeg: bytes
    """A BGR image, `CROP_HEIGHT` pixels high. Crops are compressed, since batch runs store them."""
    width: float
    height: float
    """The line's length and height in frame pixels."""
    is_truncated: bool
    is_in_ring: bool = False
    """Whether a red ring encloses the line, so that it is probably a speed limit."""

    @property
    def resolution(self) -> float:
        """The usable pixels for each character. A truncated line has next to none."""
        return min(self.height, CROP_HEIGHT) ** 2 * (0.02 if self.is_truncated else 1)

    @property
    def quality(self) -> float:
        """The weight of a reading of this crop, which also grows with the line's length."""
        return self.resolution * self.width / self.height

    def decode_image(self) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR))


def extract_crop(image: np.ndarray, line: TextLine, is_in_ring: bool = False) -> LineCrop:
    """The crop of `line` in a uint8 `image`. A vertical line is rotated by 90° to be horizontal."""
    box = np.roll(line.polygon, -1, axis=0) if line.is_vertical else line.polygon
    along, across = box[1] - box[0], box[3] - box[0]
    width, height = max(float(np.hypot(*along)), 1), max(float(np.hypot(*across)), 1)
    margin = _MARGIN * height
    box = box + margin * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ [
        along / width,
        across / height,
    ]
    aspect = (width + 2 * margin) / (height + 2 * margin)
    size = min(max(round(CROP_HEIGHT * aspect), 8), _MAX_CROP_WIDTH), CROP_HEIGHT
    # A large line is sampled finely and then averaged, which avoids aliasing.
    factor = min(max(round((height + 2 * margin) / CROP_HEIGHT), 1), 4)
    crop = warp_box(image, box, (factor * size[0], factor * size[1]), cv2.INTER_CUBIC)
    crop = convert_to_bgr(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
    if (contrast := int(np.ptp(crop))) < _MIN_CONTRAST:  # JPEG would erase a dark crop's detail
        gain = _MIN_CONTRAST / max(contrast, 8)
        crop = cv2.convertScaleAbs(crop, alpha=gain, beta=30 - gain * int(crop.min()))
    jpeg = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()

    return LineCrop(
        jpeg, width, height, _is_truncated(line, image.shape[1::-1], height), is_in_ring
    )


def _is_truncated(line: TextLine, frame_size: tuple[int, ...], height: float) -> bool:
    """Whether the line crosses one border. One that spans the image is a deliberate tight crop."""
    before, after = line.polygon.min(axis=0), frame_size - line.polygon.max(axis=0)
    min_distances = np.array([_MIN_BORDER_DISTANCE * height, 0])[:: -1 if line.is_vertical else 1]
    return bool(((before < min_distances) != (after < min_distances)).any())
