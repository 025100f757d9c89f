"""Whether a new sign track continues a sign whose line tracks were lost."""

from __future__ import annotations

from scipy.spatial import KDTree

from ...geometry import Box, Similarity
from ...recognition.texts import normalise_text
from ..lines.history import LineHistory
from .track import SignTrack

_MIN_CORRELATION = 0.6
_MIN_SCALE = 0.7
_MAX_GROWTH_PER_SECOND = 3.0
_MAX_ACCELERATION = 2.5
"""An approaching sign moves at most this many times as far as at its last velocity."""
_MAX_COMPARED_LINES = 8
_MAX_NEIGHBOUR_COUNT = 24


def find_nearest_tracks(queries: list[SignTrack], tracks: list[SignTrack]) -> list[list[SignTrack]]:
    """The nearest of `tracks` to each of `queries`, by ascending distance between centres."""
    points, query_points = (
        [(centre.real, centre.imag) for centre in (track.box.centre for track in group)]
        for group in (tracks, queries)
    )
    ranks = range(1, min(len(tracks), _MAX_NEIGHBOUR_COUNT) + 1)
    _, indices = KDTree(points).query(query_points, ranks)
    return [[tracks[index] for index in row] for row in indices.tolist()]


def match_tracks(earlier: SignTrack, track: SignTrack) -> tuple[float, Similarity] | None:
    """The cost of the match, and the transform from `earlier` to `track`. None if they differ."""
    if earlier.last.frame == track.last.frame:
        return (0.0, Similarity()) if _is_on_panel(track, earlier) else None
    if earlier.last.time_s >= track.first.time_s and not _is_on_panel(track, earlier):
        return None  # they were detected side by side
    elapsed_s = track.last.time_s - earlier.last.time_s
    matches = []
    for history in track.visible[:_MAX_COMPARED_LINES]:
        for other in earlier.histories[-_MAX_COMPARED_LINES:]:
            if _is_same_line(history, other):
                radius = min(history.box.width, history.box.height) * (1.5 + 2 * elapsed_s)
                cost = _compute_motion_cost(earlier, other.box, history.box, elapsed_s) / radius
                matches.append((cost, Similarity.fit_boxes(other.box, history.box)))
    old, new = earlier.box, track.box
    if (
        earlier.is_outlined
        and track.is_outlined
        and 0.7 < new.width * old.height / (new.height * old.width) < 1.4
    ):
        cost = _compute_motion_cost(earlier, old, new, elapsed_s) / (
            0.5 * min(new.width, new.height)
        )
        matches.append((cost + 0.1, Similarity.fit_boxes(old, new)))
    elif _is_on_panel(track, earlier):
        matches.append((0.9, Similarity(1, earlier.velocity * elapsed_s)))
    return min(
        (match for match in matches if match[0] < 1), key=lambda match: match[0], default=None
    )


def _is_same_line(history: LineHistory, other: LineHistory) -> bool:
    text, other_text = history.reliable_text, other.reliable_text
    if text and other_text and normalise_text(text) == normalise_text(other_text):
        return True
    return float(history.descriptor @ other.descriptor) >= _MIN_CORRELATION


def _is_on_panel(track: SignTrack, earlier: SignTrack) -> bool:
    """Whether most of `track` lies within the predicted outline of `earlier`."""
    shift = earlier.velocity * (track.last.time_s - earlier.last.time_s)
    predicted = Box.enclose_polygon(Similarity(1, shift).transform_polygon(earlier.outline))
    return earlier.is_outlined and predicted.compute_intersection(track.box) > 0.7 * track.box.area


def _compute_motion_cost(earlier: SignTrack, old: Box, new: Box, elapsed_s: float) -> float:
    """The distance in pixels from `new` to the nearest position that `old` may have reached."""
    growth = new.size / old.size
    if not _MIN_SCALE <= growth <= 1.35 * _MAX_GROWTH_PER_SECOND**elapsed_s:
        return float("inf")
    offset = new.centre - old.centre
    from_image_centre = old.centre - complex(*earlier.last.size) / 2
    paths = (
        _MAX_ACCELERATION * earlier.velocity * elapsed_s,
        from_image_centre * max(1.2 * growth - 1, 0),
    )
    return min(abs(offset - path * min(max((offset / (path or 1)).real, 0), 1)) for path in paths)
