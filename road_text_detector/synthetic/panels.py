"""Renders fronto-parallel, sign-like panels with ground-truth text boxes, for training."""

from __future__ import annotations

import string
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from . import symbols, words
from .arrows import render_direction_arrow
from .fonts import Fonts, render_text_mask
from .lettering import (
    FONT_SIZE,
    NON_CURSIVE_SCRIPTS,
    DotMatrix,
    curve_text,
    render_stacked_text,
    render_styled_text,
)

Colour = tuple[int, int, int]
WHITE, BLACK, RED = (240, 240, 240), (25, 25, 25), (40, 35, 200)
_COLOUR_SCHEMES = [
    (WHITE, (170, 70, 15)), (WHITE, (200, 120, 20)), (WHITE, (60, 120, 10)), (WHITE, (40, 70, 110)),
    (WHITE, RED), (BLACK, WHITE), (BLACK, WHITE), (BLACK, (20, 200, 245)), (BLACK, (20, 130, 245)),
]  # fmt: skip
_LED_COLOURS = ((0, 170, 255), (0, 170, 255), (40, 220, 255), WHITE, WHITE, (40, 40, 255))
_KIND_WEIGHTS = {
    "direction": 10, "speed": 3.5, "plate": 3, "shop": 5, "pattern": 5, "led": 3, "lone": 2.5,
}  # fmt: skip
_ROW_LAYOUTS = (
    "name", "name", "name", "shield", "shield", "distance", "shield name", "shield name",
    "shield shield", "shield shield shield", "name distance", "symbol name", "name symbol",
    "distance symbol", "symbol distance", "symbol shield", "symbol symbol",
)  # fmt: skip


class PanelText(NamedTuple):
    corners: np.ndarray  # float32 (4, 2), with the first edge along the baseline
    bend: float = 0.0  # as in CurvedText

    @classmethod
    def from_box(cls, box: np.ndarray, bend: float = 0.0) -> PanelText:
        """Take the corners of an upright box, clockwise from the top left."""
        width, height = box[2] - box[0]
        is_vertical = height > 2.2 * width and height > FONT_SIZE
        return cls(np.roll(box, -is_vertical.item(), axis=0).astype(np.float32), bend)


@dataclass
class Panel:
    image: np.ndarray  # BGR
    alpha: np.ndarray
    text_mask: np.ndarray
    texts: list[PanelText] = field(default_factory=list)
    font_size: float = FONT_SIZE

    @classmethod
    def create_plain(cls, width: int, height: int, colour: Colour) -> Panel:
        image = np.empty((height, width, 3), np.uint8)
        cv2.rectangle(image, (0, 0), (width, height), colour, -1)
        alpha = np.full((height, width), 255, np.uint8)
        return cls(image, alpha, np.zeros_like(alpha))

    def paint_item(self, item: _Item, left: int, top: int, colour: Colour) -> None:
        height, width = item.mask.shape
        area = np.s_[top : top + height, left : left + width]
        layers = [(item.mask, colour)]
        if item.outline:
            layers.insert(0, (cv2.dilate(item.mask, np.ones((5, 5), np.uint8)), item.outline))
        for mask, fill in layers:
            weights = mask * np.float32(1 / 255)
            paint = Panel.create_plain(width, height, fill).image
            self.image[area] = cv2.blendLinear(paint, self.image[area], weights, 1 - weights)
        if item.is_text and min(width, height) > 1:
            self.text_mask[area] = item.mask
            box = np.array([(0, 0), (width, 0), (width, height), (0, height)]) + (left, top)
            self.texts.append(PanelText.from_box(box, item.bend))


class _Item(NamedTuple):
    mask: np.ndarray
    is_text: bool = True
    shield: tuple[Colour, Colour] | None = None
    outline: Colour | None = None
    bend: float = 0.0


