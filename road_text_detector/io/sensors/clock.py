"""Compares the clock of the GPS fixes with that of the images, through their receive times."""

from __future__ import annotations

from collections import deque

from ...location.time_series import SECOND_NS

_MAX_REFERENCE_AGE_NS = SECOND_NS // 2
_SAMPLE_COUNT = 16
_MAX_LATENCY_NS = 300_000_000
"""The usual difference between the latencies of two sensors."""
_MIN_SHIFT_NS = 2 * SECOND_NS
"""A smaller offset may be latency, so it is not corrected, and only adds to the error."""
_MAX_IMAGE_LATENCY_NS = 10 * SECOND_NS
_SHIFT_STD_SECONDS = 0.15
_OFFSET_STD_FACTOR = 0.6


class FixClock:
    """A receiver may stamp in GPS time, 18 s ahead of UTC, or the computer's clock may be off."""

    def __init__(self) -> None:
        self.shift_ns = 0
        """What to add to a fix's stamp."""
        self.std_seconds = 0.0
        """The error of a shifted stamp."""
        self._image: tuple[int, int] | None = None
        self._offsets_ns: deque[int] = deque(maxlen=_SAMPLE_COUNT)

    def add_image(self, stamp_ns: int, receive_time_ns: int) -> None:
        self._image = stamp_ns, receive_time_ns

    def add_fix(self, stamp_ns: int, receive_time_ns: int) -> None:
        """Update `shift_ns` and `std_seconds`, if an image was received at about the same time."""
        image = self._image
        if not image or abs(receive_time_ns - image[1]) > _MAX_REFERENCE_AGE_NS:
            return
        delay_ns = receive_time_ns - stamp_ns
        self._offsets_ns.append(delay_ns - (image[1] - image[0]))
        # A message can be late, but never early.
        offset_ns = sorted(self._offsets_ns)[len(self._offsets_ns) // 4]
        are_images_late = abs(delay_ns) < _MAX_LATENCY_NS and -_MAX_IMAGE_LATENCY_NS < offset_ns < 0
        if abs(offset_ns) < _MIN_SHIFT_NS / (2 if self.shift_ns else 1) or are_images_late:
            self.shift_ns = 0
        elif abs(offset_ns - self.shift_ns) >= _MIN_SHIFT_NS:
            self.shift_ns = offset_ns
        error_ns = abs(offset_ns - self.shift_ns)
        if error_ns > _MAX_LATENCY_NS:
            self.std_seconds = _OFFSET_STD_FACTOR * error_ns / SECOND_NS
        else:
            self.std_seconds = _SHIFT_STD_SECONDS if self.shift_ns else 0.0
