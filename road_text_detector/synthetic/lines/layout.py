"""A line of text among what surrounds it on a sign: symbols, shields, other rows and borders."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...geometry import Box
from ...recognition.alphabet import UNREADABLE, UPSIDE_DOWN
from ..arrows import render_direction_arrow, render_distractor
from ..symbols import render_carriageway, render_pictogram, render_repeating_pattern
from .dot_matrix import has_dot_glyphs
from .font_set import FontSet
from .texts import TextGenerator, generate_number, generate_random_string
from .typesetting import (
    BASELINE,
    CAP_HEIGHT,
    ROW_HEIGHT,
    TypesetLine,
    typeset_dot_matrix,
    typeset_line,
)

_PADDING_X, _PADDING_Y = 64, 24
_SYMBOL_COUNT = 1500
_KINDS = {
    "text": 78, "random": 8, "other_script": 5, "mirrored": 2.5, "upside_down": 2.5,
    "symbols": 2.5, "pattern": 1.5, "two_rows": 0.6, "sideways": 0.4,
}  # fmt: skip


class LineLayout(NamedTuple):
    ink: np.ndarray
    """uint8: 0 is the sign's ground, and 255 the colour of its text."""
    panel: np.ndarray | None
    """uint8: 255 on the sign, and 0 on the scene behind it. None if the sign fills the canvas."""
    box: Box
    """What a detector would report."""
    label: str
    spans: np.ndarray
    """The left and the right edge of each character of `label`."""


class LineComposer:
    def __init__(self, texts: TextGenerator, fonts: FontSet) -> None:
        self._texts, self._fonts = texts, fonts
        random = Random(0)
        self._symbols = [_crop_to_ink(self._render_symbol(random)) for _ in range(_SYMBOL_COUNT)]

    def compose_line(self, random: Random) -> LineLayout:
        (kind,) = random.choices(list(_KINDS), list(_KINDS.values()))
        label, line, font = self._typeset_kind(kind, random)
        ink = np.pad(line.mask, ((_PADDING_Y,), (_PADDING_X,)))
        spans = line.spans + _PADDING_X
        left, top, width, height = cv2.boundingRect(ink)
        if min(width, height) < 2 or height < CAP_HEIGHT / 3:
            return self.compose_line(random)
        box = extent = Box(left, top, left + width, top + height)
        if random.random() < (0.45 if label.isdigit() and len(label) <= 3 else 0.01):
            panel: np.ndarray | None = _draw_ring(ink, box, random)
        else:
            if kind == "text" and random.random() < (0.4 if re.search(r"\d", label) else 0.03):
                _draw_shields(ink, box, label, spans, random)
            # A plate for the length of a zone has an arrow on each side, which resembles a 1.
            is_length = re.fullmatch(r"[\d.,]+ ?k?m", label) and random.random() < 0.3
            symbols = [_render_thin_arrow(random)] if is_length else self._symbols
            for side in (-1, 1):
                if random.random() < (0.85 if is_length else 0.16):
                    extent = _draw_symbol(ink, random.choice(symbols), extent, side, random)
            if random.random() < 0.55:
                box = extent
            if font and random.random() < 0.45:
                self._draw_other_rows(ink, box, font, random)
            panel = _draw_border(ink, extent, random) if random.random() < 0.55 else None
        return LineLayout(_vary_weight(ink, random), panel, box, label, spans)

    def _typeset_kind(self, kind: str, random: Random) -> tuple[str, TypesetLine, Path | None]:
        if kind in ("symbols", "pattern"):
            return "", TypesetLine(self._render_non_text(kind, random), np.zeros((0, 2))), None
        generate_text = generate_random_string if kind == "random" else self._texts.generate_text
        if kind in ("mirrored", "upside_down") and random.random() < 0.5:
            generate_text = generate_number  # only a number can pass for another one
        font = None
        while font is None:
            text = generate_text(random)
            font = self._fonts.choose_font(text, random)
        if kind == "text" and random.random() < 0.06 and has_dot_glyphs(text.upper()):
            return text.upper(), typeset_dot_matrix(text.upper(), random), None
        is_led = kind == "text" and random.random() < 0.02
        line = typeset_line(text, font, random, random.choice([8, 10]) * is_led)
        if kind == "other_script" and (other := self._fonts.choose_other_script(random)):
            return *_add_other_script(text, line, other, random), font
        if kind in ("mirrored", "upside_down"):
            mask = line.mask[:, ::-1] if kind == "mirrored" else line.mask[::-1, ::-1]
            label = re.sub(r"\S", UNREADABLE if kind == "mirrored" else UPSIDE_DOWN, text[::-1])
            return label, TypesetLine(mask, mask.shape[1] - line.spans[::-1, ::-1]), None
        if kind in ("two_rows", "sideways"):
            mask = _fit_height(_rearrange_line(kind, line, random), random.randint(32, 44))
            return UNREADABLE, TypesetLine(mask, np.array([(0, mask.shape[1])])), None
        return text, line, font

    def _render_symbol(self, random: Random) -> np.ndarray:
        draw = random.random()
        if draw < 0.25 and (icon := self._fonts.render_icon(random)) is not None:
            return icon
        if draw < 0.8:
            return render_direction_arrow(random)[0]
        if draw < 0.9:
            return render_distractor(random)
        return random.choice([render_carriageway, render_pictogram])(48, random)

    def _render_non_text(self, kind: str, random: Random) -> np.ndarray:
        if kind == "pattern":
            return _fit_height(render_repeating_pattern(20, random), 40)[:, :500]
        symbols = random.choices(self._symbols, k=random.choice([1, 1, 2, 3]))
        gap = (0, 0), (0, random.randint(2, 24))
        return np.hstack([np.pad(_fit_height(symbol, 40), gap) for symbol in symbols])

    def _draw_other_rows(self, ink: np.ndarray, box: Box, font: Path, random: Random) -> None:
        for side in random.choice([(-1,), (1,), (-1, 1)]):
            text = self._texts.generate_text(random)
            row = _crop_to_ink(typeset_line(text, font, random).mask)
            gap = random.uniform(2, 18)
            top = box.bottom + gap if side > 0 else box.top - gap - len(row)
            _paste_mask(ink, row, box.centre.real - row.shape[1] * random.uniform(0.2, 0.8), top)


