"""Vehicles with lettering, stickers, and number plates in many countries' formats."""

from __future__ import annotations

import string
from random import Random

import numpy as np

from ..fonts import Fonts
from ..words import SCRIPTS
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
    resize_mask,
    scale_colour,
    vary_colour,
)
from .limit_signs import render_speed_value
from .sign_parts import GUIDE_SCHEMES, RED

# In a format, L is a letter, D a digit and H a Hangul syllable.
_LONG_FORMATS = (
    "LL LL DDD", "L LL DDDD", "LLL L DD", "DDDD LLL", "LL DDDDD", "LL DDDLL", "LL-DDD-LL",
    "LLDD LLL", "L DDD LL DD", "DD-LLL-D", "DDH DDDD", "DDDH DDDD", "LL DD LL DDDD", "DD-DDD-DD",
)  # fmt: skip
_SHORT_FORMATS = ("LLL-DDDD", "DLLLDDD", "LLL DDD", "DDD LLL", "LL DDDDD", "DD-DD", "LLLDLDD")
_STICKER_RINGS: tuple[Colour, ...] = (RED, RED, RED, BLACK, WHITE)
_YELLOW, _BLUE = (30, 195, 235), (165, 70, 20)
_PLATE_SCHEMES = 14 * [(BLACK, WHITE)] + 4 * [(BLACK, _YELLOW)] + [
    ((110, 40, 20), WHITE), ((30, 30, 150), WHITE), ((50, 90, 20), WHITE), (BLACK, (40, 150, 235)),
    (WHITE, _BLUE), (WHITE, BLACK), (BLACK, (170, 225, 160)), (BLACK, (235, 205, 160)),
]  # fmt: skip


