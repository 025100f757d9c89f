"""Images of signs for the catalogue. Text that is not on a sign is blurred, for privacy."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..geometry import Box
from ..results import SignImages, TextLine
from .panels.finder import Panel

_MAX_SIGN_SIZE = (224, 128)
_MAX_CONTEXT_SIZE = (320, 320)
_SIGN_MARGIN = 0.08


def extract_sign_images(
    image: np.ndarray, lines: Sequence[TextLine], panels: Sequence[Panel], shows_all_text: bool
) -> list[SignImages]:
    """The images of each of `panels`. The `lines` on none are blurred, unless `shows_all_text`."""
    if not panels:
        return []
    image, on_panel = convert_to_bgr(image), {i for panel in panels for i in panel.line_indices}
    for index in () if shows_all_text else sorted(set(range(len(lines))) - on_panel):
        box = Box.enclose_polygon(lines[index].polygon)
        window = _get_window(image, box, 0.5 * min(box.width, box.height))
        coarse = cv2.resize(window, (2, 2), interpolation=cv2.INTER_AREA)
        window[:] = cv2.resize(coarse, window.shape[1::-1])
    context_jpeg = _encode_thumbnail(image, _MAX_CONTEXT_SIZE, 55)
    boxes = [Box.enclose_polygon(panel.polygon) for panel in panels]
    windows = [_get_window(image, box, 2 + _SIGN_MARGIN * box.size) for box in boxes]
    frame_size = image.shape[1], image.shape[0]
    return [
        SignImages(_encode_thumbnail(w, _MAX_SIGN_SIZE, 80), context_jpeg, frame_size)
        for w in windows
    ]


def _get_window(image: np.ndarray, box: Box, margin: float) -> np.ndarray:
    """A view of `box` and its margin, of at least one pixel."""
    top = min(max(int(box.top - margin), 0), image.shape[0] - 1)
    left = min(max(int(box.left - margin), 0), image.shape[1] - 1)
    return image[
        top : max(int(box.bottom + margin), top) + 1, left : max(int(box.right + margin), left) + 1
    ]


def _encode_thumbnail(image: np.ndarray, max_size: tuple[int, int], quality: int) -> bytes:
    scale = min(max_size[0] / image.shape[1], max_size[1] / image.shape[0], 1)
    size = max(round(scale * image.shape[1]), 1), max(round(scale * image.shape[0]), 1)
    thumbnail = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", thumbnail, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
