"""A search of the whole frame for red rings, and for discs with a diagonal bar.

The digits on a small or dark disc merge with its ring, so the line detector misses many of them,
and the disc that ends all limits has no text. A disc only proposes a line, which the recogniser
and the category model verify.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..nn.intrinsics import (
    VECTOR_SIZE,
    ByteVector,
    add_bytes,
    broadcast_byte,
    count_leading_lanes,
    load_vector,
    select_greater,
    select_maximum,
    select_minimum,
    store_vector,
    subtract_bytes,
    xor_bytes,
)
from ..nn.jit import compile_without_refcounts, float32, inlined, int32, kernel, uint16, uint64
from ..results import TextLine

_RADII = np.array([4.6, 5.5, 6.5, 7.7])
"""Of the ring's centre line, in pixels of a plane. The first plane is half the frame's size."""
_OCTAVE_COUNT = 4
_BORDER = 12
_MIN_CONTRAST, _MIN_BAR_CONTRAST = 3, 8
_MIN_SCORE, _MIN_STRUCK_SCORE = 6.0, 12.0
_MAX_RINGS, _MAX_STRUCK = 6, 2
REACH_RADII = 4
"""The search needs up to 2.6 radii around a ring. The rest allows for its motion."""
_MAX_CANDIDATES = 4096
_DIGIT_BOX = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.65, 0.52)
_OUTLINE = np.exp(1j * np.radians(np.arange(-135, 225, 30)))
_OUTER_RADIUS = 1.15
_RAY_COUNT, _QUICK_RAY_COUNT = 16, 8
_MIN_QUICK_TOTAL = int(_QUICK_RAY_COUNT * _MIN_SCORE / 2)
_STEPS = np.arange(_RAY_COUNT).reshape(4, 4).T.ravel()
# Each pattern is for a ring, and then for a struck disc, whose bar rises to the right at 45°.
_RAYS = [
    np.exp(2j * np.pi * _STEPS / _RAY_COUNT)[:, None] * (0.5, 1, 1.48),
    np.exp(1j * np.radians(-10 + 110 / 7 * (_STEPS % 8) + 180 * (_STEPS // 8)))[:, None]
    * (1.0, 0.68, 1.3),
]
_PROBES = np.exp(1j * np.radians([-45, 135, 0, 45, 90, 180, 225, 270])) * [[1], [0.62]]


def _round_pattern(points: np.ndarray) -> np.ndarray:
    """The columns and the rows of the complex `points`, for each pattern and each of _RADII."""
    scaled = np.moveaxis(np.multiply.outer(_RADII, points), 0, 1)
    return np.floor([scaled.real + 0.5, scaled.imag + 0.5]).astype(int)


_RAY_COLUMNS, _RAY_ROWS = _round_pattern(np.array(_RAYS))
_PROBE_COLUMNS, _PROBE_ROWS = _round_pattern(_PROBES)
_BRIGHTNESS_GAIN = 5.5
_NOISE_OFFSET = 80.0
"""Added to a sum of eight samples, so that the noise of black pixels is not red."""


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    """Of the ring's centre line or the disc's edge, in frame pixels."""
    score: float
    is_struck: bool = False

    def make_line(self) -> TextLine:
        """The box in which a speed limit has its digits."""
        polygon = (self.x, self.y) + self.radius * _DIGIT_BOX
        return TextLine(
            polygon.astype(np.float32), self.score / (self.score + _MIN_SCORE), axis=0.0
        )

    def make_outline(self) -> np.ndarray:
        points = self.radius * (1 if self.is_struck else _OUTER_RADIUS) * _OUTLINE
        return (np.c_[points.real, points.imag] + (self.x, self.y)).astype(np.float32)

    def encloses_line(self, line: TextLine) -> bool:
        return (
            math.dist(line.centre, (self.x, self.y)) < self.radius
            and max(line.size) < 3 * self.radius
        )


def find_discs(image: np.ndarray, types: Sequence[bool] = (False, True)) -> list[Disc]:
    """The most distinct discs of a uint8 `image` of shape (height, width, channels).

    `types` are the values of `Disc.is_struck` to search for.
    """
    pixels = np.ascontiguousarray(image).reshape(len(image), -1)
    pixels.flags.writeable = False  # one compiled form then serves read-only input too
    planes = _compute_planes(pixels, image.shape[1])
    return [
        disc for is_struck in types for disc in _find_in_plane(planes[int(is_struck)], is_struck)
    ]


def _find_in_plane(plane: np.ndarray, is_struck: bool) -> list[Disc]:
    candidates = []
    for octave in range(_OCTAVE_COUNT):
        scale = 2 << octave
        for x, y, radius, score in _search_plane(plane, is_struck).tolist():
            candidates.append(Disc((x + 0.5) * scale, (y + 0.5) * scale, radius * scale, score))
        plane = _halve_plane(plane)
    discs: list[Disc] = []
    candidates.sort(key=lambda disc: -disc.score)
    while candidates and len(discs) < (_MAX_STRUCK if is_struck else _MAX_RINGS):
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
        x, y, radius, *_ = np.average(
            cluster, axis=0, weights=cluster[:, 3] - 0.69 * best.score
        ).tolist()
        discs.append(Disc(x, y, radius, best.score, is_struck))
        candidates = [c for c, near in zip(candidates, is_near, strict=True) if not near]
    return discs


def follow_disc(image: np.ndarray, disc: Disc) -> Disc | None:
    """The nearest disc of the same type around `disc`, which is from an earlier frame."""
    reach = REACH_RADII * disc.radius + _BORDER
    left, top = (max(int(value - reach), 0) for value in (disc.x, disc.y))
    window = image[top : int(disc.y + reach), left : int(disc.x + reach)]
    moved = (x._replace(x=x.x + left, y=x.y + top) for x in find_discs(window, [disc.is_struck]))
    return min(moved, key=lambda x: math.dist(x[:2], disc[:2]), default=None)


@kernel
def _compute_planes(rows: np.ndarray, width: int) -> np.ndarray:
    """Two uint8 planes of 2×2 blocks, in which contrasts depend little on the exposure.

    They are about 128 + 100 ln(red / green), and the square root of the brightness. `rows` is the
    uint8 frame, of shape (height, `width` * channels).
    """
    planes = np.empty((2, len(rows) // 2, width // 2), np.uint8)
    for y in range(planes.shape[1]):
        upper, lower, redness, brightness = rows[2 * y], rows[2 * y + 1], planes[0, y], planes[1, y]
        # The loop vectorises only if its stride is a constant.
        if rows.shape[1] == 3 * width:
            _compute_row(upper, lower, uint64(3), uint64(1), redness, brightness)
        elif rows.shape[1] == 4 * width:
            _compute_row(upper, lower, uint64(4), uint64(1), redness, brightness)
        else:
            _compute_row(upper, lower, uint64(1), uint64(0), redness, brightness)
    return planes


@inlined
def _compute_row(
    upper: np.ndarray,
    lower: np.ndarray,
    depth: uint64,
    channel_step: uint64,
    redness: np.ndarray,
    brightness: np.ndarray,
) -> None:
    for x in range(uint64(len(redness))):
        a = uint64(2) * depth * x + channel_step
        b, c, d = a + depth, a + channel_step, a + depth + channel_step
        green = float32(uint16(upper[a] + upper[b] + lower[a] + lower[b]))
        red = float32(uint16(upper[c] + upper[d] + lower[c] + lower[d]))
        total = red + green + float32(_NOISE_OFFSET)
        value = float32(128.5) + float32(200) * (red - green) / total
        redness[x] = int32(min(max(value, float32(0)), float32(255)))
        brightness[x] = int32(float32(_BRIGHTNESS_GAIN) * np.sqrt(total))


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
def _search_plane(plane: np.ndarray, is_struck: bool) -> np.ndarray:
    """Rows of x, y, radius and score, in pixels of the uint8 `plane`."""
    height, width = plane.shape
    discs, count = np.empty((_MAX_CANDIDATES, 4)), 0
    pixels, pattern = np.zeros(plane.size + VECTOR_SIZE, np.uint8), int(is_struck)
    for k, value in enumerate(plane.ravel()):  # the copy is padded for vector loads
        pixels[k] = value
    offsets = _RAY_ROWS[pattern] * width + _RAY_COLUMNS[pattern]
    probes = _PROBE_ROWS[pattern] * width + _PROBE_COLUMNS[pattern]
    passes = np.empty(VECTOR_SIZE, np.uint8)
    for y in range(_BORDER, height - _BORDER):
        for index in range(len(_RADII)):
            x = _BORDER
            while x < width - _BORDER:
                start = y * width
                x = _find_candidates(
                    pixels, start + x, start + width - _BORDER, probes[index], offsets[index],
                    is_struck, passes,
                ) - start  # fmt: skip
                for lane in range(min(VECTOR_SIZE, width - _BORDER - x)):
                    if not passes[lane] or count == _MAX_CANDIDATES:
                        continue
                    score = _score_rays(pixels, start + x + lane, offsets[index], is_struck)
                    if score >= (_MIN_STRUCK_SCORE if is_struck else _MIN_SCORE):
                        discs[count, 0], discs[count, 1] = x + lane, y
                        discs[count, 2], discs[count, 3] = _RADII[index], score
                        count += 1
                x += VECTOR_SIZE
    return discs[:count]


@compile_without_refcounts
def _find_candidates(
    pixels: np.ndarray,
    start: int,
    stop: int,
    probes: np.ndarray,
    offsets: np.ndarray,
    is_struck: bool,
    passes: np.ndarray,
) -> int:
    """Return the index of the next vector of centres of which one passes two quick tests.

    Its results are written to `passes`. The eight `probes` must exceed the centre, but on a struck
    disc the first two are on its bar. Then the first rays must have half of the minimum score.
    """
    for centre in range(start, stop, VECTOR_SIZE):
        low, high = load_vector(pixels, centre), broadcast_byte(255)
        for k in range(_PROBES.shape[1]):
            probe = load_vector(pixels, centre + probes[k])
            if is_struck and k < 2:
                low = select_maximum(low, probe)
            else:
                high = select_minimum(high, probe)
        min_contrast = _MIN_BAR_CONTRAST if is_struck else _MIN_CONTRAST
        is_candidate = select_greater(min_contrast, _subtract_clamped(high, low), 0, 255)
        if count_leading_lanes(xor_bytes(is_candidate, 255), 1) == VECTOR_SIZE:
            continue
        total = broadcast_byte(128)
        for ray in range(_QUICK_RAY_COUNT):
            first = load_vector(pixels, centre + offsets[ray, 0])
            second = load_vector(pixels, centre + offsets[ray, 2])
            low = select_minimum(first, second) if is_struck else select_maximum(first, second)
            high = load_vector(pixels, centre + offsets[ray, 1])
            total = add_bytes(total, select_minimum(_subtract_clamped(high, low), 15))
            total = subtract_bytes(total, select_minimum(_subtract_clamped(low, high), 15))
        is_candidate = select_greater(128 + _MIN_QUICK_TOTAL, total, 0, is_candidate)
        if count_leading_lanes(xor_bytes(is_candidate, 255), 1) < VECTOR_SIZE:
            store_vector(passes, 0, is_candidate)
            return centre
    return stop


@inlined
def _subtract_clamped(first: ByteVector, second: ByteVector) -> ByteVector:
    return subtract_bytes(select_maximum(first, second), second)


@compile_without_refcounts
def _score_rays(pixels: np.ndarray, centre: int, offsets: np.ndarray, is_struck: bool) -> float:
    """The contrast along each ray: the mean less the deviation.

    `offsets` has three samples for each ray, relative to `centre`. A ring is redder than both its
    sides, and a struck disc is brighter than its rim or than its surroundings.
    """
    total = squares = int32(0)
    for ray in range(_RAY_COUNT):
        first = pixels[uint64(centre + offsets[ray, 0])]
        second = pixels[uint64(centre + offsets[ray, 2])]
        low = min(first, second) if is_struck else max(first, second)
        contrast = int32(pixels[uint64(centre + offsets[ray, 1])]) - int32(low)
        total, squares = total + contrast, squares + contrast * contrast
    mean = total / _RAY_COUNT
    return mean - (1.5 if is_struck else 0.7) * np.sqrt(max(squares / _RAY_COUNT - mean**2, 0.0))
