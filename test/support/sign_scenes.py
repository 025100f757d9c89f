"""Rendered signs with known line boxes, for the tests of panels and arrows."""

import cv2
import numpy as np

from road_text_detector.results import TextLine
from road_text_detector.synthetic.camera import add_noise
from road_text_detector.synthetic.fonts import render_text_mask

from .requirements import get_test_font

WHITE, BLACK, RED = (240, 240, 240), (25, 25, 25), (40, 35, 200)
BLUE, GREEN, YELLOW, SKY = (160, 70, 15), (70, 115, 15), (30, 200, 245), (225, 200, 175)


def create_box(left, top, right, bottom):
    return np.float32([(left, top), (right, top), (right, bottom), (left, bottom)])


class SignScene:
    def __init__(self, background=SKY, size=(900, 700)):
        self.image = np.full((size[1], size[0], 3), background, np.uint8)
        self.lines = []

    def draw_panel(self, left, top, right, bottom, colour=BLUE, border=WHITE, border_width=3):
        """Returns the panel's corners."""
        self.image[top:bottom, left:right] = border
        inset = border_width
        self.image[top + inset : bottom - inset, left + inset : right - inset] = colour
        return create_box(left, top, right, bottom)

    def draw_polygon(self, points, colour):
        points = np.float32(points)
        cv2.fillPoly(self.image, [points.round().astype(np.int32)], colour, cv2.LINE_AA)
        return points

    def draw_regular_polygon(self, x, y, radius, colour, vertex_count=48):
        angles = (np.arange(vertex_count) + 0.5) * 2 * np.pi / vertex_count
        return self.draw_polygon((x, y) + radius * np.c_[np.cos(angles), np.sin(angles)], colour)

    def draw_mask(self, mask, x, y, colour):
        """Draw `mask` centred on (`x`, `y`). Returns its corners."""
        height, width = mask.shape
        left, top = x - width // 2, y - height // 2
        area = self.image[top : top + height, left : left + width]
        area[:] = area + (np.float32(colour) - area) * (mask[..., None] / 255)
        return create_box(left, top, left + width, top + height)

    def draw_text(self, text, x, y, colour=WHITE, size=28, is_detected=True):
        box = self.draw_mask(render_text_mask(text, get_test_font(), size), x, y, colour)
        if is_detected:
            self.lines.append(TextLine(box, 1.0))

    def rotate(self, degrees):
        """Rotate the image and the lines about the centre. Returns the 2×3 transform."""
        height, width = self.image.shape[:2]
        transform = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        self.image = cv2.warpAffine(
            self.image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        self.lines = [TextLine(cv2.transform(x.polygon[None], transform)[0], 1) for x in self.lines]
        return transform

    def capture_image(self):
        """The scene with a camera's blur and noise."""
        return add_noise(cv2.GaussianBlur(self.image, (0, 0), 0.7), 2, 0)
