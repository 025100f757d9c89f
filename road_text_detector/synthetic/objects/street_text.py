"""Text that is neither a road sign nor a number plate: shop fronts, advertisements, captions."""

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
    choose_text_style,
    generate_texture,
    resize_mask,
    scale_colour,
    vary_colour,
)
from .sign_parts import stack_masks


def draw_facade(canvas: Canvas, random: Random) -> Colour:
    """Draw a wall with windows, cornices and blank boards. Returns the colour of the wall."""
    paint = choose_colour(random) if random.random() < 0.2 else (170, 185, 200)
    wall = vary_colour(scale_colour(paint, random.uniform(0.15, 1.25)), 12, random)
    top, half_width = -random.choice([25, 45, 200, 200]), random.uniform(110, 300)
    canvas.fill_box(0, top + 200, 2 * half_width, 400, wall)
    glass = vary_colour((random.randint(15, 110),) * 3, 8, random)
    for y, height in ((-random.uniform(60, 110), 45), (random.uniform(70, 95), 90)):
        pitch = random.randint(35, 110)
        width = pitch * random.uniform(0.5, 0.95)
        for x in np.arange(pitch / 2 - half_width, half_width, pitch) if y > top else ():
            canvas.fill_box(x, y, width, height, scale_colour(glass, random.uniform(0.5, 1.6)))
    for _ in range(random.randint(0, 4)):
        centre = random.uniform(-200, 200), random.choice([-1, 1]) * random.uniform(25, 120)
        colour = random.choice([choose_colour(random), scale_colour(wall, 0.6)])
        canvas.fill_box(*centre, random.uniform(40, 400), random.uniform(3, 30), colour)
    return wall


