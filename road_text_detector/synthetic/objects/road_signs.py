"""Road signs in the styles of many countries, with their mountings, for the category model."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from .. import symbols, words
from ..fonts import Fonts
from . import limit_signs
from .canvas import (
    BLACK,
    CAP_HEIGHT,
    WHITE,
    Canvas,
    TextStyle,
    choose_official_style,
    resize_mask,
    scale_colour,
    vary_colour,
)
from .sign_parts import (
    AMBER,
    BLUE,
    GREEN,
    GUIDE_SCHEMES,
    MAROON,
    NAVY,
    ORANGE,
    RED,
    YELLOW,
    draw_mounting,
    draw_panel,
    draw_symbol_sign,
    render_symbol,
    stack_masks,
)

_REGULATORY_SCHEMES = 7 * [(BLACK, WHITE)] + [
    (BLACK, YELLOW), (BLACK, YELLOW), (BLACK, ORANGE), (BLACK, ORANGE), (RED, WHITE),
    (WHITE, RED), (WHITE, BLUE),
]  # fmt: skip
_REGULATORY_WORDS = [
    "NO", "ONLY", "LANE", "LEFT", "RIGHT", "TURN", "AHEAD", "ROAD", "WORK", "EXIT", "KEEP", "SLOW",
    "ONE WAY", "PARKING", "CLOSED", "MUST", "ON RED", "DO NOT", "ENTER", "BUS", "END", "DETOUR",
]  # fmt: skip


def draw_road_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw a sign of a random kind at the centre of `canvas`."""
    styles = {
        _draw_guide_sign: ("direction", 26), _draw_street_name: ("street_name", 8),
        _draw_finger_post: ("direction", 6), _draw_route_shield: ("route", 4),
        _draw_supplementary_plate: ("supplementary", 11), _draw_stop_sign: ("stop", 4),
        _draw_regulatory_sign: ("other", 9), _draw_message_sign: ("other", 6),
        _draw_warning_diamond: ("other", 3), _draw_distance_marker: ("other", 2),
        limit_signs.draw_speed_disc: ("speed_limit", 20),
        limit_signs.draw_speed_plate: ("speed_limit", 9),
        limit_signs.draw_end_disc: ("speed_limit_end", 10),
        limit_signs.draw_advisory_speed: ("advisory_speed", 3),
        limit_signs.draw_vehicle_limit: ("weight_limit", 5),
        limit_signs.draw_symbol_disc: ("other", 4),
    }  # fmt: skip
    (draw_style,) = random.choices(list(styles), [weight for _, weight in styles.values()])
    canvas.kind = styles[draw_style][0]
    draw_style(canvas, fonts, random)


def _draw_guide_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    style, latin = (
        choose_official_style(fonts, random),
        choose_official_style(fonts, random, "latin"),
    )
    scheme, upper = random.choice(GUIDE_SCHEMES), random.random() < 0.3
    masks, shields, roles = [], {}, {}
    for row in range(random.choice([1, 1, 2, 2, 3, 3, 4, 5])):
        kind = random.random()
        if kind < 0.14:
            shields[row] = random.choice([*GUIDE_SCHEMES, (WHITE, RED), (WHITE, RED)])
            roles[row] = "route"
            masks.append(latin.render_text(words.generate_road_number(random), 0.9))
        elif kind < 0.26:
            roles[row] = "distance"
            masks.append(latin.render_text(words.generate_distance(random)))
        elif kind < 0.34:
            shields[row] = random.choice([(BLACK, WHITE), random.choice(GUIDE_SCHEMES)])
            masks.append(style.render_name(random, 0.85, upper))
        elif kind < 0.55 and style.script != "latin":
            masks.append(latin.render_name(random, 0.65))
        else:
            masks.append(style.render_name(random, upper=upper))
    text_count = len(masks)
    if random.random() < 0.35:
        masks.append(render_symbol(random.uniform(24, 60), random))
    centres, text_width, height = stack_masks(masks, random.uniform(5, 15))
    side_width = random.choice([0, 0, 30, 45, 70])
    side, alignment = random.choice([-1, 1]), random.choice([0, 0, 1])
    width = text_width + side_width + random.uniform(16, 50)
    height += random.uniform(14, 44)
    draw_mounting(canvas, width, height, random)
    if random.random() < 0.3:
        y, neighbour_scheme = (
            random.choice([-1, 1]) * (height / 2 + 21),
            random.choice(GUIDE_SCHEMES),
        )
        draw_panel(canvas, y, width, 38, neighbour_scheme, random)
        mask = style.render_name(random, upper=upper)[:, : int(width) - 16]
        canvas.paint_mask(mask, 0, y, neighbour_scheme[0], "sign", "destination")
    draw_panel(canvas, 0, width, height, scheme, random)
    has_distances = side_width >= 45 and random.random() < 0.4
    for row, (mask, y) in enumerate(zip(masks, centres, strict=True)):
        x = -side * side_width / 2 - alignment * (text_width - mask.shape[1]) / 2
        foreground, background = shields.get(row, scheme)
        if row in shields:
            canvas.fill_box(x, y, mask.shape[1] + 11, len(mask) + 9, foreground, 3)
            canvas.fill_box(x, y, mask.shape[1] + 8, len(mask) + 6, background, 3)
        role = roles.get(row, "destination")
        canvas.paint_mask(mask, x, y, foreground, "sign" if row < text_count else None, role)
        if has_distances:
            distance = latin.render_text(str(random.randint(2, 150)))
            x = side * (text_width / 2 + 6)
            canvas.paint_mask(distance, x, y, scheme[0], "sign", "distance")
    if side_width and not has_distances:
        symbol = render_symbol(min(side_width, height - 8), random)
        canvas.paint_mask(symbol, side * (text_width / 2 + 4), 0, scheme[0])


