"""The past views of one line, from which its sign is located."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...geometry import Box
from ..clock import FrameInfo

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
        self._views: dict[tuple[int, int, int], LineView] = {}

    def add_view(self, info: FrameInfo, polygon: np.ndarray, box: Box, outline: Box) -> None:
        """`box` encloses `polygon`. A line that the border cuts is skipped: its centre is wrong."""
        if not _is_inside(box, info.size):
            return
        centre = box.centre / _CELL_PIXELS
        cell = int(centre.real), int(centre.imag), int(_CELLS_PER_LOG_SIZE * math.log(box.size))
        self._views.pop(cell, None)
        self._views[cell] = LineView(
            info, polygon, outline if _is_inside(outline, info.size) else None
        )
        if len(self._views) > _MAX_VIEW_COUNT:
            del self._views[next(iter(self._views))]

    def list_views(self) -> tuple[LineView, ...]:
        """In order of time."""
        return tuple(self._views.values())


def _is_inside(box: Box, size: tuple[int, int]) -> bool:
    return min(box.left, box.top, size[0] - box.right, size[1] - box.bottom) > _BORDER_PIXELS
