"""When a sign track has enough evidence to be reported."""

from __future__ import annotations

from .track import SignTrack, compute_sign_score

_MIN_FRAMES = 3
_MIN_SECONDS = 0.12
_MIN_UNREAD_SECONDS = 0.25
"""The time for which a sign with no text must have been detected, if it could have been read."""
_MAX_UNREAD_SECONDS = 3.0
"""Only a confirmed sign is located, so it must not wait for its text while the poses expire."""
_LEGIBLE_HEIGHT = 24
"""A line of this many pixels that has no text will have none when it is closer either."""
_MIN_FAILED_READS = 6
_MIN_SECONDS_TO_BORDER = 0.3
_MIN_SINGLE_VIEW_SCORE = 0.7


def is_confirmable(track: SignTrack, is_reading: bool) -> bool:
    """Whether to confirm `track` in the current frame, in which it is detected."""
    histories = [
        history for history in track.visible if history.category in track.accepted_categories
    ]
    seconds = track.frame_count * track.last.interval_s
    if track.frame_count < _MIN_FRAMES or seconds < _MIN_SECONDS:
        return False
    if all(history.caption_test.is_caption_candidate for history in histories):
        return False
    if not is_reading or seconds >= _MAX_UNREAD_SECONDS:
        return True
    is_leaving = _is_leaving(track)
    if any(history.text.is_settled and history.reliable_text for history in histories):
        is_complete = not any(history.text.is_initial for history in histories)
        return is_complete or is_leaving or track.frame_count >= 3 * _MIN_FRAMES
    is_illegible = any(
        history.text.read_count >= _MIN_FAILED_READS and min(history.line.size) >= _LEGIBLE_HEIGHT
        for history in histories
    )
    has_text = any(history.reliable_text for history in histories)
    return (is_leaving and has_text) or (
        seconds >= _MIN_UNREAD_SECONDS and (is_illegible or is_leaving)
    )


def is_confirmable_at_end(track: SignTrack) -> bool:
    """Whether an unconfirmed `track` that has ended is a sign all the same."""
    histories = [h for h in track.select_histories() if not h.caption_test.is_lasting_candidate]
    if any(history.reliable_text for history in histories):
        return True
    is_repeated = track.frame_count >= 2 or compute_sign_score(histories) >= _MIN_SINGLE_VIEW_SCORE
    seconds = track.frame_count * track.last.interval_s
    return bool(histories) and is_repeated and seconds >= _MIN_UNREAD_SECONDS


def _is_leaving(track: SignTrack) -> bool:
    box, shift = track.box, track.velocity * _MIN_SECONDS_TO_BORDER
    width, height = track.last.size
    return (
        min(box.left + shift.real, box.top + shift.imag) < 0
        or box.right + shift.real > width
        or box.bottom + shift.imag > height
    )
