"""The distribution over the texts of one crop, from a recogniser and the lexicon."""

from __future__ import annotations

from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from ..texts import SPEED_VALUES, normalize_text
from .alphabet import MARKS, UPSIDE_DOWN
from .crops import LineCrop
from .ctc import decode_lattice
from .lexicon import Lexicon
from .network_layout import MARGIN_ALONG, STEP_WIDTH
from .posterior import compute_posterior
from .ppocr import convert_to_logical_order
from .recogniser import Recogniser, load_built_in_recogniser

CONFIDENT_SCORE = 0.9
_MIN_PROBABILITY = 0.005
_MIN_ROTATION_PROBABILITY = 0.2
_MAX_SCORE_TO_ROTATE = 0.7
_SPEED_VALUE_ODDS = 5.0
"""The prior of a speed value inside a red ring."""
_USUAL_PITCH, _MAX_PITCH = 0.43, 0.52
"""The width of a character with its spacing, in crop heights."""
_MIN_WIDTH_SCALE, _NARROWED_WEIGHT = 0.65, 0.7
_MAX_PENDING_CROPS = 8


@dataclass(frozen=True)
class LineReading:
    probabilities: dict[str, float]
    """Texts and their posterior probabilities. The remainder is that of no text or another one."""
    quality: float
    is_upside_down: bool = False
    clearances: tuple[float, float] = (0.0, 0.0)
    """The plain ground before the text's first character and after its last, in line heights."""
    non_text_probability: float = 0.0
    """That the crop shows no text at all, not even an unreadable one."""


def sum_by_key(probabilities: dict[str, float]) -> dict[str, float]:
    """The probability of each normalised text, without the empty one."""
    sums: dict[str, float] = defaultdict(float)
    for text, probability in probabilities.items():
        sums[normalize_text(text)] += probability
    sums.pop("", None)
    return dict(sums)


def compute_best_score(probabilities: dict[str, float]) -> float:
    """The probability of the likeliest normalised text."""
    return max(sum_by_key(probabilities).values(), default=0.0)


