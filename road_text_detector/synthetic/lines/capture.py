"""What a camera and a detector make of a line: perspective, light, blur, noise and a loose box."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...geometry import Box
from ...recognition.alphabet import CUT_OFF, UNREADABLE, UPSIDE_DOWN
from ...recognition.network_layout import MARGIN_ACROSS, MARGIN_ALONG
from ..camera import apply_linear_blur
from .layout import LineLayout

_MAX_ATTEMPTS, _MIN_CORRELATION = 4, 0.68
_NOISE = np.random.default_rng(0).standard_normal((1024, 2048), np.float32)


class LineImage(NamedTuple):
    pixels: np.ndarray
    """Grey uint8, at the camera's resolution."""
    box: np.ndarray
    """The corners of the recogniser's input, margins included."""
    label: str


def capture_line(layout: LineLayout, textures: Sequence[np.ndarray], random: Random) -> LineImage:
    """`textures` are grey photographs without text."""
    box = _cut_box(layout, random) if random.random() < 0.06 else layout.box
    corners = perturb_box(box, random)
    label = _select_visible(layout, corners[[0, 3], 0].mean(), corners[[1, 2], 0].mean())
    height = min(5.5 + random.expovariate(1 / 10), 44)
    scale = height / box.height
    stretch = 2 ** random.triangular(-0.7, 0.35, 0)
    shear = random.gauss(0, 0.06) if random.random() < 0.8 else random.gauss(0, 0.22)
    canvas = _paint_sign(layout, textures, random)
    if scale < 0.8:
        canvas = cv2.GaussianBlur(canvas, (0, 0), 0.36 / scale / stretch, sigmaY=0.36 / scale)
    matrix = scale * np.array([(stretch, shear, 0), (0, 1, 0)])
    # The detector's box is a rectangle, also around sheared text.
    corners = (corners - (0, box.centre.imag)) * (scale * stretch, scale)
    origin = corners.min(axis=0) - 3 - random.random()
    matrix[:, 2] = -matrix[:, 1] * box.centre.imag - origin
    size = (corners.max(axis=0) - origin + 4).astype(int).tolist()
    image = cv2.warpAffine(canvas, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    for _ in range(_MAX_ATTEMPTS):  # an erased text would teach the network to read noise
        degraded = degrade_line(image, height, random)
        if not label or _correlate_strokes(image, degraded) >= _MIN_CORRELATION:
            image = degraded
            break
    return LineImage(image, corners - origin, label)


def _correlate_strokes(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of the horizontal gradients in the middle rows of two images."""
    rows = slice(len(first) // 3, 2 * len(first) // 3)
    a, b = (cv2.Sobel(image, cv2.CV_32F, 1, 0)[rows] for image in (first, second))
    return float(np.vdot(a, b)) / (cv2.norm(a) * cv2.norm(b) + 1e-6)


def render_plain_surface(random: Random) -> LineImage:
    """Sensor noise on a surface with a few long edges, such as a bonnet, a dashboard or a kerb."""
    height = random.randint(10, 36)
    width = round(height * 2 ** random.uniform(0, 3.4))
    x, y = np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None]
    pixels = np.full((height, width), random.uniform(30, 200))
    for _ in range(random.choice([0, 1, 1, 2, 3])):
        edge = random.uniform(-1.2, 1.2) + random.gauss(0, 0.4) * x + random.gauss(0, 0.3) * x**2
        pixels += random.gauss(0, 8) * np.tanh((y - edge) / 2 ** random.uniform(-4.5, -1))
    pixels += _generate_noise(pixels.shape, random) * 2 ** random.uniform(-1, 3)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float64)
    return LineImage(pixels.clip(0, 255).astype(np.uint8), corners, "")


def perturb_box(box: Box, random: Random) -> np.ndarray:
    """The corners of `box` with the errors of a detector, and with the recogniser's margins."""
    height, spread = box.height, 2.0 if random.random() < 0.2 else 1.0
    top, bottom = (
        height * (MARGIN_ACROSS + max(0.08 + random.gauss(0.02, 0.06) * spread, -0.1))
        for _ in range(2)
    )
    left, right = (
        height * (MARGIN_ALONG + max(0.05 + random.gauss(0.02, 0.11) * spread, -0.24))
        + height * random.uniform(0, 1.2) * (random.random() < 0.06)
        for _ in range(2)
    )
    tilt = height * random.gauss(0, 0.035) * spread * min(box.width / height, 2) / 1.5
    x0, y0, x1, y1 = box.left - left, box.top - top, box.right + right, box.bottom + bottom
    return np.array([(x0, y0 - tilt), (x1, y0 + tilt), (x1, y1 + tilt), (x0, y1 - tilt)])


def _cut_box(layout: LineLayout, random: Random) -> Box:
    """The box of a detector that has missed one end of the line."""
    if len(layout.spans) < 2:
        return layout.box
    index = random.randrange(1, len(layout.spans))
    if random.random() < 0.5:
        return layout.box._replace(left=layout.spans[index, 0])
    return layout.box._replace(right=layout.spans[index - 1, 1])


def _select_visible(layout: LineLayout, left: float, right: float) -> str:
    """The label of the columns from `left` to `right`."""
    characters = []
    for character, (start, stop) in zip(layout.label, layout.spans.tolist(), strict=True):
        fraction = (min(stop, right) - max(start, left)) / max(stop - start, 1)
        if fraction > 0.7 or (fraction > 0.12 and character in (" ", UNREADABLE, UPSIDE_DOWN)):
            characters.append(character)
        elif fraction > 0.12:
            characters.append(CUT_OFF)
    label = re.sub(f"^{CUT_OFF}+ | {CUT_OFF}+$", "", "".join(characters)).strip()
    return re.sub(f"([{UNREADABLE}{UPSIDE_DOWN}{CUT_OFF}])\\1+", r"\1", label)


def _paint_sign(layout: LineLayout, textures: Sequence[np.ndarray], random: Random) -> np.ndarray:
    contrast = 255 * 2 ** random.uniform(-2.0, -0.1)
    ground = random.uniform(0, 255 - contrast)
    if random.random() < 0.5:
        ground, contrast = ground + contrast, -contrast
    canvas = cv2.convertScaleAbs(layout.ink, alpha=contrast / 255, beta=ground)
    size = canvas.shape[::-1]
    if layout.panel is not None:
        scene = cv2.resize(random.choice(textures), size)
        cv2.copyTo(scene, cv2.bitwise_not(layout.panel), canvas)
    if random.random() < 0.15:  # dirt, shadows of leaves and reflections
        weight = abs(contrast) / 255 * random.uniform(0.1, 0.55)
        texture = cv2.resize(random.choice(textures), size)
        canvas = cv2.addWeighted(canvas, 1, texture, weight, -weight * cv2.mean(texture)[0])
    if random.random() < 0.03:  # a wire, a branch or the joint of two plates
        start, end = [(random.randrange(size[0]), y) for y in (0, size[1])]
        cv2.line(canvas, start, end, (random.randrange(256),), random.randint(1, 4))
    return canvas


def degrade_line(image: np.ndarray, height: float, random: Random) -> np.ndarray:
    """The grey uint8 `image` of a line that is `height` pixels high, through a random camera."""
    pixels: np.ndarray = image.astype(np.float32)
    if random.random() < 0.3:
        pixels *= _generate_illumination(pixels.shape, random)
    # Light adds linearly, so a blurred bright stroke widens, and a dark one fades.
    gamma = random.choice([1, 1, 2, 2, 3])
    pixels = _blur_line(cv2.pow(pixels / 255, gamma), height, random)
    pixels = 255 * cv2.pow(cv2.max(pixels, np.zeros(1)), 1 / gamma)
    if random.random() < 0.2:  # a reflective sign in headlights
        mean = float(pixels.mean())
        pixels = np.minimum(pixels, random.uniform(mean, 2 * float(pixels.max()) - mean))
    if random.random() < 0.4:
        pixels *= 2 ** random.uniform(-2.2, 0)
    deviation = cv2.meanStdDev(pixels)[1].item()
    if random.random() < 0.8:
        level = min(height / 40, 0.5) * random.random() ** 1.5
        pixels += _generate_noise(pixels.shape, random) * (deviation * level + 0.3)
    if random.random() < 0.3:
        blurred = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.8, 2))
        pixels += (pixels - blurred) * random.uniform(0.3, 1.6)
    image = pixels.clip(0, 255).round().astype(np.uint8)
    if random.random() < 0.55:
        quality = max(random.randint(25, 92), int(100 - 3.5 * deviation))
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return image


