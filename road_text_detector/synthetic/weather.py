"""Night and rain, applied to a BGR photograph."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from .camera import adjust_tone

_LAMP_COLOURS = (
    (255, 255, 255), (255, 235, 220), (150, 215, 255), (60, 170, 255), (40, 30, 255), (40, 30, 255),
    (210, 255, 40),
)  # fmt: skip
_BLOOM_DOWNSCALE = 4


def darken_to_night(image: np.ndarray, random: Random) -> np.ndarray:
    """Return `image` underexposed, and tinted by street lighting."""
    dark = adjust_tone(
        image, random.uniform(0.25, 0.6), random.uniform(0, 14), random.uniform(1, 2)
    )
    tint = [0.6 + 0.4 * value / 255 for value in random.choice(_LAMP_COLOURS)]
    return cv2.transform(dark, np.diag(tint))


def draw_lamps(image: np.ndarray, is_occupied: np.ndarray, random: Random) -> None:
    """Draw rows of lamps, which resemble bright text, where the mask `is_occupied` is 0."""
    height, width = is_occupied.shape
    for _ in range(random.randint(3, 9)):
        x, y = random.uniform(0, width), random.uniform(0, height)
        size, slope = 2 ** random.uniform(0.8, 3.2), random.gauss(0, 0.15)
        colour, aspect = random.choice(_LAMP_COLOURS), random.uniform(0.5, 1.6)
        for _ in range(random.randint(1, 9)):
            radius = size * random.uniform(0.6, 1.2)
            left, top = max(int(x - 3 * radius), 0), max(int(y - 3 * radius), 0)
            if not is_occupied[top : int(y + 3 * radius), left : int(x + 3 * radius)].any():
                core = random.choice([colour, _LAMP_COLOURS[0]])
                for scale, fill in ((2, colour), (1.4, core)):
                    box = (x, y), (scale * radius * aspect, scale * radius), 0
                    cv2.ellipse(image, box, fill, -1, cv2.LINE_AA)
            step = size * random.uniform(1.8, 4.5)
            x, y = x + step, y + slope * step + random.gauss(0, 0.3 * size)


def add_bloom(image: np.ndarray, random: Random) -> np.ndarray:
    """Return `image` with a halo around its highlights, as lens flare and a wet windscreen give."""
    size = image.shape[1::-1]
    small_size = [max(side // _BLOOM_DOWNSCALE, 1) for side in size]
    highlights = adjust_tone(cv2.resize(image, small_size, interpolation=cv2.INTER_AREA), 1, 0, 3)
    sigma = random.uniform(0.6, 3)
    halo = cv2.GaussianBlur(highlights, (0, 0), sigmaX=sigma, sigmaY=sigma * random.uniform(0.7, 2))
    return cv2.addWeighted(image, 1, cv2.resize(halo, size), random.uniform(0.2, 0.8), 0)


def add_rain(image: np.ndarray, random: Random) -> np.ndarray:
    """Return `image` as seen through defocused drops on a windscreen, with streaks of rain."""
    height, width = image.shape[:2]
    drops = np.zeros((height // 4 + 1, width // 4 + 1), np.uint8)
    for _ in range(1 + int(drops.size * random.uniform(0.0003, 0.002))):
        centre = random.randrange(drops.shape[1]), random.randrange(len(drops))
        cv2.circle(drops, centre, random.randint(1, 6), (random.randint(60, 190),), -1)
    weights = cv2.resize(cv2.blur(drops, (3, 3)), (width, height)) * np.float32(1 / 255)
    refracted = np.roll(cv2.blur(image, (7, 7)), random.randint(-6, 6), axis=0)
    image = cv2.blendLinear(refracted, image, weights, 1 - weights)
    streaks, slant = np.zeros_like(image), random.gauss(0, 0.3)
    for _ in range(int(height * width * random.uniform(0, 0.0005))):
        x, y, length = random.randrange(width), random.randrange(height), random.randint(6, 40)
        end = x + int(slant * length), y + length
        cv2.line(streaks, (x, y), end, (random.randint(8, 40),) * 3, 1, cv2.LINE_AA)
    return cv2.add(image, streaks)
