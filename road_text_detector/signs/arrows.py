"""The directions of the arrows on a sign."""

from __future__ import annotations

import numpy as np

from ..enumerations import DIRECTIONS
from ..nn.layers import Network, compute_logit
from ..nn.model import load_model
from .panels.regions import PanelRegion
from .symbols import FEATURE_COUNT, PATCH_SIZE, extract_symbols

MODEL_NAME = "arrows"
"""The name of the model file, of its preset and of its network."""

_MIN_LOGIT = compute_logit(0.85)
_MIN_LETTER_LIKE_LOGIT = compute_logit(0.995)
"""The threshold for a symbol at the end of a text line, or next to a letter."""

MIRRORED_DIRECTIONS = -np.arange(len(DIRECTIONS)) % len(DIRECTIONS)
"""For each direction, the index of its mirror image about the vertical axis."""
MIRRORED_FEATURES = np.append(
    np.arange(PATCH_SIZE**2).reshape(PATCH_SIZE, PATCH_SIZE)[:, ::-1], PATCH_SIZE**2
)
"""The permutation of a symbol's features that gives its mirror image."""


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
    ) -> list[str]:
        """The directions of the arrows on `regions`, in the order of `DIRECTIONS`."""
        found: set[str] = set()
        for region in regions:
            features, is_letter_like = extract_symbols(pixels, region, line_boxes)
            if len(features):
                logits = compute_direction_logits(self._network, features).tolist()
                for row, is_low_confidence in zip(logits, is_letter_like.tolist(), strict=True):
                    threshold = _MIN_LETTER_LIKE_LOGIT if is_low_confidence else _MIN_LOGIT
                    if max(row) > threshold:
                        found.update(
                            d for d, v in zip(DIRECTIONS, row, strict=True) if v > _MIN_LOGIT
                        )
        return [direction for direction in DIRECTIONS if direction in found]
