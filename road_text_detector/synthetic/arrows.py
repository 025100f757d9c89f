"""Masks of direction arrows in many national styles, and of symbols that resemble arrows.

Points are complex numbers x + yj with y downward. A heading is an angle clockwise from up.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

MASK_SIZE = 96
_OCTANT = math.pi / 4
_ARROW_WEIGHTS = {"straight": 10, "stub": 4, "curved": 4, "forked": 3, "double": 0.6, "labelled": 1}

Polygon = Sequence[complex]


class _ArrowStyle(NamedTuple):
    """Lengths are in half widths of the head."""

    half_shaft: float
    head_length: float
    notch_depth: float
    """How far ahead of the barbs the head's rear edges meet the shaft."""
    barb_length: float
    """The length of the cut end of each arm of a chevron head; 0 for a pointed barb."""
    barb_inset: float


def render_direction_arrow(random: Random) -> tuple[np.ndarray, list[int]]:
    """An arrow's mask, and the heading of each of its heads in eighths of a turn from up."""
    (kind,) = random.choices(list(_ARROW_WEIGHTS), list(_ARROW_WEIGHTS.values()))
    if kind == "labelled":
        return _render_labelled_arrow(random)
    style = _choose_style(random)
    if kind == "stub" and random.random() < 0.5:
        head_length = random.uniform(0.75, 1.3)
        style = _ArrowStyle(random.uniform(0.18, 0.4), head_length, random.uniform(0, 0.2), 0, 0)
    rotation = random.randrange(8)
    if kind in ("straight", "stub"):
        extra = random.uniform(0.25, 0.9) if kind == "stub" else 0.6 * 20 ** random.random() ** 1.2
        path = [0j, -1j * (style.notch_depth + extra)]
        taper = random.choice([1, 1, random.uniform(0.8, 2)])
        polygons, turns = _trace_arrow(path, style, taper), [0]
    elif kind == "double":
        length, turns = random.uniform(0.8, 4), [0, 4]
        polygons = [p for sign in (-1j, 1j) for p in _trace_arrow([0j, sign * length], style)]
    else:
        rotation = random.choice([0, 0, 0, 0, 0, 0, 2, 4, 6])
        turns = [random.choice([-2, -2, -1, -1, 1, 1, 2, 2, -3, 3])]
        if kind == "forked":
            turns = random.choice([[0, 1], [0, 2], [0, -1], [0, -2], [-1, 1], [-2, 2], [-2, 0, 2]])
        trunk, radius = random.uniform(0.8, 4), random.uniform(0.05, 2.2)
        length = style.notch_depth + random.uniform(1 if kind == "forked" else 0.1, 2.5)
        polygons = []
        for turn in turns:
            reach = length if turn else length + radius + random.uniform(0.8, 3)
            polygons += _trace_arrow(_create_path(trunk, radius, turn * _OCTANT, reach), style)
    jitter = random.uniform(-1, 1) * (0.32 if rotation % 2 else 0.14)
    mask = _rasterise_polygons(polygons, rotation * _OCTANT + jitter)
    return mask, [(rotation + turn) % 8 for turn in turns]


def render_distractor(random: Random) -> np.ndarray:
    """The mask of a symbol that gives no direction: an exit, an aeroplane, a U-turn or a bar."""
    (kind,) = random.choices(
        ["exit", "aeroplane", "u_turn", "solid", "frame", "stroke"], [3, 2, 1, 2, 1, 4]
    )
    rotation = random.randrange(8) * _OCTANT + random.uniform(-0.2, 0.2)
    if kind == "exit":
        return _rasterise_polygons(_trace_exit(random), random.uniform(-0.1, 0.1))
    if kind == "aeroplane":
        return _rasterise_polygons(_trace_aeroplane(random), rotation)
    if kind == "u_turn":
        turn = random.choice([-math.pi, math.pi])
        path = _create_path(random.uniform(1.5, 4), random.uniform(0.8, 1.4), turn, 0.8)
        return _rasterise_polygons(
            _trace_arrow(path, _choose_style(random)), random.uniform(-0.1, 0.1)
        )
    if kind in ("solid", "frame"):
        count, aspect = random.choice([3, 3, 4, 4, 5, 8, 20]), random.uniform(0.3, 1)
        corners = [cmath.rect(1, 2 * math.pi * i / count) for i in range(count)]
        outline = [complex(p.real, p.imag * aspect) for p in corners]
        if kind == "solid":
            return _rasterise_polygons([outline], rotation)
        edges = [(point, outline[i - 1]) for i, point in enumerate(outline)]
        inner = random.uniform(0.6, 0.88)
        return _rasterise_polygons([(a, b, inner * b, inner * a) for a, b in edges], rotation)
    turn = random.choice([0, 2, 2, -2, random.uniform(-3, 3)]) * _OCTANT
    path = _create_path(
        random.uniform(0.5, 8), 2 * random.random() ** 3 + 0.01, turn, random.uniform(0, 6)
    )
    return _rasterise_polygons(_trace_stroke(path, random.uniform(0.1, 0.6), 1), rotation)


