"""The line table: rotated, optionally curved boxes with their features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...nn.jit import kernel
from ..characters.table import concatenate_rows

LINE = np.dtype(
    [
        ("x", np.float32),  # the centre, in frame pixels
        ("y", np.float32),
        ("angle", np.float32),  # the baseline's, in radians, clockwise in the image
        ("length", np.float32),
        ("height", np.float32),
        ("bend", np.float32),  # the sagitta in pixels, positive if the ends lie below the centre
        ("score", np.float32),
        ("channel", np.int16),
        ("bright", np.int16),
        ("is_known", np.int32),  # 1 if it was followed from the previous frame
        ("margin", np.float32),  # the pixels that the box includes on each side of the text
        ("proposal", np.int32),  # the index of the verifier's input from which it was refined
    ]
)


class Lines(NamedTuple):
    rows: np.ndarray  # LINE
    features: np.ndarray  # float32, a row per line: the inputs of the next classifier

    def select_rows(self, indices: np.ndarray) -> Lines:
        return Lines(self.rows.take(indices), self.features.take(indices, axis=0))


def concatenate_lines(parts: Sequence[Lines]) -> Lines:
    if len(parts) == 1:
        return parts[0]
    return Lines(
        concatenate_rows([part.rows for part in parts]),
        np.concatenate([part.features for part in parts]),
    )


@kernel
def compute_corners(rows: np.ndarray) -> np.ndarray:
    """Return float32 (len(rows), 4, 2): each box's corners, clockwise from the top left."""
    corners = np.empty((len(rows), 4, 2), np.float32)
    for i in range(len(rows)):
        row = rows[i]
        quarter_turns = np.rint(row.angle / (np.pi / 2))
        angle = row.angle - quarter_turns * (np.pi / 2)
        width, height = row.length, row.height + abs(row.bend)
        if quarter_turns % 2:
            width, height = height, width
        x, y = row.x - row.bend / 2 * np.sin(row.angle), row.y + row.bend / 2 * np.cos(row.angle)
        for k in range(4):
            u, v = width * (0.5 if 0 < k < 3 else -0.5), height * (0.5 if k > 1 else -0.5)
            corners[i, k, 0] = x + u * np.cos(angle) - v * np.sin(angle)
            corners[i, k, 1] = y + u * np.sin(angle) + v * np.cos(angle)
    return corners
