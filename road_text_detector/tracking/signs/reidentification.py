"""The sign that an outline continues, if none of its lines is known."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...geometry import Box, Similarity
from ...signs.panels.finder import Panel
from ..clock import FrameInfo
from .track import SignTrack

_MIN_SCALE = 0.7
_MAX_GROWTH_PER_SECOND = 3.0
_MAX_ACCELERATION = 2.5
"""An approaching sign moves at most this many times as far as at its last velocity."""
_MAX_CANDIDATE_COUNT = 12
_ON_PANEL_COST = 0.9


class OutlineMatcher:
    def __init__(self, tracks: Sequence[SignTrack], info: FrameInfo) -> None:
        self._tracks, self._info = list(tracks), info
        self._centres = np.array([track.box.centre for track in tracks], complex)

    def find_track(self, panel: Panel, assigned: dict[SignTrack, Panel]) -> SignTrack | None:
        """`assigned` has the tracks that already have a panel in this frame."""
        box = Box.enclose_polygon(panel.polygon)
        nearest = abs(self._centres - box.centre).argsort()[:_MAX_CANDIDATE_COUNT]
        costs = {
            track: self._compute_cost(track, box, panel.is_outlined, track in assigned)
            for track in (self._tracks[index] for index in nearest.tolist())
        }
        return min((x for x in costs if costs[x] < 1), key=costs.__getitem__, default=None)

    def _compute_cost(
        self, track: SignTrack, box: Box, is_outlined: bool, is_assigned: bool
    ) -> float:
        elapsed_s, old = self._info.time_s - track.last.time_s, track.box
        predicted = old.apply_transform(Similarity(1, track.velocity * elapsed_s))
        is_on_panel = track.is_outlined and predicted.compute_intersection(box) > 0.7 * box.area
        cost = _ON_PANEL_COST if is_on_panel else math.inf
        is_similar = 0.7 < box.width * old.height / (box.height * old.width) < 1.4
        if is_similar and not is_assigned and is_outlined == track.is_outlined:
            radius = min(box.width, box.height) * (0.5 if is_outlined else 1.5)
            return min(cost, _compute_motion_error(track, box, elapsed_s) / radius)
        return cost


def _compute_motion_error(track: SignTrack, box: Box, elapsed_s: float) -> float:
    """The distance in pixels from `box` to the nearest position that `track` may have reached."""
    growth, offset = box.size / track.box.size, box.centre - track.box.centre
    if not _MIN_SCALE <= growth <= 1.35 * _MAX_GROWTH_PER_SECOND**elapsed_s:
        return math.inf
    paths = (
        _MAX_ACCELERATION * track.velocity * elapsed_s,
        (track.box.centre - complex(*track.last.size) / 2) * max(1.2 * growth - 1, 0),
    )
    return min(abs(offset - path * min(max((offset / (path or 1)).real, 0), 1)) for path in paths)