def _render_labelled_arrow(random: Random) -> tuple[np.ndarray, list[int]]:
    """A straight arrow with a road's name or number on its shaft, as in Korea and Japan."""
    style, length = _choose_style(random), random.uniform(4.5, 9)
    start, end = -1j * length * random.uniform(0.08, 0.25), -1j * length * random.uniform(0.7, 0.88)
    label = _trace_stroke([start, end], random.uniform(0.65, 1.1), 1)
    heading = random.choice([0, 2, 6])
    mask = _rasterise_polygons(_trace_arrow([0j, -1j * length], style) + label, 0)
    top, bottom = (round(len(mask) * (1 + p.imag / (length + 1.5))) for p in (end, start))
    for y in range(top + 3, bottom - 7, 9):
        cv2.rectangle(
            mask,
            (mask.shape[1] // 4, y),
            (3 * mask.shape[1] // 4, y + 6),
            (random.randint(40, 200),),
            -1,
        )
    return np.ascontiguousarray(np.rot90(mask, -heading // 2)), [heading]


def _choose_style(random: Random) -> _ArrowStyle:
    half_shaft = random.uniform(0.15, 0.48)
    if random.random() < 0.45:
        half_shaft = min(half_shaft, 0.36)
        slope = random.uniform(0.8, 1.25)
        barb_length = half_shaft * random.uniform(1.6, 3.2)
        # The arms' ends are cut parallel to the shaft, or square to the arms.
        inset = random.choice([0, 0, barb_length * 0.45])
        notch_depth = slope * (1 - half_shaft) - barb_length
        return _ArrowStyle(half_shaft, slope, notch_depth, barb_length - inset, inset)
    head_length = random.uniform(0.8, 2.3)
    notch_depth = random.choice([0, random.uniform(0, 0.3)]) * head_length
    return _ArrowStyle(half_shaft, head_length, notch_depth, random.choice([0, 0, 0.2]), 0)


def _create_path(trunk: float, radius: float, turn: float, reach: float) -> list[complex]:
    """Up by `trunk`, along an arc of `radius` to the heading `turn`, then straight by `reach`."""
    path = [0j, -1j * trunk]
    for i in range(8 if turn else 0):
        path.append(path[-1] - 1j * cmath.rect(radius * abs(turn) / 8, turn * (i + 0.5) / 8))
    return [*path, path[-1] - 1j * cmath.rect(reach + 0.01, turn)]


def _trace_stroke(path: Polygon, half_width: float, taper: float) -> list[Polygon]:
    """A quadrilateral for each segment of `path`. The stroke starts `taper` times as wide."""
    sides = []
    for i, point in enumerate(path):
        before, after = point - path[max(i - 1, 0)], path[min(i + 1, len(path) - 1)] - point
        tangent = before / (abs(before) or 1) + after / (abs(after) or 1)
        offset = 1j * tangent / abs(tangent) * half_width * (1 if i else taper)
        sides.append((point - offset, point + offset))
    return [(a, b, d, c) for (a, b), (c, d) in zip(sides, sides[1:], strict=False)]


def _trace_arrow(path: Polygon, style: _ArrowStyle, taper: float = 1) -> list[Polygon]:
    """A shaft along `path`, with a head whose rear edges meet the shaft at the path's end."""
    forward = (path[-1] - path[-2]) / abs(path[-1] - path[-2])
    barb = -style.notch_depth
    half = [
        complex(barb + style.head_length, 0),
        complex(barb, 1),
        complex(barb - style.barb_length, 1 - style.barb_inset),
        complex(0, style.half_shaft),
    ]
    head = [path[-1] + forward * p for p in half + [p.conjugate() for p in half[:0:-1]]]
    return [*_trace_stroke(path, style.half_shaft, taper), head]


def _trace_exit(random: Random) -> list[Polygon]:
    """A carriageway in perspective, from which a slip road branches."""
    top, bottom = random.uniform(0.08, 0.2), random.uniform(0.2, 0.38)
    fork, reach = random.uniform(0.3, 0.6), random.uniform(0.35, 0.65)
    lanes: list[Polygon] = [[0j, top + 0j, bottom + 1j, 1j]]
    if random.random() < 0.4:
        lanes.append([-0.04 - point.conjugate() for point in lanes[0]])
    end = complex(reach, random.uniform(0.05, 0.3))
    path = [complex(bottom / 2, 0.9), complex(bottom / 2 + 0.04, fork), end]
    if random.random() < 0.5:
        path.append(end + 0.12 - 0.03j)
    polygons = lanes + _trace_stroke(path, random.uniform(0.04, 0.09), 1)
    mirror = random.choice([1, 1, -1])
    return [[complex(mirror * p.real, p.imag) for p in polygon] for polygon in polygons]


def _trace_aeroplane(random: Random) -> list[Polygon]:
    body, span = random.uniform(0.05, 0.09), random.uniform(0.4, 0.55)
    root, sweep = random.uniform(0.25, 0.4), random.uniform(0.05, 0.32)
    tail = random.uniform(0.15, 0.24)
    half = [
        (0, 0), (body, 0.08), (body, root), (span, root + sweep), (span, root + sweep + 0.07),
        (body, root + 0.2), (0.7 * body, 0.8), (tail, 0.92), (tail, 1), (0, 0.95),
    ]  # fmt: skip
    return [[complex(sign * x, y) for x, y in half] for sign in (-1, 1)]


def _rasterise_polygons(polygons: list[Polygon], rotation: float) -> np.ndarray:
    """The union of `polygons`, rotated clockwise and scaled so that its longer side fits."""
    points = np.concatenate(polygons) * cmath.rect(1, rotation)
    corners = np.stack([points.real, points.imag], axis=1)
    corners -= corners.min(axis=0)
    corners = (corners * (MASK_SIZE - 1) / corners.max()).round().astype(np.int32)
    mask = np.zeros((corners.max(axis=0)[::-1] + 1).tolist(), np.uint8)
    for part in np.split(corners, np.cumsum([len(polygon) for polygon in polygons])[:-1]):
        cv2.fillPoly(mask, [part], (255,))
    return mask
