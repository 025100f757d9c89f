"""The camera model, which converts pixels to rays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import InputError

_FISHEYE_MODELS = ("equidistant", "fisheye")
_COEFFICIENT_COUNTS = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial"), (4, 5, 8, 12, 14)),
    **dict.fromkeys(_FISHEYE_MODELS, (4,)),
}
IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
_MAX_ASPECT_ERROR = 0.01
_MAX_REPROJECTION_PIXELS = 0.5
_MAX_CENTRE_SHIFT = 0.12
"""As a fraction of the size. A matrix for another image size shifts both axes equally."""
_MAX_PINHOLE_DEGREES = 100
_FIELD_OF_VIEW_STD = 0.1
# OpenCV's default of five iterations leaves errors of many pixels with a wide lens.
_CRITERIA = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.01
_undistort_points = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 4, and 5


@dataclass(frozen=True)
class CameraModel:
    """A calibration, in the terms of `sensor_msgs/CameraInfo`. Invalid values raise `InputError`.

    >>> camera = CameraModel(640, 480, [500, 0, 319.5, 0, 500, 239.5, 0, 0, 1])
    >>> camera.compute_rays(np.array([[320.0, 240.0]]), (640, 480)).round(3).tolist()
    [[0.0, 0.0, 1.0]]
    """

    width: int
    height: int
    matrix: Sequence[float]
    """The 3×3 intrinsic matrix, row by row. For a rectified image, the left part of P."""
    distortion: Sequence[float] = ()
    distortion_model: str = "plumb_bob"
    """`plumb_bob`, `rational_polynomial` or `equidistant`."""
    frame_id: str = "camera"
    """The optical frame: x to the right, y down, z forward."""
    rectification: Sequence[float] = IDENTITY
    """For a rectified image, the 3×3 rotation R from the optical frame."""
    roi: tuple[int, int, int, int] | None = None
    """The left, top, width and height of the image's window, in unbinned pixels."""
    binning: tuple[int, int] = (1, 1)
    """Horizontal and vertical. Only their ratio matters, since the image's size gives the scale."""
    focal_length_std: float = 0.0
    """As a fraction of the focal length. 0 for a calibrated camera."""

    def __post_init__(self) -> None:
        for name in ("matrix", "distortion", "rectification"):
            values = tuple(np.asarray(getattr(self, name), float).ravel().tolist())
            if not all(map(math.isfinite, values)):
                raise InputError(f"the {name} has a value that is not finite")
            if name != "distortion" and len(values) != 9:
                raise InputError(f"the {name} has {len(values)} values, expected 9")
            object.__setattr__(self, name, values)
        if min(*self.window[2:], *self.binning, self.matrix[0], self.matrix[4]) <= 0:
            raise InputError("the camera is not calibrated: its size or focal length is 0")
        self._check_matrix()
        if any(self.distortion):
            self._check_distortion()

    @classmethod
    def from_field_of_view(
        cls, width: int, height: int, degrees: float, std: float = _FIELD_OF_VIEW_STD
    ) -> CameraModel:
        """An approximate model from the horizontal field of view. Above 100°, it is a fisheye."""
        half_angle, is_fisheye = math.radians(degrees) / 2, degrees > _MAX_PINHOLE_DEGREES
        focal_length = width / 2 / (half_angle if is_fisheye else math.tan(half_angle))
        model = "equidistant" if is_fisheye else "plumb_bob"
        return cls.from_focal_length(width, height, focal_length, model, std)

    @classmethod
    def from_focal_length(
        cls, width: int, height: int, pixels: float,
        model: str = "plumb_bob", std: float = _FIELD_OF_VIEW_STD,
    ) -> CameraModel:  # fmt: skip
        """An approximate model without distortion. `std` is its `focal_length_std`."""
        matrix = pixels, 0, (width - 1) / 2, 0, pixels, (height - 1) / 2, 0, 0, 1
        return cls(width, height, matrix, (), model, focal_length_std=std)

    def fits_image(self, size: tuple[int, int]) -> bool:
        """Whether an image of `size` (width, height) can be the window, binned or resized."""
        _, _, width, height = self.window
        aspect_ratio = width * self.binning[1] / (height * self.binning[0])
        return abs(aspect_ratio * size[1] / size[0] - 1) <= _MAX_ASPECT_ERROR

    @property
    def window(self) -> tuple[int, int, int, int]:
        return self.roi or (0, 0, self.width, self.height)

    def compute_rays(self, pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Unit vectors in the optical frame, of shape (n, 3), for `pixels` of shape (n, 2).

        `pixels` count from the corner of an image of `size`. A ray is NaN where the distortion
        cannot be inverted.
        """
        left, top, width, height = self.window
        # A calibration counts from the centre of the first pixel.
        points = pixels * (width / size[0], height / size[1]) + (left - 0.5, top - 0.5)
        rays = np.ones((len(points), 3))
        rays[:, :2] = self._normalise_points(points)
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        return rays @ np.reshape(self.rectification, (3, 3))

    def _check_matrix(self) -> None:
        if any(self.matrix[6:8]):
            raise InputError("the camera matrix is transposed: its last row must be 0, 0, 1")
        x, y = self.matrix[2], self.matrix[5]
        shifts = x / max(self.width, 1) - 0.5, y / max(self.height, 1) - 0.5
        is_scaled = min(map(abs, shifts)) > _MAX_CENTRE_SHIFT > abs(shifts[0] - shifts[1])
        if is_scaled or max(map(abs, shifts)) > 0.5:
            raise InputError(
                f"the camera matrix is for another image size: its principal point ({x:.0f}, "
                f"{y:.0f}) is far from the centre of {self.width}×{self.height} pixels"
            )

    def _check_distortion(self) -> None:
        model, count = self.distortion_model, len(self.distortion)
        if model not in _COEFFICIENT_COUNTS:
            raise InputError(
                f"the distortion model is {model!r:.40}, "
                "expected plumb_bob, rational_polynomial or equidistant"
            )
        # Some drivers pad the four fisheye coefficients with zeros.
        if model in _FISHEYE_MODELS and count > 4 and not any(self.distortion[4:]):
            object.__setattr__(self, "distortion", self.distortion[:4])
        elif count not in _COEFFICIENT_COUNTS[model]:
            raise InputError(f"{count} distortion coefficients do not fit the model {model}")

    def _normalise_points(self, points: np.ndarray) -> np.ndarray:
        """x / z and y / z of each point, verified by projecting it again."""
        matrix, sources = np.reshape(self.matrix, (3, 3)), points[:, None]
        if self.distortion_model in _FISHEYE_MODELS:
            coefficients = np.array(self.distortion) if any(self.distortion) else np.zeros(4)
            normalised = cv2.fisheye.undistortPoints(sources, matrix, coefficients)
            projected = cv2.fisheye.distortPoints(normalised, matrix, coefficients)
        elif any(self.distortion):
            coefficients = np.array(self.distortion)
            normalised = _undistort_points(
                sources, matrix, coefficients, R=None, P=None, criteria=_CRITERIA
            )
            rays = cv2.convertPointsToHomogeneous(normalised)
            projected, _ = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, coefficients)
        else:
            return (points - matrix[:2, 2]) / matrix.diagonal()[:2]
        is_inverted = np.abs(projected - sources).max(axis=2) <= _MAX_REPROJECTION_PIXELS
        return np.where(is_inverted, normalised[:, 0], np.nan)
