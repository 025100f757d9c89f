"""Text rendered on a transparent background."""

import numpy as np

from support.scenes import render_text_mask


def render_transparent_text(levels, hidden_level=0):
    """Return a BGRA image with one line for each grey level in `levels`, and the lines' corners.

    `hidden_level` is the colour of the fully transparent pixels.
    """
    image = np.full((240, 400, 4), (*[hidden_level] * 3, 0), np.uint8)
    boxes = []
    for index, level in enumerate(levels):
        mask = render_text_mask(("Nordhafen", "Exit 24")[index], 30)
        (height, width), left, top = mask.shape, 60, 60 + 80 * index
        region = image[top : top + height, left : left + width]
        region[mask > 0] = level
        region[..., 3] = mask
        boxes.append(np.float32([(0, 0), (width, 0), (width, height), (0, height)]) + (left, top))
    return image, boxes