class LineReader:
    def __init__(
        self, recogniser: Recogniser, lexicon: Lexicon | None = None, background: bool = False
    ) -> None:
        self._recogniser, self._lexicon = recogniser, lexicon
        self._language_model = load_built_in_recogniser().language_model
        self._executor = ThreadPoolExecutor(1, "road_text_reader") if background else None
        self._pending: list[Future[LineReading]] = []

    def submit_crop(self, crop: LineCrop, may_rotate: bool) -> Future[LineReading] | None:
        """Read `crop` now, or on the background thread. None if that thread's queue is full."""
        if self._executor is None:
            future: Future[LineReading] = Future()
            future.set_result(self.read_crop(crop, may_rotate))
            return future
        self._pending = [future for future in self._pending if not future.done()]
        if len(self._pending) >= _MAX_PENDING_CROPS:
            return None
        self._pending.append(self._executor.submit(self.read_crop, crop, may_rotate))
        return self._pending[-1]

    def read_crop(self, crop: LineCrop, may_rotate: bool = True) -> LineReading:
        """Read `crop`, and read it rotated by 180° if it may be upside down.

        Without `may_rotate`, that needs evidence: an unconfident result is not enough.
        """
        posterior, is_upside_down = self._decode_image(crop.image), False
        non_text_probability = posterior.get("", 0.0)
        if self._may_be_upside_down(posterior, may_rotate):
            rotated = self._decode_image(crop.image[::-1, ::-1])
            if _score_orientation(rotated) > max(_score_orientation(posterior), 0.5):
                is_upside_down = not self._may_be_mirrored(crop.image, rotated)
                posterior = rotated if is_upside_down else {}
        if crop.is_in_ring:
            posterior = _favour_speed_values(posterior)
        probabilities = self._correct_texts(self._select_texts(posterior, crop))
        before, after = crop.measure_clearances() if probabilities else (0.0, 0.0)
        clearances = (after, before) if is_upside_down else (before, after)
        return LineReading(
            probabilities, crop.quality, is_upside_down, clearances, non_text_probability
        )

    def _decode_image(self, image: np.ndarray) -> dict[str, float]:
        """Widely spaced text that gives no confident result is also read narrowed."""
        posterior = self._compute_posterior(image)
        text = max(posterior, key=posterior.__getitem__, default="")
        height, width = image.shape
        pitch = (width / height - 2 * MARGIN_ALONG) / max(len(text), 1)
        if len(text) < 2 or posterior[text] >= CONFIDENT_SCORE or pitch < _MAX_PITCH:
            return posterior
        step_count = round(width * max(_USUAL_PITCH / pitch, _MIN_WIDTH_SCALE) / STEP_WIDTH)
        narrowed = cv2.resize(
            image, (STEP_WIDTH * step_count, height), interpolation=cv2.INTER_AREA
        )
        second = self._compute_posterior(narrowed)
        return {
            text: (1 - _NARROWED_WEIGHT) * posterior.get(text, 0)
            + _NARROWED_WEIGHT * second.get(text, 0)
            for text in posterior | second
        }

    def _compute_posterior(self, image: np.ndarray) -> dict[str, float]:
        lattice, code_points = self._recogniser.compute_lattice(image), self._recogniser.code_points
        return compute_posterior(decode_lattice(lattice, code_points, self._language_model))

    def _may_be_upside_down(self, posterior: dict[str, float], may_rotate: bool) -> bool:
        if self._recogniser.marks_rotation:
            marked = sum(value for text, value in posterior.items() if UPSIDE_DOWN in text)
            marked += sum(value for text, value in posterior.items() if _has_leading_zero(text))
            return marked >= _MIN_ROTATION_PROBABILITY
        is_confident = max(posterior.values(), default=0) >= _MAX_SCORE_TO_ROTATE
        return (may_rotate or is_confident) and _score_orientation(posterior) < _MAX_SCORE_TO_ROTATE

    def _may_be_mirrored(self, image: np.ndarray, rotated: dict[str, float]) -> bool:
        """Whether the mirror image has another text. A mirrored 50, rotated, resembles a 20."""
        if not self._recogniser.marks_rotation:
            return False  # such a recogniser finds some text in any mirror image
        mirrored = self._decode_image(image[:, ::-1])
        others = {text: value for text, value in mirrored.items() if rotated.get(text, 0) < 0.5}
        return _score_orientation(others) > _score_orientation(rotated) / 2

    def _select_texts(self, posterior: dict[str, float], crop: LineCrop) -> dict[str, float]:
        """A text with a mark is only a part of what the line says, and so is not reported."""
        return {
            text: probability
            for text, probability in posterior.items()
            if probability >= _MIN_PROBABILITY
            and _is_whole(text)
            and _covers_line(text, crop.aspect)
            and probability >= self._recogniser.get_min_probability(text)
        }

    def _correct_texts(self, probabilities: dict[str, float]) -> dict[str, float]:
        is_confident = compute_best_score(probabilities) >= CONFIDENT_SCORE
        corrected: dict[str, float] = defaultdict(float)
        for text, probability in probabilities.items():
            text = convert_to_logical_order(text)
            text = self._lexicon.correct_text(text, is_confident) if self._lexicon else text
            corrected[text] += probability
        return dict(corrected)


def _is_whole(text: str) -> bool:
    return not any(mark in text for mark in MARKS)


def _has_leading_zero(text: str) -> bool:
    """An upside-down 60 is a confident 09."""
    return text.isdigit() and text.startswith("0")


def _covers_line(text: str, aspect: float) -> bool:
    """False for a few characters in a long line: the recogniser has skipped the others."""
    return len(text) > 4 or aspect < 1.2 * len(text) + 2.0


def _favour_speed_values(posterior: dict[str, float]) -> dict[str, float]:
    total = 1 + (_SPEED_VALUE_ODDS - 1) * sum(posterior.get(text, 0) for text in SPEED_VALUES)
    return {
        text: probability * (_SPEED_VALUE_ODDS if text in SPEED_VALUES else 1) / total
        for text, probability in posterior.items()
    }


def _score_orientation(posterior: dict[str, float]) -> float:
    """The probability of the best text that is upright."""
    upright = {
        text: probability
        for text, probability in posterior.items()
        if _is_whole(text) and not _has_leading_zero(text)
    }
    return compute_best_score(upright)
