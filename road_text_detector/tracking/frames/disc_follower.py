"""The discs of a stream. Between two whole searches, only the known ones are looked for."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...signs.disc_search import REACH_RADII, Disc, find_discs, follow_disc

_SEARCH_PERIOD_S = 0.39
"""A disc is in view for seconds."""


class DiscFollower:
    def __init__(self) -> None:
        self._known: list[Disc] = []
        self._search_time_s = -math.inf

    def is_search_due(self, time_s: float) -> bool:
        return time_s - self._search_time_s >= _SEARCH_PERIOD_S

    def search_discs(
        self,
        image: np.ndarray,
        row_count: int,
        time_s: float,
        select_discs: Callable[[list[Disc]], list[Disc]],
    ) -> list[Disc]:
        """Search `row_count` rows and those of the known discs. `select_discs` verifies them."""
        row_count = max([row_count, *(int(x.y + REACH_RADII * x.radius) for x in self._known)])
        self._known, self._search_time_s = select_discs(find_discs(image[:row_count])), time_s
        return list(self._known)

    def follow_discs(self, image: np.ndarray) -> list[Disc]:
        discs: list[Disc] = []
        for index, known in enumerate(self._known):
            disc = follow_disc(image, known)
            if disc and all(math.dist(disc[:2], x[:2]) > x.radius for x in discs):
                self._known[index] = disc
                discs.append(disc)
        return discs
