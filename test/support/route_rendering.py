"""Images of a `Route` through its distorting lens."""

import cv2
import numpy as np

from road_text_detector.synthetic.camera import add_noise
from road_text_detector.synthetic.drive import TEXELS_PER_METRE, SignLayout, render_texture
from support.routes import project_points

_WHITE, _BLACK = (245, 245, 245), (25, 25, 25)
_COLOURS = [((160, 75, 15), _WHITE), ((70, 115, 15), _WHITE), ((30, 200, 245), _BLACK)]
_PLACES = ["Aachen", "Bonn 24", "Harbour", "Exit 17", "Lugo", "Siegburg", "M-40", "Ourense 8"]
_MAX_RANGE = 90


class RouteRenderer:
    def __init__(self, route):
        self.route, self.textures = route, []
        camera = route.camera
        self._size = camera.width, camera.height
        pixels = np.mgrid[: camera.height : 4, : camera.width : 4][::-1].reshape(2, -1).T + 2.0
        rays = camera.compute_rays(pixels, self._size).reshape(camera.height // 4, -1, 3)
        self._rays = cv2.resize((rays / rays[..., 2:]).astype(np.float32), self._size)
        sky = np.array([[(215, 150, 85)], [(240, 222, 200)], [(240, 230, 220)]], np.uint8)
        self._backdrop = cv2.resize(sky, self._size)
        self._backdrop[int(0.56 * camera.height) :] = (80, 105, 88)

    def add_random_sign(self, distance, random):
        """A speed limit, a roadside panel or an overhead panel, turned by up to 15°."""
        kind, side = random.choice(["disc", "roadside", "overhead"]), random.choice([-1, -1, 1])
        rows = tuple(random.choice(_PLACES, random.integers(1, 4), replace=False))
        layout = SignLayout(0, 0, 0, rows, *_COLOURS[random.integers(3)])
        if kind == "disc":
            layout = SignLayout(0, 0, 0, (str(10 * random.integers(3, 13)),), _WHITE, _BLACK, True)
        texture, _ = render_texture(layout)
        size = np.array(texture.shape[1::-1]) / TEXELS_PER_METRE * random.uniform(0.5, 0.9)
        left, bottom = side * (random.uniform(3, 8) + size[0] / 2), random.uniform(1.5, 2.5)
        if kind == "overhead":
            left, bottom = random.uniform(-4, 4), random.uniform(4.8, 5.5)
        self.textures.append(texture)
        yaw = np.radians(random.uniform(-15, 15))
        self.route.add_sign(distance, left, bottom + size[1] / 2, yaw, size=tuple(size))

    def render_frame(self, index):
        """The image at the 100 Hz sample `index`."""
        route, image = self.route, self._backdrop.copy()
        origin, rotation = route.get_camera_pose(index)
        rotation = rotation.as_matrix()
        for distance in 5 * (route.distances[index] // 5 + np.arange(2, 14)):
            ends = np.searchsorted(route.distances[:-1], [distance, distance + 2.5])
            sides = np.c_[-np.sin(route.yaws[ends]), np.cos(route.yaws[ends]), [0, 0]]
            for left in (-1.8, 1.8):
                points = (route.positions[ends] + left * sides - origin) @ rotation
                if (np.abs(points[:, 0]) < points[:, 2]).all():
                    pixels = project_points(points, route.camera).round().astype(int).tolist()
                    cv2.line(image, *pixels, _WHITE, 2)
        for sign, texture in reversed(list(zip(route.signs, self.textures, strict=True))):
            self._draw_sign(image, sign, texture, origin, rotation)
        return add_noise(image, 1.5, int(index))

    def _draw_sign(self, image, sign, texture, origin, rotation):
        offsets = np.array([(-1, 1), (1, 1), (-1, -1), (1, -1)]) / 2 * sign.size
        corners = (sign.compute_points(offsets) - origin) @ rotation
        right, down = corners[1] - corners[0], corners[2] - corners[0]
        is_facing = np.cross(right, down) @ corners[0] > 0
        is_in_view = (np.abs(corners[:, :2]).max(axis=1) < 1.2 * corners[:, 2]).all()
        if not (is_facing and is_in_view and corners[0, 2] < _MAX_RANGE):
            return
        pixels = project_points(corners, self.route.camera)
        (left, top), (end_x, end_y) = (
            np.clip(bound, 0, self._size).astype(int)
            for bound in (pixels.min(0) - 8, pixels.max(0) + 8)
        )
        if end_x <= left or end_y <= top:
            return
        # This homography takes a ray to the texel at which it meets the sign's plane.
        height, width = texture.shape[:2]
        homography = np.linalg.inv(np.c_[right / width, down / height, corners[0]])
        texels = cv2.perspectiveTransform(self._rays[top:end_y, left:end_x, :2], homography) - 0.5
        blurred = cv2.GaussianBlur(texture, (0, 0), 0.5 * height / np.ptp(pixels[:, 1]))
        layer = cv2.remap(blurred, texels, None, cv2.INTER_LINEAR)
        area = image[top:end_y, left:end_x]
        area[:] = (area * (1 - layer[..., 3:] / np.float32(255)) + layer[..., :3]).clip(0, 255)
