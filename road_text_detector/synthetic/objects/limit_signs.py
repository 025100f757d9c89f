"""Limits of speed, weight or height in the Vienna and the US styles, and similar signs."""

from __future__ import annotations

from random import Random

import numpy as np

from .. import symbols
from ..fonts import Fonts
from .canvas import BLACK, WHITE, Canvas, Colour, choose_official_style, resize_mask, vary_colour
from .sign_parts import (
    AMBER,
    BLUE,
    ORANGE,
    RED,
    YELLOW,
    draw_mounting,
    draw_panel,
    draw_symbol_sign,
    render_symbol,
    stack_masks,
)

_LED_RED, _FLUORESCENT = (60, 60, 255), (50, 230, 200)
DIAMOND = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
_DISC_SCHEME_WEIGHTS = {
    (BLACK, WHITE, RED): 14, (BLACK, YELLOW, RED): 2, (BLUE, WHITE, RED): 1,
    (WHITE, BLUE, BLUE): 5, (WHITE, BLACK, _LED_RED): 4, (AMBER, BLACK, _LED_RED): 1,
}  # fmt: skip
"""Foreground, background and ring."""


def render_speed_value(fonts: Fonts, random: Random) -> np.ndarray:
    text = str(random.choice([*range(10, 140, 10), 30, 40, 50, 60, 70, 80, 5, 15, 25]))
    mask = choose_official_style(fonts, random, "latin").render_text(text)
    return resize_mask(mask, random.uniform(9, 13) * len(text) + 4, 20)


def draw_ring(
    canvas: Canvas,
    y: float,
    radius: float,
    inner_radius: float,
    colours: tuple[Colour, Colour],
    random: Random,
) -> None:
    """`colours` are the background and the ring, which may have faded."""
    fading = random.uniform(0, 0.7) * (random.random() < 0.4)
    ring = tuple(round(value + fading * (90 - value)) for value in colours[1])
    canvas.fill_regular_polygon(0, y, radius, 24, vary_colour(ring, 15, random))
    canvas.fill_regular_polygon(0, y, inner_radius, 24, colours[0])


def _mount_disc(canvas: Canvas, radius: float, fonts: Fonts, random: Random) -> None:
    """Draw what is behind and around a disc: a zone's board, a bright board, or other signs."""
    draw_mounting(canvas, 2 * radius, 2 * radius, random)
    draw = random.random()
    if draw < 0.15:
        scheme = random.choice([(BLACK, WHITE), (BLACK, WHITE), (BLACK, YELLOW)])
        draw_panel(canvas, 0.35 * radius, 2.6 * radius, 3.3 * radius, scheme, random)
        caption = choose_official_style(fonts, random).render_name(random, 0.7, True)
        canvas.paint_mask(caption[:, : int(2.1 * radius)], 0, 1.45 * radius, BLACK, "sign")
    elif draw < 0.22:
        canvas.fill_box(0, 0, 2.7 * radius, 2.7 * radius, random.choice([YELLOW, _FLUORESCENT]))
    elif draw < 0.55:
        draw_symbol_sign(canvas, random.choice([-1.9, -1.9, 2.2]) * radius, radius, random)
    if draw > 0.22 and random.random() < 0.25:
        y = random.choice([-1.6, 1.6, 1.6]) * radius
        draw_panel(canvas, y, 2 * radius, radius, (BLACK, WHITE), random)
        text = choose_official_style(fonts, random).render_name(random, 0.55)
        canvas.paint_mask(text[:, : int(1.6 * radius)], 0, y, BLACK)


