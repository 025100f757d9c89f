"""A vehicle's own bonnet, dashboard and vents, whose rows of detail resemble text."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from .symbols import render_repeating_pattern


def render_dashboard(scene: np.ndarray, random: Random) -> np.ndarray:
    """BGR pixels for the bottom rows of `scene`: curved bands, of which some reflect `scene`."""
    height, width = max(int(len(scene) * random.uniform(0.15, 0.4)), 1), scene.shape[1]
    pixels, top = np.empty((height, width, 3), np.uint8), 0
    tint = np.array([random.uniform(0.7, 1.3) for _ in range(3)])
    while top < height:
        band = pixels[top : top + round(2 ** random.uniform(2, 6))]
        band[:] = tint * 2 ** random.uniform(3, 6.8)
        size, draw = band.shape[1::-1], random.random()
        if draw < 0.35:  # the reflection is squeezed too far for any text to be legible
            reflection = cv2.resize(scene[::-1], size, interpolation=cv2.INTER_AREA)
            band[:] = cv2.addWeighted(band, 0.6, reflection, random.uniform(0.2, 0.9), 0)
        elif draw < 0.7:
            slots = render_repeating_pattern(random.randint(6, 24), random)
            slots = np.tile(slots, (1, width // slots.shape[1] + 1))[:, :width]
            slots = cv2.resize(slots, size, interpolation=cv2.INTER_AREA)
            slots[:, : random.randrange(width // 2 + 1)] = 0
            gain = random.choice([-1, 1]) * 2 ** random.uniform(-5, -2)
            band[:] = cv2.addWeighted(band, 1, cv2.merge([slots] * 3), gain, 0)
        top += len(band)
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    sag = random.uniform(0, 120) * (x / width - random.random()) ** 2
    curved = cv2.remap(pixels, x, y - sag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(curved, (0, 0), random.uniform(0.5, 1.8))
