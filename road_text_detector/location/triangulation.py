"""The position of a line of text from its views, by robust generalised least squares.

Each view measures the azimuth and the elevation of the line's centre in the optical frame, and the
logarithm of its angular height. Their covariance models the errors of the box, of the stamp, of the
attitude and of the mount, and with GPS alone those of the path.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

MIN_VIEW_COUNT = 4
_STAMP_STD_SECONDS = 0.03
_SIZE_DRIFT_STD, _SIZE_DRIFT_SECONDS = 0.06, 2.0
_ATTITUDE_SECONDS = 0.7
_CANDIDATE_RANGES = np.geomspace(0.5, 300, 28)
_CANDIDATE_SCALES = np.array([0.02, 0.02, 0.1])
_OUTLIER_SCORE = 2.5
_MAX_ITERATION_COUNT = 8
_MAX_OUTLIER_FRACTION = 0.3
_MAX_MEAN_SQUARE = 2.0
_MIN_VARIANCE_FACTOR = 0.65


class Views(NamedTuple):
    """One row for each view, in order of time. Angles are in radians."""

    times: np.ndarray
    poses: np.ndarray
    """Of the optical frame, of shape (n, 4, 4)."""
    pose_rates: np.ndarray
    """The derivative of `poses` with respect to time."""
    rays: np.ndarray
    """To the line's centre, of shape (n, 3)."""
    heights: np.ndarray
    """The line's angular height."""
    stds: np.ndarray
    """The uncorrelated error of the three measurements, of shape (n, 3)."""


class PoseErrors(NamedTuple):
    attitude_std: float
    """Of each axis. It varies within a second."""
    mount_std: float
    """Of each axis. It is constant."""
    point_covariance: np.ndarray | None = None
    """Between views, of each horizontal axis, of shape (n, n)."""
    heading_covariance: np.ndarray | None = None


class Intersection(NamedTuple):
    point: np.ndarray
    variance: float
    """The sum of the three axes, relative to the camera's position in the nearest view."""
    nearest_index: int
    is_inlier: np.ndarray
    is_consistent: bool
    """Whether one fixed point explains the views."""


def intersect_rays(views: Views, errors: PoseErrors) -> Intersection | None:
    """None if the views do not constrain the range."""
    measured = _measure_points(views.rays)
    measured[:, 2] = np.log(views.heights / np.cos(measured[:, 1]))
    nearest_index, count = int(measured[:, 2].argmax()), len(measured)
    if (point := _search_range(views, measured, nearest_index)) is None:
        return None
    fixed_covariance = _model_fixed_covariance(views, measured, errors)
    path_covariance = _make_relative(errors.point_covariance, nearest_index)
    prior_variances = views.stds.ravel() ** 2
    inflation = np.ones(3 * count)
    same_view = _expand_covariance(np.eye(count))
    for _ in range(_MAX_ITERATION_COUNT):
        predicted, jacobian, rates = _linearise_views(views, point)
        residuals = _centre_sizes(measured - predicted).ravel()
        covariance = fixed_covariance + same_view * np.outer(rates, _STAMP_STD_SECONDS**2 * rates)
        if path_covariance is not None:
            covariance += path_covariance * (jacobian[:, :2] @ jacobian[:, :2].T)
        covariance.flat[:: 3 * count + 1] += prior_variances * inflation
        _, whitened, status = dposv(covariance, np.column_stack([jacobian, residuals]))
        normal = jacobian.T @ whitened
        if status or not np.linalg.det(normal[:, :3]) > 1e-12:
            return None
        point_covariance = np.linalg.inv(normal[:, :3])
        step = point_covariance @ normal[:, 3]
        point, weights = point + step, whitened[:, 3] - whitened[:, :3] @ step
        # The part of each residual that is attributed to the box, in units of the outlier limit.
        excess = prior_variances * (inflation * weights / _OUTLIER_SCORE) ** 2
        previous_inflation, inflation = inflation, np.maximum(excess, 1)
        variance = float(point_covariance.trace())
        if step @ step < 0.1 * variance and (inflation < 2 * previous_inflation).all():
            break
    mean_square = float(residuals @ weights) / (3 * count - 4)
    is_inlier = (inflation.reshape(count, 3) < 2).all(axis=1)
    is_consistent = (
        mean_square <= _MAX_MEAN_SQUARE and is_inlier.mean() >= 1 - _MAX_OUTLIER_FRACTION
    )
    variance *= max(mean_square, _MIN_VARIANCE_FACTOR)
    return Intersection(point, variance, nearest_index, is_inlier, bool(is_consistent))


