"""Grouping of one frame's text lines into signs, by the panel that they stand on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...frame import create_pixel_view
from ...nn.jit import log_compilation
from ...results import TextLine
from ..arrows import Arrow, ArrowClassifier
from ..reading_order import sort_reading_order
from .outlines import compute_depths
from .region_groups import group_regions


@dataclass(frozen=True, eq=False)
class Panel:
    """One sign in one frame."""

    polygon: np.ndarray
    """The convex outline in frame pixels: float32 of shape (n, 2), clockwise from the top left.

    A rectangular panel has 4 corners; a disc, a shield or an octagon has more.
    """
    line_indices: list[int]
    """The indices of the sign's lines, in reading order."""
    arrows: list[Arrow]
    is_outlined: bool
    """False if no panel is visible, and `polygon` is the box of the only line."""


class PanelFinder:
    """Finds signs. It keeps no state between frames, and threads may share it."""

    def __init__(self) -> None:
        """Load the arrow model and compile the kernels, so that the first frame is not delayed."""
        self._arrow_classifier = ArrowClassifier()
        with log_compilation():
            self.find_panels(*_create_warm_up_frame())

    def find_panels(self, image: np.ndarray, lines: Sequence[TextLine]) -> list[Panel]:
        """Group `lines` into panels, ordered by their lowest line index.

        `image` is uint8 of shape (height, width, 1, 3 or 4), in BGR order. Every line is in
        exactly one panel.
        """
        if not lines:
            return []
        pixels = create_pixel_view(image)
        boxes = np.array([line.polygon for line in lines], np.float64)
        centres = (boxes[:, 0] + boxes[:, 2]) / 2
        panels = []
        is_free = np.ones(len(lines), bool)
        for outline, regions in group_regions(pixels, boxes, centres):
            indices = np.flatnonzero(is_free & (compute_depths(outline, centres) > 0))
            if len(indices):
                is_free[indices] = False
                order = indices[sort_reading_order(boxes[indices])].tolist()
                arrows = self._arrow_classifier.find_arrows(pixels, regions, boxes[indices])
                panels.append(Panel(outline.astype(np.float32), order, arrows, True))
        for index in np.flatnonzero(is_free).tolist():
            panels.append(Panel(boxes[index].astype(np.float32), [index], [], False))
        return sorted(panels, key=lambda panel: min(panel.line_indices))


def _create_warm_up_frame() -> tuple[np.ndarray, list[TextLine]]:
    """Two stacked panels with a short line and a symbol, which call every kernel."""
    image = np.zeros((110, 90, 1), np.uint8)
    image[10:60, 10:80] = image[63:100, 10:80] = 200
    image[20:30, 24:40:4] = image[40:50, 50:60] = 0
    return image, [TextLine(np.array([(20, 18), (44, 18), (44, 32), (20, 32)], np.float32), 1.0)]
