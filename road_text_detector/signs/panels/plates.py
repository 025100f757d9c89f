"""The plate below a sign, found by its outline, since its text is often too small to detect."""

from __future__ import annotations

import numpy as np

from ...frame import create_pixel_view
from ...geometry import Box, is_attached_plate
from ...results import TextLine
from .regions import find_line_region

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32) / 2
_PROBE_SIZE, _PROBE_OFFSETS = (0.5, 0.17), (0.22, 0.36)
"""The box that is tried as a plate's line, and its distances below the sign, in sign widths."""
_TEXT_FRACTIONS = (0.82, 0.55)


def find_plate_line(image: np.ndarray, outline: np.ndarray) -> TextLine | None:
    """The box in which a plate directly below `outline` has its text, if there is such a plate."""
    sign, pixels = Box.enclose_polygon(outline), create_pixel_view(image)
    for offset in _PROBE_OFFSETS:
        centre = sign.centre.real, sign.bottom + offset * sign.width
        region = find_line_region(pixels, centre + sign.width * _CORNERS * _PROBE_SIZE)
        if region and region.is_rectangular and is_attached_plate(box := Box(*region.bounds), sign):
            size = np.multiply((box.width, box.height), _TEXT_FRACTIONS)
            polygon = (box.centre.real, box.centre.imag) + _CORNERS * size
            return TextLine(polygon.astype(np.float32), 0.5, axis=0.0)
    return None
