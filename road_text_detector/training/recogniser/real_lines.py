"""Transcribed lines and text-free textures, cut from labelled photographs."""

from __future__ import annotations

import re
from random import Random

import cv2
import numpy as np

from ...geometry import Box, ConvexPolygons
from ...recognition.alphabet import CHARACTERS, UNREADABLE
from ...recognition.network_layout import pad_box, resample_box
from ...results import TextLine
from .samples import RealLine

_MAX_HEIGHT = 36
_CONTEXT = 0.6
"""What is kept around a line, in its heights."""
TEXTURE_SHAPE = (96, 256)


def cut_line(grey: np.ndarray, polygon: np.ndarray, text: str) -> RealLine | None:
    """The line `text` inside `polygon`. None if it is vertical, or has an unknown symbol."""
    label = re.sub(f"[^{re.escape(CHARACTERS)}\\W]+", UNREADABLE, text)
    width, height = TextLine(polygon, 1.0).size
    if not set(label) <= set(CHARACTERS) or width < 0.2 * height * len(label):
        return None
    scale = min(_MAX_HEIGHT / height, 1)
    width, height, margin = width * scale, height * scale, _CONTEXT * height * scale
    size = round(width + 2 * margin), round(height + 2 * margin)
    pixels = resample_box(grey, pad_box(polygon, _CONTEXT, _CONTEXT), size)
    inset = 0.05 * height  # a label has about this margin around the ink
    box = Box(margin + inset, margin + inset, size[0] - margin - inset, size[1] - margin - inset)
    return RealLine(pixels, box, label)


def cut_texture(grey: np.ndarray, polygons: list[np.ndarray], random: Random) -> np.ndarray | None:
    """The most detailed of some random parts of `grey` that are clear of all `polygons`."""
    height, width = TEXTURE_SHAPE
    text_areas = ConvexPolygons([pad_box(polygon, 2, 2) for polygon in polygons])
    parts = []
    for _ in range(6):
        x, y = random.randrange(grey.shape[1] - width), random.randrange(len(grey) - height)
        box = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
        if not ConvexPolygons([box]).compute_intersections(text_areas).any():
            parts.append(grey[y : y + height, x : x + width].copy())
    return max(parts, key=lambda p: cv2.norm(p[:, 1:], p[:, :-1], cv2.NORM_L1), default=None)
