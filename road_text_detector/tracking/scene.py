"""Scene cuts and camera motion, from thumbnails of consecutive frames."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from ..detection.stream.thumbnails import compare_planes, extract_detail, is_other_scene
from ..nn.jit import kernel

_BLOCK_SIDE = 8
_MIN_TEXTURE = 0.7
"""The mean gradient, in grey levels, that a block needs in both directions to show motion."""
_MIN_RELATIVE_CHANGE = 0.25
_MIN_MOVING_FRACTION = 0.6
_MIN_CUT_RATIO = 3.0
_RECENT_FRAME_COUNT = 6
_MIN_DETAIL = 0.5


class SceneChange(NamedTuple):
    is_cut: bool = False
    is_moving: bool = False


class SceneMonitor:
    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._differences: deque[float] = deque(maxlen=_RECENT_FRAME_COUNT)

    def compare_thumbnail(self, thumbnail: np.ndarray) -> SceneChange:
        """Compare `thumbnail` with that of the previous frame that had any detail."""
        planes, detail = extract_detail(thumbnail)
        if detail < _MIN_DETAIL:
            return SceneChange()  # a blank frame is an occlusion or a dropout
        previous, self._previous = self._previous, planes
        if previous is None:
            return SceneChange()
        difference, correlation = compare_planes(planes, previous)
        # At low frame rates all frames differ, so a cut must also differ more than recent frames.
        # Their maximum is used, since a repeated frame does not differ at all.
        max_difference = _MIN_CUT_RATIO * max(self._differences, default=np.inf)
        self._differences.append(difference)
        if difference > max_difference and is_other_scene(difference, correlation):
            return SceneChange(is_cut=True)
        return SceneChange(is_moving=_is_moving(planes[1], previous[1]))


@kernel
def _is_moving(detail: np.ndarray, previous_detail: np.ndarray) -> bool:
    """Whether most textured blocks changed. Traffic that passes a stopped camera changes few.

    Both arguments are high-pass filtered float32 thumbnails.
    """
    textured_count = changed_count = 0
    for top in range(0, detail.shape[0], _BLOCK_SIDE):
        for left in range(0, detail.shape[1], _BLOCK_SIDE):
            dx = dy = change = 0.0
            for y in range(top + 1, top + _BLOCK_SIDE - 1):
                for x in range(left + 1, left + _BLOCK_SIDE - 1):
                    dx += abs(detail[y, x + 1] - detail[y, x - 1]) / 2
                    dy += abs(detail[y + 1, x] - detail[y - 1, x]) / 2
                    change += abs(detail[y, x] - previous_detail[y, x])
            texture, change = min(dx, dy) / (_BLOCK_SIDE - 2) ** 2, change / (_BLOCK_SIDE - 2) ** 2
            if texture > _MIN_TEXTURE:
                textured_count += 1
                changed_count += change > _MIN_RELATIVE_CHANGE * texture + 0.15
    return textured_count >= 4 and changed_count >= _MIN_MOVING_FRACTION * textured_count
