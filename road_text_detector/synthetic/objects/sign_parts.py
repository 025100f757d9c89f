"""The colours, panels, mountings and symbols that all kinds of road sign share."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

import numpy as np

from .. import symbols
from .canvas import BLACK, WHITE, Canvas, Colour, vary_colour

BLUE, LIGHT_BLUE, GREEN, TEAL = (160, 70, 20), (205, 120, 30), (65, 115, 15), (110, 125, 20)
RED, YELLOW, ORANGE, BROWN = (40, 35, 200), (25, 195, 240), (25, 120, 240), (35, 60, 105)
AMBER, MAROON, NAVY = (30, 175, 255), (55, 40, 145), (85, 40, 25)
# Pairs of foreground and background.
GUIDE_SCHEMES: Sequence[tuple[Colour, Colour]] = (
    4 * [(WHITE, BLUE)] + 3 * [(WHITE, GREEN)] + 3 * [(BLACK, WHITE)] + 2 * [(BLACK, YELLOW)]
    + [(WHITE, LIGHT_BLUE), (WHITE, TEAL), (WHITE, BROWN)]
)  # fmt: skip


def stack_masks(masks: list[np.ndarray], gap: float) -> tuple[list[float], float, float]:
    """The y of each mask's centre in a column centred on 0, and the column's width and height."""
    heights = np.array([len(mask) for mask in masks])
    height = heights.sum() + gap * (len(masks) - 1)
    centres = np.cumsum(heights + gap) - gap - heights / 2 - height / 2
    return centres.tolist(), max(mask.shape[1] for mask in masks), height


def draw_mounting(canvas: Canvas, width: float, height: float, random: Random) -> None:
    """Posts, a mast arm, a gantry or nothing, for a panel of `width` × `height`."""
    colour = vary_colour((random.randint(40, 190),) * 3, 4, random)
    kind, thickness = random.random(), random.uniform(3, 8)
    if kind < 0.55:
        for x in (-0.3 * width, 0.3 * width) if width > 110 and kind < 0.35 else (0,):
            canvas.fill_box(x, 200 - random.uniform(0, height), thickness, 400, colour)
    elif kind < 0.8:
        x = random.choice([-250, 0, 250])
        for y in random.sample([-0.3 * height, 0, 0.3 * height], random.randint(1, 2)):
            canvas.fill_box(x, y, 500, thickness, colour)
        if random.random() < 0.3:  # a traffic light on the same arm
            x = random.choice([-1, 1]) * (width / 2 + random.uniform(45, 70))
            canvas.fill_box(x, 0, 80, 26, BLACK, 10)
            lamp = random.choice([(190, 255, 60), (70, 70, 255)])
            canvas.fill_regular_polygon(x + random.choice([-26, 26]), 0, 9, 12, lamp)
    elif kind < 0.88:
        canvas.fill_box(random.choice([-0.5, 0.5]) * (width + thickness), 0, thickness, 400, colour)


def draw_panel(
    canvas: Canvas,
    y: float,
    width: float,
    height: float,
    scheme: tuple[Colour, ...],
    random: Random,
) -> None:
    """A rounded panel, usually with a border in the foreground colour."""
    radius, background = random.uniform(0, 8), vary_colour(scheme[1], 9, random)
    canvas.fill_box(0, y, width, height, background, radius)
    if random.random() < 0.8:
        inset = random.choice([0, 2, 4])
        canvas.fill_box(0, y, width - inset, height - inset, scheme[0], radius)
        inset += random.choice([2, 3, 4])
        canvas.fill_box(0, y, width - inset, height - inset, background, radius)


def render_symbol(size: float, random: Random) -> np.ndarray:
    renderers = 4 * [symbols.render_arrow] + [symbols.render_carriageway, symbols.render_pictogram]
    return random.choice(renderers)(int(size), random)


def draw_symbol_sign(canvas: Canvas, y: float, radius: float, random: Random) -> None:
    """A disc, triangle or square with a pictogram, which shares a post with a text sign."""
    side_count = random.choice([3, 3, 3, 24, 24, 24, 4])
    foreground, background, border = random.choice(
        [(BLACK, WHITE, RED), (BLACK, WHITE, RED), (BLACK, YELLOW, RED), (WHITE, BLUE, WHITE)]
    )
    outer_radius = radius * (1 if side_count == 24 else 1.3)
    canvas.fill_regular_polygon(0, y, outer_radius, side_count, border)
    inner_radius = outer_radius * (0.93 if border == WHITE else 0.76)
    canvas.fill_regular_polygon(0, y, inner_radius, side_count, background)
    canvas.paint_mask(render_symbol(radius * 0.85, random), 0, y, foreground)
