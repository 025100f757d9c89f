"""The distribution over the texts of one crop, from the recogniser, the prior and the lexicon."""

from __future__ import annotations

from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from .cleanup import list_interpretations
from .crops import CROP_HEIGHT, LineCrop
from .lexicon import Lexicon
from .priors import SPEED_VALUE_FACTOR, SPEED_VALUES, compute_prior, normalise_text
from .recogniser import Recogniser

CONFIDENT_SCORE = 0.9
_UNLISTED_PRIOR = 0.3
"""The prior of the texts that the beam search has pruned."""
_MAX_SCORE_TO_ROTATE = 0.7
_TRIMMED_MARGIN = 5
_MAX_PENDING_CROPS = 8


@dataclass(frozen=True)
class LineReading:
    probabilities: dict[str, float]
    """Texts and their posterior probabilities. The remainder is that of no text or another one."""
    quality: float
    resolution: float = 1.0
    is_upside_down: bool = False


def sum_by_key(probabilities: dict[str, float]) -> dict[str, float]:
    """The probability of each normalised text, without the empty one."""
    sums: dict[str, float] = defaultdict(float)
    for text, probability in probabilities.items():
        sums[normalise_text(text)] += probability
    sums.pop("", None)
    return dict(sums)


class LineReader:
    def __init__(
        self, recogniser: Recogniser, lexicon: Lexicon | None = None, background: bool = False
    ) -> None:
        self._recogniser, self._lexicon = recogniser, lexicon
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
        """Read `crop`. An unconfident result is checked upside down, and on an enhanced copy.

        Without `may_rotate`, only a result that is confident but malformed is checked upside down.
        """
        image = crop.decode_image()
        probabilities, is_upside_down = self._compute_posterior(image, crop), False
        may_rotate = may_rotate or _get_best_score(probabilities) >= _MAX_SCORE_TO_ROTATE
        if may_rotate and _score_orientation(probabilities) < _MAX_SCORE_TO_ROTATE:
            rotated_image = image[::-1, ::-1]
            rotated = self._compute_posterior(rotated_image, crop)
            if _score_orientation(rotated) >= CONFIDENT_SCORE and len(_get_best_text(rotated)) > 1:
                image, probabilities, is_upside_down = rotated_image, rotated, True
        if _get_best_score(probabilities) < 0.97:
            second = self._compute_posterior(_enhance_contrast(image), crop)
            probabilities = {
                text: (probabilities.get(text, 0) + second.get(text, 0)) / 2
                for text in probabilities | second
            }
        if crop.is_truncated:  # part of a number is another number
            probabilities = {t: p for t, p in probabilities.items() if not t.isdigit()}
        if self._lexicon:
            is_confident = _get_best_score(probabilities) >= CONFIDENT_SCORE
            corrected: dict[str, float] = defaultdict(float)
            for text, probability in probabilities.items():
                corrected[self._lexicon.correct_text(text, is_confident)] += probability
            probabilities = dict(corrected)
        return LineReading(probabilities, crop.quality, crop.resolution, is_upside_down)

    def _compute_posterior(self, image: np.ndarray, crop: LineCrop) -> dict[str, float]:
        likelihoods: dict[str, float] = defaultdict(float)
        for raw_text, likelihood in self._recogniser.recognise_text(image).items():
            texts = list_interpretations(raw_text, crop.is_in_ring)
            for text in texts:
                likelihoods[text] += likelihood / len(texts)
        weights = {text: value * compute_prior(text) for text, value in likelihoods.items()}
        for text in SPEED_VALUES.intersection(weights) if crop.is_in_ring else ():
            weights[text] *= SPEED_VALUE_FACTOR
        total = sum(weights.values()) + _UNLISTED_PRIOR * max(1 - sum(likelihoods.values()), 1e-9)
        return {
            text: w / total
            for text, w in weights.items()
            if _covers_line(text, crop.width / crop.height)
        }


def _covers_line(text: str, aspect: float) -> bool:
    """False for a few characters in a long line: the recogniser has skipped the others."""
    return len(text) > 4 or aspect < 1.2 * len(text) + 0.8


def _get_best_text(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__, default="")


def _get_best_score(probabilities: dict[str, float]) -> float:
    return max(sum_by_key(probabilities).values(), default=0)


def _score_orientation(probabilities: dict[str, float]) -> float:
    """An upside-down 60 is a confident 09, so a malformed number counts against its orientation."""
    text = _get_best_text(probabilities)
    return _get_best_score(probabilities) * (compute_prior(text) if text.isdigit() else 1)


def _enhance_contrast(image: np.ndarray) -> np.ndarray:
    """A variant on which the model's errors differ: grey, dark on bright, at full contrast.

    It is wider, and has less margin at its ends, where a border may be read as a character.
    """
    trim = _TRIMMED_MARGIN if image.shape[1] > CROP_HEIGHT // 2 else 0
    image = image[:, trim : image.shape[1] - trim]
    grey = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_BGR2GRAY).astype(np.float32)
    middle = grey[CROP_HEIGHT // 5 : -(CROP_HEIGHT // 5)]
    if ((middle - middle.mean()) ** 3).mean() > 0:  # text is the minority of the pixels
        grey = 255 - grey
    low, high = np.percentile(grey, (1, 99))
    grey = ((grey - low) * 220 / max(high - low, 20) + 18).clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(cv2.resize(grey, None, fx=1.3, fy=1), cv2.COLOR_GRAY2BGR)
