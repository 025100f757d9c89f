"""Drives past speed signs, drawn without the renderer that the models are trained on."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from support.requirements import get_test_font
from support.streams import BLACK, SIZE, WHITE, render_road

RED, BLUE, GREY = (40, 35, 205), (170, 80, 15), (110, 110, 110)
_SPRITE_SIZE = (240, 520)


class Post:
    """A BGRA sprite of a post, on which signs are stacked from the top."""

    def __init__(self):
        self.image, self._top = Image.new("RGBA", _SPRITE_SIZE), 0
        self._draw = ImageDraw.Draw(self.image)
        self._draw.rectangle((113, 100, 127, _SPRITE_SIZE[1]), (125, 125, 125))

    def add_disc(self, text, ring=RED, ground=WHITE, ink=BLACK, is_struck=False):
        box, centre = (20, self._top, 220, self._top + 200), self._top + 100
        self._draw.ellipse(box, ground, ring, 5 if is_struck else 22)
        self._draw_text(text, centre, 100 if len(text) < 3 else 62, ink)
        for shift in range(-14, 15, 7) if is_struck else ():
            self._draw.line(
                (52 + shift, centre + 68 + shift, 188 + shift, centre - 68 + shift), BLACK, 5
            )
        self._top += 206
        return self

    def add_plate(self, *rows):
        """Each row is a text and its font size."""
        height = sum(1.1 * size for _, size in rows) + 44
        self._draw.rounded_rectangle((20, self._top, 220, self._top + height), 10, WHITE, BLACK, 4)
        y = self._top + 22
        for text, size in rows:
            self._draw_text(text, y + 0.55 * size, size, BLACK)
            y += 1.1 * size
        self._top += height + 6
        return self

    def _draw_text(self, text, y, size, colour):
        self._draw.text(
            (120, y), text, colour, ImageFont.truetype(str(get_test_font()), size), "mm"
        )

    def render_frame(self, depth=2.6, shift=0, width_scale=1.0):
        """The post right of the road. Its disc is 200 / `depth` pixels wide."""
        scale, frame = 1 / depth, render_road(0, shift)
        left, top = SIZE[0] / 2 + 420 * scale, 250 - 480 * scale
        sprite = cv2.GaussianBlur(np.array(self.image.convert("RGBa")), (0, 0), 0.4 * depth)
        sprite = cv2.warpAffine(
            sprite, np.array([(scale * width_scale, 0, left), (0, scale, top)]), SIZE
        )
        return (frame * (1 - sprite[..., 3:] / 255) + sprite[..., :3]).clip(0, 255).astype(np.uint8)

    def render_pass(self, width_scale=1.0, first_frame=0):
        """An approach, and two seconds of road after it, at 10 frames per second."""
        depths = np.linspace(6, 2.2, 14)
        frames = [
            self.render_frame(x, 2 * (first_frame + i), width_scale) for i, x in enumerate(depths)
        ]
        return frames + [render_road(0, 2 * (first_frame + index)) for index in range(14, 34)]
