"""A search of the whole frame for the red rings of speed limit signs.

The digits on a small or dark disc merge with its ring, so the line detector misses many of them.
A ring only proposes a line: it is reported if the recogniser reads a speed value in it.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..nn.jit import compile_without_refcounts, float32, inlined, int32, kernel, uint16, uint64
from ..results import TextLine

_RADII = np.array([4.6, 5.5, 6.5, 7.7])
"""Of the ring's centre line, in pixels of a plane. The first plane is half the frame's size."""
_OCTAVE_COUNT = 4
_BORDER = 12
_MIN_CONTRAST = 3
_MIN_SCORE = 6.0
_MAX_RINGS = 6
_REACH_RADII = 4
"""The search needs up to 2.6 radii around a ring. The rest allows for its motion."""
_MAX_CANDIDATES = 4096
_DIGIT_BOX = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.65, 0.52)
_RAY_COUNT = 16
_ANGLES = np.arange(_RAY_COUNT).reshape(4, 4).T.ravel() * 2 * np.pi / _RAY_COUNT
_SAMPLES = _RADII[:, None, None] * np.exp(1j * _ANGLES)[:, None] * (0.5, 1, 1.48)
_SAMPLE_COLUMNS, _SAMPLE_ROWS = np.floor([_SAMPLES.real + 0.5, _SAMPLES.imag + 0.5]).astype(int)
_NOISE_OFFSET = 80.0
"""Added to a sum of eight samples, so that the noise of black pixels is not red."""


class Ring(NamedTuple):
    x: float
    y: float
    radius: float
    """Of the ring's centre line, in frame pixels."""
    score: float

    def make_line(self) -> TextLine:
        """The box in which a speed limit has its digits."""
        polygon = (self.x, self.y) + self.radius * _DIGIT_BOX
        return TextLine(
            polygon.astype(np.float32), self.score / (self.score + _MIN_SCORE), axis=0.0
        )

    def encloses_line(self, line: TextLine) -> bool:
        return (
            math.dist(line.centre, (self.x, self.y)) < self.radius
            and max(line.size) < 3 * self.radius
        )


class RingFollower:
    """Finds the rings of a stream. Between two whole searches, it looks only near known ones."""

    def __init__(self) -> None:
        self._known: list[Ring] = []

    def find_rings(self, image: np.ndarray, is_whole_search: bool) -> list[Ring]:
        if is_whole_search:
            self._known = find_rings(image)
            return list(self._known)
        rings: list[Ring] = []
        for index, known in enumerate(self._known):
            ring = _follow_ring(image, known)
            if ring and all(math.dist(ring[:2], x[:2]) > x.radius for x in rings):
                self._known[index] = ring
                rings.append(ring)
        return rings

    def discard_rings(self, rings: Collection[Ring]) -> None:
        """Stop following `rings`, which are from the latest result."""
        self._known = [ring for ring in self._known if ring not in rings]


def find_rings(image: np.ndarray) -> list[Ring]:
    """The most distinct red rings of a uint8 `image` of shape (height, width, channels)."""
    if image.shape[2] < 3:
        return []
    pixels = np.ascontiguousarray(image).reshape(len(image), -1)
    pixels.flags.writeable = False  # one compiled form then serves read-only input too
    plane, candidates = _compute_redness(pixels, image.shape[1]), []
    for octave in range(_OCTAVE_COUNT):
        scale = 2 << octave
        for x, y, radius, score in _search_plane(plane).tolist():
            candidates.append(Ring((x + 0.5) * scale, (y + 0.5) * scale, radius * scale, score))
        plane = _halve_plane(plane)
    rings: list[Ring] = []
    candidates.sort(key=lambda ring: -ring.score)
    while candidates and len(rings) < _MAX_RINGS:
        best = candidates[0]
        is_near = [
            abs(complex(c.x - best.x, c.y - best.y)) < max(best.radius, c.radius)
            for c in candidates
        ]
        cluster = np.array(
            [
                c
                for c, near in zip(candidates, is_near, strict=True)
                if near and c.score > 0.7 * best.score
            ]
        )
        x, y, radius, _ = np.average(
            cluster, axis=0, weights=cluster[:, 3] - 0.69 * best.score
        ).tolist()
        rings.append(Ring(x, y, radius, best.score))
        candidates = [c for c, near in zip(candidates, is_near, strict=True) if not near]
    return rings


def _follow_ring(image: np.ndarray, ring: Ring) -> Ring | None:
    """The nearest ring in the surroundings of `ring`, which is from an earlier frame."""
    reach = _REACH_RADII * ring.radius + _BORDER
    left, top = (max(int(value - reach), 0) for value in (ring.x, ring.y))
    rings = find_rings(image[top : int(ring.y + reach), left : int(ring.x + reach)])
    moved = (x._replace(x=x.x + left, y=x.y + top) for x in rings)
    return min(moved, key=lambda x: math.dist(x[:2], ring[:2]), default=None)


