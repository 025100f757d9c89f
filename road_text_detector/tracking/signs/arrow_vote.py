"""The arrows of one sign, by a vote over its views."""

from __future__ import annotations

from collections.abc import Sequence

from ...enumerations import DIRECTIONS, Direction
from ...geometry import Box, Similarity
from ...signs.arrows import Arrow
from .snapshots import ArrowSnapshot

_DECAY = 0.9


class ArrowVote:
    """Positions are relative to the sign's first frame."""

    def __init__(self) -> None:
        self._weights: dict[Direction, float] = {}
        self._total_weight = 0.0
        self._latest: dict[Direction, list[ArrowSnapshot]] = {}

    def add_view(self, arrows: Sequence[Arrow], weight: float, to_first: Similarity) -> None:
        self._weights = {direction: _DECAY * total for direction, total in self._weights.items()}
        self._total_weight = _DECAY * self._total_weight + weight
        snapshots = [ArrowSnapshot(x.direction, Box(*x.box), Box(*x.region_box)) for x in arrows]
        for direction in {arrow.direction for arrow in arrows}:
            self._weights[direction] = self._weights.get(direction, 0) + weight
            self._latest[direction] = [
                _move_arrow(x, to_first) for x in snapshots if x.direction == direction
            ]

    def list_arrows(self, from_first: Similarity) -> list[ArrowSnapshot]:
        """Those whose direction most views show, in the order of `DIRECTIONS`."""
        return [
            _move_arrow(arrow, from_first)
            for direction in DIRECTIONS
            if 2 * self._weights.get(direction, -1) >= self._total_weight
            for arrow in self._latest[direction]
        ]


def _move_arrow(arrow: ArrowSnapshot, transform: Similarity) -> ArrowSnapshot:
    direction, box, region_box = arrow
    return ArrowSnapshot(
        direction, box.apply_transform(transform), region_box.apply_transform(transform)
    )
