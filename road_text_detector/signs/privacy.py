"""Which lines are personal data."""

from __future__ import annotations

import numpy as np

from ..enumerations import CATEGORIES

_MIN_PRIVATE_PROBABILITY = 0.2


def find_private_lines(categories: np.ndarray) -> np.ndarray:
    """Whether each line, by its probabilities of CATEGORIES, is no sign and may be a plate."""
    may_be_plate = categories[:, CATEGORIES.index("plate")] >= _MIN_PRIVATE_PROBABILITY
    return may_be_plate & (categories.argmax(axis=1) != CATEGORIES.index("sign"))
