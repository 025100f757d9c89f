"""Stamped samples, with bounded memory and a clock that may step back."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SECOND_NS = 10**9
MIN_REWIND_NS = SECOND_NS
"""A smaller step back is a sample that arrived late."""
_RETENTION_NS = 60 * SECOND_NS
_MAX_QUEUED_NS = 10 * SECOND_NS
_MAX_SEGMENT_COUNT = 16


class _Segment(NamedTuple):
    stamps_ns: array[int]
    values: array[float]


class TimeSeries:
    """The samples of the last `retention_ns`, each of `width` floats.

    A rewind, as in a looping bag, starts a new segment. Reads use the oldest segment until the
    images rewind too, so an image is never paired with a sample from another pass.
    """

    def __init__(self, width: int, min_interval_ns: int, retention_ns: int = _RETENTION_NS) -> None:
        """A sample within `min_interval_ns` after another one is dropped."""
        self._width, self._min_interval_ns = width, min_interval_ns
        self._retention_ns = retention_ns
        self._segments: deque[_Segment] = deque(maxlen=_MAX_SEGMENT_COUNT)
        self._stale_end_ns: int | None = None
        """The last stamp when the images rewound, while the samples have not yet done so."""

    def add_sample(self, stamp_ns: int, values: Sequence[float]) -> None:
        stamps_ns, samples = self._select_segment(stamp_ns)
        index, width = bisect_right(stamps_ns, stamp_ns), self._width
        if index and stamp_ns - stamps_ns[index - 1] < self._min_interval_ns:
            return
        stamps_ns.insert(index, stamp_ns)
        samples[index * width : index * width] = array("d", values)
        if stamp_ns - stamps_ns[0] > self._retention_ns + 10 * SECOND_NS:
            expired_count = bisect_left(stamps_ns, stamp_ns - self._retention_ns)
            del stamps_ns[:expired_count], samples[: expired_count * width]

    def drop_oldest_segment(self) -> None:
        """Call this when the images rewind."""
        if len(self._segments) > 1:
            self._segments.popleft()
        elif self._segments:  # its last samples may still be in transit
            self._stale_end_ns = self._segments[0].stamps_ns[-1]

    def get_window(self, first_ns: int, last_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """The int64 stamps and the rows in an interval, and one more sample on each side."""
        if not self._segments or self._stale_end_ns is not None:
            return np.zeros(0, np.int64), np.zeros((0, self._width))
        (stamps_ns, samples), width = self._segments[0], self._width
        start = max(bisect_left(stamps_ns, first_ns) - 1, 0)
        stop = bisect_right(stamps_ns, last_ns) + 1
        rows = np.frombuffer(samples[start * width : stop * width]).reshape(-1, width)
        return np.frombuffer(stamps_ns[start:stop], np.int64), rows

    def _select_segment(self, stamp_ns: int) -> _Segment:
        segments = self._segments
        if self._stale_end_ns is not None:
            if stamp_ns < segments[0].stamps_ns[-1] - MIN_REWIND_NS:
                segments.clear()
            # If the samples go on, only one image's stamp was wrong.
            if not segments or stamp_ns > self._stale_end_ns + 2 * MIN_REWIND_NS:
                self._stale_end_ns = None
        if len(segments) > 1:
            queued_ns = sum(s.stamps_ns[-1] - s.stamps_ns[0] for s in list(segments)[1:])
            is_resumed = 0 < stamp_ns - segments[-2].stamps_ns[-1] < 3 * SECOND_NS
            if is_resumed and len(segments[-1].stamps_ns) == 1:  # one stamp was wrong
                segments.pop()
            elif queued_ns > _MAX_QUEUED_NS:  # the images have not rewound
                segments.popleft()
        if not segments or stamp_ns < segments[-1].stamps_ns[-1] - MIN_REWIND_NS:
            if segments and len(segments[-1].stamps_ns) == 1:
                segments.pop()
            segments.append(_Segment(array("q"), array("d")))
        return segments[-1]


def find_neighbours(sample_stamps_ns: np.ndarray, stamps_ns: np.ndarray) -> np.ndarray:
    """The indices of the samples before and after each stamp, of shape (2, n).

    Both are the same for a stamp outside the samples' range.
    """
    after = np.searchsorted(sample_stamps_ns, stamps_ns)
    return np.array([np.maximum(after - 1, 0), np.minimum(after, len(sample_stamps_ns) - 1)])


def find_covered_stamps(
    neighbour_stamps_ns: np.ndarray, stamps_ns: np.ndarray, max_gap_ns: int, max_age_ns: int
) -> np.ndarray:
    """Whether each stamp is within `max_age_ns` of a neighbour, or in a gap up to `max_gap_ns`."""
    gaps_ns = neighbour_stamps_ns[1] - neighbour_stamps_ns[0]
    ages_ns = np.abs(neighbour_stamps_ns - stamps_ns).min(axis=0)
    return (ages_ns <= max_age_ns) | ((gaps_ns > 0) & (gaps_ns <= max_gap_ns))
