"""Scenes of unusual text layouts. They do not use the training renderer's layout code."""

import cv2
import numpy as np

from road_text_detector.synthetic.fonts import render_text_mask
from support.requirements import get_test_font
from support.scenes import paint_mask

SKY, BLUE, WHITE, AMBER = (220, 195, 170), (160, 70, 20), (255, 255, 255), (10, 180, 255)

# Each glyph is five columns of seven dots. The lowest bit is the top dot.
_DOT_COLUMNS = {
    " ": "0000000000", "A": "7e0909097e", "D": "7f4141413e", "E": "7f49494941", "H": "7f0808087f",
    "L": "7f40404040", "N": "7f0408107f", "O": "3e4141413e", "Q": "3e4151215e", "S": "4649494931",
    "U": "3f4040403f", "W": "3f4038403f",
}  # fmt: skip


def render_font_mask(text, size, spacing=0):
    return render_text_mask(text, get_test_font(), size, spacing=spacing)


def render_dot_mask(text, pitch, fill):
    """Return 5×7 dot-matrix text. A dot's diameter is `fill` times the `pitch` in pixels."""
    columns = np.frombuffer(bytes.fromhex("00".join(_DOT_COLUMNS[c] for c in text)), np.uint8)
    is_lit = np.unpackbits(columns[None], axis=0, count=7, bitorder="little")
    offsets = np.linspace(-0.5, 0.5, 24)
    dot = np.uint8(255) * (np.hypot.outer(offsets, offsets) <= fill / 2)
    size = round(len(columns) * pitch), round(7 * pitch)
    return cv2.resize(np.kron(is_lit, dot), size, interpolation=cv2.INTER_AREA)


def render_column_mask(text, size):
    glyphs = [render_font_mask(character, size) for character in text]
    width, gap = max(glyph.shape[1] for glyph in glyphs), size // 3
    paddings = [width - glyph.shape[1] for glyph in glyphs]
    rows = [
        np.pad(glyph, ((0, gap), (padding // 2, padding - padding // 2)))
        for glyph, padding in zip(glyphs, paddings, strict=True)
    ]
    return np.vstack(rows)[:-gap]


def render_panel_scene(masks, foreground=WHITE, background=BLUE):
    """Return a scene with one row for each mask on a panel, and the corners of those rows."""
    margin = min(max(min(mask.shape) for mask in masks), max(map(len, masks))) * 2 // 3 + 4
    width = max(mask.shape[1] for mask in masks) + 2 * margin
    height = sum(len(mask) + margin for mask in masks) + margin
    image = np.full((max(height + 120, 360), max(width + 120, 640), 3), SKY, np.uint8)
    image[53 : 53 + height, 61 : 61 + width] = background
    tops = 53 + margin + np.cumsum([0] + [len(mask) + margin for mask in masks])
    return image, [
        paint_mask(image, mask, 61 + (width - mask.shape[1]) // 2, top, foreground)
        for mask, top in zip(masks, tops, strict=False)
    ]


def render_led_scene(rows, pitch, fill):
    return render_panel_scene([render_dot_mask(row, pitch, fill) for row in rows], AMBER, (16,) * 3)


def render_tight_crop(text, size, margin, foreground=WHITE, background=BLUE):
    mask = render_font_mask(text, size)
    image = np.full((*np.add(mask.shape, 2 * margin), 3), background, np.uint8)
    return image, [paint_mask(image, mask, margin, margin, foreground)]


def compute_coverage(mask, box, polygons):
    """Return the fraction of the pixels of `mask`, whose corners are `box`, inside `polygons`."""
    covered = np.zeros(mask.shape, np.uint8)
    for polygon in polygons:
        cv2.fillConvexPoly(covered, (polygon - box[0]).round().astype(np.int32), 1)
    return covered[mask > 127].mean()