def draw_speed_disc(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    mask = render_speed_value(fonts, random)
    inner_radius = np.hypot(*mask.shape) * random.uniform(0.53, 0.72)
    radius, weights = inner_radius * random.uniform(1.15, 1.4), _DISC_SCHEME_WEIGHTS
    ((foreground, background, ring),) = random.choices(list(weights), list(weights.values()))
    if background == BLACK:
        draw_mounting(canvas, 2 * radius, 2 * radius, random)
        canvas.fill_box(0, 0, 2.4 * radius, random.uniform(2.4, 3.5) * radius, BLACK)
    elif background == BLUE:
        draw_mounting(canvas, 2 * radius, 2 * radius, random)
        canvas.kind, ring, inner_radius = "minimum_speed", random.choice([WHITE, BLUE]), radius - 1
    elif random.random() < 0.06:  # it warns of a limit ahead
        canvas.kind = "other"
        canvas.fill_polygon(2.3 * radius * DIAMOND - (0, 0.3 * radius), YELLOW)
        canvas.paint_mask(symbols.render_arrow(int(0.8 * radius), random), 0, -1.6 * radius, BLACK)
    else:
        _mount_disc(canvas, radius, fonts, random)
    draw_ring(canvas, 0, radius, inner_radius, (background, ring), random)
    canvas.paint_mask(mask, 0, 0, foreground, "sign")


def draw_end_disc(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """The end of one limit, of all limits, or of a restriction that a pictogram shows."""
    mask = render_speed_value(fonts, random)
    radius = np.hypot(*mask.shape) * random.uniform(0.6, 0.85)
    grey, draw = (random.randint(25, 140),) * 3, random.random()
    if draw > 0.85:
        canvas.kind, mask = "other", symbols.render_pictogram(int(1.5 * radius), random)
    _mount_disc(canvas, radius, fonts, random)
    background = random.choice([WHITE] * 7 + [YELLOW])
    draw_ring(canvas, 0, radius, radius - random.uniform(0, 3), (background, grey), random)
    if draw < 0.55:
        canvas.paint_mask(mask, 0, 0, grey, "sign")
    else:
        canvas.paint_mask(mask * (draw > 0.85), 0, 0, grey)
        _mark_disc(canvas, radius)
    bars = symbols.render_strike_through(int(2 * radius), random)
    canvas.paint_mask(bars, 0, 0, random.choice([BLACK] * 5 + [grey, RED]))


def draw_symbol_disc(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    radius = random.uniform(17, 26)
    _mount_disc(canvas, radius, fonts, random)
    canvas.lines.clear()
    draw_ring(canvas, 0, radius, 0.78 * radius, (random.choice([WHITE] * 3 + [BLUE]), RED), random)
    canvas.paint_mask(render_symbol(1.2 * radius, random), 0, 0, BLACK)
    if random.random() < 0.4:
        bar = symbols.render_strike_through(int(2 * radius), random)
        canvas.paint_mask(bar[:, :: random.choice([-1, 1])], 0, 0, RED)
    _mark_disc(canvas, radius)


def _mark_disc(canvas: Canvas, radius: float) -> None:
    canvas.has_text = False
    canvas.paint_mask(np.zeros((int(radius), int(1.25 * radius)), np.uint8), 0, 0, BLACK, "sign")


def draw_vehicle_limit(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    style, value = choose_official_style(fonts, random, "latin"), random.uniform(2, 9)
    canvas.kind = random.choice(["weight_limit", "height_limit"])
    is_height = canvas.kind == "height_limit"
    if random.random() < 0.35:
        feet = random.choice(["{}FT {}IN", "{}'-{}\""]).format(random.randint(9, 17), int(value))
        rows = [feet] if is_height else ["WEIGHT", "LIMIT", str(int(value * 3)), "TONS"]
        masks = [style.render_text(row) for row in rows]
        _draw_plate(canvas, masks, (BLACK, YELLOW if is_height else WHITE), random)
        return
    number = random.choice([f"{value:.1f}", f"{value:.1f}".replace(".", ","), f"{value * 2:.0f}"])
    mask = style.render_text(number + ("m" if is_height else "t"))
    radius = np.hypot(*mask.shape) * random.uniform(0.52, 0.62)
    _mount_disc(canvas, 1.27 * radius, fonts, random)
    draw_ring(canvas, 0, 1.27 * radius, radius, (WHITE, RED), random)
    for side in (-1, 1) if is_height else ():
        canvas.fill_polygon(radius * np.array([(-0.25, 0.9), (0.25, 0.9), (0, 0.5)]) * side, BLACK)
    canvas.paint_mask(mask, 0, 0, BLACK, "sign")


def draw_speed_plate(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    style = choose_official_style(fonts, random, "latin")
    heading = random.choice([["SPEED", "LIMIT"]] * 5 + [["MAXIMUM"], ["SCHOOL", "SPEED", "LIMIT"]])
    masks = [style.render_text(word, random.uniform(0.7, 0.9)) for word in heading]
    masks.append(style.render_text(str(5 * random.randint(3, 16)), random.uniform(1.7, 2.2)))
    draw = random.random()
    if draw < 0.12:  # it warns of a limit ahead
        canvas.kind, (_, width, height) = "other", stack_masks(masks, 9)
        radius = (width + height) / 2 + random.uniform(35, 55)
        canvas.fill_polygon(radius * DIAMOND - (0, 15), random.choice([YELLOW, _FLUORESCENT]))
        canvas.paint_mask(symbols.render_arrow(26, random), 0, -height / 2 - 28, BLACK)
    elif draw < 0.3:
        condition = random.choice([["WHEN", "FLASHING"], ["7:00 - 9:00 AM"], ["SCHOOL DAYS"]])
        masks += [style.render_text(row, random.uniform(0.4, 0.6)) for row in condition]
    scheme = random.choice([(BLACK, WHITE)] * 9 + [(WHITE, BLACK)])
    _draw_plate(canvas, masks, scheme, random)


def draw_advisory_speed(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    style = choose_official_style(fonts, random, "latin")
    masks = [style.render_text(str(5 * random.randint(3, 20)), random.uniform(1.2, 1.9))]
    if random.random() < 0.3:
        _draw_plate(canvas, masks, (WHITE, BLUE), random, is_square=True)
        return
    masks.append(style.render_text(random.choice(["MPH", "M.P.H.", "km/h"]), 0.7))
    if random.random() < 0.3:
        masks.insert(0, style.render_text(random.choice(["EXIT", "RAMP"]), 0.9))
    else:
        canvas.fill_polygon(55 * DIAMOND - (0, 85), YELLOW)
        canvas.paint_mask(render_symbol(50, random), 0, -85, BLACK)
    _draw_plate(canvas, masks, (BLACK, random.choice([YELLOW] * 4 + [ORANGE])), random)


def _draw_plate(
    canvas: Canvas,
    masks: list[np.ndarray],
    scheme: tuple[Colour, Colour],
    random: Random,
    is_square: bool = False,
) -> None:
    centres, width, height = stack_masks(masks, random.uniform(4, 9))
    width += random.uniform(10, 24)
    height = width if is_square else height + random.uniform(12, 26)
    draw_mounting(canvas, width, height, random)
    draw_panel(canvas, 0, width, height, scheme, random)
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, scheme[0], "sign")
