"""A transparent drawing surface that records the box and the category of each line of text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from .. import words
from ..fonts import Fonts, render_text_mask

FONT_SIZE = 22
CAP_HEIGHT = 16
"""The approximate height in pixels of a capital letter at FONT_SIZE."""
CANVAS_SIZE = (640, 512)

Colour = tuple[int, ...]
"""BGR."""
WHITE, BLACK = (240, 240, 240), (22, 22, 22)

_SCRIPT_WEIGHTS = {
    "latin": 60, "cyrillic": 9, "hangul": 9, "cjk": 8, "kana": 2, "greek": 2, "arabic": 3,
    "devanagari": 2, "bengali": 1, "thai": 2,
}  # fmt: skip
_DECORATIVE_FONT_PATTERN = re.compile(
    "Serif|Italic|Oblique|Nastaliq|ipam|Bookman|Myeongjo|lobster|Script|Comic"
)
_COMMERCIAL_COLOURS = (
    (35, 30, 200), (35, 30, 200), (30, 25, 130), (30, 120, 240), (40, 210, 245), (40, 210, 245),
    (60, 150, 40), (160, 70, 20), (90, 35, 20), (215, 160, 70), (190, 220, 235), (70, 70, 70),
)  # fmt: skip


class Canvas:
    """Premultiplied BGRA pixels. Coordinates are relative to the centre, and are clipped."""

    def __init__(self) -> None:
        self.pixels = np.zeros((*CANVAS_SIZE[::-1], 4), np.uint8)
        self.text_mask = np.zeros(CANVAS_SIZE[::-1], np.uint8)
        self.lines: list[tuple[np.ndarray, str, str, str]] = []
        """The corners in `pixels`, the category, the kind and the role of each line."""
        self.kind = ""
        """Of the sign that is being drawn. Empty if it is ambiguous."""
        self.has_text = True
        """False if a line only marks where a disc without text would have its digits."""

    def _convert_points(self, points: Sequence | np.ndarray) -> np.ndarray:
        return (np.array(points) + np.array(CANVAS_SIZE) / 2).round().astype(np.int32)

    def fill_polygon(self, points: Sequence | np.ndarray, colour: Colour) -> None:
        cv2.fillConvexPoly(self.pixels, self._convert_points(points), (*colour, 255))

    def fill_box(
        self, x: float, y: float, width: float, height: float, colour: Colour, radius: float = 0
    ) -> None:
        """Fill the box centred on (x, y), with corners rounded to `radius`."""
        radius = min(radius, width / 2, height / 2)
        centres = _CORNER_SIGNS * (width / 2 - radius, height / 2 - radius) + (x, y)
        self.fill_polygon(centres + radius * _CORNER_ARCS, colour)

    def fill_regular_polygon(
        self, x: float, y: float, radius: float, side_count: int, colour: Colour
    ) -> None:
        """Fill a regular polygon whose bottom edge is horizontal."""
        angles = np.pi * (2 * np.arange(side_count) + 1) / side_count
        self.fill_polygon(radius * np.c_[np.sin(angles), np.cos(angles)] + (x, y), colour)

    def fill_texture(
        self, x: float, y: float, width: float, height: float, pixels: np.ndarray
    ) -> None:
        """Fill the box centred on (x, y) with the stretched BGR `pixels`."""
        corners = self._convert_points(
            [(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)]
        )
        (left, top), (right, bottom) = np.clip(corners, 0, CANVAS_SIZE).tolist()
        if right > left and bottom > top:
            opaque = cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA)
            self.pixels[top:bottom, left:right] = cv2.resize(opaque, (right - left, bottom - top))

    def paint_mask(
        self,
        mask: np.ndarray,
        x: float,
        y: float,
        colour: Colour,
        category: str | None = None,
        role: str = "",
    ) -> None:
        """Paint `mask` centred on (x, y), and record it as a line if `category` is given."""
        size = np.array(mask.shape[::-1])
        start = self._convert_points((x, y) - size / 2)
        (left, top), (right, bottom) = np.clip([start, start + size], 0, CANVAS_SIZE)
        if min(right - left, bottom - top) < 1:
            return
        visible = mask[top - start[1] : bottom - start[1], left - start[0] : right - start[0]]
        area = self.pixels[top:bottom, left:right]
        area[:] = area + (np.array((*colour, 255), np.float32) - area) * (visible[..., None] / 255)
        if category and min(visible.shape) >= 6:
            self.text_mask[top:bottom, left:right] = visible
            corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
            self.lines.append((np.array(corners, np.float32), category, self.kind, role))


_ARC_ANGLES = np.radians([90 * quadrant + 30 * i for quadrant in range(4) for i in range(4)])
_CORNER_ARCS = np.c_[np.cos(_ARC_ANGLES), np.sin(_ARC_ANGLES)]
_CORNER_SIGNS = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 4, axis=0)


class TextStyle(NamedTuple):
    """A script and a font, with the weight, spacing and width that one object uses throughout."""

    script: str
    font: Path
    stroke_width: int
    spacing: int
    stretch: float

    def render_text(self, text: str, scale: float = 1.0) -> np.ndarray:
        mask = render_text_mask(text, self.font, FONT_SIZE, self.stroke_width, self.spacing)
        return resize_mask(mask, mask.shape[1] * scale * self.stretch, len(mask) * scale)

    def render_name(self, random: Random, scale: float = 1.0, upper: bool = False) -> np.ndarray:
        """A random name of one to three words."""
        max_length = 6 if self.script in ("cjk", "kana", "hangul") else random.randint(6, 18)
        name = words.generate_place_name(self.script, random)[:max_length]
        return self.render_text(name.upper() if upper else name, scale)


def choose_text_style(fonts: Fonts, random: Random, script: str | None = None) -> TextStyle:
    """A random style for `script`, or for a random script if it is None."""
    script = script or random.choices(list(_SCRIPT_WEIGHTS), list(_SCRIPT_WEIGHTS.values()))[0]
    script, font = fonts.choose_font(random, script)
    spacing = random.choice([0, 0, 0, 0, 1, 2]) if script in ("latin", "cyrillic", "cjk") else 0
    return TextStyle(script, font, int(random.random() < 0.12), spacing, random.uniform(0.75, 1.1))


def choose_official_style(fonts: Fonts, random: Random, script: str | None = None) -> TextStyle:
    """A style for a road sign or a plate: upright and sans-serif, if `fonts` has such a font."""
    for _ in range(10):
        style = choose_text_style(fonts, random, script)
        if not _DECORATIVE_FONT_PATTERN.search(style.font.name):
            break
    return style


def resize_mask(mask: np.ndarray, width: float, height: float) -> np.ndarray:
    return cv2.resize(mask, (max(round(width), 1), max(round(height), 1)))


def vary_colour(colour: Colour, deviation: float, random: Random) -> Colour:
    """`colour` with Gaussian noise of standard deviation `deviation` on each channel."""
    return tuple(min(max(round(random.gauss(value, deviation)), 0), 255) for value in colour)


def scale_colour(colour: Colour, gain: float) -> Colour:
    return tuple(min(round(value * gain), 255) for value in colour)


def choose_contrasting_colour(background: Colour, random: Random) -> Colour:
    """A random colour, often white or black, whose luminance differs from `background`."""
    while True:
        colour = random.choice([WHITE, BLACK, *(choose_colour(random) for _ in range(3))])
        if abs(np.dot(np.subtract(colour, background), (0.11, 0.59, 0.3))) > 55:
            return colour


def choose_colour(random: Random) -> Colour:
    """A random colour, usually near one that is common on shop fronts."""
    if random.random() < 0.7:
        return vary_colour(random.choice(_COMMERCIAL_COLOURS), 20, random)
    return tuple(round(255 * random.betavariate(0.6, 0.6)) for _ in range(3))


def generate_texture(colour: Colour, deviation: float, random: Random) -> np.ndarray:
    """BGR blotches of several sizes around `colour`, as of stone, a picture or a window display."""
    generator, saturation = np.random.default_rng(random.getrandbits(32)), random.random()
    total = np.zeros((48, 48, 3), np.float32)
    for _ in range(3):
        noise = generator.standard_normal((random.randint(2, 24), random.randint(2, 24), 4), "f4")
        noise = noise[..., :1] + saturation * noise[..., 1:]
        interpolation = random.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR])
        total += cv2.resize(noise, total.shape[:2], interpolation=interpolation)
    return (colour + total * (deviation / 2)).clip(0, 255).astype(np.uint8)
