"""What the frames of one line's track have shown: its category, its text and its appearance."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import cast

import numpy as np

from ...detection.stream.appearance import DESCRIPTOR_LENGTH
from ...enumerations import CATEGORIES
from ...geometry import Box
from ...recognition.crops import LineCrop
from ...recognition.texts import SPEED_VALUES
from ...results import Category, TextLine
from ...signs.observations import LineObservation
from ...signs.text_check import MIN_NON_TEXT_PROBABILITY
from ..signs.views import ViewLog
from .captions import CaptionTest
from .track_text import TrackText

_NO_DESCRIPTOR = np.zeros(DESCRIPTOR_LENGTH, np.float32)
_CATEGORY_DECAY = 0.98
_MIN_SUPPORTED_PROBABILITY = 0.3
"""The probability at which a line is on a sign, if another line of its panel is."""
_MIN_SINGLE_READING_SCORE = 0.9
_MIN_RELIABLE_SUPPORT = 1.3


class LineHistory:
    def __init__(self, first: LineObservation, frame_height: int, is_still: bool = False) -> None:
        self.is_still = is_still
        self.line = line = first.line
        """The latest detection."""
        self.polygon, self.box = line.polygon, Box.enclose_polygon(line.polygon)
        """The position in the latest frame of the line's sign, detected there or not."""
        self.detection_count, self.max_score = 0, 0.0
        self.first_time_s, self.last_time_s = math.inf, -math.inf
        """Of its detections on a sign."""
        self.descriptor = _NO_DESCRIPTOR
        self.crop: LineCrop | None = None
        self.origin = first.origin
        self._is_vetoed = False
        self.text = TrackText()
        self.sightings = ViewLog()
        self.caption_test = CaptionTest(self.box, frame_height)
        self.category: Category = "other"
        self._evidence = [0.0] * len(CATEGORIES)

    def move_to(self, polygon: np.ndarray) -> None:
        self.polygon, self.box = polygon, Box.enclose_polygon(polygon)

    def add_detection(self, line: TextLine, observation: LineObservation) -> None:
        """Count the tracked `line` of `observation`. A larger line's category weighs more."""
        self.line, weight = line, min(*line.size, 32) + 1
        self.detection_count, self.max_score = (
            self.detection_count + 1,
            max(self.max_score, line.score),
        )
        self._evidence = [
            _CATEGORY_DECAY * total + weight * probability
            for total, probability in zip(self._evidence, observation.probabilities, strict=True)
        ]
        category = cast(Category, CATEGORIES[self._evidence.index(max(self._evidence))])
        self.category = "other" if category == "sign" and self.caption_test.is_caption else category
        self.descriptor = observation.descriptor
        self.crop, self.origin = observation.crop, observation.origin
        self._is_vetoed = observation.is_non_text

    def record_time(self, time_s: float) -> None:
        self.first_time_s, self.last_time_s = min(self.first_time_s, time_s), time_s

    def coexists_with(self, other: LineHistory) -> bool:
        """Whether both were detected over a common period, so that neither replaces the other."""
        start = max(self.first_time_s, other.first_time_s)
        return start < min(self.last_time_s, other.last_time_s)

    def add_row(self, row: LineObservation) -> None:
        """Count a `row` that the second search of the line's panel has found at its position."""
        self.add_detection(
            replace(row.line, track=self.line.track), replace(row, origin=self.origin)
        )
        self.move_to(row.line.polygon)

    def support_as_sign(self) -> None:
        """Resolve a doubtful category in favour of `sign`, the category of a line on its panel."""
        is_low_confidence = (
            self.category == "other" and self.sign_probability >= _MIN_SUPPORTED_PROBABILITY
        )
        if is_low_confidence and not self.caption_test.is_caption:
            self.category = "sign"

    def absorb_history(self, earlier: LineHistory) -> None:
        """Take over the evidence of an `earlier` track of the same line."""
        self.text.absorb_text(earlier.text)
        self.sightings.absorb_log(earlier.sightings)
        self.detection_count += earlier.detection_count
        self._evidence = [a + b for a, b in zip(self._evidence, earlier._evidence, strict=True)]

    @property
    def is_verified(self) -> bool:
        """Whether the latest detection counts. A ring's needs a speed value to be read in it."""
        text = self.text.vote.result.text
        if self.origin == "ring":
            return text in SPEED_VALUES
        is_non_text = self._is_vetoed or self.text.non_text_probability >= MIN_NON_TEXT_PROBABILITY
        return bool(text) or not is_non_text

    @property
    def sign_probability(self) -> float:
        return self._evidence[CATEGORIES.index("sign")] / max(sum(self._evidence), 1e-9)

    @property
    def reliable_text(self) -> str | None:
        """The text for a sign's record. In a stream, one unconfident reading is not enough."""
        text, score, support, _ = self.text.vote.result
        is_enough = support >= _MIN_RELIABLE_SUPPORT or (self.is_still and self.origin != "panel")
        return text if is_enough or score >= _MIN_SINGLE_READING_SCORE else None

    def make_line(self, polygon: np.ndarray, text: str | None, sign_id: int | None) -> TextLine:
        score = self.text.vote.result.score if text else 0.0
        return replace(
            self.line,
            polygon=polygon,
            text=text,
            text_score=score,
            category=self.category,
            sign=sign_id,
        )
