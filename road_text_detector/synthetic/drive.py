"""A rendered drive behind a car and past road signs, with a ground-truth box for each line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..io.messages.results import MessageTypes
from ..io.messages.sensors import make_camera_info, make_fix_message, make_tf_message
from ..io.sensors.topics import Role
from ..location.camera import CameraModel
from .camera import add_noise

FRAME_RATE = 15
LAP_FRAMES = 180
CAMERA_FRAME, _VEHICLE_FRAME = "camera", "base_link"
_ORIGIN_DEGREES, _AZIMUTH_DEGREES = (50.78, 7.18), 75.0
"""The latitude and the longitude of `odom`, and its x axis clockwise from north."""
OPTICAL_ROTATION = 0.5, -0.5, 0.5, -0.5
METRES_PER_FRAME = 1.0
LAP_METRES = LAP_FRAMES * METRES_PER_FRAME
CAMERA_HEIGHT, _MIN_DEPTH, _MAX_DEPTH = 1.4, 5.0, 110.0
TEXELS_PER_METRE = 90
_ARROW_ROW_HEIGHT = 96
_ARROW_OUTLINE = np.array([-42j, 28 - 6j, 9 - 6j, 9 + 42j, -9 + 42j, -9 - 6j, -28 - 6j])
"""An arrow that points up, as x + yj in texels."""
_PLATE_TEXT, _PLATE_LINE_ID = "XY 4821", -1

Colour = tuple[int, int, int]
_WHITE, _BLACK, _STEEL = (245, 245, 245), (25, 25, 25), (135, 132, 128)
_BLUE, _GREEN, _YELLOW = (160, 75, 15), (70, 115, 15), (30, 200, 245)


class GroundTruthLine(NamedTuple):
    id: int
    polygon: np.ndarray
    text: str


class SignLayout(NamedTuple):
    x: float  # metres from the camera to the sign's centre, positive to the right
    elevation: float  # metres from the road to the sign's bottom edge
    z: float
    rows: tuple[str, ...]
    background: Colour
    foreground: Colour = _WHITE
    is_round: bool = False
    arrow_degrees: float | None = None  # clockwise from up


_SIGNS = (
    SignLayout(-3.2, 5.0, 48, ("A-52", "Ourense", "Xinzo de Limia"), _BLUE, arrow_degrees=180),
    SignLayout(3.6, 5.0, 48, ("M-40", "Aeropuerto", "500 m"), _GREEN, arrow_degrees=45),
    SignLayout(7.5, 1.6, 40, ("80",), _WHITE, _BLACK, is_round=True),
    SignLayout(
        8.8, 1.8, 92, ("Bonn 24", "Siegburg", "Hennef 12"), _YELLOW, _BLACK, arrow_degrees=90
    ),
    SignLayout(-0.5, 5.0, 135, ("Exit 17", "Harbour Road"), _GREEN),
    SignLayout(7.5, 1.6, 170, ("100",), _WHITE, _BLACK, is_round=True),
)


# Trapezoids in metres: half widths at the bottom and the top, offset to each side, bottom, top.
_VEHICLE_PARTS = (
    (0.13, 0.13, 0.66, 0.0, 0.3, _BLACK),  # wheels
    (0.85, 0.85, 0.0, 0.2, 0.4, (45, 42, 42)),  # bumper
    (0.85, 0.82, 0.0, 0.4, 0.92, (45, 40, 120)),  # body
    (0.82, 0.62, 0.0, 0.92, 1.36, (45, 40, 120)),
    (0.7, 0.56, 0.0, 0.96, 1.29, (62, 52, 45)),  # rear window
    (0.15, 0.15, 0.64, 0.7, 0.84, (40, 40, 225)),  # tail lights
    (0.26, 0.26, 0.0, 0.5, 0.62, (230, 230, 230)),  # number plate
)


def _render_text_mask(text: str) -> np.ndarray:
    mask = np.zeros((160, 70 * len(text) + 40), np.uint8)
    cv2.putText(mask, text, (20, 100), cv2.FONT_HERSHEY_SIMPLEX, 2.0, (255,), 5, cv2.LINE_AA)
    left, top, width, height = cv2.boundingRect(mask)
    return mask[top : top + height, left : left + width]


def render_texture(sign: SignLayout) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the sign as a BGRA texture, and the corners of each text row in texels."""
    masks = [_render_text_mask(row) for row in sign.rows]
    width = max(mask.shape[1] for mask in masks) + 70
    has_arrow = sign.arrow_degrees is not None
    height = width if sign.is_round else 74 * len(masks) + 36 + _ARROW_ROW_HEIGHT * has_arrow
    texture = np.zeros((height, width, 4), np.uint8)
    if sign.is_round:
        for radius_fraction, colour in ((0.49, (40, 35, 205)), (0.39, sign.background)):
            cv2.circle(
                texture,
                (width // 2, width // 2),
                int(radius_fraction * width),
                (*colour, 255),
                -1,
                16,
            )
    else:
        texture[:] = (*sign.background, 255)
        cv2.rectangle(texture, (6, 6), (width - 7, height - 7), (*sign.foreground, 255), 4)
    if sign.arrow_degrees is not None:
        points = _ARROW_OUTLINE * np.exp(1j * np.radians(sign.arrow_degrees))
        points += complex(width / 2, height - 20 - _ARROW_ROW_HEIGHT / 2)
        corners = np.c_[points.real, points.imag].round().astype(np.int32)
        cv2.fillPoly(texture, [corners], (*sign.foreground, 255), cv2.LINE_AA)
    boxes = []
    for row, mask in enumerate(masks):
        (text_height, text_width), left = mask.shape, (width - mask.shape[1]) // 2
        top = (height - text_height) // 2 if sign.is_round else 30 + 74 * row
        area = texture[top : top + text_height, left : left + text_width, :3]
        area[:] = area + (np.array(sign.foreground) - area) * (mask[..., None] / 255)
        boxes.append(
            np.array([(0, 0), (text_width, 0), (text_width, text_height), (0, text_height)])
            + (left, top)
        )
    return texture, boxes


class Drive:
    """A periodic road. Frame `i + LAP_FRAMES` shows the signs of frame `i` with new ids."""

    noise_sigma = 1.5

    def __init__(self, width: int = 1280, height: int = 720) -> None:
        self._size, self._focal_length = (width, height), 0.95 * width
        self._textures = [render_texture(sign) for sign in _SIGNS]
        self._backdrop = self._render_backdrop()

    @property
    def camera(self) -> CameraModel:
        (width, height), focal_length = self._size, self._focal_length
        matrix = focal_length, 0, width / 2 - 0.5, 0, focal_length, 0.6 * height - 0.5, 0, 0, 1
        return CameraModel(width, height, matrix, frame_id=CAMERA_FRAME)

    def make_sensor_messages(self, types: MessageTypes, stamp: Any, index: int) -> dict[Role, Any]:
        """The messages that accompany frame `index`. The vehicle drives along x in `odom`."""
        from pyproj import Geod  # slow to import

        distance = index * METRES_PER_FRAME
        pose, mount = ((distance, 0, 0), (0, 0, 0, 1)), ((0, 0, CAMERA_HEIGHT), OPTICAL_ROTATION)
        messages: dict[Role, Any] = {
            "camera_info": make_camera_info(types, stamp, self.camera),
            "tf": make_tf_message(types, stamp, "odom", _VEHICLE_FRAME, *pose),
        }
        if index == 0:
            messages["tf_static"] = make_tf_message(
                types, stamp, _VEHICLE_FRAME, CAMERA_FRAME, *mount
            )
        if index % FRAME_RATE == 0:
            start = _ORIGIN_DEGREES[::-1]
            longitude, latitude, _ = Geod(ellps="WGS84").fwd(*start, _AZIMUTH_DEGREES, distance)
            messages["gps"] = make_fix_message(types, stamp, _VEHICLE_FRAME, latitude, longitude)
        return messages

    def generate_frames(
        self, count: int = LAP_FRAMES
    ) -> Iterator[tuple[np.ndarray, list[GroundTruthLine]]]:
        return map(self.render_frame, range(count))

    def render_frame(self, index: int) -> tuple[np.ndarray, list[GroundTruthLine]]:
        travelled = index * METRES_PER_FRAME
        image = self._render_road(travelled)
        lines = []
        for sign_index, sign in sorted(
            enumerate(_SIGNS), key=lambda s: -((s[1].z - travelled) % LAP_METRES)
        ):
            lap, z = divmod(sign.z - travelled, LAP_METRES)
            if _MIN_DEPTH < z < _MAX_DEPTH:
                first_id = 10 * (sign_index - int(lap) * len(_SIGNS))
                boxes = zip(self._draw_sign(image, sign_index, z), sign.rows, strict=True)
                lines += [GroundTruthLine(first_id + i, *line) for i, line in enumerate(boxes)]
        lines.append(self._draw_vehicle(image, index))
        visible = [x for x in lines if (x.polygon >= 0).all() and (x.polygon <= self._size).all()]
        return add_noise(image, self.noise_sigma, index), visible

    def _render_road(self, travelled: float) -> np.ndarray:
        image = self._backdrop.copy()
        for z in np.arange(_MAX_DEPTH - travelled % 10, 3, -10):
            for x in (-1.8, 1.8):
                self._fill_polygon(
                    image, [(x + dx, 0, z + dz) for dx, dz in _LANE_DASH_CORNERS], (225, 225, 225)
                )
        for z in np.arange(_MAX_DEPTH - travelled % 2, 3, -2):
            for x in (-6.2, 6.2):
                self._draw_post(image, x, z, 0.7, 0.06)
        return image

    def _project_points(self, points: list[tuple[float, float, float]]) -> np.ndarray:
        x, y, z = np.array(points).T
        offset_x = self._focal_length * x / z
        offset_y = self._focal_length * (CAMERA_HEIGHT - y) / z
        return np.c_[self._size[0] / 2 + offset_x, 0.6 * self._size[1] + offset_y]

    def _fill_polygon(self, image: np.ndarray, points: list, colour: Colour) -> None:
        corners = (16 * self._project_points(points)).round().astype(np.int32)
        cv2.fillConvexPoly(image, corners, colour, cv2.LINE_AA, 4)

    def _draw_post(
        self, image: np.ndarray, x: float, z: float, top: float, half_width: float
    ) -> None:
        outline = [
            (x - half_width, 0, z),
            (x + half_width, 0, z),
            (x + half_width, top, z),
            (x - half_width, top, z),
        ]
        self._fill_polygon(image, outline, _STEEL)

    def _draw_vehicle(self, image: np.ndarray, index: int) -> GroundTruthLine:
        """Draw a car in the lane ahead, and return the line of its number plate."""
        phase = 2 * np.pi * index / LAP_FRAMES
        x, z = 0.3 * np.sin(3 * phase), 7 + np.cos(2 * phase)
        for half_width, top_half_width, offset, bottom, top, colour in _VEHICLE_PARTS:
            for centre in {x - offset, x + offset}:
                corners = [
                    (-half_width, bottom),
                    (half_width, bottom),
                    (top_half_width, top),
                    (-top_half_width, top),
                ]
                self._fill_polygon(image, [(centre + dx, y, z) for dx, y in corners], colour)
        corners_3d = [(x - 0.21, 0.6, z), (x + 0.21, 0.52, z)]
        (left, top), (right, bottom) = self._project_points(corners_3d).round().astype(int)
        area = image[top:bottom, left:right]
        if area.size:
            mask = cv2.resize(
                _render_text_mask(_PLATE_TEXT), area.shape[1::-1], interpolation=cv2.INTER_AREA
            )
            area[:] = area * (1 - 0.9 * mask[..., None] / 255)
        polygon = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
        return GroundTruthLine(_PLATE_LINE_ID, polygon, _PLATE_TEXT)

    def _render_backdrop(self) -> np.ndarray:
        (width, height), random = self._size, np.random.default_rng(0)
        sky = np.array([[(215, 150, 85)], [(240, 222, 200)], [(240, 230, 220)]], np.uint8)
        image = cv2.resize(sky, self._size)
        for amplitude, colour in ((0.13, (165, 150, 125)), (0.05, (75, 125, 85))):
            ridge = cv2.resize(random.random((1, 9)), (width, 1), interpolation=cv2.INTER_CUBIC)
            image[np.arange(height)[:, None] > height * (0.595 - amplitude * ridge.clip(0))] = (
                colour
            )
        texture_noise = cv2.resize(
            random.normal(1, 0.07, (height // 6 + 1, width // 6 + 1)), self._size
        )
        is_terrain = image[..., 0] < 100
        image[is_terrain] = image[is_terrain] * texture_noise[is_terrain, None]
        for left, right, colour in (
            (-6, 6, (92, 88, 86)),
            (-5.5, -5.35, _WHITE),
            (5.35, 5.5, _WHITE),
        ):
            corners = [(left, 0, 2), (right, 0, 2), (right, 0, 900), (left, 0, 900)]
            self._fill_polygon(image, corners, colour)
        for x in (-6.2, 6.2):
            self._fill_polygon(
                image, [(x, 0.5, 3), (x, 0.8, 3), (x, 0.8, 900), (x, 0.5, 900)], (190,) * 3
            )
        return image

    def _draw_sign(self, image: np.ndarray, sign_index: int, z: float) -> list[np.ndarray]:
        sign, (texture, boxes) = _SIGNS[sign_index], self._textures[sign_index]
        if sign.elevation > 4:
            side, beam = np.copysign(7, sign.x), sign.elevation + 0.8
            self._draw_post(image, side, z, beam + 0.3, 0.15)
            arm = [
                (x, y, z) for x, y in ((side, beam), (0, beam), (0, beam + 0.3), (side, beam + 0.3))
            ]
            self._fill_polygon(image, arm, _STEEL)
        else:
            self._draw_post(image, sign.x, z, sign.elevation + 0.2, 0.07)
        corner, zoom = self._draw_texture(image, texture, sign.x, sign.elevation, z)
        return [(corner + zoom * box).astype(np.float32) for box in boxes]

    def _draw_texture(
        self,
        image: np.ndarray,
        texture: np.ndarray,
        x: float,
        elevation: float,
        z: float,
        texels_per_metre: float = TEXELS_PER_METRE,
    ) -> tuple[np.ndarray, float]:
        """Blend a premultiplied BGRA `texture`. Return its top left corner and pixels per texel."""
        height_metres, width_metres = np.array(texture.shape[:2]) / texels_per_metre
        (corner,) = self._project_points([(x - width_metres / 2, elevation + height_metres, z)])
        zoom = self._focal_length / z / texels_per_metre
        start = np.clip(corner, 0, self._size).astype(int)
        end = np.clip(corner + zoom * np.array(texture.shape[1::-1]) + 1, 0, self._size).astype(int)
        if (end > start).all():
            matrix = np.c_[zoom * np.eye(2), corner - start + (zoom - 1) / 2]
            blurred = cv2.GaussianBlur(texture, (0, 0), 0.5 / zoom)
            layer = cv2.warpAffine(blurred, matrix, (end - start).tolist())
            area = image[start[1] : end[1], start[0] : end[0]]
            area[:] = (area * (1 - layer[..., 3:] / np.float32(255)) + layer[..., :3]).clip(0, 255)
        return corner, zoom


_LANE_DASH_CORNERS = ((-0.08, 0), (0.08, 0), (0.08, 4), (-0.08, 4))
