"""A row of shops, whose fascias often have the colours and the lettering of road signs."""

from __future__ import annotations

from random import Random

import numpy as np

from .. import symbols
from ..fonts import Fonts
from .canvas import (
    BLACK,
    WHITE,
    Canvas,
    Colour,
    choose_colour,
    choose_contrasting_colour,
    choose_official_style,
    choose_text_style,
    generate_texture,
    scale_colour,
    vary_colour,
)
from .sign_parts import GUIDE_SCHEMES

_WALL_COLOURS = ((70, 85, 150), (85, 110, 160), (150, 180, 200), (215, 220, 225), (130, 130, 130))


def draw_building(canvas: Canvas, random: Random) -> None:
    """Draw a wall of brick, stone or plaster, with rows of framed windows."""
    left, top = -random.uniform(90, 500), -random.choice([60, 150, 300, 300])
    width = random.uniform(90, 500) - left
    wall = vary_colour(random.choice(_WALL_COLOURS), 15, random)
    texture = generate_texture(wall, random.uniform(3, 18), random)
    canvas.fill_texture(left + width / 2, top + 250, width, 500, texture)
    pitch, frame = random.uniform(55, 140), random.choice([WHITE, scale_colour(wall, 0.6)])
    size = pitch * random.uniform(0.35, 0.7), random.uniform(45, 95)
    glass = generate_texture((random.randint(25, 130),) * 3, 20, random)
    for y in np.arange(-random.uniform(75, 120), top + size[1] / 2, -size[1] * 1.7):
        for x in np.arange(left + pitch / 2, left + width - pitch / 2, pitch):
            canvas.fill_box(x, y, size[0] + 7, size[1] + 7, frame)
            canvas.fill_texture(x, y, *size, glass)
            canvas.fill_box(x, y, size[0], 3, frame)


def draw_shop_row(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw adjoining shops. Only the lines of the middle one are recorded."""
    draw_building(canvas, random)
    width, x = random.uniform(130, 420), random.gauss(0, 15)
    for side in (-1, 1):
        if random.random() < 0.75:
            other_width = random.uniform(130, 380)
            centre = x + side * ((width + other_width) / 2 + random.uniform(0, 25))
            _draw_shop(canvas, centre, random.gauss(0, 10), other_width, fonts, random)
    canvas.lines.clear()
    _draw_shop(canvas, x, 0, width, fonts, random)


def _choose_scheme(random: Random) -> tuple[Colour, Colour]:
    if random.random() < 0.4:
        foreground, background = random.choice(GUIDE_SCHEMES)
        return foreground, vary_colour(background, 18, random)
    background = random.choice([WHITE, BLACK, choose_colour(random), choose_colour(random)])
    return choose_contrasting_colour(background, random), background


def _draw_shop(
    canvas: Canvas, x: float, y: float, width: float, fonts: Fonts, random: Random
) -> None:
    """Draw a fascia that is centred on (x, y), above a window with goods and posters."""
    foreground, background = _choose_scheme(random)
    frame = random.choice([background, background, WHITE, BLACK, choose_colour(random)])
    height, window_height = random.uniform(26, 62), random.uniform(90, 200)
    window_y = y + (height + window_height) / 2
    canvas.fill_box(x, window_y, width, window_height, frame)
    pane_count = random.randint(1, 5)
    for pane_x in x + ((np.arange(pane_count) + 0.5) / pane_count - 0.5) * width:
        goods = generate_texture((random.randint(15, 120),) * 3, random.uniform(8, 55), random)
        canvas.fill_texture(pane_x, window_y, width / pane_count - 7, window_height - 14, goods)
    style = random.choice([choose_official_style, choose_text_style])(fonts, random)
    for _ in range(random.choice([0, 0, 1, 2])):
        mask = style.render_name(random, random.uniform(0.55, 0.9), random.random() < 0.6)[:, :90]
        centre = x + width * random.uniform(-0.3, 0.3), window_y + random.uniform(-30, 30)
        ink, paper = _choose_scheme(random)
        canvas.fill_box(*centre, mask.shape[1] + 10, random.uniform(20, 70), paper)
        canvas.paint_mask(mask, *centre, ink, "other")
    if random.random() < 0.25:  # an awning
        awning = np.array([(-0.5, 0), (0.5, 0), (0.53, 1), (-0.53, 1)]) * (
            width,
            random.uniform(15, 45),
        )
        canvas.fill_polygon(awning + (x, y + height / 2), choose_colour(random))
    canvas.fill_box(x, y, width + 4, height + random.uniform(0, 12), scale_colour(frame, 0.7))
    canvas.fill_texture(
        x, y, width, height, generate_texture(background, random.uniform(0, 8), random)
    )
    name = style.render_name(random, random.uniform(0.8, 1.4), random.random() < 0.55)
    name = name[:, : int(width) - 10]
    name_x = x + random.choice([0, random.uniform(-0.5, 0.5)]) * (width - name.shape[1] - 10)
    has_subtitle = height > 40 and random.random() < 0.5
    canvas.paint_mask(name, name_x, y - 8 * has_subtitle, foreground, "other")
    if has_subtitle:
        subtitle = style.render_name(random, 0.55)[:, : int(width) - 10]
        canvas.paint_mask(subtitle, x, y + height / 2 - 9, foreground, "other")
    if random.random() < 0.35:
        logo_x = name_x + random.choice([-1, 1]) * (name.shape[1] / 2 + 20)
        canvas.paint_mask(symbols.render_pictogram(24, random), logo_x, y, choose_colour(random))
