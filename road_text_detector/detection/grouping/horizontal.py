"""Stage 3 of `hsw`: one ray to the right of each character, with a length relative to its width."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...nn.jit import kernel
from ...nn.model import Model
from ..characters.table import Characters
from .lines import LINE, Lines
from .union_find import Groups, find_groups


@kernel
def _cast_rays_right(rows: np.ndarray, labels: np.ndarray, max_distance: float) -> np.ndarray:
    """Return int64 (n, 2) indices into the CHARACTER `rows`: each ray's source and first hit.

    `labels` is an int32 image of row index + 1, with a 1-pixel border. `max_distance` is in widths
    of the narrower character.
    """
    pairs, count = np.empty((len(rows), 2), np.int64), 0
    for i in range(len(rows)):
        start, y = int(rows[i].x + rows[i].width / 2) + 1, int(rows[i].y) + 1
        for x in range(start, min(start + int(max_distance * rows[i].width) + 1, labels.shape[1])):
            if labels[y, x]:
                hit = labels[y, x] - 1
                if x - start <= max_distance * min(rows[i].width, rows[hit].width):
                    pairs[count, 0], pairs[count, 1] = i, hit
                    count += 1
                break
    return pairs[:count]


def fit_horizontal_lines(characters: Characters, groups: Groups) -> Lines:
    """Return each group's axis-aligned box, with its mean HSW, aspect ratio and occupancy."""
    members, start_indices = characters.rows[groups.members], groups.starts[:-1]
    rows, sizes = np.zeros(len(start_indices), LINE), np.diff(groups.starts)
    for centre, side, extent in (("x", "width", "length"), ("y", "height", "height")):
        low = np.minimum.reduceat(members[centre] - members[side] / 2, start_indices)
        high = np.maximum.reduceat(members[centre] + members[side] / 2, start_indices)
        rows[centre], rows[extent] = (low + high) / 2, high - low
    rows["score"] = np.add.reduceat(members["score"], start_indices) / sizes
    features = np.add.reduceat(characters.features[groups.members], start_indices) / sizes[:, None]
    features[:, -2] = rows["length"] / rows["height"]
    features[:, -1] = np.add.reduceat(members["area"], start_indices) / (
        rows["length"] * rows["height"]
    )
    return Lines(rows, features.astype(np.float32))


class HorizontalGrouper:
    def __init__(self, config: Config, model: Model) -> None:
        self._max_distance = float(config.grouping.max_distance)

    def group_characters(self, characters: Characters) -> Lines:
        assert characters.labels is not None
        pairs = _cast_rays_right(characters.rows, characters.labels, self._max_distance)
        groups = find_groups(len(characters.rows), pairs, np.ones(len(pairs)), (0.5,), min_size=2)
        return fit_horizontal_lines(characters, groups)