def draw_plate(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw a number plate, long (as in Europe) or short (as in America and Japan)."""
    is_long = random.random() < 0.65
    pattern = random.choice(_LONG_FORMATS if is_long else _SHORT_FORMATS)
    style = choose_official_style(fonts, random, "hangul" if "H" in pattern else "latin")
    alphabets = {"L": string.ascii_uppercase, "D": string.digits, "H": SCRIPTS["hangul"][0]}
    text = "".join(random.choice(alphabets.get(symbol, symbol)) for symbol in pattern)
    text_width = random.uniform(78, 100) if is_long else random.uniform(52, 72)
    mask = resize_mask(style.render_text(text), text_width, 16)
    width = text_width + random.uniform(6, 14)
    height = random.uniform(20, 25) if is_long else random.uniform(30, 37)
    foreground, background = random.choice(_PLATE_SCHEMES)
    band_width = 9 * (is_long and random.random() < 0.6)
    x, y = -band_width / 2, 0 if is_long else -random.uniform(0, 5)
    if random.random() < 0.7:
        holder = random.choice([BLACK, BLACK, (150, 150, 150)])
        canvas.fill_box(x, y + 1, width + band_width + 4, height + random.uniform(3, 7), holder, 2)
    canvas.fill_box(x, y, width + band_width, height, vary_colour(background, 8, random), 2)
    if band_width:
        canvas.fill_box(-width / 2 - 4, y, 8, height, _BLUE)
    if not is_long:
        heading = style.render_name(random, random.uniform(0.3, 0.45))[:, : int(text_width)]
        canvas.paint_mask(
            heading, 0, y - height / 2 + 5, choose_contrasting_colour(background, random)
        )
    canvas.paint_mask(mask, 0, 0, foreground, "plate")


def draw_vehicle(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw a car or a van with its plate at the centre of `canvas`, and badges or lettering."""
    body = _choose_body_colour(random)
    dark = (random.randint(5, 45),) * 3
    is_van = random.random() < 0.3
    width, x = random.uniform(290, 390), random.gauss(0, 60 if is_van else 12)
    bottom = random.uniform(25, 50) if is_van or random.random() < 0.4 else random.uniform(70, 110)
    waist = bottom - random.uniform(135, 175)
    canvas.fill_box(x, bottom + 25, width + 10, 70, scale_colour(dark, 0.7), 25)  # shadow
    for side in (-1, 1):
        canvas.fill_box(x + side * (width / 2 - 28), bottom + 15, 46, 70, (12, 12, 12), 8)
    roof_outline = np.array([(-0.48, 0), (-0.37, -90), (0.37, -90), (0.48, 0)]) * (width, 1)
    canvas.fill_polygon(roof_outline + (x, waist + 10), body)
    glass = vary_colour((random.randint(10, 110),) * 3, 6, random)
    canvas.fill_polygon(roof_outline * (0.87, 0.8) + (x, waist), glass)
    top = -200 if is_van else waist
    canvas.fill_box(x, (top + bottom) / 2, width, bottom - top, body, random.uniform(5, 35))
    for _ in range(random.randint(3, 8)):  # creases, reflections and trim
        colour = scale_colour(body, random.uniform(0.4, 1.4))
        band_size = width * random.uniform(0.55, 1), random.choice([2, 3, 6, 12, 25])
        canvas.fill_box(x, random.uniform(waist + 10, bottom - 10), *band_size, colour, 8)
    if random.random() < 0.5:
        canvas.fill_box(x, bottom - 12, width - 6, random.uniform(15, 45), dark, 10)
    if random.random() < 0.25:  # radiator grille
        for bar_y in range(-random.randint(35, 65), -15, 7):
            canvas.fill_box(x, bar_y, width * 0.5, 5, dark, 2)
    if random.random() < 0.65:  # the recess that holds the plate
        recess = random.choice([dark, scale_colour(body, random.uniform(0.5, 0.9))])
        canvas.fill_box(0, -2, random.uniform(115, 170), random.uniform(32, 50), recess, 8)
    lamp_width, lamp_height = random.uniform(25, 90), random.uniform(16, 50)
    lamp_y = waist + random.uniform(25, 75)
    lamp = random.choice([(25, 20, 120), (30, 25, 170), (70, 70, 255), (215, 215, 215)])
    for side in (-1, 1):
        lamp_x = x + side * (width / 2 - lamp_width / 2 - 4)
        canvas.fill_box(lamp_x, lamp_y, lamp_width, lamp_height, lamp, random.uniform(3, 14))
        highlight = scale_colour(lamp, random.uniform(1, 3))
        canvas.fill_box(lamp_x, lamp_y + 3, lamp_width / 2, lamp_height / 3, highlight, 4)
    style = choose_text_style(fonts, random)
    if is_van:
        colour, y = choose_contrasting_colour(body, random), random.uniform(-135, -100)
        for _ in range(random.randint(0, 2)):
            mask = style.render_name(random, random.uniform(0.7, 1.4))[:, :200]
            canvas.paint_mask(mask, x, y, colour, "other")
            y += len(mask) + 12
    else:
        chrome, y = (random.randint(140, 230),) * 3, -random.uniform(32, 60)
        canvas.fill_box(x, y, random.uniform(16, 28), 16, chrome, 8)
        if random.random() < 0.4 and abs(np.mean(body) - chrome[0]) > 50:
            badge = style.render_name(random, 0.55, True)[:, :55]
            canvas.paint_mask(badge, x + random.choice([-65, 65]), y, chrome, "other")
    draw_plate(canvas, fonts, random)


def draw_lorry(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw the rear of a lorry or a bus, with speed stickers or lettering at the centre."""
    body, dark = _choose_body_colour(random), (random.randint(5, 50),) * 3
    if random.random() < 0.5:
        body = random.choice([WHITE, choose_colour(random)])
    width, height = random.uniform(300, 620), random.uniform(350, 700)
    x, bottom = (
        random.choice([-1, 1]) * (width / 2 - random.uniform(25, 130)),
        random.uniform(25, 140),
    )
    canvas.fill_box(x, bottom + 30, width - 10, random.uniform(60, 160), dark)
    for side in (-1, 1):
        canvas.fill_box(x + side * 0.34 * width, bottom + 130, 0.22 * width, 140, BLACK, 10)
        canvas.fill_box(x + side * 0.37 * width, bottom + 28, 0.16 * width, 24, (30, 25, 170))
    texture = generate_texture(body, random.choice([0, 4, 10]), random)
    canvas.fill_texture(x, bottom - height / 2, width, height, texture)
    bar_colour, bar_width = (random.randint(60, 200),) * 3, random.uniform(2, 8)
    for bar_x in np.linspace(x - width / 2, x + width / 2, random.choice([2, 3, 5, 7])):
        canvas.fill_box(bar_x, bottom - height / 2, bar_width, height, bar_colour)
    if random.random() < 0.6:
        mask = choose_text_style(fonts, random).render_name(random, random.uniform(0.8, 2))
        y = -random.uniform(50, 200)
        canvas.paint_mask(
            mask[:, : int(width) - 40], x, y, choose_contrasting_colour(body, random), "other"
        )
    pitch, count = random.uniform(46, 60), random.choice([1, 1, 2, 2, 3])
    for index in range(count):
        sticker_x, ring = np.sign(x) * index * pitch, random.choice(_STICKER_RINGS)
        canvas.fill_regular_polygon(sticker_x, 0, 22, 24, ring)
        canvas.fill_regular_polygon(sticker_x, 0, random.uniform(17, 20), 24, WHITE)
        canvas.paint_mask(render_speed_value(fonts, random)[:, :34], sticker_x, 0, BLACK, "other")


def draw_van_side(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw a van or a bus from the side, in a livery."""
    body = random.choice([WHITE, WHITE, choose_colour(random), random.choice(GUIDE_SCHEMES)[1]])
    width, height, x = random.uniform(330, 640), random.uniform(130, 210), random.gauss(0, 40)
    y, front = random.uniform(-10, 45), random.choice([-1, 1])
    canvas.fill_box(x, y + height / 2 + 22, width, 30, BLACK, 15)
    canvas.fill_box(x, y, width, height, body, random.uniform(6, 30))
    canvas.fill_box(
        x,
        y + random.uniform(0.2, 0.45) * height,
        width,
        random.uniform(4, 30),
        choose_colour(random),
    )
    canvas.fill_box(
        x + front * 0.39 * width, y - 0.2 * height, 0.18 * width, 0.35 * height, BLACK, 8
    )
    for side in (-1, 1):
        for radius, grey in ((30, 22), (16, 150)):
            canvas.fill_regular_polygon(
                x + side * 0.3 * width, y + height / 2, radius, 16, (grey,) * 3
            )
    style, colour, row_y = (
        choose_text_style(fonts, random),
        choose_contrasting_colour(body, random),
        -15.0,
    )
    for scale in (random.uniform(0.9, 1.6), 0.6, 0.6)[: random.randint(1, 3)]:
        mask = style.render_name(random, scale, random.random() < 0.5)[:, : int(0.55 * width)]
        canvas.paint_mask(mask, 0, row_y, colour, "other")
        row_y += len(mask) / 2 + 14


def _choose_body_colour(random: Random) -> Colour:
    if random.random() < 0.65:
        return vary_colour((random.choice([20, 40, 70, 120, 170, 220]),) * 3, 6, random)
    return scale_colour(choose_colour(random), random.uniform(0.4, 0.9))