def render_random_panel(fonts: Fonts, phrases: Sequence[str], random: Random) -> Panel:
    """Render a panel of a random kind. Its text is generated, or drawn from `phrases`."""
    (kind,) = random.choices(list(_KIND_WEIGHTS), list(_KIND_WEIGHTS.values()))
    is_latin = kind in ("speed", "plate", "lone") or (kind == "led" and random.random() < 0.7)
    script, font = fonts.choose_font(random, "latin" if is_latin else None)

    def generate_name() -> str:
        if phrases and random.random() < 0.25:
            return random.choice(phrases)
        return words.generate_place_name(script, random)

    if kind == "speed":
        return _render_speed_sign(font, random)
    if kind == "plate":
        return _render_number_plate(font, random)
    if kind == "pattern":
        return _render_pattern(random)
    if kind == "lone":
        return _render_lone_character(font, random)
    names = [generate_name() for _ in range(random.choice([1, 1, 2, 2, 3, 4]))]
    if kind == "led":
        return _render_message_sign(names[:3], font, random)
    if kind == "shop":
        return _render_shop_sign(names, script, font, random)
    _, latin_font = (script, font) if script == "latin" else fonts.choose_font(random, "latin")
    items = [_Item(render_styled_text(name, script, font, random)) for name in names]
    return _render_direction_sign(items, latin_font, random)


def _render_number_plate(font: Path, random: Random) -> Panel:
    mask = render_text_mask(words.generate_number_plate(random), font, FONT_SIZE, 1)
    mask = cv2.resize(mask, (int(mask.shape[1] * random.uniform(0.55, 1)) + 1, len(mask)))
    plate = _lay_out_panel([[_Item(mask)]], random.choice(_COLOUR_SCHEMES[5:8]), 0, random)
    # The holder leaves so little margin that blurred characters merge with it.
    corner = np.subtract(plate.alpha.shape[::-1], 1).tolist()
    holder = (random.randint(0, 130),) * 3
    cv2.rectangle(plate.image, (0, 0), corner, holder, random.randint(8, 16))
    plate.image[:, : random.randint(0, 9)] = _COLOUR_SCHEMES[0][1]
    return plate


def _render_pattern(random: Random) -> Panel:
    mask = symbols.render_repeating_pattern(FONT_SIZE, random)
    colours = random.choice([_choose_random_colours(random), *_COLOUR_SCHEMES[5:7]])
    colours = colours[::-1] if random.random() < 0.5 else colours
    if random.random() < 0.5:
        return _lay_out_panel([[_Item(mask, False)]], colours, 0, random)
    panel = Panel.create_plain(mask.shape[1], len(mask), colours[0])
    panel.alpha = mask
    return panel


def _render_lone_character(font: Path, random: Random) -> Panel:
    """Render a digit or capital, such as an exit number, or several far apart, or else a symbol."""
    alphabet = random.choice([string.digits, string.ascii_uppercase.replace("I", "")])
    characters, bold = random.sample(alphabet, random.choice([1, 1, 1, 4])), random.randint(0, 1)
    row = [_Item(render_text_mask(c, font, FONT_SIZE, bold)) for c in characters]
    if random.random() < 0.25:
        row = [_render_symbol(random)]
    panel = _lay_out_panel([row], _choose_sign_colours(random), random.uniform(0, 0.9), random)
    panel.font_size /= 1.5  # a small lone character is indistinguishable from clutter
    return panel


def _render_message_sign(names: list[str], font: Path, random: Random) -> Panel:
    display = DotMatrix.choose_display(random)
    if random.random() < 0.67:
        names = [name.upper() for name in names]
    space = " " * random.randint(1, 3)  # on many displays, a space is as wide as a letter
    texts = [space.join(name[:14].split()) for name in names]
    rows = [[_Item(display.render_text(text, font))] for text in texts]
    scheme = random.choice(_LED_COLOURS), (random.randint(0, 45),) * 3
    panel = _lay_out_panel(rows, scheme, random.uniform(0, 0.8), random)
    panel.font_size = display.font_size * len(display.dot) / random.uniform(1.2, 2)
    return panel


def _render_shop_sign(names: list[str], script: str, font: Path, random: Random) -> Panel:
    foreground, background = _choose_random_colours(random)
    is_stackable = script in NON_CURSIVE_SCRIPTS and len(names[0].strip()) > 2
    if is_stackable and random.random() < 0.2:
        name = names[0].upper()[: random.randint(3, 7)]
        items = [_Item(render_stacked_text(name, font, random))]
    else:
        items = [_Item(render_styled_text(name, script, font, random)) for name in names]
    height, length = items[0].mask.shape
    if length > 5 * height and random.random() < 0.2:
        curved = curve_text(items[0].mask, random.choice([-1, 1]) * random.uniform(0.15, 0.7))
        items = [_Item(curved.mask, bend=curved.bend)]
    elif random.random() < 0.2:
        outline = WHITE if _compute_contrast(foreground, WHITE)[0] < -120 else BLACK
        items = [item._replace(outline=outline) for item in items]
    rows = [[item] for item in items]
    panel = _lay_out_panel(rows, (foreground, background), random.uniform(0, 1), random)
    if random.random() < 0.25 and not items[0].outline:  # letters without a board
        panel.image[:], panel.alpha = foreground, panel.text_mask
    return panel


