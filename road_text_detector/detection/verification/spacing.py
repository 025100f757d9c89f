"""Joins the letters of a widely spaced word, which the strip network reports one by one."""

from __future__ import annotations

import numpy as np

from ...nn.jit import float64, kernel
from ..box_grid import find_intersecting_boxes
from ..characters.table import concatenate_rows
from ..nms import NO_LINE, build_line_grid, find_covering_lines, suppress_non_maxima

_MIN_LETTER_COUNT = 3
_MIN_LETTER_SCORE = 0.02
_MAX_LETTER_ASPECT = 1.5
_MAX_PITCH = 4.6
"""Between the centres of two letters, in line heights."""
_MAX_SLOPE = 0.15
_MIN_HEIGHT_RATIO = 0.8


def join_spaced_letters(rows: np.ndarray) -> np.ndarray:
    """Append a line for each horizontal row of single letters. The final NMS removes the letters.

    The line and its letters get the letters' mean score, so a row passes the threshold as a whole.
    """
    is_letter = rows["length"] < _MAX_LETTER_ASPECT * rows["height"]
    (letters,) = (is_letter & (rows["score"] >= _MIN_LETTER_SCORE)).nonzero()
    if len(letters) < _MIN_LETTER_COUNT:
        return rows
    distinct = letters[suppress_non_maxima(rows.take(letters), rows["score"][letters], 0.5)]
    distinct = rows.take(distinct[rows["x"][distinct].argsort(kind="stable")])
    words = distinct.compress(merge_letters(distinct) >= _MIN_LETTER_COUNT)
    word_indices = find_covering_lines(rows, words, 0.5)
    is_covered = is_letter & (word_indices != NO_LINE)
    rows["score"][is_covered] = words["score"][word_indices[is_covered]]
    return concatenate_rows([rows, words])


@kernel
def merge_letters(rows: np.ndarray) -> np.ndarray:
    """Replace the first letter of each word in the LINE `rows`, sorted by x, by the whole word.

    Returns each word's letter count at the index of its first letter, and 0 elsewhere.
    """
    grid, neighbours = build_line_grid(rows), np.empty(len(rows), np.int64)
    first_letters, last_letters = np.arange(len(rows)), np.arange(len(rows))
    counts, score_sums = np.zeros(len(rows), np.int64), np.zeros(len(rows))
    max_heights = np.zeros(len(rows))
    for i in range(len(rows)):
        a, first, following = rows[i], first_letters[i], len(rows)
        counts[first], score_sums[first] = counts[first] + 1, score_sums[first] + a.score
        last_letters[first], max_heights[first] = i, max(max_heights[first], a.height)
        pitch = _MAX_PITCH * a.height
        query = float64(a.x), a.y - _MAX_SLOPE * pitch, a.x + pitch, a.y + _MAX_SLOPE * pitch
        for j in neighbours[: find_intersecting_boxes(grid, query, neighbours)]:
            b = rows[j]
            is_alike = (a.bright == b.bright or a.channel != b.channel) and (
                min(a.height, b.height) > _MIN_HEIGHT_RATIO * max(a.height, b.height)
            )
            if is_alike and b.x - a.x <= pitch and abs(b.y - a.y) < _MAX_SLOPE * (b.x - a.x):
                following = min(following, j)
        if following < len(rows):
            first_letters[following] = first
    for i in range(len(rows)):
        if counts[i] >= _MIN_LETTER_COUNT:
            word, last = rows[i], rows[last_letters[i]]
            dx, dy = last.x - word.x, last.y - word.y
            word.x, word.y, word.angle = word.x + dx / 2, word.y + dy / 2, np.arctan2(dy, dx)
            word.length = np.hypot(dx, dy) + max(word.length, last.length)
            word.height, word.score = max_heights[i], score_sums[i] / counts[i]
            word.proposal, word.is_known = NO_LINE, 0
    return counts
