"""Results drawn on their frame."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from ..config import Roi
from ..descriptions import describe_meaning, format_quantity
from ..frame import convert_to_bgr, crop_to_roi
from ..geometry import Box
from ..results import Sign, SpeedLimit, TextLine
from .labels import LabelLayout

Colour = tuple[int, int, int]
GREEN, RED, YELLOW, GREY = (60, 230, 60), (50, 50, 255), (0, 220, 255), (170, 170, 170)
ORANGE, CYAN = (0, 140, 255), (255, 220, 0)
_LINE_COLOURS = {None: GREEN, "sign": GREEN, "plate": ORANGE, "other": GREY}
_SUBPIXEL_BITS = 4


def draw_overlay(
    image: np.ndarray,
    lines: Sequence[TextLine],
    caption: str = "",
    signs: Sequence[Sign] = (),
    roi: Roi | None = None,
    speed_limit: SpeedLimit | None = None,
) -> np.ndarray:
    """A BGR copy of `image` with the lines, the signs, the ROI and the current speed limit."""
    canvas = convert_to_bgr(image)
    zoom = max(1.0, len(canvas) / 1080)
    thickness, label_height = round(2 * zoom), round(13 * zoom)
    if roi and roi != Roi():
        window, (left, top) = crop_to_roi(canvas, roi)
        corner = left + window.shape[1] - 1, top + window.shape[0] - 1
        cv2.rectangle(canvas, (left, top), corner, CYAN, round(zoom))
    draw_boxes(canvas, [sign.polygon for sign in signs], YELLOW, thickness)
    for line in lines:
        colour = _LINE_COLOURS[line.category]
        draw_boxes(canvas, [line.polygon], colour, thickness if colour == GREEN else round(zoom))

    boxes = [Box.enclose_polygon(line.polygon) for line in lines]
    sign_boxes = {sign.id: Box.enclose_polygon(sign.polygon) for sign in signs}
    # The detector may have missed text on a panel, so the whole panel stays uncovered.
    layout = LabelLayout(canvas, [*boxes, *sign_boxes.values()])
    if caption:
        layout.draw_in_corner(caption, round(20 * zoom))
    if speed_limit:
        quantity = format_quantity(speed_limit.value, speed_limit.unit)
        layout.draw_in_corner(f"Current limit {quantity}", round(28 * zoom))
    for sign in signs:
        text = " ".join([f"sign {sign.id}", *sign.arrows])
        text += f": {meaning}" if (meaning := describe_meaning(sign)) else ""
        layout.draw_above(text, sign_boxes[sign.id], label_height)
    for line, box in zip(lines, boxes, strict=True):
        panel = sign_boxes.get(line.sign or 0, box)
        anchor = box._replace(left=min(box.left, panel.left), right=max(box.right, panel.right))
        track = "" if line.track is None else f"#{line.track} "
        layout.draw_beside(
            f"{track}{line.score:.2f} {line.text or ''}".strip(), anchor, label_height
        )
    return canvas


def draw_boxes(
    canvas: np.ndarray, polygons: Iterable[np.ndarray], colour: Colour, thickness: int = 1
) -> None:
    points = [((p - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32) for p in polygons]
    cv2.polylines(canvas, points, True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
