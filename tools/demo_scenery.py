"""The demo drive with clouds, trees, textured ground and a shaded car. Its signs are unchanged."""

from __future__ import annotations

import cv2
import numpy as np
from PIL import Image, ImageDraw

from road_text_detector.synthetic.drive import (
    CAMERA_HEIGHT,
    LAP_FRAMES,
    LAP_METRES,
    Drive,
    GroundTruthLine,
)
from road_text_detector.visualization.labels import render_label

_HAZE_COLOUR, _HAZE_METRES = np.array((228, 214, 198), np.float32), 520.0
_GROUND_HALF_WIDTH, _GROUND_TEXELS_ACROSS, _GROUND_TEXELS_ALONG = 30, 40, 6
"""Metres, and texels per metre."""
_TREE_COUNT, _TREE_TEXTURE_COUNT, _TREE_TEXELS = 110, 8, 256
_CAR_TEXELS_PER_METRE = 200
_PLATE_TEXT = "XY 4821"
# Rounded rectangles in centimetres, mirrored about x = 0: left, right, bottom, top, radius, BGR.
_CAR_PARTS = (
    (56, 82, 0, 40, 6, (20, 19, 19)),  # tyres
    (-80, 80, 17, 45, 8, (32, 30, 30)),  # bumper
    (80, 99, 96, 107, 4, (40, 34, 105)),  # mirrors
    (-88, 88, 29, 98, 15, (48, 40, 150)),  # body
    (-86, 86, 49, 51, 1, (30, 25, 85)),  # seam
    (46, 85, 75, 88, 5, (22, 18, 70)),  # tail lights
    (50, 82, 79, 85, 3, (55, 60, 240)),
    (-4, 4, 79, 87, 4, (205, 205, 205)),  # badge
    (58, 76, 36, 39, 1, (45, 45, 215)),  # reflectors
)


def _make_noise(random: np.random.Generator, shape: tuple[int, int], *cells: int) -> np.ndarray:
    """A sum of smooth noise with each number of `cells`, weighted towards the coarse ones."""
    layers = [
        cv2.resize(random.normal(0, 1, (count, count)), shape[::-1], interpolation=cv2.INTER_CUBIC)
        * (cells[0] / count) ** 0.7
        for count in cells
    ]
    return np.sum(layers, axis=0, dtype=np.float32)[..., None]


def _blend_colour(image: np.ndarray, colour: object, weights: np.ndarray) -> np.ndarray:
    return image + (np.asarray(colour, np.float32) - image) * weights.clip(0, 1)


