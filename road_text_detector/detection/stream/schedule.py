"""Which part of the search each frame of a stream takes.

Text crosses the image at a speed that grows with the square of its size, so small text needs a
search less often than large text. Signs are rarely far below the horizon.
"""

from __future__ import annotations

from ..regions.schedule import SearchPart

_NOMINAL_PERIOD_NS = 10**9 / 30
"""`search.interval` counts frames of at most this period. A slower stream has fewer in a cycle."""
_MIN_HALVED_PIXELS = 800_000
"""In a smaller frame, a small roadside sign leaves the view before half the resolution shows it."""
_SLOW_CYCLE_COUNT = 3
"""The cycles over which a large frame's whole search is divided."""
_UPPER_FRACTION = 0.65
_LOWER_CYCLE_COUNT = 4
"""The rows below _UPPER_FRACTION of a large frame are searched in one of this many cycles."""
_LOW_SIGN_CYCLE_COUNT = 100
"""After a sign in those rows, as with an inverted camera, they are searched in this many cycles."""
_FOCUS_CYCLE_COUNT, _FOCUS_POSITION_COUNT = 8, 16
"""After a sign, this many cycles also search its columns, for further or lost lines."""


class SearchSchedule:
    def __init__(self, interval: int) -> None:
        self._interval = interval
        self._cycle = self._position = -1
        self._length = 0
        """The frames of the current cycle."""
        self._last_low_cycle = self._last_focus_cycle = -1
        self._focus = 0.0
        self.row_fraction = 1.0
        """That of the current cycle."""
        self.has_idle_frames = False
        """Whether some frames of the current cycle have no search."""

    def add_sign_line(self, x: float, y: float) -> None:
        """Search more often near a line at these fractions of the ROI's width and height."""
        self._focus = round(min(max(x, 0), 1) * _FOCUS_POSITION_COUNT) / _FOCUS_POSITION_COUNT
        self._last_focus_cycle = self._cycle + _FOCUS_CYCLE_COUNT
        if y > _UPPER_FRACTION:
            self._last_low_cycle = self._cycle + _LOW_SIGN_CYCLE_COUNT

    def select_next_part(self, pixel_count: int, period_ns: float) -> SearchPart | None:
        """None for a frame in which known lines are only followed."""
        self._position += 1
        if self._position >= self._length:
            frame_count = round(self._interval * _NOMINAL_PERIOD_NS / max(period_ns, 1))
            self._length = min(max(frame_count, 1), self._interval)
            self._cycle, self._position = self._cycle + 1, 0
        is_large = pixel_count >= _MIN_HALVED_PIXELS
        self.has_idle_frames = is_large and self._length > 3
        if not is_large or self._length == 1:
            self.row_fraction = 1.0
            return SearchPart(self._position, self._length)
        is_lower_cycle = (self._cycle + 1) % _LOWER_CYCLE_COUNT == 0
        has_low_sign = self._cycle <= self._last_low_cycle
        self.row_fraction = 1.0 if is_lower_cycle or has_low_sign else _UPPER_FRACTION
        part = SearchPart(row_fraction=self.row_fraction, has_local_threshold=True)
        if self._position == 0:
            return part._replace(is_halved=True)
        if self._position == self._length // 2:
            return part._replace(
                number=self._cycle % _SLOW_CYCLE_COUNT, part_count=_SLOW_CYCLE_COUNT
            )
        if self._position == 1 and self._cycle <= self._last_focus_cycle:
            return part._replace(focus=self._focus)
        return None
