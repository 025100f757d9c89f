"""A veto by the recogniser's network on false lines that are not read, such as a vehicle's vents.

Only the highest probabilities are used, not their classes, so no text is decoded.
"""

from __future__ import annotations

import numpy as np

from ..recognition.crops import extract_crop
from ..recognition.recogniser import BuiltInRecogniser
from ..results import TextLine

MIN_NON_TEXT_PROBABILITY = 0.9
_MIN_CHARACTER_PROBABILITY = 0.8
_MAX_NOISE_CONTRAST = 5.0
"""The standard deviation along a row, in grey levels."""
_MAX_CHECKED_ASPECT = 2.5
"""Of a longer line, only a central segment of this many heights is checked."""


def is_non_text(recogniser: BuiltInRecogniser, image: np.ndarray, line: TextLine) -> bool:
    """Streaks of sensor noise resemble illegible text, so a faint line needs a clear character."""
    pixels = extract_crop(image, _select_segment(line)).image
    labels, probabilities = recogniser.compute_lattice(pixels)
    if (probabilities * (labels == 0)).sum(axis=1).prod() >= MIN_NON_TEXT_PROBABILITY:
        return True
    contrast = pixels[len(pixels) // 4 : -(len(pixels) // 4)].std(axis=1).mean()
    best_probability = (probabilities * (labels != 0)).max()
    return bool(contrast < _MAX_NOISE_CONTRAST and best_probability < _MIN_CHARACTER_PROBABILITY)


def _select_segment(line: TextLine) -> TextLine:
    polygon = np.roll(line.polygon, -1, axis=0) if line.is_vertical else line.polygon
    length, height = TextLine(polygon, 0).size
    inset = (
        (polygon[1] - polygon[0]) * max(1 - _MAX_CHECKED_ASPECT * height / max(length, 1), 0) / 2
    )
    segment = polygon + np.array([inset, -inset, -inset, inset])
    return TextLine(segment, line.score, axis=TextLine(segment, 0).theta, polarity=line.polarity)