def _add_other_script(
    text: str, line: TypesetLine, other: tuple[Path, str], random: Random
) -> tuple[str, TypesetLine]:
    """A word of another script, alone or beside `line`."""
    mask, spans = typeset_line(other[1], other[0], random)
    label = UNREADABLE * len(spans)
    if len(text) > 10 or random.random() < 0.6:
        return label, TypesetLine(mask, spans)
    parts = random.sample([(label, mask, spans), (text, *line)], 2)
    width, gap = parts[0][1].shape[1], random.randint(4, 24)
    mask = np.hstack([parts[0][1], np.zeros((ROW_HEIGHT, gap), np.uint8), parts[1][1]])
    spans = np.vstack([parts[0][2], [(width, width + gap)], parts[1][2] + width + gap])
    return f"{parts[0][0]} {parts[1][0]}", TypesetLine(mask, spans)


def _rearrange_line(kind: str, line: TypesetLine, random: Random) -> np.ndarray:
    """`line` as two rows, or with each character rotated by 90°, as a column appears in a crop."""
    if kind == "two_rows":
        row = np.pad(_crop_to_ink(line.mask), ((0, random.randint(4, 16)), (0, 0)))
        return np.vstack([row, np.roll(row, random.randrange(row.shape[1]), axis=1)])
    turn_count = random.choice([1, 3])
    glyphs = [
        np.rot90(line.mask[BASELINE - CAP_HEIGHT - 4 : BASELINE + 4, left:right], turn_count)
        for left, right in line.spans[:8]
    ]
    return np.hstack([_centre_vertically(glyph[:ROW_HEIGHT]) for glyph in glyphs])


def _crop_to_ink(mask: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask))
    return mask[top : top + max(height, 1), left : left + max(width, 1)]


def _resize_mask(mask: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in mask.shape[::-1]]
    return cv2.resize(mask, size, interpolation=cv2.INTER_AREA)


def _fit_height(mask: np.ndarray, height: int) -> np.ndarray:
    mask = _crop_to_ink(mask)
    return _centre_vertically(_resize_mask(mask, min(height / len(mask), 600 / mask.shape[1])))


