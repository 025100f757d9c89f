"""Road signs in the styles of many countries, with their mountings, for the category model."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from .. import symbols, words
from ..fonts import Fonts
from .canvas import (
    BLACK,
    CAP_HEIGHT,
    WHITE,
    Canvas,
    Colour,
    TextStyle,
    choose_official_style,
    resize_mask,
    scale_colour,
    vary_colour,
)

_BLUE, _LIGHT_BLUE, _GREEN, _TEAL = (160, 70, 20), (205, 120, 30), (65, 115, 15), (110, 125, 20)
_RED, _YELLOW, _ORANGE, _BROWN = (40, 35, 200), (25, 195, 240), (25, 120, 240), (35, 60, 105)
_AMBER, _MAROON, _NAVY = (30, 175, 255), (55, 40, 145), (85, 40, 25)
# Pairs of foreground and background.
GUIDE_SCHEMES: Sequence[tuple[Colour, Colour]] = (
    4 * [(WHITE, _BLUE)] + 3 * [(WHITE, _GREEN)] + 3 * [(BLACK, WHITE)] + 2 * [(BLACK, _YELLOW)]
    + [(WHITE, _LIGHT_BLUE), (WHITE, _TEAL), (WHITE, _BROWN)]
)  # fmt: skip
_REGULATORY_SCHEMES = 7 * [(BLACK, WHITE)] + [
    (BLACK, _YELLOW), (BLACK, _YELLOW), (BLACK, _ORANGE), (BLACK, _ORANGE), (_RED, WHITE),
    (WHITE, _RED), (WHITE, _BLUE),
]  # fmt: skip
_REGULATORY_WORDS = [
    "NO", "ONLY", "LANE", "LEFT", "RIGHT", "TURN", "AHEAD", "ROAD", "WORK", "EXIT", "KEEP", "SLOW",
    "ONE WAY", "PARKING", "CLOSED", "MUST", "ON RED", "DO NOT", "ENTER", "BUS", "END", "DETOUR",
]  # fmt: skip


def draw_road_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """Draw a sign of a random kind at the centre of `canvas`."""
    kinds = {
        _draw_guide_sign: 30, _draw_speed_disc: 16, _draw_regulatory_sign: 14,
        _draw_street_name: 12, _draw_supplementary_plate: 10, _draw_message_sign: 7,
        _draw_stop_sign: 4, _draw_warning_diamond: 3, _draw_route_shield: 4,
    }  # fmt: skip
    random.choices(list(kinds), list(kinds.values()))[0](canvas, fonts, random)


def stack_masks(masks: list[np.ndarray], gap: float) -> tuple[list[float], float, float]:
    """The y of each mask's centre in a column centred on 0, and the column's width and height."""
    heights = np.array([len(mask) for mask in masks])
    height = heights.sum() + gap * (len(masks) - 1)
    centres = np.cumsum(heights + gap) - gap - heights / 2 - height / 2
    return centres.tolist(), max(mask.shape[1] for mask in masks), height


def _draw_mounting(canvas: Canvas, width: float, height: float, random: Random) -> None:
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


def _draw_panel(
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


def _render_symbol(size: float, random: Random) -> np.ndarray:
    renderers = 4 * [symbols.render_arrow] + [symbols.render_carriageway, symbols.render_pictogram]
    return random.choice(renderers)(int(size), random)


def _draw_symbol_sign(canvas: Canvas, y: float, radius: float, random: Random) -> None:
    """A disc, triangle or square with a pictogram, which shares a post with a text sign."""
    side_count = random.choice([3, 3, 24, 24, 24, 4])
    foreground, background, border = random.choice(
        [(BLACK, WHITE, _RED), (BLACK, WHITE, _RED), (BLACK, _YELLOW, _RED), (WHITE, _BLUE, WHITE)]
    )
    outer_radius = radius * (1 if side_count == 24 else 1.3)
    canvas.fill_regular_polygon(0, y, outer_radius, side_count, border)
    inner_radius = outer_radius * (0.93 if border == WHITE else 0.76)
    canvas.fill_regular_polygon(0, y, inner_radius, side_count, background)
    canvas.paint_mask(_render_symbol(radius * 0.85, random), 0, y, foreground)


def _draw_guide_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    style, latin = (
        choose_official_style(fonts, random),
        choose_official_style(fonts, random, "latin"),
    )
    scheme, upper = random.choice(GUIDE_SCHEMES), random.random() < 0.3
    masks, shields = [], {}
    for row in range(random.choice([1, 1, 2, 2, 3, 3, 4, 5])):
        kind = random.random()
        if kind < 0.14:
            shields[row] = random.choice([*GUIDE_SCHEMES, (WHITE, _RED), (WHITE, _RED)])
            masks.append(latin.render_text(words.generate_road_number(random), 0.9))
        elif kind < 0.26:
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
        masks.append(_render_symbol(random.uniform(24, 60), random))
    centres, text_width, height = stack_masks(masks, random.uniform(5, 15))
    side_width = random.choice([0, 0, 30, 45, 70])
    side, alignment = random.choice([-1, 1]), random.choice([0, 0, 1])
    width = text_width + side_width + random.uniform(16, 50)
    height += random.uniform(14, 44)
    _draw_mounting(canvas, width, height, random)
    if random.random() < 0.3:
        y, neighbour_scheme = (
            random.choice([-1, 1]) * (height / 2 + 21),
            random.choice(GUIDE_SCHEMES),
        )
        _draw_panel(canvas, y, width, 38, neighbour_scheme, random)
        mask = style.render_name(random, upper=upper)[:, : int(width) - 16]
        canvas.paint_mask(mask, 0, y, neighbour_scheme[0], "sign")
    _draw_panel(canvas, 0, width, height, scheme, random)
    has_distances = side_width >= 45 and random.random() < 0.4
    for row, (mask, y) in enumerate(zip(masks, centres, strict=True)):
        x = -side * side_width / 2 - alignment * (text_width - mask.shape[1]) / 2
        foreground, background = shields.get(row, scheme)
        if row in shields:
            canvas.fill_box(x, y, mask.shape[1] + 11, len(mask) + 9, foreground, 3)
            canvas.fill_box(x, y, mask.shape[1] + 8, len(mask) + 6, background, 3)
        canvas.paint_mask(mask, x, y, foreground, "sign" if row < text_count else None)
        if has_distances:
            distance = latin.render_text(str(random.randint(2, 150)))
            canvas.paint_mask(distance, side * (text_width / 2 + 6), y, scheme[0], "sign")
    if side_width and not has_distances:
        symbol = _render_symbol(min(side_width, height - 8), random)
        canvas.paint_mask(symbol, side * (text_width / 2 + 4), 0, scheme[0])


def _draw_speed_disc(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    text = str(random.choice([*range(10, 140, 10), 30, 40, 50, 60, 70, 80, 15, 25]))
    mask = choose_official_style(fonts, random, "latin").render_text(text)
    mask = resize_mask(mask, random.uniform(9, 13) * len(text) + 4, 20)
    inner_radius = np.hypot(*mask.shape) * random.uniform(0.53, 0.68)
    radius = inner_radius * random.uniform(1.18, 1.4)
    _draw_mounting(canvas, 2 * radius, 2 * radius, random)
    foreground, background, ring = random.choices(
        [
            (BLACK, WHITE, _RED), (BLACK, _YELLOW, _RED), (_BLUE, WHITE, _RED),
            (WHITE, _BLUE, _BLUE), (WHITE, BLACK, (60, 60, 255)), (_AMBER, BLACK, (60, 60, 255)),
        ],
        [14, 1, 1, 1, 4, 1],
    )[0]  # fmt: skip
    if background == BLACK:
        canvas.fill_box(0, 0, 2.4 * radius, random.uniform(2.4, 3.5) * radius, BLACK)
    elif random.random() < 0.2:
        scheme = random.choice([(BLACK, WHITE), (BLACK, WHITE), (BLACK, _YELLOW)])
        _draw_panel(canvas, 0.35 * radius, 2.6 * radius, 3.3 * radius, scheme, random)
        caption = choose_official_style(fonts, random).render_name(random, 0.7, True)
        canvas.paint_mask(caption[:, : int(2.1 * radius)], 0, 1.45 * radius, BLACK, "sign")
    elif random.random() < 0.4:
        _draw_symbol_sign(canvas, random.choice([-1.9, -1.9, 2.2]) * radius, radius, random)
    fading = random.uniform(0, 0.6) * (random.random() < 0.4)
    faded_ring = tuple(round(value + fading * (110 - value)) for value in ring)
    canvas.fill_regular_polygon(0, 0, radius, 24, vary_colour(faded_ring, 15, random))
    canvas.fill_regular_polygon(0, 0, inner_radius, 24, background)
    canvas.paint_mask(mask, 0, 0, foreground, "sign")


def _render_legend(style: TextStyle, row_count: int, random: Random) -> list[np.ndarray]:
    """Rows of short upper-case words."""
    if style.script == "latin":
        return [style.render_text(word) for word in random.sample(_REGULATORY_WORDS, row_count)]
    return [style.render_name(random, upper=True)[:, :100] for _ in range(row_count)]


def _draw_regulatory_sign(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    if random.random() < 0.35:
        style, scheme = choose_official_style(fonts, random, "latin"), (BLACK, WHITE)
        heading = random.choice([["SPEED", "LIMIT"], ["SPEED", "LIMIT"], ["MAXIMUM"]])
        masks = [style.render_text(word, 0.85) for word in heading]
        masks.append(style.render_text(str(5 * random.randint(3, 16)), 2.1))
    else:
        style = choose_official_style(fonts, random, random.choice(["latin", None]))
        scheme = random.choice(_REGULATORY_SCHEMES)
        masks = _render_legend(style, random.randint(2, 4), random)
    centres, width, height = stack_masks(masks, random.uniform(4, 11))
    symbol_size = 44 * (random.random() < 0.2)
    width, height = width + random.uniform(10, 28), height + symbol_size + random.uniform(12, 30)
    _draw_mounting(canvas, width, height, random)
    _draw_panel(canvas, -symbol_size / 2, width, height, scheme, random)
    if symbol_size:
        canvas.paint_mask(_render_symbol(38, random), 0, centres[0] - 32, scheme[0])
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, scheme[0], "sign")


def _draw_street_name(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A narrow plate or a finger post."""
    style = choose_official_style(fonts, random)
    scheme = random.choice([*GUIDE_SCHEMES, (WHITE, _RED), (WHITE, _MAROON), (WHITE, _NAVY)])
    masks = [style.render_name(random, upper=random.random() < 0.3)]
    if random.random() < 0.35:
        masks.append(style.render_name(random, 0.55))
    if random.random() < 0.2:
        masks.insert(0, style.render_name(random, 0.4))
    centres, width, height = stack_masks(masks, 4)
    width, height = width + random.uniform(14, 50), height + random.uniform(10, 22)
    _draw_mounting(canvas, width, height, random)
    for row in random.choice([(), (), (), (-1,), (1,), (-1, 1)]):
        y, neighbour_scheme = (
            row * (height + 3),
            random.choice([scheme, random.choice(GUIDE_SCHEMES)]),
        )
        _draw_panel(canvas, y, width, height, neighbour_scheme, random)
        canvas.paint_mask(
            style.render_name(random)[:, : int(width) - 14], 0, y, neighbour_scheme[0]
        )
    _draw_panel(canvas, 0, width, height, scheme, random)
    if random.random() < 0.35:
        tip = np.array([(-4, -height / 2), (height / 2, 0), (-4, height / 2)]) + (width / 2, 0)
        canvas.fill_polygon(tip * (random.choice([-1, 1]), 1), scheme[1])
    elif random.random() < 0.2:
        canvas.fill_box(0, height / 2 + 5, width, 10, random.choice([_RED, WHITE, _BLUE]))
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
    scheme = random.choice(6 * [(BLACK, WHITE)] + [(BLACK, _YELLOW), (WHITE, _BLUE)])
    canvas.fill_box(0, 140, random.uniform(5, 10), 400, (random.randint(50, 180),) * 3)
    radius = width * random.uniform(0.45, 0.65)
    _draw_symbol_sign(canvas, -height / 2 - radius * random.uniform(0.8, 1.1), radius, random)
    _draw_panel(canvas, 0, width, height, scheme, random)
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
    _draw_mounting(canvas, width, height, random)
    housing = (random.randint(5, 35),) * 3
    canvas.fill_box(0, 0, width, height, housing, random.uniform(0, 6))
    colour = vary_colour(random.choice(4 * [_AMBER] + [(40, 220, 250), WHITE]), 10, random)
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
    _draw_mounting(canvas, 2 * radius, 2 * radius, random)
    canvas.fill_regular_polygon(0, 0, radius + random.uniform(0, 2.5), 8, WHITE)
    colour = scale_colour(vary_colour(_RED, 12, random), random.uniform(0.7, 1.2))
    canvas.fill_regular_polygon(0, 0, radius, 8, colour)
    canvas.paint_mask(mask, 0, 0, WHITE, "sign")


def _draw_warning_diamond(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    masks = _render_legend(
        choose_official_style(fonts, random, "latin"), random.randint(1, 3), random
    )
    centres, width, height = stack_masks(masks, 6)
    radius, background = (width + height) / 2 + 8, random.choice([_YELLOW, _ORANGE])
    _draw_mounting(canvas, radius, radius, random)
    for inset, colour in ((0, background), (3, BLACK), (5, background)):
        canvas.fill_polygon((radius - inset) * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]), colour)
    for mask, y in zip(masks, centres, strict=True):
        canvas.paint_mask(mask, 0, y, BLACK, "sign")


def _draw_route_shield(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    mask = choose_official_style(fonts, random, "latin").render_text(str(random.randint(5, 299)))
    foreground, background = random.choice(GUIDE_SCHEMES)
    width, height = mask.shape[1] + random.uniform(12, 22), random.uniform(28, 42)
    _draw_mounting(canvas, width, height, random)
    radius = random.uniform(2, 16)
    canvas.fill_box(0, 0, width + 3, height + 3, foreground, radius)
    canvas.fill_box(0, 0, width, height, background, radius)
    canvas.paint_mask(mask, 0, 0, foreground, "sign")
