"""Image degradations that model the camera and the weather."""

from __future__ import annotations

import math
from random import Random

import cv2
import numpy as np


def adjust_tone(
    image: np.ndarray, gain: float, offset: float = 0.0, gamma: float = 1.0
) -> np.ndarray:
    lookup_table = offset + gain * 255 * np.linspace(0, 1, 256) ** gamma
    return cv2.LUT(image, lookup_table.round().clip(0, 255).astype(np.uint8))


def add_noise(image: np.ndarray, sigma: float, seed: int) -> np.ndarray:
    return _add_tiled_noise(
        image, np.random.default_rng(seed).normal(0, sigma, (211, 223, *image.shape[2:]))
    )


def _add_tiled_noise(image: np.ndarray, tile: np.ndarray) -> np.ndarray:
    """Tiling a small patch costs a tenth of generating noise for the whole frame."""
    repeats = (-(-len(image) // len(tile)), -(-image.shape[1] // tile.shape[1]), 1)[: image.ndim]
    noise = np.tile(tile.round().astype(np.int8), repeats)[: len(image), : image.shape[1]]
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def apply_motion_blur(image: np.ndarray, length: int, vertical: bool = False) -> np.ndarray:
    return cv2.blur(image, (1, length) if vertical else (length, 1))


def get_rotation_transform(
    shape: tuple[int, ...], degrees: float, zoom: float = 1.0
) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the 2x3 rotation and zoom matrix, and the (width, height) that holds the result."""
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    height, width = shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    new_width, new_height = np.ptp(corners, axis=0).round().astype(int).tolist()
    return matrix, (max(new_width, 1), max(new_height, 1))


def degrade_image(image: np.ndarray, random: Random) -> np.ndarray:
    """Return `image` with a random combination of fog, low light, blur, sharpening and noise."""
    (gain, offset), gamma = (random.uniform(0.8, 1.15), 0.0), 2 ** random.uniform(-0.4, 0.4)
    weather_draw = random.random()
    if weather_draw < 0.15:
        gain = random.uniform(0.2, 0.5)
        offset = random.uniform(0.3, 0.8) * 255 * (1 - gain)
    elif weather_draw < 0.3:
        gain = random.uniform(0.25, 0.5)
    image = adjust_tone(image, gain, offset, gamma)
    blur_draw = random.random()
    if blur_draw < 0.15:
        image = apply_motion_blur(image, random.choice([3, 3, 5]), random.random() < 0.3)
    elif blur_draw < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 1.1))
    if random.random() < 0.2:
        # Dashcams sharpen, which leaves a halo around every stroke.
        amount = random.uniform(0.4, 1.2)
        blurred = cv2.GaussianBlur(image, (7, 7), random.uniform(1, 2))
        image = cv2.addWeighted(image, 1 + amount, blurred, -amount, 0)
    if random.random() < 0.35:
        image = add_noise(image, random.uniform(1, 7), random.getrandbits(32))
    return image


def reduce_resolution(image: np.ndarray, scale: float) -> np.ndarray:
    """Return `image` at its own size, with the detail of a sensor `scale` times as large."""
    small_size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    small = cv2.resize(cv2.GaussianBlur(image, (3, 3), 0.35 / scale), small_size)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def wash_out(image: np.ndarray, random: Random) -> np.ndarray:
    """Return the BGR `image` desaturated, with a raised black level and clipped highlights."""
    saturation = random.uniform(0, 0.8)
    image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) / 3)
    return adjust_tone(image, random.uniform(0.7, 1.3), random.uniform(10, 70))


def compress_as_video(image: np.ndarray, quantiser: int) -> np.ndarray:
    """Return the BGR `image` after H.264 encoding with the quantisation parameter `quantiser`."""
    import av  # slow to import, and the demo's drive does not need it

    height, width = image.shape[:2]
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = even.shape[:2]
    encoder.pix_fmt, encoder.options = "yuv420p", {"qp": str(quantiser), "preset": "superfast"}
    encoder.thread_count = decoder.thread_count = 1
    packets = encoder.encode(
        av.VideoFrame.from_ndarray(np.asarray(even, np.uint8), "bgr24")
    ) + encoder.encode(None)
    (frame,) = (frame for packet in [*packets, None] for frame in decoder.decode(packet))
    return np.ascontiguousarray(frame.to_ndarray(format="bgr24")[:height, :width])


def apply_linear_blur(image: np.ndarray, length: float, angle: float) -> np.ndarray:
    """Return `image` smeared over `length` pixels, in the direction `angle`, in radians."""
    radius = math.ceil(length / 2)
    offsets = np.arange(-radius, radius + 1, dtype=np.float32)
    along = offsets * math.cos(angle) + offsets[:, None] * math.sin(angle)
    across = offsets * math.sin(angle) - offsets[:, None] * math.cos(angle)
    weights = (length / 2 + 0.5 - abs(along)).clip(0, 1) * (1 - abs(across)).clip(0, 1)
    return cv2.filter2D(image, -1, weights / weights.sum())


def add_sensor_noise(image: np.ndarray, random: Random) -> np.ndarray:
    """Return the BGR `image` with the coloured grain of a high gain, which demosaicing spreads."""
    noise = np.random.default_rng(random.getrandbits(32)).standard_normal((211, 223, 4), np.float32)
    noise = noise[..., :1] + random.uniform(0.2, 1.2) * noise[..., 1:]
    grain = cv2.GaussianBlur(noise, (5, 5), random.uniform(0.3, 1), sigmaY=random.uniform(0.3, 1))
    return _add_tiled_noise(image, grain * (random.uniform(0.5, 6) / grain.std()))
