"""The directions of the arrows on a sign."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from ..enumerations import DIRECTIONS, Direction
from ..nn.layers import Network, compute_logit
from ..nn.model import load_model
from .panels.regions import PanelRegion
from .symbols import FEATURE_COUNT, PATCH_SIZE, extract_symbols

MODEL_NAME = "arrows"
"""The name of the model file, of its preset and of its network."""

_MIN_LOGIT = compute_logit(0.85)
_MIN_LETTER_LIKE_LOGIT = compute_logit(0.995)
"""The threshold for a symbol at the end of a text line, or next to a letter."""
_MIN_FINGER_POST_ASPECT = 2.0
_MIN_POINT_GAP = 0.15
"""From a pointed end to the corners of the panel's rectangle, as a fraction of its height."""

MIRRORED_DIRECTIONS = -np.arange(len(DIRECTIONS)) % len(DIRECTIONS)
"""For each direction, the index of its mirror image about the vertical axis."""
MIRRORED_FEATURES = np.append(
    np.arange(PATCH_SIZE**2).reshape(PATCH_SIZE, PATCH_SIZE)[:, ::-1], PATCH_SIZE**2
)
"""The permutation of a symbol's features that gives its mirror image."""


@dataclass(frozen=True)
class Arrow:
    direction: Direction
    box: list[float]
    """Left, top, right and bottom. The heads of a forked arrow share it."""
    region_box: list[float]
    """Of the part of the sign that the arrow stands on."""


def compute_direction_logits(network: Network, features: np.ndarray) -> np.ndarray:
    """For each symbol and each of `DIRECTIONS`, the logit that an arrowhead points that way.

    It is the mean over the symbol and its mirror image, whose errors on clutter rarely agree.
    """
    count = len(features)
    both = np.concatenate((features, features.take(MIRRORED_FEATURES, axis=1)))
    logits = network.compute_outputs(both.reshape(2 * count, FEATURE_COUNT))
    return (logits[:count] + logits[count:].take(MIRRORED_DIRECTIONS, axis=1)) / 2


class ArrowClassifier:
    """An MLP with an output for each direction, so that a forked arrow gives several."""

    def __init__(self) -> None:
        model = load_model("", MODEL_NAME)
        self._network = model.get_network(MODEL_NAME, FEATURE_COUNT, len(DIRECTIONS))

    def find_arrows(
        self, pixels: np.ndarray, regions: list[PanelRegion], line_boxes: np.ndarray
    ) -> list[Arrow]:
        """An arrow for each head on `regions`, or else for the point of a finger post."""
        arrows = []
        for region in regions:
            classify = partial(self._classify_symbols, pixels, region, line_boxes)
            arrows += classify(is_minor=False) or classify(is_minor=True)
        return arrows or [
            Arrow(direction, [*region.bounds], [*region.bounds])
            for region in regions
            if region.hull is not None and (direction := _find_point(region.hull))
        ]

    def _classify_symbols(
        self, pixels: np.ndarray, region: PanelRegion, line_boxes: np.ndarray, is_minor: bool
    ) -> list[Arrow]:
        features, is_letter_like, boxes = extract_symbols(pixels, region, line_boxes, is_minor)
        logits = compute_direction_logits(self._network, features) if len(features) else ()
        return [
            Arrow(DIRECTIONS[index], box, [*region.bounds])
            for row, is_near_letter, box in zip(logits, is_letter_like, boxes.tolist(), strict=True)
            if row.max() > (_MIN_LETTER_LIKE_LOGIT if is_near_letter else _MIN_LOGIT)
            for index in np.flatnonzero(row > _MIN_LOGIT)
        ]


def _find_point(hull: np.ndarray) -> Direction | None:
    """The side on which a long panel ends in a point, while its other end is straight."""
    (x, y), (width, height), degrees = cv2.minAreaRect(hull.astype(np.float32))
    degrees += 90 * (width < height)
    width, height = max(width, height), min(width, height)
    rotation = np.exp(-1j * np.radians((degrees + 90) % 180 - 90))
    if width < _MIN_FINGER_POST_ASPECT * height or rotation.real < 0.9:
        return None
    points = (hull @ (1, 1j) - complex(x, y)) * rotation
    corners = np.array([[-1 - 1j, -1 + 1j], [1 - 1j, 1 + 1j]])
    corners = (corners.real * width + 1j * corners.imag * height) / 2
    contour = np.c_[points.real, points.imag].astype(np.float32)
    gaps = [
        [-cv2.pointPolygonTest(contour, (c.real, c.imag), True) for c in end] for end in corners
    ]
    for direction, (own, other) in zip(DIRECTIONS[6::-4], (gaps, gaps[::-1]), strict=True):
        if min(own) > max(_MIN_POINT_GAP * height, 1.5 * min(other)):
            return direction
    return None
