"""Converts verified LINE rows to results: thresholds, the final NMS, axis and polarity."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from ..config import Config
from ..results import TextLine
from .grouping.lines import compute_corners
from .nms import suppress_non_maxima
from .regions.pyramid import GREY, HUE, Pyramid

_MAX_OVERLAP = 0.4
"""The NMS threshold, as a fraction of the smaller line's area."""
_MAX_GROWTH = 3.0
_MIN_GREY_CONTRAST = 12
"""Text with less contrast than this, in grey levels, differs from its background only in hue."""
_BOX_GRID = np.add.outer(np.linspace(-0.5, 0.5, 64), 1j * np.linspace(-0.5, 0.5, 8)).ravel()


def remove_merged_lines(rows: np.ndarray, proposals: np.ndarray) -> np.ndarray:
    """Remove each known line that has grown abruptly: it is passing in front of other text."""
    has_grown = rows["length"] > _MAX_GROWTH * proposals["length"][rows["proposal"]]
    return rows.compress(~has_grown | (rows["is_known"] == 0))


def select_lines(rows: np.ndarray, config: Config) -> np.ndarray:
    """Return the rows that pass the height and score thresholds and NMS, from top to bottom."""
    if not len(rows):
        return rows
    text, min_score = config.text, config.verifier.threshold if config.verifier.enabled else 0
    in_range = (rows["height"] >= text.min_height) & (rows["height"] <= text.max_height)
    rows = rows.compress(in_range & (rows["score"] >= min_score))
    if len(rows) < 2:
        return rows
    rows = rows.take(np.lexsort((rows["x"], rows["y"])))
    # NMS priority is score × length^0.1, so a full line suppresses its fragments.
    priority = rows["score"] * rows["length"] ** 0.1
    return rows.take(np.sort(suppress_non_maxima(rows, priority, _MAX_OVERLAP)))


def build_text_lines(rows: np.ndarray, pyramid: Pyramid, origin: tuple[int, int]) -> list[TextLine]:
    """Convert `rows` to frame coordinates. `origin` is the ROI's left and top, in pixels."""
    if not len(rows):
        return []
    polygons = compute_corners(rows) + np.array(origin, np.float32)
    return [
        TextLine(
            polygon,
            float(row["score"]),
            axis=math.remainder(0.0 - float(row["angle"]), math.pi),
            polarity=_find_polarity(row, pyramid),
        )
        for polygon, row in zip(polygons, rows, strict=True)
    ]


def _find_polarity(row: np.void, pyramid: Pyramid) -> Literal["dark", "bright"] | None:
    if row["channel"] == GREY:
        return "bright" if row["bright"] else "dark"
    contrast = _measure_grey_contrast(row, pyramid)
    if abs(contrast) < _MIN_GREY_CONTRAST:
        return None
    return "bright" if contrast > 0 else "dark"


def _measure_grey_contrast(row: np.void, pyramid: Pyramid) -> float:
    """Return foreground minus background grey for a line that was found in the hue channel."""
    grey, hue = pyramid.get_plane(GREY, 1), pyramid.get_plane(HUE, 1)
    offsets = _BOX_GRID.real * row["length"] + 1j * _BOX_GRID.imag * row["height"]
    points = (row["x"] + 1j * row["y"] + offsets * np.exp(1j * row["angle"])) / 2
    x = points.real.astype(int).clip(0, hue.shape[1] - 1)
    y = points.imag.astype(int).clip(0, hue.shape[0] - 1)
    is_foreground = (hue[y, x] > hue[y, x].mean()) == row["bright"]
    if is_foreground.all() or not is_foreground.any():
        return 0.0
    return float(grey[y, x][is_foreground].mean() - grey[y, x][~is_foreground].mean())