def draw_shop_front(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw lettering on a wall, on a fascia, or on a vertical or projecting board."""
    has_facade = random.random() < 0.7
    wall = draw_facade(canvas, random) if has_facade else (random.randint(25, 235),) * 3
    style = choose_text_style(fonts, random)
    masks = [style.render_name(random, random.uniform(1, 1.3), random.random() < 0.5)]
    if random.random() < 0.18:
        letters = [
            style.render_name(random, upper=True)[:, :18] for _ in range(random.randint(3, 6))
        ]
        masks = [np.vstack([np.pad(resize_mask(m, 18, 17), ((0, 3), (0, 0))) for m in letters])]
    elif random.random() < 0.15:
        masks = [style.render_name(random, upper=True)[:, :80] for _ in range(random.randint(2, 4))]
    elif random.random() < 0.35:
        masks.append(choose_text_style(fonts, random).render_name(random, random.uniform(0.5, 0.8)))
    centres, width, height = stack_masks(masks, random.uniform(3, 8))
    background = wall
    if random.random() < (0.55 if has_facade else 0.8):
        background = random.choice([WHITE, BLACK, *(choose_colour(random) for _ in range(4))])
        margin = random.uniform(8, 30) if height > 0.6 * width else random.uniform(15, 260)
        x = random.uniform(-0.35, 0.35) * margin
        canvas.fill_box(x, 0, width + margin, height + random.uniform(5, 30), background)
    if random.random() < 0.4 and width > height:
        logo = symbols.render_pictogram(random.randint(18, 32), random)
        canvas.paint_mask(logo, random.choice([-1, 1]) * (width / 2 + 20), 0, choose_colour(random))
    foreground = choose_contrasting_colour(background, random)
    for mask, y in zip(masks, centres, strict=True):
        if random.random() < 0.25:  # the shadow of raised letters
            canvas.paint_mask(mask, 1, y + 2, scale_colour(background, 0.4))
        canvas.paint_mask(mask, 0, y, foreground, "other")
        if random.random() < 0.3:
            foreground = choose_contrasting_colour(background, random)


def draw_advertisement(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw a billboard or a poster, with mixed fonts, sizes and colours."""
    script = choose_text_style(fonts, random).script
    masks, style = [], choose_text_style(fonts, random, script)
    for _ in range(random.randint(2, 5)):
        style = random.choice([style, choose_text_style(fonts, random, script)])
        scale = random.uniform(0.55, 1.6)
        phone_number = "-".join(str(random.randint(10, 999)) for _ in range(3))
        masks.append(
            style.render_text(phone_number, scale)
            if random.random() < 0.15
            else style.render_name(random, scale, random.random() < 0.5)
        )
    centres, text_width, height = stack_masks(masks, random.uniform(2, 9))
    picture_width = random.choice([0, random.uniform(40, 130)])
    side = random.choice([-1, 1])
    x, width = side * picture_width / 2, text_width + picture_width + random.uniform(6, 30)
    height += random.uniform(6, 50)
    frame = vary_colour((random.randint(30, 200),) * 3, 10, random)
    if random.random() < 0.35:
        canvas.fill_box(x, 200, random.uniform(8, 22), 400, frame)
        canvas.fill_box(x, 0, width + 6, height + 6, frame)
    elif random.random() < 0.5:  # on a roof or a wall
        top = random.choice([height / 2, -height / 2 - random.uniform(5, 80)])
        canvas.fill_box(x, top + 200, width * random.uniform(1, 2), 400, frame)
        windows = symbols.render_repeating_pattern(30, random)[:, : int(width)]
        canvas.paint_mask(windows, x, (height + len(windows)) / 2 + 10, scale_colour(frame, 0.4))
    background = random.choice([WHITE, choose_colour(random), choose_colour(random)])
    foreground = choose_contrasting_colour(background, random)
    canvas.fill_box(x, 0, width, height, background)
    if random.random() < 0.6:  # a photograph, behind the text or beside it
        is_behind = not picture_width or random.random() < 0.3
        picture = generate_texture(background, 14 if is_behind else 60, random)
        centre = x if is_behind else side * (text_width + picture_width) / 2
        canvas.fill_texture(centre, 0, width if is_behind else picture_width, height, picture)
    for _ in range(random.randint(0, 7) if picture_width else 0):
        shape_x = side * (text_width / 2 + picture_width * random.uniform(0.35, 0.65))
        size = picture_width * random.uniform(0.15, 0.7), height * random.uniform(0.1, 0.5)
        y = height * random.uniform(-0.25, 0.25)
        canvas.fill_box(shape_x, y, *size, choose_colour(random), random.uniform(0, 30))
    for mask, y in zip(masks, centres, strict=True):
        colour = random.choice([foreground, choose_contrasting_colour(background, random)])
        if random.random() < 0.2:
            band = choose_colour(random)
            canvas.fill_box(0, y, text_width + 6, len(mask) + 4, band)
            colour = choose_contrasting_colour(band, random)
        row_x = random.uniform(-0.5, 0.5) * (text_width - mask.shape[1])
        canvas.paint_mask(mask, row_x, y, colour, "other")


def draw_caption(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw the fields of a dashcam's on-screen display, in one row."""
    style = choose_text_style(fonts, random, "latin")
    first, second, third = (f"{random.randint(1, 59):02}" for _ in range(3))
    separator = random.choice("/-.")
    date = separator.join([f"20{first}", second, third])
    fields = [
        date, f"{third}:{first}:{second}", f"{date} {second}:{third}:{first}", f"{first} km/h",
        f"{second} MPH", f"N{first}.{second}{third}", "REC", f"CAM {third}",
    ]  # fmt: skip
    colour = random.choice(5 * [WHITE] + [(40, 230, 240), (60, 230, 60), (40, 40, 230)])
    if random.random() < 0.15:
        canvas.fill_box(0, 0, 500, 26, BLACK)
    has_outline, left = random.random() < 0.4, -random.uniform(60, 210)
    for text in random.sample(fields, random.randint(1, 3)):
        mask = style.render_text(text)
        x = left + mask.shape[1] / 2
        for offset in (-1, 1) if has_outline else ():
            canvas.paint_mask(mask, x + offset, offset, BLACK)
        canvas.paint_mask(mask, x, 0, colour, "other")
        left += mask.shape[1] + random.uniform(12, 45)
