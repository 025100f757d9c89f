"""The text of one track, and the schedule on which its crops are read."""

from __future__ import annotations

from concurrent.futures import Future

import numpy as np

from ...recognition.crops import LineCrop
from ...recognition.line_reader import LineReader, LineReading
from .voting import TextVote

INITIAL_READ_COUNT = 3
_MIN_QUALITY_GAIN, _MIN_SETTLED_QUALITY_GAIN = 1.5, 2.5
_MAX_READ_PERIOD_S = 1.0
"""This bounds the delay for a change that is too gradual or too small to stand out."""
_MIN_DRIFT = 0.01
"""A line that differs less from its last reading, as 1 - NCC, would give the same reading."""
_ROTATION_PERIOD = 4
_MIN_CHANGE, _MIN_CHANGE_RATIO = 0.005, 4.0
_MAX_EXCESS_CHANGE = 0.4
"""Beyond the usual change. A box that jitters would otherwise hide a new text."""


class TrackText:
    def __init__(self) -> None:
        self.vote = TextVote()
        self.read_count = 0
        self.non_text_probability = 0.0
        """The lowest of any reading."""
        self._pending: Future[LineReading] | None = None
        self._detections_since_read = 0
        self._last_quality = 0.0
        self._usual_change: float | None = None
        self._descriptor: np.ndarray | None = None
        self._read_descriptor: np.ndarray | None = None
        self._has_changed = self._is_pending_changed = False

    @property
    def is_settled(self) -> bool:
        return self.vote.result.is_settled and not self.vote.has_conflict

    @property
    def is_initial(self) -> bool:
        return self.read_count < INITIAL_READ_COUNT

    def offer_crop(
        self, reader: LineReader, crop: LineCrop, descriptor: np.ndarray, interval_s: float
    ) -> None:
        """Read `crop` if that is due. `descriptor` is the line's appearance, as a unit vector."""
        self._collect_reading()
        self._detections_since_read += 1
        self._detect_change(descriptor)
        drift = 1 if self._read_descriptor is None else 1 - descriptor @ self._read_descriptor
        if self._pending is None and self._is_due(crop, drift > _MIN_DRIFT, interval_s):
            may_rotate = self.vote.is_upside_down or self.read_count % _ROTATION_PERIOD == 0
            self._pending = reader.submit_crop(crop, may_rotate)
            if self._pending:
                self._is_pending_changed, self._has_changed = self._has_changed, False
                self._detections_since_read, self._last_quality = 0, crop.quality
                self._read_descriptor = descriptor
                self._collect_reading()

    def offer_isolated_crop(self, reader: LineReader, crop: LineCrop) -> None:
        """Read `crop`, which is not from the frame after the previous one, if it may help."""
        if not self.is_settled:
            self.add_reading(reader.read_crop(crop))

    def _collect_reading(self) -> None:
        """Count the reading that the background thread has finished, if any."""
        if self._pending and self._pending.done():
            finished, self._pending = self._pending, None
            self.add_reading(finished.result(), self._is_pending_changed)

    def add_reading(self, reading: LineReading, has_new_appearance: bool = False) -> None:
        self.vote.add_reading(reading, has_new_appearance)
        lowest = self.non_text_probability if self.read_count else 1.0
        self.non_text_probability = min(lowest, reading.non_text_probability)
        self.read_count += 1

    def _detect_change(self, descriptor: np.ndarray) -> None:
        """Notice a difference from the previous detection that is far greater than usual."""
        previous, self._descriptor = self._descriptor, descriptor
        if previous is None:
            return
        change, usual = 1 - float(previous @ descriptor), self._usual_change
        if usual is not None and change > max(
            _MIN_CHANGE, min(_MIN_CHANGE_RATIO * usual, usual + _MAX_EXCESS_CHANGE)
        ):
            self._has_changed = True
        else:
            self._usual_change = change if usual is None else 0.7 * usual + 0.3 * change

    def _is_due(self, crop: LineCrop, has_drifted: bool, interval_s: float) -> bool:
        vote = self.vote
        if self.is_initial or self._has_changed or vote.has_conflict or vote.has_other_leader:
            return True
        min_gain = _MIN_SETTLED_QUALITY_GAIN if self.is_settled else _MIN_QUALITY_GAIN
        if crop.quality > min_gain * self._last_quality:
            return True
        max_period = round(_MAX_READ_PERIOD_S / interval_s)
        if self.is_settled:
            return has_drifted and self._detections_since_read >= max_period
        # A line that has given no text is probably illegible, until it comes closer.
        period = self.read_count // 3 if vote.result.text else self.read_count
        return self._detections_since_read >= min(period, max_period)
