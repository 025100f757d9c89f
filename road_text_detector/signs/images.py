"""Images of signs for the catalogue. Text that is not on a sign is blurred, for privacy."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..geometry import Box
from ..results import SignImages, TextLine
from .context import LineContext
from .privacy import blur_other_text, get_window

_MAX_SIGN_SIDE, _MAX_CONTEXT_SIDE = 640, 320
_SIGN_MARGIN = 0.15
_SHARPNESS_ROW_COUNT = 32
_NOISE_STD = 5


def extract_sign_images(
    image: np.ndarray, lines: Sequence[TextLine], context: LineContext, shows_all_text: bool
) -> list[SignImages]:
    """The images of each of `context.panels`. Other text is blurred, unless `shows_all_text`."""
    if not (panels := context.panels):
        return []
    image, blurred_lines = convert_to_bgr(image), []
    if not shows_all_text:
        blurred_lines = blur_other_text(image, lines, panels, context.is_private)
    context_jpeg = encode_thumbnail(image, _MAX_CONTEXT_SIDE, 55)
    blurred_boxes = np.array([Box.enclose_polygon(x.polygon) for x in blurred_lines], np.float32)
    boxes = [Box.enclose_polygon(panel.polygon) for panel in panels]
    panel_boxes, images = np.array(boxes, np.float32), []
    for panel, box in zip(panels, boxes, strict=True):
        rows, columns = window = get_window(image, box, 2 + _SIGN_MARGIN * box.size)
        sharpness = np.mean([_measure_sharpness(image, lines[i]) for i in panel.line_indices])
        images.append(
            SignImages(
                encode_thumbnail(image[window], _MAX_SIGN_SIDE, 85), context_jpeg,
                (image.shape[1], len(image)), (columns.start, rows.start, columns.stop, rows.stop),
                float(sharpness), blurred_boxes, panel_boxes,
            )
        )  # fmt: skip
    return images


def _measure_sharpness(image: np.ndarray, line: TextLine) -> float:
    """The gradient energy of `line` at a fixed height, in the direction in which it is least.

    That is the smaller eigenvalue of the structure tensor. Motion blur and low resolution lower
    it. It is divided by the contrast, on which it otherwise depends quadratically.
    """
    crop = image[get_window(image, Box.enclose_polygon(line.polygon), 0)]
    scale = _SHARPNESS_ROW_COUNT / min(crop.shape[:2])
    grey = _resize_image(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), scale)
    gradients = np.array(cv2.spatialGradient(grey), np.float64).reshape(2, -1)
    energy = max(np.linalg.eigvalsh(gradients @ gradients.T / grey.size)[0], 0)
    return float(energy / (grey.std() + _NOISE_STD))


def _resize_image(image: np.ndarray, scale: float) -> np.ndarray:
    size = max(round(scale * image.shape[1]), 1), max(round(scale * image.shape[0]), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def encode_thumbnail(image: np.ndarray, max_side: int, quality: int) -> bytes:
    thumbnail = _resize_image(image, min(max_side / max(image.shape[:2]), 1))
    return cv2.imencode(".jpg", thumbnail, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