def _render_direction_sign(names: list[_Item], latin_font: Path, random: Random) -> Panel:
    rows = [_render_direction_row(name, latin_font, random) for name in names]
    scheme = _choose_sign_colours(random)
    if len(rows) > 1 and random.random() < 0.4:
        # Road numbers in a separate column, not aligned with any row.
        shields = [
            [_render_shield(latin_font, random)] for _ in range(random.randint(1, len(rows) - 1))
        ]
        return _join_horizontally(
            _lay_out_panel(shields, scheme, 0, random), _lay_out_panel(rows, scheme, 0, random)
        )
    return _lay_out_panel(rows, scheme, random.uniform(0.05, 0.8), random)


def _compute_contrast(foreground: Colour, background: Colour) -> tuple[float, float]:
    blue, green, red = np.subtract(foreground, background, dtype=float).tolist()
    return 0.114 * blue + 0.587 * green + 0.299 * red, (2 * red - green - blue) / 4


def _choose_sign_colours(random: Random) -> tuple[Colour, Colour]:
    """Return a sign's (foreground, background). The background may be lightened, as by glare."""
    foreground, background = random.choice(_COLOUR_SCHEMES)
    lightening = random.uniform(0, 0.45) * (random.random() < 0.5)
    blue, green, red = (round(value + lightening * (255 - value)) for value in background)
    return foreground, (blue, green, red)


def _choose_random_colours(random: Random) -> tuple[Colour, Colour]:
    while True:
        a, b = ((random.randrange(256), random.randrange(256), random.randrange(256)) for _ in "ab")
        grey, hue = _compute_contrast(a, b)
        if abs(grey) > 60 or abs(hue) > 70:
            return a, b


def _render_symbol(random: Random) -> _Item:
    if random.random() < 0.45:
        arrow = render_direction_arrow(random)[0]
        scale = FONT_SIZE * random.uniform(0.8, 1.9) / max(arrow.shape)
        size = [max(round(side * scale), 1) for side in arrow.shape[::-1]]
        return _Item(cv2.resize(arrow, size, interpolation=cv2.INTER_AREA), False)
    render = random.choice(
        [symbols.render_arrow, symbols.render_carriageway, symbols.render_pictogram]
    )
    return _Item(render(int(FONT_SIZE * random.uniform(0.8, 1.7)), random), False)


def _render_shield(latin_font: Path, random: Random) -> _Item:
    mask = render_text_mask(words.generate_road_number(random), latin_font, FONT_SIZE, spacing=2)
    return _Item(mask, shield=_choose_sign_colours(random))


def _join_horizontally(*panels: Panel) -> Panel:
    height, background = max(len(p.image) for p in panels) + 16, panels[-1].image[0, 0].tolist()
    joined = Panel.create_plain(sum(p.image.shape[1] + 6 for p in panels) + 6, height, background)
    left = 6
    for panel in panels:
        top = (height - len(panel.image)) // 2
        area = np.s_[top : top + len(panel.image), left : left + panel.image.shape[1]]
        joined.image[area], joined.text_mask[area] = panel.image, panel.text_mask
        origin = np.array((left, top), np.float32)
        joined.texts += [PanelText(text.corners + origin) for text in panel.texts]
        left += panel.image.shape[1] + 6
    return joined


def _render_direction_row(name: _Item, latin_font: Path, random: Random) -> list[_Item]:
    def render_item(kind: str) -> _Item:
        if kind == "distance":
            return _Item(render_text_mask(words.generate_distance(random), latin_font, FONT_SIZE))
        if kind == "shield":
            return _render_shield(latin_font, random)
        return name if kind == "name" else _render_symbol(random)

    return [render_item(kind) for kind in random.choice(_ROW_LAYOUTS).split()]


