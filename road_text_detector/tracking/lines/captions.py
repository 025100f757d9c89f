"""Recognition of burnt-in captions: text that is fixed in the image while the scene moves."""

from __future__ import annotations

from ...geometry import Box

_MIN_MOVING_SECONDS = 1.0
"""A distant sign can stay within a pixel for several tenths of a second."""
_MIN_MOVING_FRAMES = 3
_MIN_FIXED_FRACTION = 0.6
_BORDER_FRACTION = 0.12
"""Dashcams draw their captions within this fraction of the height from the top or the bottom."""


class CaptionTest:
    """Compares each detection of one line with its first."""

    def __init__(self, first_box: Box, frame_height: int) -> None:
        self._first = first_box
        margin = min(first_box.centre.imag, frame_height - first_box.centre.imag)
        self._is_at_border = margin < _BORDER_FRACTION * frame_height
        self._detection_count = self._fixed_count = self._displaced_count = 0
        self._moving_count, self._moving_seconds = 0, 0.0
        self._has_panel = False

    def add_detection(
        self, box: Box, has_panel: bool, is_scene_moving: bool, interval_s: float
    ) -> None:
        first = self._first
        # A caption's width varies with its digits and with how it is split, but one end stays.
        offset = max(
            abs(box.centre.imag - first.centre.imag),
            min(abs(box.left - first.left), abs(box.right - first.right)),
        )
        unit = min(first.width, first.height)
        self._detection_count += 1
        self._fixed_count += offset <= 1 + 0.08 * unit
        if not self.has_moved:
            self._displaced_count = self._displaced_count + 1 if offset > 1 + 0.3 * unit else 0
        self._moving_count += is_scene_moving
        self._moving_seconds += is_scene_moving * interval_s
        self._has_panel |= has_panel

    @property
    def has_moved(self) -> bool:
        return self._displaced_count >= 2

    @property
    def is_caption_candidate(self) -> bool:
        """Whether the line has behaved as a caption so far. A distant sign does too, at first."""
        is_scene_moving = self._moving_count >= max(self._detection_count / 3, 1)
        is_typical = self._is_at_border and not self._has_panel
        return not self.has_moved and (is_scene_moving or is_typical or self.is_caption)

    @property
    def is_lasting_candidate(self) -> bool:
        """Whether it is a candidate once it has gone. A caption does not go after a few frames."""
        is_typical = self._is_at_border and not self._has_panel
        return self.is_caption_candidate and (
            is_typical or self._detection_count >= _MIN_MOVING_FRAMES
        )

    @property
    def is_caption(self) -> bool:
        return (
            not self.has_moved
            and self._moving_count >= _MIN_MOVING_FRAMES
            and self._moving_seconds >= _MIN_MOVING_SECONDS
            and self._fixed_count >= _MIN_FIXED_FRACTION * self._detection_count
        )
