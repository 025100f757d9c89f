"""The past views of one line, from which its sign is located."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...geometry import Box
from ...signs.observations import FrameInfo

_CELL_PIXELS = 4
_CELLS_PER_LOG_SIZE = 8
_MAX_VIEW_COUNT = 256
_BORDER_PIXELS = 2


class LineView(NamedTuple):
    info: FrameInfo
    polygon: np.ndarray
    outline: Box | None
    """The sign's, unless the image's border cuts it."""


class ViewLog:
    """Keeps one view for each position and size, so that a long stop displaces no earlier view."""

    def __init__(self) -> None:
        self._sightings: dict[tuple[int, int, int], LineView] = {}

    def __len__(self) -> int:
        return len(self._sightings)

    def add_sighting(self, info: FrameInfo, polygon: np.ndarray, box: Box, outline: Box) -> None:
        """`box` encloses `polygon`. A line that the border cuts is skipped: its centre is wrong."""
        if not _is_inside(box, info.size):
            return
        centre = box.centre / _CELL_PIXELS
        cell = int(centre.real), int(centre.imag), int(_CELLS_PER_LOG_SIZE * math.log(box.size))
        self._sightings[cell] = LineView(
            info, polygon, outline if _is_inside(outline, info.size) else None
        )
        if len(self._sightings) > _MAX_VIEW_COUNT:
            del self._sightings[next(iter(self._sightings))]

    def absorb_log(self, earlier: ViewLog) -> None:
        items = list((earlier._sightings | self._sightings).items())
        self._sightings = dict(items[-_MAX_VIEW_COUNT:])

    def list_sightings(self) -> list[LineView]:
        """In order of time."""
        return sorted(self._sightings.values(), key=lambda sighting: sighting.info.time_s)


def _is_inside(box: Box, size: tuple[int, int]) -> bool:
    return min(box.left, box.top, size[0] - box.right, size[1] - box.bottom) > _BORDER_PIXELS
