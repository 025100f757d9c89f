"""The upright layout of a sign, from the direction in which its text reads."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...enumerations import DIRECTIONS
from ...geometry import Box
from ...signs.reading_order import sort_reading_order
from ..lines.history import LineState
from .snapshots import ArrowSnapshot, SignLayout


def arrange_sign(
    box: Box,
    states: Sequence[LineState],
    polygons: Sequence[np.ndarray],
    arrows: Sequence[ArrowSnapshot],
) -> tuple[list[int], SignLayout]:
    """The indices of the lines in reading order, and the layout. `polygons` are the lines'."""
    counts = {x.line.is_vertical + 2 * x.is_upside_down for x in states if x.vote.text}
    if quarter_turns := counts.pop() if len(counts) == 1 else 0:
        rotation = np.linalg.matrix_power([(0, -1), (1, 0)], quarter_turns)

        def rotate_box(box: Box) -> Box:
            return Box.enclose_polygon(np.reshape(box, (2, 2)) @ rotation)

        polygons = [np.roll(polygon, -quarter_turns, axis=0) @ rotation for polygon in polygons]
        box, arrows = (
            rotate_box(box),
            [
                ArrowSnapshot(
                    DIRECTIONS[DIRECTIONS.index(x.direction) - 2 * quarter_turns],
                    rotate_box(x.box),
                    rotate_box(x.region_box),
                )
                for x in arrows
            ],
        )
    order = sort_reading_order(polygons)
    return order, SignLayout(box, [Box.enclose_polygon(polygons[i]) for i in order], list(arrows))
