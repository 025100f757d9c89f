"""The camera's rotation and direction of travel between two frames, from their optical flow."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from .camera import CameraModel

_FLOW_WIDTH = 480
_MAX_POINT_COUNT, _MIN_POINT_COUNT = 120, 12
_MIN_FLOW_PIXELS, _MAX_ROUND_TRIP_PIXELS = 0.5, 0.7
"""A point that moves less may be on the vehicle itself."""
_RESIDUAL_PIXELS = 0.4
_ITERATION_COUNT = 6
_ROTATION_PRIOR_WEIGHT = 0.02
DIRECTIONS = np.radians(np.arange(0, 360, 15))
"""The candidates for the camera's direction, clockwise from the direction of travel."""
_PITCHES = np.radians([-12, 0, 12])
_TRAVEL_AXES = np.array(
    [
        (-math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch))
        for yaw in DIRECTIONS
        for pitch in _PITCHES
    ]
)
"""In the optical frame."""


class ImageMotion(NamedTuple):
    """Each array has one item for each of `DIRECTIONS`, for the best fit with that direction."""

    costs: np.ndarray
    """The fraction of the points whose flow it does not explain."""
    yaws: np.ndarray
    """In radians, counter-clockwise as seen from above."""


def prepare_flow_image(image: np.ndarray) -> np.ndarray:
    """A small grey copy of a uint8 BGR image."""
    scale = min(_FLOW_WIDTH / max(image.shape[:2]), 1)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)


def measure_image_motion(
    first: np.ndarray, second: np.ndarray, camera: CameraModel
) -> ImageMotion | None:
    """The images are from `prepare_flow_image`. None if too few points move."""
    size = first.shape[1], first.shape[0]
    if len(pairs := _track_points(first, second)) < _MIN_POINT_COUNT:
        return None
    rays = camera.compute_rays(pairs.reshape(-1, 2), size).reshape(-1, 2, 3)
    rays = rays[np.isfinite(rays).all(axis=(1, 2))]
    if len(rays) < _MIN_POINT_COUNT:
        return None
    pixel_angle = camera.window[2] / size[0] / camera.matrix[0]
    fits = _fit_motion(rays, _RESIDUAL_PIXELS * pixel_angle).reshape(2, len(DIRECTIONS), -1)
    return ImageMotion(*fits[:, np.arange(len(DIRECTIONS)), fits[0].argmin(axis=1)])


def _track_points(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The pixels of each moving corner in both images, of shape (n, 2, 2)."""
    if first.shape != second.shape:
        return np.zeros((0, 2, 2))
    starts = cv2.goodFeaturesToTrack(first, _MAX_POINT_COUNT, 0.005, 8)
    if starts is None:
        return np.zeros((0, 2, 2))
    ends, is_found, _ = cv2.calcOpticalFlowPyrLK(first, second, starts, starts.copy(), maxLevel=4)
    returns, _, _ = cv2.calcOpticalFlowPyrLK(second, first, ends, ends.copy(), maxLevel=4)
    flows, errors = (np.linalg.norm(x - starts, axis=2).ravel() for x in (ends, returns))
    is_valid = (
        (flows > _MIN_FLOW_PIXELS) & (errors < _MAX_ROUND_TRIP_PIXELS) & (is_found.ravel() > 0)
    )
    return np.concatenate([starts, ends], axis=1)[is_valid].astype(float) + 0.5


def _fit_motion(rays: np.ndarray, residual_std: float) -> np.ndarray:
    """The fields of `ImageMotion` for each of `_TRAVEL_AXES`, from `rays` of shape (n, 2, 3).

    Without the rotation, a fixed point's flow is in its epipolar plane, away from the axis. That
    is linear in a small rotation, which is fitted by iteratively reweighted least squares.
    """
    flows, centres = rays[:, 1] - rays[:, 0], rays.sum(axis=1)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    normals = np.cross(_TRAVEL_AXES[:, None], centres)
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-6)
    outwards = np.cross(normals, centres)
    across, along = (normals * flows).sum(axis=2), (outwards * flows).sum(axis=2)
    stds = np.hypot(residual_std, 0.05 * np.linalg.norm(flows, axis=1))
    weights = np.ones_like(across)
    for _ in range(_ITERATION_COUNT):
        weighted = (outwards * weights[..., None]).transpose(0, 2, 1)
        prior = _ROTATION_PRIOR_WEIGHT * weights.mean(axis=1)[:, None, None] * np.eye(3)
        rotations = np.linalg.solve(weighted @ outwards + prior, weighted @ across[..., None])
        residuals = across - (outwards @ rotations)[..., 0]
        weights = 1 / (1 + (residuals / stds) ** 2)
    expansions = along + (normals @ rotations)[..., 0]
    squares = (residuals**2 + np.minimum(expansions, 0) ** 2) / (2 * stds) ** 2
    return np.array([(squares / (1 + squares)).mean(axis=1), -rotations[:, 1, 0]])
