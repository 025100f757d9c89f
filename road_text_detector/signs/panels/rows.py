"""A second search of a sign's panel for rows of text that the detector has missed.

On a panel's plain ground, a row is a band of vertical edges. That holds also where blur has merged
the letters, so that they form no regions. Reading rejects the symbols that it also finds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ...geometry import Box
from ...recognition.network_layout import resample_luma
from ...results import TextLine

_LINE_HEIGHT = 16
"""In pixels: a panel is scaled so that its smallest known line has this height."""
_MAX_SIDES = (40 * _LINE_HEIGHT, 20 * _LINE_HEIGHT)
_BORDER_WIDTH, _WORD_GAP, _MIN_LENGTH = 4, 21, 9
_MIN_HEIGHT, _MAX_HEIGHT = 6, 48
"""These five are in pixels of the scaled panel."""
_MIN_EDGE_STRENGTH = 0.3
"""As a fraction of that of the known line."""
_MIN_ROW_LEVEL = 0.55
"""A row of text ends where its edges fall below this fraction of their peak."""
_MIN_ASPECT = 2.0
"""Most shorter rows are arrows and pictograms."""
_MARGIN = 0.15
"""In heights of the row, as the detector's boxes have it."""
_MAX_KNOWN_FRACTION = 0.8
"""A row is new unless a known line spans this fraction of its length."""
_MAX_ROW_COUNT = 8
_SCORE = 0.5


def find_missed_rows(
    image: np.ndarray, outline: np.ndarray, lines: Sequence[TextLine]
) -> list[TextLine]:
    """The rows inside `outline` that are not among its known `lines`, or that extend one."""
    anchor = max(lines, key=lambda line: line.size[0])
    if anchor.is_vertical:
        return []
    # Points are x + yj. Multiplication by `step` maps the scaled, upright panel to the frame.
    step = np.exp(-1j * anchor.theta) * max(min(min(x.size) for x in lines), 4) / _LINE_HEIGHT
    bounds = Box.enclose_polygon(_split_points(outline @ (1, 1j) / step))
    origin, size = complex(bounds.left, bounds.top), (int(bounds.width), int(bounds.height))
    if min(size) < _LINE_HEIGHT or size[0] > _MAX_SIDES[0] or size[1] > _MAX_SIDES[1]:
        return []

    def map_to_panel(polygon: np.ndarray) -> np.ndarray:
        return _split_points(polygon @ (1, 1j) / step - origin)

    def map_to_frame(box: Box) -> np.ndarray:
        corners = np.take(np.array(box), [[0, 1], [2, 1], [2, 3], [0, 3]])
        return _split_points((corners @ (1, 1j) + origin) * step)

    pixels = resample_luma(image, map_to_frame(Box(0, 0, *size)), size)
    edges = _measure_edges(pixels, map_to_panel(outline))
    known = [Box.enclose_polygon(map_to_panel(line.polygon)) for line in lines]
    rows = [
        row
        for row in _find_rows(edges, known[lines.index(anchor)])
        if not any(_is_spanned(row, box) for box in known)
    ]
    rows.sort(key=lambda row: -row.width)
    return [
        TextLine(map_to_frame(row), _SCORE, axis=anchor.theta, polarity=anchor.polarity)
        for row in rows[:_MAX_ROW_COUNT]
    ]


def _split_points(points: np.ndarray) -> np.ndarray:
    return np.c_[points.real, points.imag].astype(np.float32)


def _measure_edges(grey: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """The strength of vertical edges, as float32, without those of the border and of poles."""
    edges = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0))
    long_edges = cv2.morphologyEx(
        cv2.dilate(edges, np.ones((1, 3), np.uint8)),
        cv2.MORPH_OPEN,
        np.ones((2 * _LINE_HEIGHT, 1), np.uint8),
    )
    corners = outline.round().astype(np.int32)
    mask = cv2.fillConvexPoly(np.zeros_like(grey), corners, (1,))
    cv2.polylines(mask, [corners], True, (0,), 2 * _BORDER_WIDTH)
    return (edges - long_edges).clip(0) * mask


def _find_rows(edges: np.ndarray, anchor: Box) -> Iterator[Box]:
    bands = cv2.blur(edges, (_MIN_LENGTH, 1))
    left, top, right, bottom = (max(round(value), 0) for value in anchor)
    reference = bands[top:bottom, left:right]
    if not reference.size:
        return
    threshold = _MIN_EDGE_STRENGTH * reference.mean(axis=1).max()
    # The median of a panel is its noise, since most of it is plain ground.
    mask: np.ndarray = (bands > max(threshold, 2 * np.median(bands[::2, ::4]))).astype(np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    gap = np.ones((1, _WORD_GAP), np.uint8)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, gap))
    for label, (x, y, width, height, _) in enumerate(statistics[1:].tolist(), 1):
        window = slice(y, y + height), slice(x, x + width)
        strengths = bands[window] * (mask[window] & (labels[window] == label))
        for start, stop in _split_profile(strengths.sum(axis=1)):
            yield from _list_runs(strengths[start:stop], x, y + start)


def _split_profile(profile: np.ndarray) -> Iterator[tuple[int, int]]:
    """The start and stop of each peak of `profile`, at _MIN_ROW_LEVEL of its height."""
    remaining = profile.copy()
    while (peak := remaining.max()) > 0.15 * profile.max():
        index = int(remaining.argmax())
        is_low = np.r_[True, remaining < _MIN_ROW_LEVEL * peak, True]
        start, stop = index - is_low[index::-1].argmax(), index + is_low[index + 1 :].argmax()
        remaining[max(start - 2, 0) : stop + 2] = 0
        if _MIN_HEIGHT <= stop - start <= _MAX_HEIGHT:
            yield int(start), int(stop)


def _list_runs(strengths: np.ndarray, left: int, top: int) -> Iterator[Box]:
    """The boxes of a row's stretches of edges, which are more than a word gap apart."""
    height = len(strengths)
    (columns,) = (np.count_nonzero(strengths, axis=0) > 0.5 * height).nonzero()
    margin = _MARGIN * height + 1
    for run in np.split(columns + left, np.flatnonzero(np.diff(columns) > _WORD_GAP) + 1):
        if len(run) >= _MIN_LENGTH and run[-1] - run[0] >= _MIN_ASPECT * height:
            yield Box(float(run[0]), top - margin, float(run[-1] + 1), top + height + margin)


def _is_spanned(row: Box, known: Box) -> bool:
    """Whether `row` overlaps the line `known`, and adds little to its length."""
    length = min(row.right, known.right) - max(row.left, known.left)
    overlap = min(row.bottom, known.bottom) - max(row.top, known.top)
    is_short = row.width - length < 0.7 * known.height or length > _MAX_KNOWN_FRACTION * row.width
    return overlap > 0.4 * row.height and length > 0 and is_short