def _measure_points(points: np.ndarray) -> np.ndarray:
    """The azimuth, the elevation and -log(range) of optical `points`, of shape (..., 3)."""
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    measurements, level_ranges = np.empty_like(points), np.hypot(x, z)
    measurements[..., 0], measurements[..., 1] = np.arctan2(x, z), np.arctan2(y, level_ranges)
    measurements[..., 2] = -np.log(np.hypot(level_ranges, y) + 1e-9)
    return measurements


def _centre_sizes(residuals: np.ndarray) -> np.ndarray:
    """Remove the line's unknown height from `residuals`, of shape (..., n, 3), in place."""
    residuals[..., 2] -= residuals[..., 2].sum(axis=-1, keepdims=True) / residuals.shape[-2]
    return residuals


def _search_range(views: Views, measured: np.ndarray, nearest_index: int) -> np.ndarray | None:
    """The point on the nearest view's ray with the least absolute error. None if it is infinite."""
    rotations, origins = views.poses[:, :3, :3], views.poses[:, :3, 3]
    origin, direction = origins[nearest_index], rotations[nearest_index] @ views.rays[nearest_index]
    starts = ((origin - origins)[:, None] @ rotations)[:, 0]
    points = starts + _CANDIDATE_RANGES[:, None, None] * (direction @ rotations)
    costs = np.abs(_centre_sizes(measured - _measure_points(points))) @ (1 / _CANDIDATE_SCALES)
    best = int(costs.sum(axis=1).argmin())
    return origin + _CANDIDATE_RANGES[best] * direction if best < len(costs) - 1 else None


def _compute_bases(measurements: np.ndarray) -> np.ndarray:
    """For each view, unit rows along the azimuth, along the elevation and towards the camera."""
    (sin_a, sin_e), (cos_a, cos_e) = np.sin(measurements[:, :2].T), np.cos(measurements[:, :2].T)
    rows = [
        (cos_a, 0 * cos_a, -sin_a),
        (-sin_e * sin_a, cos_e, -sin_e * cos_a),
        (-cos_e * sin_a, -sin_e, -cos_e * cos_a),
    ]
    return np.array(rows).transpose(2, 0, 1)


def _linearise_views(views: Views, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The predicted measurements, and their flat derivatives by `point` and by time."""
    inverse_rotations = views.poses[:, :3, :3].transpose(0, 2, 1)
    offsets = (point - views.poses[:, :3, 3])[..., None]
    predicted = _measure_points((inverse_rotations @ offsets)[..., 0])
    gradients = _compute_bases(predicted) * np.exp(predicted[:, 2, None, None])
    gradients[:, 0] /= np.cos(predicted[:, 1:2])
    velocities = (
        views.pose_rates[:, :3, :3].transpose(0, 2, 1) @ offsets
        - inverse_rotations @ views.pose_rates[:, :3, 3:]
    )
    jacobian = (gradients @ inverse_rotations).reshape(-1, 3)
    return predicted, jacobian, (gradients @ velocities).ravel()


def _expand_covariance(covariance: np.ndarray) -> np.ndarray:
    """Repeat the element of each pair of views for their 3×3 measurements."""
    return covariance.repeat(3, axis=0).repeat(3, axis=1)


def _make_relative(covariance: np.ndarray | None, index: int) -> np.ndarray | None:
    """The expanded covariance of the differences from view `index`."""
    if covariance is None:
        return None
    column = covariance[:, index]
    return _expand_covariance(covariance - column - column[:, None] + column[index])


def _model_fixed_covariance(views: Views, measured: np.ndarray, errors: PoseErrors) -> np.ndarray:
    """The covariance of the correlated errors that do not depend on the point."""
    bases, lags = _compute_bases(measured), np.abs(views.times[:, None] - views.times)
    by_rotation = np.zeros_like(bases)  # the derivatives by a rotation of the optical frame
    by_rotation[:, 0], by_rotation[:, 1] = bases[:, 1] / bases[:, 1, 1:2], -bases[:, 0]
    rows = by_rotation.reshape(-1, 3)
    attitude = errors.mount_std**2 + errors.attitude_std**2 * np.exp(-lags / _ATTITUDE_SECONDS)
    covariance = _expand_covariance(attitude) * (rows @ rows.T)
    if errors.heading_covariance is not None:
        by_heading = (by_rotation @ views.poses[:, 2, :3, None]).ravel()
        covariance += _expand_covariance(errors.heading_covariance) * np.outer(
            by_heading, by_heading
        )
    # The constant term leaves the line's true height free.
    covariance[2::3, 2::3] += 1 + _SIZE_DRIFT_STD**2 * np.exp(-lags / _SIZE_DRIFT_SECONDS)
    return covariance
