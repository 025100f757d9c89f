"""Text labels on an image, placed so that they cover no detected text and no other label."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..geometry import Box

_GAP = 4


class LabelLayout:
    def __init__(self, canvas: np.ndarray, text_boxes: Iterable[Box]) -> None:
        self._canvas = canvas
        self._occupied = np.array(list(text_boxes)).reshape(-1, 4)

    def draw_beside(self, text: str, anchor: Box, height: int) -> None:
        """Draw `text` at the first free side of `anchor`. With no free side, it is omitted."""
        mask = render_label(text, height)
        self._draw_at_first_free(mask, _list_positions(anchor, *mask.shape))

    def draw_above(self, text: str, anchor: Box, height: int) -> None:
        """As `draw_beside`, but it prefers the top and the bottom to the sides."""
        mask = render_label(text, height)
        positions = _list_positions(anchor, *mask.shape)
        self._draw_at_first_free(mask, positions[2:] + positions[:2])

    def draw_in_corner(self, text: str, height: int) -> None:
        rows, columns = self._canvas.shape[:2]
        self._draw_at_first_free(render_label(text, height), [(8, 8), (columns, 8), (8, rows)])

    def _draw_at_first_free(
        self, mask: np.ndarray, positions: Iterable[tuple[float, float]]
    ) -> None:
        (rows, columns), (max_top, max_left) = (
            mask.shape,
            np.subtract(self._canvas.shape[:2], mask.shape),
        )
        for x, y in positions if min(max_top, max_left) >= 0 else ():
            left, top = min(max(round(x), 0), max_left), min(max(round(y), 0), max_top)
            low, high = (left, top), (left + columns, top + rows)
            if (
                not ((self._occupied[:, :2] < high) & (self._occupied[:, 2:] > low))
                .all(axis=1)
                .any()
            ):
                window = self._canvas[top : top + rows, left : left + columns]
                window[:] = np.maximum(window // 3, mask[..., None])
                self._occupied = np.vstack([self._occupied, (*low, *high)])
                return


def _list_positions(anchor: Box, rows: int, columns: int) -> list[tuple[float, float]]:
    """A label's top left corner: right and left of `anchor`, and then above and below it."""
    middle = anchor.centre.imag - rows / 2
    tops = anchor.top - _GAP - rows, anchor.bottom + _GAP
    return [
        (anchor.right + _GAP, middle),
        (anchor.left - _GAP - columns, middle),
        *((left, top) for left in (anchor.left, anchor.right - columns) for top in tops),
    ]


@lru_cache(maxsize=512)
def render_label(text: str, height: int) -> np.ndarray:
    """A uint8 mask of `text`, with a font size of `height` pixels."""
    rows, baseline = round(1.35 * height), round(1.05 * height)
    if font := _load_font(height):
        image = Image.new("L", (round(font.getlength(text)) + 4, rows))
        ImageDraw.Draw(image).text((2, baseline), text, 255, font, "ls")
        return np.asarray(image)
    style = cv2.FONT_HERSHEY_SIMPLEX, height / 30
    mask = np.zeros((rows, cv2.getTextSize(text, *style, 1)[0][0] + 4), np.uint8)
    return np.asarray(cv2.putText(mask, text, (2, baseline), *style, (255,), 1, cv2.LINE_AA))


@cache
def _load_font(height: int) -> ImageFont.FreeTypeFont | None:
    """A system font for OpenCV 4, whose own has only ASCII. That of OpenCV 5 covers Unicode."""
    try:
        return None if hasattr(cv2, "FontFace") else ImageFont.truetype("DejaVuSans.ttf", height)
    except OSError:
        return None
