"""What the frames of one line's track have shown: its category, its sign's kind and its text."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...enumerations import CATEGORIES, KINDS, ROLES
from ...geometry import Box
from ...recognition.line_reader import LineReader
from ...results import TextLine
from ...signs.category.classifier import SIGN_INDEX
from ...signs.observations import LineObservation, LineOrigin
from ...signs.text_check import MIN_NON_TEXT_PROBABILITY
from ...texts import SPEED_VALUES
from .captions import CaptionTest
from .track_text import TrackText
from .voting import VoteResult

_MIN_SINGLE_READING_SCORE = 0.9
MIN_SPEED_SCORE = 0.75
"""A blurred or partly hidden digit gives another valid speed, with a lower `text_score`."""
_MIN_RELIABLE_SUPPORT = 1.3
_END_INDEX, _MIN_END_PROBABILITY = KINDS.index("speed_limit_end"), 0.8


class LineState(NamedTuple):
    """A snapshot of a `LineHistory`."""

    line: TextLine
    """The latest detection, with its category and its voted text."""
    origin: LineOrigin
    is_text: bool
    is_symbol: bool
    """Whether it marks a sign that needs no text. A line that is neither is a false detection."""
    detection_count: int
    max_score: float
    sign_probability: float
    kind_weights: np.ndarray
    """For each of `KINDS`, the probabilities of all detections, weighted by size."""
    role_weights: np.ndarray
    vote: VoteResult
    reliable_text: str | None
    """The text for a sign's record. In a stream, one unconfident reading is not enough."""
    is_settled: bool
    read_count: int
    non_text_probability: float
    change_count: int
    is_upside_down: bool
    is_caption_candidate: bool
    is_lasting_caption_candidate: bool

    @property
    def key(self) -> int:
        """The id of the line's track."""
        return self.line.track or 0


class ReadingPolicy(NamedTuple):
    reader: LineReader
    reads_plates: bool


class LineHistory:
    def __init__(self, first: TextLine, frame_height: int, is_still: bool = False) -> None:
        self._is_still, self._detection_count, self._max_score = is_still, 0, 0.0
        self._category_weights, self._kind_weights = [0.0] * len(CATEGORIES), np.zeros(len(KINDS))
        self._role_weights = np.zeros(len(ROLES))
        self.text = TrackText()
        self.caption_test = CaptionTest(Box.enclose_polygon(first.polygon), frame_height)

    def add_detection(
        self, item: LineObservation, reading: ReadingPolicy | None, interval_s: float | None = None
    ) -> LineState:
        """Count `item`, and read it if that is due. An isolated detection has no `interval_s`."""
        weight = min(*item.line.size, 32) + 1
        self._detection_count += 1
        self._max_score = max(self._max_score, item.line.score)
        self._kind_weights = self._kind_weights + weight * item.kinds
        self._role_weights = self._role_weights + weight * item.roles
        pairs = zip(self._category_weights, item.probabilities, strict=True)
        self._category_weights = weights = [total + weight * value for total, value in pairs]
        category = CATEGORIES[weights.index(max(weights))]
        category = "other" if category == "sign" and self.caption_test.is_caption else category
        may_have_text = reading and (reading.reads_plates or category != "plate")
        if reading and may_have_text and item.crop:
            if interval_s is None:
                self.text.offer_isolated_crop(reading.reader, item.crop)
            else:
                self.text.offer_crop(reading.reader, item.crop, item.descriptor, interval_s)
        vote = self.text.vote.result if may_have_text else VoteResult()
        is_struck = self._kind_weights.argmax() == _END_INDEX and vote.text in SPEED_VALUES
        shown = VoteResult() if is_struck else vote  # digits under a bar are often misread
        line = replace(item.line, text=shown.text, text_score=shown.score, category=category)
        return self._make_state(item, line, vote)

    def _make_state(self, item: LineObservation, line: TextLine, vote: VoteResult) -> LineState:
        text, caption = self.text, self.caption_test
        is_non_text = item.is_non_text or text.non_text_probability >= MIN_NON_TEXT_PROBABILITY
        is_speed = vote.text in SPEED_VALUES and vote.score >= MIN_SPEED_SCORE
        is_text = is_speed if item.origin == "disc" else vote.text or not is_non_text
        is_symbol = (
            self._kind_weights[_END_INDEX] >= _MIN_END_PROBABILITY * self._kind_weights.sum()
        )
        is_reliable = (
            vote.support >= _MIN_RELIABLE_SUPPORT
            or vote.score >= _MIN_SINGLE_READING_SCORE
            or (self._is_still and item.origin in ("detector", "disc"))
        )
        return LineState(
            line, item.origin, bool(is_text), bool(is_symbol), self._detection_count,
            self._max_score, self._category_weights[SIGN_INDEX] / sum(self._category_weights),
            self._kind_weights, self._role_weights, vote,
            vote.text if is_reliable and is_text else None,
            text.is_settled, text.read_count, text.non_text_probability, text.vote.change_count,
            text.vote.is_upside_down, caption.is_caption_candidate, caption.is_lasting_candidate,
        )  # fmt: skip
