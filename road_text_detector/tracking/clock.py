"""The frame rate of a stream, and the discontinuities in its stamps."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

_DEFAULT_INTERVAL_S = 1 / 30
_MAX_JITTER_INTERVALS = 2.5
"""Two swapped stamps give steps of 2, -1 and 2 intervals."""
_MIN_GAP_S = 1.0
_MIN_GAP_INTERVALS = 4
_INITIAL_STEP_RANGE_S = (-0.6, 2.5)
"""The steps that count as continuous while the interval is unknown."""


class FrameInfo(NamedTuple):
    frame: int
    stamp_ns: int | None
    time_s: float
    """Monotonic within a stream, also without stamps or with swapped ones."""
    interval_s: float
    """The usual time between two frames."""
    size: tuple[int, int]


class StreamClock:
    def __init__(self) -> None:
        self._stamp_ns: int | None = None
        self._steps_s: deque[float] = deque(maxlen=12)
        self._previous_step_s = 0.0

    @property
    def interval_s(self) -> float:
        """The mean time between recent frames, or 1/30 s if the stamps do not advance."""
        total_s = sum(self._steps_s)
        return total_s / len(self._steps_s) if total_s > 1e-12 else _DEFAULT_INTERVAL_S

    def count_intervals(self, stamp_ns: int | None) -> int | None:
        """The number of frame intervals since the previous call, or None at a gap or a rewind."""
        previous_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        if stamp_ns is None or previous_ns is None:
            return 1
        step_s, interval_s = (stamp_ns - previous_ns) / 1e9, self.interval_s
        previous_step_s, self._previous_step_s = self._previous_step_s, step_s
        is_known = sum(self._steps_s) > 1e-12
        min_step_s, max_step_s = _INITIAL_STEP_RANGE_S
        if is_known:
            min_step_s = -_MAX_JITTER_INTERVALS * interval_s
            max_step_s = max(_MIN_GAP_S, _MIN_GAP_INTERVALS * interval_s)
        is_regular = previous_step_s / 2 < step_s < 2 * previous_step_s  # as in a time-lapse
        if not (min_step_s <= step_s <= max_step_s or is_regular):
            self._steps_s.clear()
            return None
        self._steps_s.append(step_s)
        has_dropped_frames = step_s > _MAX_JITTER_INTERVALS * interval_s and previous_step_s > 0
        return round(step_s / interval_s) if is_known and has_dropped_frames else 1
