"""Estimate from header stamps how many frames were lost before they reached the node."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

_WINDOW_SIZE = 150
_MIN_INTERVAL_COUNT = 20
_MAX_INTERVAL_NS = 2 * 10**9  # a longer interval is a pause or a clock jump


class FrameLoss(NamedTuple):
    lost_count: int = 0
    fraction: float = 0.0

    @property
    def is_significant(self) -> bool:
        return self.lost_count >= 3 and self.fraction > 0.02


class LossEstimator:
    """Assumes a constant frame rate, and uses the latest stamps in any order.

    One thread may add stamps while another estimates.
    """

    def __init__(self) -> None:
        self._stamps_ns: deque[int] = deque(maxlen=_WINDOW_SIZE)

    def add_stamp(self, stamp_ns: int) -> None:
        if self._stamps_ns and stamp_ns < self._stamps_ns[-1] - _MAX_INTERVAL_NS:
            self._stamps_ns.clear()
        self._stamps_ns.append(stamp_ns)

    def estimate_loss(self) -> FrameLoss:
        intervals = np.diff(np.unique(self._stamps_ns.copy()))
        intervals = intervals[intervals <= _MAX_INTERVAL_NS]
        if len(intervals) < _MIN_INTERVAL_COUNT:
            return FrameLoss()
        # The frame period is the median of the shortest cluster of intervals. A late stamp adds one
        # period to an interval and subtracts one from the next, so jitter cancels in the sum.
        period = np.median(intervals[intervals < 1.5 * np.percentile(intervals, 10)])
        lost_count = max(0, int(np.round(intervals / period).sum()) - len(intervals))
        return FrameLoss(lost_count, lost_count / (lost_count + len(intervals)))
