"""Converts the roadside objects that are drawn on a `Canvas` to panels."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from ..fonts import Fonts
from ..panels import Panel, PanelText
from . import canvas, road_signs, street_text, vehicles

_OBJECT_WEIGHTS = {
    road_signs.draw_road_sign: 8,
    street_text.draw_shop_front: 4,
    street_text.draw_advertisement: 2,
    vehicles.draw_vehicle: 4,
}


def render_random_object(fonts: Fonts, random: Random) -> Panel:
    """Render a sign, a shop front, an advertisement or a vehicle, cropped near its text."""
    (draw_object,) = random.choices(list(_OBJECT_WEIGHTS), list(_OBJECT_WEIGHTS.values()))
    surface = canvas.Canvas()
    while not (surface.lines and surface.has_text):
        surface = canvas.Canvas()
        draw_object(surface, fonts, random)
    boxes = np.array([box for box, *_ in surface.lines])
    margin = random.uniform(20, 45)
    low = np.maximum(boxes.min(axis=(0, 1)) - margin, 0).astype(int)
    high = (boxes.max(axis=(0, 1)) + margin).astype(int)
    area = np.s_[low[1] : high[1], low[0] : high[0]]
    pixels = cv2.cvtColor(surface.pixels[area], cv2.COLOR_mRGBA2RGBA)
    texts = [PanelText.from_box(box - low) for box in boxes]
    return Panel(pixels[..., :3], pixels[..., 3], surface.text_mask[area], texts, canvas.FONT_SIZE)