def _generate_illumination(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """A gradient, or the edge of a shadow."""
    angle, softness = random.uniform(0, 2 * math.pi), 2 ** random.uniform(-4, 1)
    x = np.linspace(-1, 1, shape[1], dtype=np.float32) * math.cos(angle)
    y = np.linspace(-1, 1, shape[0], dtype=np.float32)[:, None] * math.sin(angle)
    depth = random.uniform(0.05, 0.3)
    return 1 - depth + depth * np.tanh((x + y + random.uniform(-0.7, 0.7)) / softness)


def _blur_line(pixels: np.ndarray, height: float, random: Random) -> np.ndarray:
    has_motion = random.random() < 0.3
    if random.random() < 0.7:
        sigma = random.uniform(0.3, 0.4 + (0.03 if has_motion else 0.065) * height)
        pixels = cv2.GaussianBlur(pixels, (0, 0), sigma)
    if has_motion:
        angle = random.gauss(0, 0.5) if random.random() < 0.5 else random.uniform(0, math.pi)
        pixels = apply_linear_blur(pixels, 2 * height * random.uniform(0.04, 0.19), angle)
    if random.random() < 0.12:  # a halo
        halo = cv2.blur(pixels, (int(height / 3) * 2 + 1,) * 2)
        pixels = pixels + (halo - pixels) * random.uniform(0.2, 0.6)
    return pixels


def _generate_noise(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """Noise of about unit variance. Demosaicing and compression correlate adjacent pixels."""
    top, left = random.randrange(len(_NOISE)), random.randrange(_NOISE.shape[1])
    noise = _NOISE.take(range(top, top + shape[0]), 0, mode="wrap")
    noise = noise.take(np.arange(left, left + shape[1]), 1, mode="wrap")
    if random.random() < 0.6:
        sigma = random.uniform(0.5, 1.1)
        return cv2.GaussianBlur(noise, (5, 5), sigma) * (2.6 * sigma)
    return noise
