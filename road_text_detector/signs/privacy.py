"""Which lines are personal data, and their removal from an image."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..enumerations import CATEGORIES
from ..geometry import Box
from ..results import TextLine
from .panels.finder import Panel

_MIN_PRIVATE_PROBABILITY = 0.2


def find_private_lines(categories: np.ndarray) -> np.ndarray:
    """Whether each line, by its probabilities of CATEGORIES, is no sign and may be a plate."""
    may_be_plate = categories[:, CATEGORIES.index("plate")] >= _MIN_PRIVATE_PROBABILITY
    return may_be_plate & (categories.argmax(axis=1) != CATEGORIES.index("sign"))


def blur_other_text(
    image: np.ndarray, lines: Sequence[TextLine], panels: Sequence[Panel], is_private: np.ndarray
) -> list[TextLine]:
    """Blur in place the `lines` that are on none of `panels`, and return those that it hides.

    A panel stays sharp, except around a line that `is_private`. Its own lines always do.
    """
    own_indices = {index for panel in panels for index in panel.line_indices}
    is_kept, windows = np.zeros(image.shape[:2], np.uint8), {}
    for panel in panels:
        cv2.fillConvexPoly(is_kept, panel.polygon.round().astype(np.int32), (1,))
    for index in sorted(set(range(len(lines))) - own_indices):
        box = Box.enclose_polygon(lines[index].polygon)
        windows[index] = get_window(image, box, 0.5 * min(box.width, box.height))
        if is_private[index]:
            is_kept[windows[index]] = 0
    for index in own_indices:
        cv2.fillConvexPoly(is_kept, lines[index].polygon.round().astype(np.int32), (1,))
    for window in windows.values():
        coarse = cv2.resize(image[window], (2, 2), interpolation=cv2.INTER_AREA)
        blurred = cv2.resize(coarse, image[window].shape[1::-1])
        np.copyto(image[window], blurred, where=is_kept[window][..., None] == 0)
    return [
        lines[index]
        for index in windows
        if is_kept[get_window(image, Box.enclose_polygon(lines[index].polygon), 0)].mean() < 0.5
    ]


def get_window(image: np.ndarray, box: Box, margin: float) -> tuple[slice, slice]:
    """The rows and columns of `box` and its margin within `image`: at least one of each."""
    height, width = image.shape[:2]
    top = min(max(int(box.top - margin), 0), height - 1)
    left = min(max(int(box.left - margin), 0), width - 1)
    bottom, right = max(int(box.bottom + margin), top), max(int(box.right + margin), left)
    return slice(top, min(bottom + 1, height)), slice(left, min(right + 1, width))
