"""When a sign track has enough evidence to be reported."""

from __future__ import annotations

from ..lines.track_text import INITIAL_READ_COUNT
from .reporting import SignPolicy, compute_sign_score
from .track import SignTrack

_MIN_FRAMES, _MIN_SECONDS = 3, 0.12
_MIN_UNREAD_SECONDS = 0.25
"""The time for which a sign with no text must have been detected, if it could have been read."""
_MAX_UNREAD_SECONDS = 3.0
"""Only a confirmed sign is located, so it must not wait for its text while the poses expire."""
_LEGIBLE_HEIGHT = 24
"""A line of this many pixels that has no text will have none when it is closer either."""
_MIN_FAILED_READS = 6
MIN_SINGLE_VIEW_SCORE = 0.7
_MIN_SECONDS_TO_BORDER = 0.3


def is_confirmable(track: SignTrack, policy: SignPolicy, has_ended: bool) -> bool:
    """Whether `track` is a sign, and further frames will not, or cannot, change its text."""
    states = [
        line.state
        for line in policy.select_lines(track)
        if (has_ended or line in track.visible)
        and not (
            line.state.is_lasting_caption_candidate
            if has_ended
            else line.state.is_caption_candidate
        )
    ]
    seconds = track.frame_count * track.last.interval_s
    is_repeated = track.frame_count >= 2 or compute_sign_score(states) >= MIN_SINGLE_VIEW_SCORE
    is_sign = any(x.reliable_text for x in states) or (
        is_repeated and seconds >= _MIN_UNREAD_SECONDS
    )
    if has_ended or not states:
        return is_sign and bool(states)
    if track.frame_count < _MIN_FRAMES or seconds < _MIN_SECONDS:
        return False
    if not policy.reading or seconds >= _MAX_UNREAD_SECONDS or (is_sign and _is_leaving(track)):
        return True
    if any(state.is_settled and state.reliable_text for state in states):
        is_complete = all(state.read_count >= INITIAL_READ_COUNT for state in states)
        return is_complete or track.frame_count >= 3 * _MIN_FRAMES
    return is_sign and any(
        x.read_count >= _MIN_FAILED_READS and min(x.line.size) >= _LEGIBLE_HEIGHT for x in states
    )


def _is_leaving(track: SignTrack) -> bool:
    """Such a sign cannot wait for its text, or it would have no position while it is in view."""
    box, shift = track.box, track.velocity * _MIN_SECONDS_TO_BORDER
    width, height = track.last.size
    return (
        min(box.left + shift.real, box.top + shift.imag) < 0
        or box.right + shift.real > width
        or box.bottom + shift.imag > height
    )