def _centre_vertically(mask: np.ndarray) -> np.ndarray:
    padding = ROW_HEIGHT - len(mask)
    return np.pad(mask, ((padding // 2, padding - padding // 2), (0, 0)))


def _paste_mask(ink: np.ndarray, mask: np.ndarray, left: float, top: float) -> None:
    x, y = round(left), round(top)
    area = ink[max(y, 0) : max(y + len(mask), 0), max(x, 0) : max(x + mask.shape[1], 0)]
    np.maximum(area, mask[max(-y, 0) :, max(-x, 0) :][: len(area), : area.shape[1]], out=area)


def _render_thin_arrow(random: Random) -> np.ndarray:
    half_width, head_length = random.randint(5, 11), random.randint(10, 20)
    mask = np.zeros((48, 2 * half_width + 1), np.uint8)
    head = np.array([(half_width, 0), (0, head_length), (2 * half_width, head_length)])
    cv2.fillConvexPoly(mask, head, (255,))
    return cv2.line(mask, (half_width, 8), (half_width, 47), (255,), random.randint(2, 4))


def _draw_symbol(ink: np.ndarray, symbol: np.ndarray, box: Box, side: int, random: Random) -> Box:
    """Draw `symbol` on one `side` of `box`, and return the box that is extended to it."""
    scale = CAP_HEIGHT * random.uniform(0.9, 1.6) / max(symbol.shape)
    symbol = _resize_mask(symbol, scale)
    gap, width = random.uniform(4, 22), symbol.shape[1]
    left = box.right + gap if side > 0 else box.left - gap - width
    _paste_mask(ink, symbol, left, box.centre.imag - len(symbol) / 2 + random.gauss(0, 2))
    return box._replace(
        left=max(min(box.left, left), 8),
        right=min(max(box.right, left + width), ink.shape[1] - 8),
    )


def _draw_ring(ink: np.ndarray, box: Box, random: Random) -> np.ndarray:
    centre = round(box.centre.real), round(box.centre.imag)
    thickness = random.randint(5, 14)
    radius = round(np.hypot(box.width, box.height) / 2 * random.uniform(0.95, 1.3) + thickness / 2)
    if random.random() < 0.2:
        _strike_through(ink, centre, radius, random)
        thickness = random.randint(1, 4)
    cv2.circle(ink, centre, radius, (random.randint(70, 255),), thickness)
    return cv2.circle(np.zeros_like(ink), centre, radius + thickness // 2 + 1, (255,), -1)


def _strike_through(ink: np.ndarray, centre: tuple[int, int], radius: int, random: Random) -> None:
    """The end of a limit has grey digits, under one diagonal bar or several thin ones."""
    ink[:] = ink * random.uniform(0.45, 1)
    direction = np.exp(-1j * np.radians(random.uniform(40, 62)))
    count, width = random.choice([1, 3, 4, 5, 5]), random.uniform(6, 15)
    bars = np.zeros_like(ink)
    for offset in (np.arange(count) - (count - 1) / 2) * width / count:
        ends = complex(*centre) + direction * (np.array([-radius, radius]) + 1j * offset)
        start, end = ((round(point.real), round(point.imag)) for point in ends.tolist())
        cv2.line(bars, start, end, (255,), round(width * 0.6) if count == 1 else 1, cv2.LINE_AA)
    np.maximum(ink, bars, out=ink)


def _draw_shields(ink: np.ndarray, box: Box, label: str, spans: np.ndarray, random: Random) -> None:
    """Frame each word that has a digit, or the whole line, or give it a ground of its own."""
    words = [match.span() for match in re.finditer(r"\S*\d\S*", label)]
    for start, stop in words if words and random.random() < 0.8 else [(0, len(label))]:
        gaps: Sequence[int] = (
            spans[start, 0] - spans[start - 2, 1] if start > 1 else 99,
            spans[stop + 1, 0] - spans[stop - 1, 1] if stop + 1 < len(label) else 99,
        )
        margin_x, margin_y = min(random.randint(4, 14), min(gaps) * 2 // 5), random.randint(4, 11)
        if margin_x < 2:
            continue
        left, right = int(spans[start, 0] - margin_x), int(spans[stop - 1, 1] + margin_x)
        top, bottom = int(box.top) - margin_y, int(box.bottom) + margin_y
        area, draw = ink[top:bottom, left:right], random.random()
        if draw < 0.55:
            ground, text = (random.randint(150, 255), 0) if draw < 0.3 else (int(draw * 180), 255)
            area[:] = ground + area * np.float32((text - ground) / 255)
        if draw > 0.35:
            cv2.rectangle(ink, (left, top), (right, bottom), (255,), random.randint(1, 3))


def _draw_border(ink: np.ndarray, box: Box, random: Random) -> np.ndarray:
    margins = [round(4 + 60 * random.random() ** 2) for _ in range(4)]
    first = int(box.left) - margins[0] - 2, int(box.top) - margins[1]
    last = int(box.right) + margins[2] + 2, int(box.bottom) + margins[3]
    if random.random() < 0.7:
        cv2.rectangle(ink, first, last, (255,), random.randint(1, 4))
    rim = random.randint(1, 5)
    corners = (first[0] - rim, first[1] - rim), (last[0] + rim, last[1] + rim)
    return cv2.rectangle(np.zeros_like(ink), *corners, (255,), -1)


def _vary_weight(ink: np.ndarray, random: Random) -> np.ndarray:
    draw = random.random()
    if draw < 0.22:
        return cv2.dilate(ink, np.ones((2, 2) if draw < 0.15 else (3, 3), np.uint8))
    return cv2.erode(ink, np.ones((2, 2), np.uint8)) if draw < 0.3 else ink