def _render_tree(random: np.random.Generator) -> np.ndarray:
    """A BGRA texture: clusters of leaves, lit from the upper left."""
    texture, size = np.zeros((_TREE_TEXELS, _TREE_TEXELS, 4), np.uint8), _TREE_TEXELS
    cv2.line(texture, (size // 2, size), (size // 2, size // 2), (38, 48, 58, 255), 9)
    colour = np.array((44, 104, 72)) * random.uniform(0.8, 1.2, 3) ** 0.7
    radii = size * np.array((random.uniform(0.25, 0.36), 0.34))
    for angle, distance in random.uniform(0, (2 * np.pi, 1), (70, 2)):
        direction = np.sqrt(distance) * np.array((np.cos(angle), np.sin(angle)))
        for offset in random.normal(0, 7, (45, 2)):
            x, y = (size * np.array((0.5, 0.47)) + radii * direction + offset).astype(int).tolist()
            light = 0.9 - direction @ (0.15, 0.25) - offset @ (0.008, 0.02) + random.normal(0, 0.04)
            cv2.circle(texture, (x, y), 3, (*(colour * light), 255), -1, cv2.LINE_AA)
    return texture


def _render_car() -> tuple[np.ndarray, np.ndarray]:
    """A BGRA texture of a hatchback's rear, with its shadow, and its plate's corners in texels."""
    scale = _CAR_TEXELS_PER_METRE // 100
    image = Image.new("RGBA", (220 * scale, 160 * scale))  # its channels are in BGRA order
    draw = ImageDraw.Draw(image)

    def convert_points(*points: tuple[float, float]) -> list[tuple[float, float]]:
        return [(scale * (110 + x), scale * (148 - y)) for x, y in points]

    for half_width, bottom, top, colour in (
        (82, 92, 140, (48, 40, 150)),
        (71, 100, 133, (74, 60, 50)),
    ):
        outline = [(half_width, bottom), (half_width - 16, top - 5), (half_width - 23, top - 1)]
        mirrored = [(-x, y) for x, y in outline[::-1]]
        draw.polygon(convert_points(*outline, (0, top + 1), *mirrored), colour)
    for left, right, bottom, top, radius, colour in _CAR_PARTS:
        for x0, x1 in ((left, right), (-right, -left)):
            draw.rounded_rectangle(convert_points((x0, top), (x1, bottom)), scale * radius, colour)
    texture = np.array(image, np.float32)
    x, y = np.meshgrid(np.arange(220 * scale) / scale - 110, 148 - np.arange(160 * scale) / scale)
    highlights = sum(np.exp(-(((y + x**2 / 2500 - level) / 3) ** 2)) for level in (46, 94, 137))
    texture[..., :3] *= ((0.65 + y / 250) * (1 - (x / 125) ** 4))[..., None]
    texture[..., :3] += texture[..., 3:] * (0.2 * highlights + 0.1 * (y / 140) ** 6)[..., None]
    shadow = 175 * np.exp(-((x / 92) ** 10) - ((y - 11) / 15) ** 4)
    texture[..., 3] = np.maximum(texture[..., 3], shadow)
    plate = 230 - 0.85 * render_label(_PLATE_TEXT, 10 * scale)
    top, left = 78 * scale, (texture.shape[1] - plate.shape[1]) // 2
    texture[top : top + len(plate), left : left + plate.shape[1], :3] = plate[..., None]
    corners = (left, top) + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * plate.shape[::-1]
    return texture.clip(0, 255).astype(np.uint8), corners


class ScenicDrive(Drive):
    noise_sigma = 0.0  # noise would double the size of an animation

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        random = np.random.default_rng(1)
        self._tree_textures = [_render_tree(random) for _ in range(_TREE_TEXTURE_COUNT)]
        self._trees = random.uniform((14, 0, 5), (28, LAP_METRES, 10), (_TREE_COUNT, 3))
        """Each tree's x, z and height in metres."""
        self._trees[::2, 0] *= -1
        self._ground = self._render_ground(random)
        self._car, self._plate_corners = _render_car()

    def _render_backdrop(self) -> np.ndarray:
        (width, height), random = self._size, np.random.default_rng(4)
        elevation = 1 - np.arange(height, dtype=np.float32)[:, None, None] / (0.6 * height)
        sky = _blend_colour(np.tile(_HAZE_COLOUR, (height, width, 1)), (196, 132, 76), elevation)
        x, distance = np.meshgrid(np.linspace(-1, 1, width), 1 / (elevation.clip(0) + 0.22))
        density = cv2.remap(
            _make_noise(random, (1024, 1024), 9, 20, 44, 100, 220),
            (512 + 110 * x * distance).astype(np.float32),
            (220 * distance).astype(np.float32),
            cv2.INTER_LINEAR,
        )[..., None]
        image = _blend_colour(
            sky, 250 - 9 * density.clip(0), 0.5 * density * elevation.clip(0) ** 0.5
        )
        for amplitude, colour in ((0.15, (190, 168, 142)), (0.06, (138, 142, 112))):
            ridge = amplitude * (1 + 0.3 * _make_noise(random, (1, width), 5, 14, 50))
            shading = 1 + 0.015 * _make_noise(random, (height, width), 40, 120)
            image = _blend_colour(image, shading * colour, 0.6 * height * (ridge - elevation))
        return image.clip(0, 255).astype(np.uint8)

    def _render_ground(self, random: np.random.Generator) -> np.ndarray:
        """One lap from above, with a row for each z and a column for each x."""
        x, z = np.meshgrid(
            np.arange(-_GROUND_HALF_WIDTH, _GROUND_HALF_WIDTH, 1 / _GROUND_TEXELS_ACROSS),
            np.arange(0, LAP_METRES, 1 / _GROUND_TEXELS_ALONG),
        )
        x, z, shape = x[..., None], z[..., None], (len(x), x.shape[1])
        grass = (58, 118, 96) + _make_noise(random, shape, 30, 110, 400) * (3, 7, 9)
        tyre_tracks = np.cos(2 * np.pi * x / 1.8)
        asphalt = (100, 97, 96) + 2 * _make_noise(random, shape, 40, 150, 600) + 4 * tyre_tracks
        ground = _blend_colour(grass, (118, 134, 142), 7.4 - abs(x))
        ground = _blend_colour(ground, asphalt, 20 * (6.1 - abs(x)))
        is_dash = (abs(abs(x) - 1.8) < 0.08) & (z % 10 < 4)
        ground = _blend_colour(ground, (222, 226, 226), is_dash | (abs(abs(x) - 5.42) < 0.08))
        shadows = np.zeros(shape, np.float32)
        for tree_x, tree_z, size in self._trees:
            texels = np.array((_GROUND_TEXELS_ACROSS, _GROUND_TEXELS_ALONG))
            centre = texels * (tree_x + 0.5 * size + _GROUND_HALF_WIDTH, tree_z)
            axes = texels * (1.2 * size, 0.6 * size)
            cv2.ellipse(shadows, (centre.tolist(), axes.tolist(), 0), (0.42,), -1)
        return (ground * (1 - cv2.blur(shadows, (40, 6))[..., None])).astype(np.float32)

    def _render_road(self, travelled: float) -> np.ndarray:
        (width, height), image = self._size, self._backdrop.copy()
        horizon = round(0.6 * height)
        columns, rows = np.meshgrid(np.arange(width) - width / 2, np.arange(height - horizon))
        z = self._focal_length * CAMERA_HEIGHT / (rows + 0.5)
        x = (columns + 0.5) * z / self._focal_length
        ground = cv2.remap(
            self._ground,
            ((x + _GROUND_HALF_WIDTH) * _GROUND_TEXELS_ACROSS).astype(np.float32),
            # Distant ground does not move, since it would alias.
            (np.where(z < 90, z + travelled, z) % LAP_METRES * _GROUND_TEXELS_ALONG).astype("f4"),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        image[horizon:] = _blend_colour(
            ground, _HAZE_COLOUR, (z / _HAZE_METRES).clip(0, 0.4)[..., None]
        )
        self._draw_trees(image, travelled)
        for side in (-6.2, 6.2):
            for post_z in np.arange(100 - travelled % 4, 3, -4):
                self._draw_post(image, side * 1.02, post_z, 0.7, 0.05)
            for bottom, level in ((0.45, 120), (0.53, 185), (0.61, 135), (0.69, 200)):
                top = bottom + 0.08
                rail = [(side, bottom, 3), (side, top, 3), (side, top, 900), (side, bottom, 900)]
                self._fill_polygon(image, rail, (level + 6, level + 2, level))
        return image

    def _draw_trees(self, image: np.ndarray, travelled: float) -> None:
        """Draw two laps, from back to front."""
        trees = [
            ((z - travelled) % LAP_METRES + lap * LAP_METRES, x, size, index)
            for index, (x, z, size) in enumerate(self._trees)
            for lap in range(2)
        ]
        for z, x, size, index in sorted(trees, reverse=True):
            if z > abs(x):
                texture: np.ndarray = self._tree_textures[index % _TREE_TEXTURE_COUNT].astype("f4")
                while len(texture) > 3 * self._focal_length * size / z:
                    texture = cv2.pyrDown(texture)
                haze = _HAZE_COLOUR * texture[..., 3:] / 255
                texture[..., :3] = _blend_colour(texture[..., :3], haze, z / _HAZE_METRES / 1.5)
                self._draw_texture(image, texture, x, 0, z, len(texture) / size)

    def _draw_vehicle(self, image: np.ndarray, index: int) -> GroundTruthLine:
        x = 0.1 * np.sin(2 * np.pi * index / LAP_FRAMES)
        corner, zoom = self._draw_texture(image, self._car, x, -0.12, 8.5, _CAR_TEXELS_PER_METRE)
        return GroundTruthLine(-1, corner + zoom * self._plate_corners, _PLATE_TEXT)
