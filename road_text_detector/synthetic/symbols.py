"""Renders uint8 masks of the non-text symbols that appear on or near signs."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np


def render_arrow(size: int, random: Random) -> np.ndarray:
    """Return a (size, size) mask of an arrow in one of eight directions."""
    shaft_half_width, head_base_y = random.uniform(0.06, 0.16), random.uniform(-0.1, 0.15)
    right_outline = [
        (0, -0.48),
        (0.36, head_base_y),
        (shaft_half_width, head_base_y - random.uniform(0, 0.2)),
        (shaft_half_width, 0.45),
    ]
    points = np.array(
        [complex(*p) for p in right_outline + [(-x, y) for x, y in right_outline[:0:-1]]]
    )
    points = (points * np.exp(1j * np.pi / 4 * random.randrange(8)) + 0.5 + 0.5j) * size
    mask = np.zeros((size, size), np.uint8)
    cv2.fillPoly(mask, [np.c_[points.real, points.imag].astype(np.int32)], (255,), cv2.LINE_AA)
    return mask


def render_carriageway(size: int, random: Random) -> np.ndarray:
    """Return a (size, size) mask of an exit or motorway symbol.

    It has two lanes in perspective, and a slip road or a bridge.
    """
    top, bottom = random.uniform(0.06, 0.14), random.uniform(0.25, 0.4)
    lane = np.array([(0.03, 0.05), (top, 0.05), (bottom, 0.95), (0.06, 0.95)])
    middle = random.choice([0.4, 0.5])
    mask = np.zeros((size, size), np.uint8)
    for side in (-1, 1):
        points = (lane * (side, 1) + (middle, 0)) * size
        cv2.fillPoly(mask, [points.astype(np.int32)], (255,), cv2.LINE_AA)
    path = [(0.1, 0.45), (0.9, 0.45)] if middle == 0.5 else [(0.58, 0.9), (0.62, 0.5), (0.92, 0.2)]
    points = (np.array(path) * size).astype(np.int32)
    cv2.polylines(mask, [points], False, (255,), max(size // 8, 1), cv2.LINE_AA)
    return mask


def render_pictogram(size: int, random: Random) -> np.ndarray:
    """Return a (size, size) mask of random filled shapes, often mirrored and often inverted."""
    mask = np.zeros((size, size), np.uint8)
    for _ in range(random.randint(2, 4)):
        points = np.array([[random.uniform(0.12, 0.88) * size for _ in "xy"] for _ in range(4)])
        if random.random() < 0.3:
            centre = tuple(points[0].astype(int).tolist())
            cv2.circle(mask, centre, int(size * random.uniform(0.06, 0.18)), (255,), -1)
        else:
            cv2.fillConvexPoly(mask, cv2.convexHull(points.astype(np.int32)), (255,))
    mask = np.maximum(mask, mask[:, ::-1]) if random.random() < 0.6 else mask
    return ~mask if random.random() < 0.6 else mask


def render_repeating_pattern(size: int, random: Random) -> np.ndarray:
    """Return a mask of railings, windows, chevrons or lamps, each about `size` pixels high.

    These are hard negatives: evenly spaced like letters, but identical to each other.
    """
    rows, columns = random.choice([1, 1, 2, 3]), random.randint(3, 16)
    width, height = int(size * random.uniform(0.3, 1.3)), int(size * random.uniform(1.1, 1.8))
    thickness = max(1, int(size * random.uniform(0.05, 0.25)))
    kind = random.choice(["bar"] * 2 + ["window", "frame", "frame", "chevron", "lamp", "truss"])
    lamp_outline = random.choice([-1, thickness])
    if random.random() < 0.4:  # a square grid
        rows, width = random.randint(1, 5), height
    if kind == "bar":
        rows, columns, width = 1, 2 * columns, thickness + int(size * random.uniform(0.1, 0.5))
    right, slant = int(width * random.uniform(0.55, 0.85)), random.choice([0, 0, 0, width // 2])
    mask = np.zeros((rows * height, columns * width), np.uint8)
    min_intensity = random.choice([110, 240])
    for y in range(0, len(mask), height):
        for x in range(0, mask.shape[1], width):
            intensity = (random.randint(min_intensity, 255),)
            if kind in ("window", "frame"):
                outline = thickness if kind == "frame" else -1
                cv2.rectangle(mask, (x + 2, y + 2), (x + right, y + size), intensity, outline)
            elif kind == "lamp":
                centre = (x + width // 2, y + size // 2)
                cv2.circle(mask, centre, right // 2, intensity, lamp_outline)
            else:
                path = {
                    "bar": [(x + slant, y), (x, y + size)],
                    "chevron": [(x, y), (x + right, y + size // 2), (x, y + size)],
                    "truss": [(x, y), (x + width // 2, y + size), (x + width, y)],
                }[kind]
                cv2.polylines(mask, [np.array(path)], False, intensity, thickness, cv2.LINE_AA)
        if kind in ("bar", "truss"):
            for rail in random.sample([y, y + size // 3, y + size], random.randint(0, 2)):
                mask[rail : rail + thickness] = 230
    return mask


def render_strike_through(size: int, random: Random) -> np.ndarray:
    """Return a (size, size) mask of the diagonal bar, or the thin bars, that end a restriction."""
    offsets = (np.arange(size, dtype=np.float32) + 0.5) / size - 0.5
    angle, half_width = np.radians(random.uniform(40, 62)), random.uniform(0.04, 0.11)
    across = (offsets * np.sin(angle) + offsets[:, None] * np.cos(angle)) / half_width
    count = random.choice([1, 3, 4, 5, 5])
    coverage = (abs(across) < 1) * (0.5 + 0.5 * np.cos(np.pi * (count * (across + 1) - 1)))
    coverage = np.minimum(coverage * (3 if count == 1 else 1.3), 1)
    return (255 * coverage * (np.hypot.outer(offsets, offsets) < 0.48)).astype(np.uint8)
