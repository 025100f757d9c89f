"""A line's views as rays and poses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..tracking.clock import FrameInfo
from ..tracking.signs.views import LineView
from .camera import CameraModel
from .failures import Failure
from .poses import PoseBuffer, Trajectory
from .time_series import SECOND_NS
from .triangulation import Views

MAX_SPAN_SECONDS = 30.0
"""Views this long before a line's last one are not used. The poses are about to expire."""
_MAX_VIEW_COUNT = 20
_MAX_ASPECT_CHANGE = 0.25
"""In log units. A line that has split or merged has another centre."""
_RATE_INTERVAL_NS = 20_000_000
_PIXEL_STD = 0.5
_EXTENT_STD = 0.04
"""The error of a box's centre or size, as a fraction of its extent along that axis."""
_EDGE_WEIGHTS = np.array([(1, 1, 1, 1), (2, 0, 0, 2), (0, 2, 2, 0), (2, 2, 0, 0), (0, 0, 2, 2)]) / 4
"""From a box's corners to its centre, and the midpoints of its left, right, top and bottom edge."""


class Rig(NamedTuple):
    """What is known about the camera of a stream."""

    poses: PoseBuffer
    frame_id: str
    focal_length_std: float
    get_camera: Callable[[FrameInfo], CameraModel]
    get_stamp_ns: Callable[[FrameInfo], int]


class LineViews(NamedTuple):
    views: Views
    trajectory: Trajectory
    """Its covariances have one row for each view."""
    stamps_ns: np.ndarray
    letter_heights: np.ndarray
    """The angle of the box's shorter side."""
    outline_rays: np.ndarray
    """To the sign's centre, and NaN where the image's border cuts the sign."""
    outline_sizes: np.ndarray
    """The angular side of a square with the area of the sign's box."""


def measure_line_views(
    line_views: Sequence[LineView], rig: Rig
) -> tuple[list[LineView], np.ndarray, np.ndarray, np.ndarray]:
    """A bounded number of `line_views`, their sizes in pixels, their rays and their angular sizes.

    A size is a width and a height. The rays are those of `compute_view_rays`.
    """
    first_time_s = line_views[-1].info.time_s - MAX_SPAN_SECONDS
    selected, sizes = _select_line_views([s for s in line_views if s.info.time_s >= first_time_s])
    rays = _compute_rays(selected, rig)
    return selected, sizes, rays, np.linalg.norm(rays[:, 1:5:2] - rays[:, 2:5:2], axis=2)


def collect_views(line_views: Sequence[LineView], rig: Rig) -> LineViews | Failure:
    """A bounded number of the views that have a pose."""
    line_views, pixel_sizes, rays, angles = measure_line_views(line_views, rig)
    if (count := len(line_views)) < rig.poses.min_view_count:
        return Failure.FEW_VIEWS
    stamps_ns = np.array([rig.get_stamp_ns(line_view.info) for line_view in line_views])
    query_stamps_ns = np.concatenate([stamps_ns, stamps_ns - _RATE_INTERVAL_NS])
    if not (trajectory := rig.poses.compute_trajectory(rig.frame_id, query_stamps_ns)):
        return rig.poses.find_failure(rig.frame_id)
    poses, earlier_poses = trajectory.poses[:count], trajectory.poses[count:]
    pose_rates = (poses - earlier_poses) * (SECOND_NS / _RATE_INTERVAL_NS)
    indices = np.flatnonzero(np.isfinite(pose_rates.sum(axis=(1, 2)) + angles.sum(axis=1)))
    if len(indices) < rig.poses.min_view_count:
        return rig.poses.find_failure(rig.frame_id)
    rays, angles, pixel_sizes = rays[indices], angles[indices], pixel_sizes[indices]
    fractions = _EXTENT_STD + _PIXEL_STD / pixel_sizes
    stds = np.column_stack([fractions * angles, 1.5 * fractions[:, 1]])
    times = (stamps_ns[indices] - stamps_ns[0]) / SECOND_NS
    views = Views(times, poses[indices], pose_rates[indices], rays[:, 0], angles[:, 1], stds)
    if trajectory.point_covariance is not None and trajectory.heading_covariance is not None:
        trajectory = trajectory._replace(
            point_covariance=trajectory.point_covariance[indices][:, indices],
            heading_covariance=trajectory.heading_covariance[indices][:, indices],
        )
    outline_pixels = np.array([s.outline.size if s.outline else np.nan for s in line_views])
    outline_sizes = outline_pixels[indices] * angles[:, 1] / pixel_sizes[:, 1]
    outline_rays = rays[:, 5] + 0 * outline_sizes[:, None]
    return LineViews(
        views, trajectory, stamps_ns[indices], angles.min(axis=1), outline_rays, outline_sizes
    )


def _select_line_views(line_views: Sequence[LineView]) -> tuple[list[LineView], np.ndarray]:
    """Those with the line's usual shape, and their widths and heights in pixels."""
    polygons = np.array([line_view.polygon for line_view in line_views], float)
    sizes = np.maximum(np.linalg.norm(polygons[:, 1:3] - polygons[:, :2], axis=2), 1)
    aspects = np.log(sizes[:, 0] / sizes[:, 1])
    indices = np.flatnonzero(
        np.abs(aspects - np.sort(aspects)[len(aspects) // 2]) <= _MAX_ASPECT_CHANGE
    )
    if len(indices) > _MAX_VIEW_COUNT:  # most of the parallax is in the last views
        surplus, steps = len(indices) - _MAX_VIEW_COUNT, np.arange(_MAX_VIEW_COUNT)
        indices = indices[steps + (surplus * np.sqrt(steps / steps[-1])).astype(int)]
    return [line_views[index] for index in indices.tolist()], sizes[indices]


def _compute_rays(line_views: Sequence[LineView], rig: Rig) -> np.ndarray:
    groups = groupby(line_views, lambda line_view: rig.get_camera(line_view.info))
    return np.concatenate([compute_view_rays(list(items), camera) for camera, items in groups])


def compute_view_rays(line_views: Sequence[LineView], camera: CameraModel) -> np.ndarray:
    """For each view, the five rays of `_EDGE_WEIGHTS` and one to the outline's centre."""
    pixels = np.empty((len(line_views), 6, 2))
    pixels[:, :5] = _EDGE_WEIGHTS @ np.array([line_view.polygon for line_view in line_views])
    centres = np.array([s.outline.centre if s.outline else 0j for s in line_views])
    pixels[:, 5, 0], pixels[:, 5, 1] = centres.real, centres.imag
    return camera.compute_rays(pixels.reshape(-1, 2), line_views[0].info.size).reshape(-1, 6, 3)