def _lay_out_panel(
    rows: list[list[_Item]], scheme: tuple[Colour, Colour], margin: float, random: Random
) -> Panel:
    """Lay out `rows` on a panel, with a border of `margin` times the font size."""
    border, leading = int(margin * FONT_SIZE) + 10, int(FONT_SIZE * random.uniform(0.08, 0.7))
    placed, top = [], border
    for row in rows:
        pad = random.randint(4, 13) if any(item.shield for item in row) else 0
        height, left, items = max(len(item.mask) for item in row) + 2 * pad, 0, []
        gap = random.uniform(1.2, 2.6) if all(x.is_text and not x.shield for x in row) else 0.15
        for item in row:
            items.append((item, left, top + (height - len(item.mask)) // 2))
            left += item.mask.shape[1] + int(FONT_SIZE * (gap + random.uniform(0, 0.5))) + 2 * pad
        placed.append((items, items[-1][1] + row[-1].mask.shape[1], pad))
        top += height + leading
    width, align = max(w for _, w, _ in placed), random.choice([0, 0.5, 0.5])
    panel = Panel.create_plain(width + 2 * border, top - leading + border, scheme[1])
    if margin and random.random() < 0.6:
        corner = (panel.image.shape[1] - 3, len(panel.image) - 3)
        cv2.rectangle(panel.image, (2, 2), corner, scheme[0], random.randint(2, 4))
    for items, row_width, pad in placed:
        for item, left, y in items:
            x = border + left + int(align * (width - row_width))
            if item.shield:
                start = (x - pad - 1, y - pad)
                end = (x + item.mask.shape[1] + pad, y + len(item.mask) + pad - 1)
                cv2.rectangle(panel.image, start, end, item.shield[1], -1)
                cv2.rectangle(panel.image, start, end, WHITE, random.randint(1, 3))
            panel.paint_item(item, x, y, (item.shield or scheme)[0])
    return panel


def _render_speed_sign(font: Path, random: Random) -> Panel:
    """Render a ringed disc with a speed limit, or with a non-text symbol as a hard negative."""
    is_text = random.random() < 0.75
    is_led, value = random.random() < 0.2, str(10 * random.randint(1, 13))
    if is_text and is_led and random.random() < 0.6:
        mask = DotMatrix.choose_display(random).render_text(value, font)
    elif is_text:
        mask = render_text_mask(value, font, FONT_SIZE, random.choice([0, 0, 1]))
        width = max(
            1, int(len(mask) * random.uniform(0.85, 1.35) * (mask.shape[1] / FONT_SIZE) ** 0.6)
        )
        mask = cv2.resize(mask, (width, len(mask)), interpolation=cv2.INTER_AREA)
    else:
        mask = random.choice([symbols.render_arrow, symbols.render_pictogram])(FONT_SIZE, random)
    inner_radius = int(np.hypot(*mask.shape) * random.uniform(0.5, 0.66)) + 1
    radius = int(inner_radius * 1.3)
    foreground, background = (WHITE, BLACK) if is_led else (BLACK, WHITE)
    panel = Panel.create_plain(2 * radius, 2 * radius, background)
    ring = random.choice([RED, (60, 60, 230), (110, 100, 240), (30, 25, 130)])
    cv2.circle(panel.image, (radius, radius), radius - random.randint(0, 3), ring, -1, cv2.LINE_AA)
    panel.alpha[:] = 0
    cv2.circle(panel.alpha, (radius, radius), radius - 1, (255,), -1, cv2.LINE_AA)
    cv2.circle(panel.image, (radius, radius), inner_radius, background, -1, cv2.LINE_AA)
    left, top = radius - mask.shape[1] // 2, radius - len(mask) // 2
    if is_text and not is_led and random.random() < 0.25:  # the end of a limit
        cv2.circle(panel.image, (radius, radius), radius - random.randint(2, 4), WHITE, -1)
        panel.paint_item(_Item(mask), left, top, (random.randint(25, 130),) * 3)
        bars = symbols.render_strike_through(2 * radius, random)
        panel.paint_item(_Item(bars, False), 0, 0, BLACK)
    else:
        panel.paint_item(_Item(mask, is_text), left, top, foreground)
    return panel
