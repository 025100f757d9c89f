"""A small appearance descriptor of a line, for re-identification and to notice changed text."""

from __future__ import annotations

import numpy as np

from ...frame import create_pixel_view
from ...nn.jit import helper, int64, kernel
from ...results import TextLine

_COLUMN_COUNT, _ROW_COUNT = 24, 6
DESCRIPTOR_LENGTH = _COLUMN_COUNT * _ROW_COUNT
_SAMPLES_ALONG, _SAMPLES_ACROSS = 6, 2
"""For each cell. With fewer, strokes alias, and a shift of one pixel changes the descriptor."""


@helper
def get_brightness(pixels: np.ndarray, x: int, y: int) -> int:
    """Green plus red, from 0 to 510, so that red text on black has contrast too."""
    return int64(pixels[0, y, x, 1]) + int64(pixels[0, y, x, 2])


def compute_descriptors(image: np.ndarray, lines: list[TextLine]) -> np.ndarray:
    """A float32 unit vector for each line. The dot product of two is their correlation."""
    polygons = np.array([line.polygon for line in lines], np.float32).reshape(-1, 4, 2)
    return _sample_descriptors(create_pixel_view(image), polygons)


@kernel
def _sample_descriptors(pixels: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    """Descriptors of shape (n, DESCRIPTOR_LENGTH), of the boxes `polygons` in `pixels`."""
    descriptors = np.zeros((len(polygons), DESCRIPTOR_LENGTH), np.float32)
    max_y, max_x = pixels.shape[1] - 1, pixels.shape[2] - 1
    for index in range(len(polygons)):
        box, descriptor = polygons[index], descriptors[index]
        for row in range(_SAMPLES_ACROSS * _ROW_COUNT):
            v = (row + 0.5) / (_SAMPLES_ACROSS * _ROW_COUNT)
            for column in range(_SAMPLES_ALONG * _COLUMN_COUNT):
                u = (column + 0.5) / (_SAMPLES_ALONG * _COLUMN_COUNT)
                x = box[0, 0] + u * (box[1, 0] - box[0, 0]) + v * (box[3, 0] - box[0, 0])
                y = box[0, 1] + u * (box[1, 1] - box[0, 1]) + v * (box[3, 1] - box[0, 1])
                cell = row // _SAMPLES_ACROSS * _COLUMN_COUNT + column // _SAMPLES_ALONG
                descriptor[cell] += get_brightness(
                    pixels, min(max(int(x), 0), max_x), min(max(int(y), 0), max_y)
                )
        # All lines share the vertical profile of text on a background, so each row loses its mean.
        squares = 1e-6
        for start in range(0, DESCRIPTOR_LENGTH, _COLUMN_COUNT):
            mean = descriptor[start : start + _COLUMN_COUNT].sum() / _COLUMN_COUNT
            for cell in range(start, start + _COLUMN_COUNT):
                descriptor[cell] -= mean
                squares += descriptor[cell] ** 2
        for cell in range(DESCRIPTOR_LENGTH):
            descriptor[cell] /= np.sqrt(squares)
    return descriptors
