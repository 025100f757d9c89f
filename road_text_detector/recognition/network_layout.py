"""The built-in recogniser's input and layers, which training and inference share."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ..geometry import Box, warp_box

MODEL_NAME = "recogniser"
INPUT_HEIGHT, STEP_WIDTH = 32, 4
"""In pixels. The network emits one time step for each STEP_WIDTH columns."""
MARGIN_ALONG, MARGIN_ACROSS = 0.25, 0.08
"""What the input shows beyond each side of a line's box, in line heights."""
NOISE_VARIANCE = 2.0
"""Added to the variance by which an input is standardised, in squared grey levels."""


class Convolution(NamedTuple):
    """Each pair is (along the line, across it)."""

    channel_count: int
    window: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int]


CONVOLUTIONS = (
    Convolution(32, (4, 4), (2, 2), (1, 1)),
    Convolution(48, (3, 3), (2, 2), (1, 1)),
    Convolution(48, (3, 3), (1, 1), (1, 1)),
    Convolution(80, (3, 3), (1, 2), (1, 1)),
    Convolution(144, (1, 4), (1, 1), (0, 0)),
)
"""The side across the line goes 32, 16, 8, 8, 4, 1."""
DILATIONS = (1, 2, 4, 2, 1)
"""Of the residual convolutions that follow, each over three time steps."""
LAYER_NAMES = (
    *(f"convolution{index}" for index in range(len(CONVOLUTIONS))),
    *(f"residual{index}" for index in range(len(DILATIONS))),
    "head",
)


def pad_box(box: np.ndarray, along: float, across: float) -> np.ndarray:
    """The parallelogram `box`, of shape (4, 2), with margins that are given in its heights."""
    edges = np.array([box[1] - box[0], box[3] - box[0]])
    lengths = np.hypot(*edges.T).clip(1)
    steps = edges * (np.array([along, across]) * lengths[1] / lengths)[:, None]
    return box + _CORNER_SIGNS @ steps


_CORNER_SIGNS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def resample_luma(image: np.ndarray, box: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """`resample_box` of the luma of a grey, BGR or BGRA `image`, converting only what it needs."""
    left, top, right, bottom = (max(int(x), 0) for x in Box.enclose_polygon(box))
    left, top = max(min(left, image.shape[1]) - 3, 0), max(min(top, len(image)) - 3, 0)
    window = image[top : bottom + 4, left : right + 4]
    if window.ndim == 3 and window.shape[2] > 1:
        window = cv2.cvtColor(window, cv2.COLOR_BGR2GRAY)
    return resample_box(window, box - (left, top), size)


def resample_box(image: np.ndarray, box: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The parallelogram `box` of `image` at `size`, (width, height), without aliasing."""
    factor = min(max(round(float(np.hypot(*(box[3] - box[0]))) / size[1]), 1), 4)
    crop = warp_box(image, box, (factor * size[0], factor * size[1]), cv2.INTER_CUBIC)
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA) if factor > 1 else crop