@kernel
def _compute_redness(rows: np.ndarray, width: int) -> np.ndarray:
    """About 128 + 100 ln(red / green) of each 2×2 block, which is independent of the exposure.

    `rows` is the uint8 frame, of shape (height, `width` * channels). The result is uint8 too.
    """
    redness = np.empty((len(rows) // 2, width // 2), np.uint8)
    for y in range(len(redness)):
        # The loop vectorises only if its stride is a constant.
        if rows.shape[1] == 3 * width:
            _compute_row_redness(rows[2 * y], rows[2 * y + 1], uint64(3), redness[y])
        else:
            _compute_row_redness(rows[2 * y], rows[2 * y + 1], uint64(4), redness[y])
    return redness


@inlined
def _compute_row_redness(
    upper: np.ndarray, lower: np.ndarray, depth: uint64, out: np.ndarray
) -> None:
    for x in range(uint64(len(out))):
        a = uint64(2) * depth * x + uint64(1)
        b, c, d = a + depth, a + uint64(1), a + depth + uint64(1)
        green = float32(uint16(upper[a] + upper[b] + lower[a] + lower[b]))
        red = float32(uint16(upper[c] + upper[d] + lower[c] + lower[d]))
        value = float32(128.5) + float32(200) * (red - green) / (
            red + green + float32(_NOISE_OFFSET)
        )
        out[x] = int32(min(max(value, float32(0)), float32(255)))


@kernel
def _halve_plane(plane: np.ndarray) -> np.ndarray:
    half = np.empty((plane.shape[0] // 2, plane.shape[1] // 2), np.uint8)
    for y in range(len(half)):
        upper, lower, out = plane[2 * y], plane[2 * y + 1], half[y]
        for x in range(len(out)):
            out[x] = (
                np.uint16(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2)
                >> 2
            )
    return half


@kernel
def _search_plane(plane: np.ndarray) -> np.ndarray:
    """Rows of x, y, radius and score, in pixels of the uint8 redness `plane`."""
    height, width = plane.shape
    rings, count = np.empty((_MAX_CANDIDATES, 4)), 0
    column_count = max(width - 2 * _BORDER, 0)
    words = np.zeros((column_count + 7) // 8, np.uint64)
    passes, pixels = words.view(np.uint8), plane.ravel()
    offsets = _SAMPLE_ROWS * width + _SAMPLE_COLUMNS
    for y in range(_BORDER, height - _BORDER):
        for index, radius in enumerate(_RADII):
            # A vectorised first test: eight points on the circle are redder than its centre.
            r, d = int(radius + 0.5), int(0.707 * radius + 0.5)
            centre = plane[y, _BORDER:]
            left, right = plane[y, _BORDER - r :], plane[y, _BORDER + r :]
            top, bottom = plane[y - r, _BORDER:], plane[y + r, _BORDER:]
            top_left, top_right = plane[y - d, _BORDER - d :], plane[y - d, _BORDER + d :]
            bottom_left, bottom_right = plane[y + d, _BORDER - d :], plane[y + d, _BORDER + d :]
            for x in range(column_count):
                axes = min(min(left[x], right[x]), min(top[x], bottom[x]))
                diagonals = min(
                    min(top_left[x], top_right[x]), min(bottom_left[x], bottom_right[x])
                )
                passes[x] = np.int16(min(axes, diagonals)) - np.int16(centre[x]) >= _MIN_CONTRAST
            for word in range(len(words)):  # few pass, so eight are tested at a time
                for x in range(8 * word, 8 * word + 8 * (words[word] != 0)):
                    if not passes[x] or count == _MAX_CANDIDATES:
                        continue
                    score = _score_ring(pixels, y * width + x + _BORDER, offsets[index])
                    if score >= _MIN_SCORE:
                        rings[count, 0], rings[count, 1] = x + _BORDER, y
                        rings[count, 2], rings[count, 3] = radius, score
                        count += 1
    return rings[:count]


@compile_without_refcounts
def _score_ring(pixels: np.ndarray, centre: int, offsets: np.ndarray) -> float:
    """By how much the circle is redder than both its sides: the mean less the deviation.

    `offsets` has a row for each ray: those from `centre` of its inside, ring and outside samples.
    """
    total = squares = int32(0)
    for ray in range(_RAY_COUNT):
        if ray % 4 == 0 and total < ray * _MIN_SCORE / 2:
            return 0.0  # most candidates fail on the first four rays, which are evenly spread
        inside = pixels[uint64(centre + offsets[ray, 0])]
        outside = pixels[uint64(centre + offsets[ray, 2])]
        contrast = int32(pixels[uint64(centre + offsets[ray, 1])]) - int32(max(inside, outside))
        total, squares = total + contrast, squares + contrast * contrast
    mean = total / _RAY_COUNT
    return mean - 0.7 * np.sqrt(max(squares / _RAY_COUNT - mean * mean, 0.0))
