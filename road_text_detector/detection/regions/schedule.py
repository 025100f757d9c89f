"""Divides the search of a frame into parts of about equal cost, one for each frame of a stream."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from .finder import Tile

_FINEST_COST = Fraction(4, 5)
"""The fraction of a whole search's time that the finest plane takes, in both polarities."""
_FOCUS_REACH = 0.11
_OVERLAP = 16
"""The columns by which a tile extends beyond its part, so that a character on the cut is whole."""


class SearchPart(NamedTuple):
    number: int = 0
    part_count: int = 1
    is_halved: bool = False
    """Whether to search only the finest layers, at half their resolution."""
    focus: float | None = None
    """The centre of the only columns to search in the finest layers, as a fraction of all."""
    row_fraction: float = 1.0
    """Of the frame's height, from the top."""
    has_local_threshold: bool = False
    """Whether the gate adapts to each block, which makes up for searching less often."""


WHOLE_SEARCH = SearchPart()


def select_tiles(tiles: list[Tile], part: SearchPart) -> list[Tile]:
    """Return the tiles of `part`. `tiles` starts with both polarities of the finest plane.

    The costs of the layers are laid end to end on [0, 1), of which a part takes an equal interval.
    The finest layers are cut into columns: each has sky, horizon and road, so its cost and its
    gate's threshold resemble the whole frame's. The coarse layers of one channel and polarity stay
    together, since their characters are grouped together.
    """
    if part.focus is not None:
        centre, reach = (round(x * len(tiles[0].columns)) for x in (part.focus, _FOCUS_REACH))
        columns = tiles[0].columns[max(centre - reach - 1, 0) : centre + reach + 1]
        return [tile._replace(columns=columns) for tile in tiles[:2]]
    start, stop = (Fraction(part.number + i, part.part_count) for i in range(2))
    finest_end, selected = _FINEST_COST, []
    if part.part_count > 2:  # a boundary inside a part would add a narrow tile to it
        finest_end = Fraction(round(_FINEST_COST * part.part_count), part.part_count)
    for index, tile in enumerate(tiles[:2]):
        low, high = (len(tile.columns) * (2 * x / finest_end - index) for x in (start, stop))
        if high > 0 and low < len(tile.columns):
            columns = tile.columns[max(math.floor(low) - _OVERLAP, 0) : math.ceil(high) + _OVERLAP]
            selected.append(tile._replace(columns=columns))
    for tile in tiles[2:]:
        position = 0.9 if tile.layer.channel else 0.6 if tile.layer.bright else 0.2
        if start <= finest_end + position * (1 - finest_end) < stop:
            selected.append(tile)
    # Without coarse layers, a part may be empty. The stages need one tile for their empty tables.
    return selected or [tiles[0]._replace(columns=range(1))]