def _render_legend(style: TextStyle, row_count: int, random: Random) -> list[np.ndarray]:
    """Rows of short upper-case words."""
    if style.script == "latin":
        return [style.render_text(word) for word in random.sample(_REGULATORY_WORDS, row_count)]
    return [style.render_name(random, upper=True)[:, :100] for _ in range(row_count)]


def _draw_regulatory_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    style = choose_official_style(fonts, random, random.choice(["latin", None]))
    scheme = random.choice(_REGULATORY_SCHEMES)
    masks = _render_legend(style, random.randint(2, 4), random)
    centres, width, height = stack_masks(masks, random.uniform(4, 11))
    symbol_size = 44 * (random.random() < 0.2)
    width, height = width + random.uniform(10, 28), height + symbol_size + random.uniform(12, 30)
    draw_mounting(canvas, width, height, random)
    draw_panel(canvas, -symbol_size / 2, width, height, scheme, random)
    if symbol_size:
        canvas.paint_mask(render_symbol(38, random), 0, centres[0] - 32, scheme[0])
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, scheme[0], "sign")


def _draw_street_name(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A narrow plate, which may be one of a stack."""
    style = choose_official_style(fonts, random)
    schemes = [(WHITE, GREEN), (WHITE, GREEN), (WHITE, BLUE), (BLACK, WHITE), (WHITE, NAVY)]
    scheme = random.choice(
        GUIDE_SCHEMES
        if canvas.kind == "direction"
        else [*3 * schemes, (WHITE, MAROON), (WHITE, RED)]
    )
    masks = [style.render_name(random, upper=random.random() < 0.3)]
    if random.random() < 0.35:
        masks.append(style.render_name(random, 0.55))
    if random.random() < 0.2:
        masks.insert(0, style.render_name(random, 0.4))
    centres, width, height = stack_masks(masks, 4)
    width, height = width + random.uniform(14, 50), height + random.uniform(10, 22)
    draw_mounting(canvas, width, height, random)
    for row in random.choice([(), (-1,), (1,), (-1, 1)] + [()] * 9 * (canvas.kind != "direction")):
        y, neighbour_scheme = (
            row * (height + 3),
            random.choice([scheme, random.choice(GUIDE_SCHEMES)]),
        )
        draw_panel(canvas, y, width, height, neighbour_scheme, random)
        canvas.paint_mask(
            style.render_name(random)[:, : int(width) - 14], 0, y, neighbour_scheme[0]
        )
    draw_panel(canvas, 0, width, height, scheme, random)
    if random.random() < (0.6 if canvas.kind == "direction" else 0.1):
        tip = np.array([(-4, -height / 2), (height / 2, 0), (-4, height / 2)]) + (width / 2, 0)
        canvas.fill_polygon(tip * (random.choice([-1, 1]), 1), scheme[1])
    elif canvas.kind == "direction":
        x = random.choice([-1, 1]) * (width / 2 + height / 2 - 4)
        canvas.fill_box(x, 0, height + 4, height, scheme[1])
        canvas.paint_mask(symbols.render_arrow(int(min(height - 6, 30)), random), x, 0, scheme[0])
    elif random.random() < 0.2:
        canvas.fill_box(0, height / 2 + 5, width, 10, random.choice([RED, WHITE, BLUE]))
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, scheme[0], "sign", "destination")


def _draw_finger_post(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A street name's plate, with a point or an arrow."""
    _draw_street_name(canvas, fonts, random)


def _draw_distance_marker(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A countdown marker with its bars, or a kilometre post. Its number is no speed."""
    style, scheme = choose_official_style(fonts, random, "latin"), random.choice(GUIDE_SCHEMES)
    bar_count = random.choice([0, 0, 1, 2, 3])
    number = 100 * bar_count or random.choice([random.randint(1, 400), 10 * random.randint(1, 13)])
    masks = [style.render_text(str(number))]
    if random.random() < 0.6:
        masks.append(style.render_text(random.choice(["m", "km", "MILE"]), 0.8))
    centres, width, height = stack_masks(masks, 5)
    bar_height, width = 70 * bool(bar_count), width + random.uniform(8, 20)
    draw_mounting(canvas, width, height, random)
    draw_panel(canvas, bar_height / 2, width, height + bar_height + 16, scheme, random)
    bar = np.array([(-0.45, 14), (0.45, -4), (0.45, 4), (-0.45, 22)]) * (width, 1)
    for index in range(bar_count):
        canvas.fill_polygon(bar + (0, height / 2 + 50 - 20 * index), scheme[0])
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, scheme[0], "sign")


def _draw_supplementary_plate(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A small plate under a symbol sign. Only its surround separates it from a number plate."""
    if random.random() < 0.5:
        text = random.choice([words.generate_distance(random), f"{random.randint(6, 9)}-18 h"])
        masks = [choose_official_style(fonts, random, "latin").render_text(text)]
    else:
        style = choose_official_style(fonts, random)
        masks = [style.render_name(random)[:, :110] for _ in range(random.choice([1, 1, 2, 3]))]
    centres, width, height = stack_masks(masks, 4)
    arrow_xs = random.choice([(), (), (), (-width / 2 - 10, width / 2 + 10)])
    width = max(width + random.uniform(12, 30) + 14 * len(arrow_xs), 60)
    height += random.uniform(10, 28)
    scheme = random.choice(6 * [(BLACK, WHITE)] + [(BLACK, YELLOW), (WHITE, BLUE)])
    canvas.fill_box(0, 140, random.uniform(5, 10), 400, (random.randint(50, 180),) * 3)
    radius = width * random.uniform(0.45, 0.65)
    y = -height / 2 - radius * random.uniform(0.8, 1.1)
    if random.random() < 0.25:
        limit_signs.draw_ring(canvas, y, radius, 0.78 * radius, (WHITE, RED), random)
        digits = limit_signs.render_speed_value(fonts, random)
        canvas.paint_mask(resize_mask(digits, radius, 0.75 * radius), 0, y, BLACK)
    else:
        draw_symbol_sign(canvas, y, radius, random)
    draw_panel(canvas, 0, width, height, scheme, random)
    for x in arrow_xs:
        canvas.paint_mask(resize_mask(symbols.render_arrow(20, random), 12, 20), x, 0, scheme[0])
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, scheme[0], "sign")


def _draw_message_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A variable message sign, with solid or dot-matrix letters."""
    style = choose_official_style(fonts, random, random.choice(["latin", "latin", None]))
    masks = [style.render_name(random, upper=True) for _ in range(random.randint(1, 3))]
    centres, width, height = stack_masks(masks, random.uniform(6, 12))
    width, height = width + random.uniform(16, 70), height + random.uniform(16, 44)
    draw_mounting(canvas, width, height, random)
    housing = (random.randint(5, 35),) * 3
    canvas.fill_box(0, 0, width, height, housing, random.uniform(0, 6))
    colour = vary_colour(random.choice(4 * [AMBER] + [(40, 220, 250), WHITE]), 10, random)
    pitch = random.choice([0, 0, 2, 3])
    for mask, y in zip(masks, centres, strict=True):
        if pitch:
            mask = cv2.dilate(mask, np.ones((2, 2), np.uint8))
            mask[::pitch] = mask[:, ::pitch] = 0
        canvas.paint_mask(mask, 0, y, colour, "sign")


def _draw_stop_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    text = random.choice(["STOP", "STOP", "STOP", "STOP", "ALTO", "PARE", "DUR"])
    mask = choose_official_style(fonts, random, "latin").render_text(text)
    mask = resize_mask(mask, random.uniform(40, 48), CAP_HEIGHT + 2)
    radius = random.uniform(28, 32)
    draw_mounting(canvas, 2 * radius, 2 * radius, random)
    canvas.fill_regular_polygon(0, 0, radius + random.uniform(0, 2.5), 8, WHITE)
    colour = scale_colour(vary_colour(RED, 12, random), random.uniform(0.7, 1.2))
    canvas.fill_regular_polygon(0, 0, radius, 8, colour)
    canvas.paint_mask(mask, 0, 0, WHITE, "sign")


def _draw_warning_diamond(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    masks = _render_legend(
        choose_official_style(fonts, random, "latin"), random.randint(1, 3), random
    )
    centres, width, height = stack_masks(masks, 6)
    radius, background = (width + height) / 2 + 8, random.choice([YELLOW, ORANGE])
    draw_mounting(canvas, radius, radius, random)
    for inset, colour in ((0, background), (3, BLACK), (5, background)):
        canvas.fill_polygon((radius - inset) * limit_signs.DIAMOND, colour)
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, BLACK, "sign")


def _draw_route_shield(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    mask = choose_official_style(fonts, random, "latin").render_text(str(random.randint(5, 299)))
    foreground, background = random.choice(GUIDE_SCHEMES)
    width, height = mask.shape[1] + random.uniform(12, 22), random.uniform(28, 42)
    draw_mounting(canvas, width, height, random)
    radius = random.uniform(2, 16)
    canvas.fill_box(0, 0, width + 3, height + 3, foreground, radius)
    canvas.fill_box(0, 0, width, height, background, radius)
    canvas.paint_mask(mask, 0, 0, foreground, "sign")
