"""The camera's trajectory, from TF, odometry or GPS. Bags and the node share this buffer."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..results import Position
from .failures import Failure
from .gps import motion as gps_motion
from .gps.faults import get_screened_fixes
from .gps.fixes import DEFAULT_STD, HORIZONTAL_VARIANCE_FACTOR, GpsTrack
from .gps.geo_reference import GeoPoint, compute_geo_point
from .time_series import MIN_REWIND_NS, SECOND_NS
from .transforms import TransformTree
from .triangulation import MIN_VIEW_COUNT

GPS_FRAME = "enu"
_ODOMETRY_FRAMES = ("odom", "odom_combined", "map", "world")
"""Rays are intersected in `odom` if possible, since `map` jumps when it is corrected."""
_BUFFER_IDS = itertools.count()
_VEHICLE_FRAMES = ("base_link", "base_footprint")
_MAX_CORRECTION_AGE_NS = 30 * SECOND_NS
_MAX_ROUTE_AGE_NS = 7 * SECOND_NS
_OPTICAL_AXES = np.array([(0, 0, 1, 0), (-1, 0, 0, 0), (0, -1, 0, 0), (0, 0, 0, 1)], float)
"""The pose of a forward-facing optical frame in a frame with x forward and z up."""


@dataclass(frozen=True)
class Pose:
    """The pose of a camera's optical frame (x right, y down, z forward) in a frame with z up."""

    position: Sequence[float]
    """x, y and z in metres."""
    orientation: Sequence[float]
    """A unit quaternion: x, y, z and w."""
    frame_id: str = "odom"


class MotionSource(NamedTuple):
    kind: Literal["tf", "odometry", "gps"]
    frame_id: str
    """The fixed frame."""
    body_frame: str
    """The frame whose motion the source gives."""


_GPS_SOURCE = MotionSource("gps", GPS_FRAME, _VEHICLE_FRAMES[0])


class Trajectory(NamedTuple):
    """One item, or one row and column, for each stamp."""

    source: MotionSource
    poses: np.ndarray
    """Of the optical frame, of shape (n, 4, 4). NaN where there is none."""
    is_mount_assumed: bool
    """Whether TF lacks the camera's pose on the vehicle."""
    point_covariance: np.ndarray | None = None
    """With GPS alone, of each horizontal axis."""
    heading_covariance: np.ndarray | None = None
    bias_variance: float = 0.0
    """With GPS alone, of the error that all poses share."""
    has_fault: bool = False
    """With GPS alone, whether the receiver froze or jumped."""

    def get_point_variance(self, index: int) -> float:
        """What the error of pose `index` adds to the variance of a position."""
        if self.point_covariance is None:
            return 0.0
        variance = HORIZONTAL_VARIANCE_FACTOR * self.point_covariance[index, index]
        return float(variance + self.bias_variance)


class PoseBuffer:
    """The last minute of transforms, odometry and fixes. Any thread may add to it.

    Samples may arrive after the image that needs them. Invalid samples are ignored.
    """

    min_view_count = MIN_VIEW_COUNT
    """For a triangulation. Fewer frames of a stream are too close to each other."""

    def __init__(self, camera_direction: float = 0.0) -> None:
        """`camera_direction` is in degrees clockwise from ahead. A mount in TF overrides it."""
        self.id = next(_BUFFER_IDS)
        heading = np.exp(-1j * np.radians([camera_direction]))
        self._assumed_mount = make_level_poses(np.zeros(1), heading)[0] @ _OPTICAL_AXES
        self._lock = threading.Lock()
        self._tree, self._odometry, self._gps = TransformTree(), TransformTree(), GpsTrack()
        self._image_stamp_ns: int | None = None

    @property
    def has_fixes(self) -> bool:
        return self._gps.has_fixes

    def add_transform(
        self, parent: str, child: str, stamp_ns: int | None,
        translation: Sequence[float], rotation: Sequence[float],
    ) -> None:  # fmt: skip
        """Add a TF transform, which is static without a stamp. `rotation` is x, y, z and w."""
        with self._lock:
            self._tree.add_transform(parent, child, stamp_ns, translation, rotation)

    def add_odometry(
        self, parent: str, child: str, stamp_ns: int,
        translation: Sequence[float], rotation: Sequence[float],
    ) -> None:  # fmt: skip
        """Add the pose of `child` in the fixed frame `parent`. It is used if TF has no motion."""
        with self._lock:
            self._odometry.add_transform(parent, child, stamp_ns, translation, rotation)

    def add_fix(
        self, stamp_ns: int, latitude: float, longitude: float,
        std: float = DEFAULT_STD, frame_id: str = "",
    ) -> None:  # fmt: skip
        """Add a WGS 84 fix. `std` is that of each horizontal axis, in metres."""
        with self._lock:
            self._gps.add_fix(stamp_ns, latitude, longitude, std)
            self._gps.frame_id = frame_id

    def set_fix_clock_std(self, seconds: float) -> None:
        """Set the error of the fixes' clock against that of the images."""
        self._gps.clock_std = seconds

    def clear_motion(self) -> None:
        """Discard the TF transforms that are not static."""
        with self._lock:
            self._tree.remove_dynamic_edges()

    def clear_odometry(self) -> None:
        with self._lock:
            self._odometry = TransformTree()

    def clear_fixes(self) -> None:
        with self._lock:
            self._gps.clear_fixes()

    def follow_image_stamp(self, stamp_ns: int) -> None:
        """Discard the samples of the previous pass if the images have rewound."""
        with self._lock:
            previous_ns, self._image_stamp_ns = self._image_stamp_ns, stamp_ns
            if previous_ns is not None and stamp_ns < previous_ns - MIN_REWIND_NS:
                self._tree.drop_oldest_segments()
                self._odometry.drop_oldest_segments()
                self._gps.drop_oldest_segment()

    def list_sources(self, camera_frame: str) -> list[MotionSource]:
        """The sources that have had any sample, in order of preference."""
        with self._lock:
            return list(self._iterate_sources(camera_frame))

    def compute_trajectory(self, camera_frame: str, stamps_ns: np.ndarray) -> Trajectory | None:
        """From the first source that covers most of `stamps_ns`, else the one that covers most."""
        best, best_count = None, 0
        with self._lock:
            for source in self._iterate_sources(camera_frame):
                trajectory = self._follow_source(source, camera_frame, stamps_ns)
                count = np.isfinite(trajectory.poses[:, 0, 3]).sum() if trajectory else 0
                if count > best_count:
                    best, best_count = trajectory, count
                if 2 * count > len(stamps_ns):
                    break
        return best

    def compute_gps_trajectory(self, stamps_ns: np.ndarray) -> Trajectory | None:
        """The antenna's poses without a rotation, so also where its heading is unknown."""
        with self._lock:
            return self._follow_fixes(_GPS_SOURCE, stamps_ns, needs_heading=False)

    def has_mount(self, camera_frame: str) -> bool:
        """Whether TF has the camera's pose on the vehicle."""
        with self._lock:
            return self._tree.find_frame(_VEHICLE_FRAMES, camera_frame) is not None

    def find_failure(self, camera_frame: str) -> Failure:
        """The cause of a missing pose."""
        if self.find_second_parent(camera_frame):
            return Failure.TWO_PARENTS
        sources = self.list_sources(camera_frame)
        if self._gps.is_inaccurate and all(source.kind == "gps" for source in sources):
            return Failure.INACCURATE_FIXES
        return Failure.POSE_GAP if sources else Failure.NO_POSES

    def find_second_parent(self, camera_frame: str) -> tuple[str, ...] | None:
        """A TF frame above the camera or the vehicle that has had two parents, and the parents."""
        with self._lock:
            conflicts = map(self._tree.find_second_parent, (camera_frame, *_VEHICLE_FRAMES))
            return next(filter(None, conflicts), None)

    def compute_map_transform(self, source: MotionSource, stamp_ns: int) -> tuple[str, np.ndarray]:
        """`map` and the transform into it if it is connected, else the source's frame."""
        with self._lock:
            map_frame = self._tree.find_frame(["map"], source.frame_id)
            if map_frame and source.kind != "gps":
                (transform,) = self._tree.compute_transforms(
                    map_frame, source.frame_id, np.array([stamp_ns]), _MAX_CORRECTION_AGE_NS
                )
                if np.isfinite(transform).all():
                    return map_frame, transform
        return source.frame_id, np.eye(4)

    def compute_geo_point(
        self, source: MotionSource, point: complex, stamp_ns: int
    ) -> GeoPoint | None:
        """Convert `point`, x + yj in the source's frame, with the fixes around `stamp_ns`."""
        with self._lock:
            if source.kind == "gps":
                return GeoPoint(*self._gps.convert_to_degrees(point), 1 + 0j, 0.0)

            def compute_antenna_points(stamps_ns: np.ndarray) -> np.ndarray:
                poses = self._compute_local_poses(source, stamps_ns)
                poses = poses @ self._compute_antenna_poses(source.body_frame, stamps_ns)
                return poses[:, 0, 3] + 1j * poses[:, 1, 3]

            return compute_geo_point(self._gps, compute_antenna_points, point, stamp_ns)

    def find_position(self, camera_frame: str, stamp_ns: int) -> Position | None:
        """The vehicle's position by TF or odometry, in the frame of the signs' positions."""
        for source in self.list_sources(camera_frame):
            if source.kind != "gps":
                with self._lock:
                    (pose,) = self._compute_local_poses(source, np.array([stamp_ns]))
                if np.isfinite(pose).all():
                    frame_id, transform = self.compute_map_transform(source, stamp_ns)
                    x, y, z, _ = (transform @ pose[:, 3]).tolist()
                    return Position(frame_id, x, y, z, 0.0)
        return None

    def find_fix(self, stamp_ns: int) -> tuple[float, float] | None:
        """The latitude and longitude of the fix nearest to `stamp_ns`, if one is recent."""
        with self._lock:
            fixes = self._gps.get_fixes(stamp_ns, stamp_ns)
            ages_ns = np.abs(fixes.stamps_ns - stamp_ns)
            if not (ages_ns <= _MAX_ROUTE_AGE_NS).any():
                return None
            return self._gps.convert_to_degrees(fixes.points[ages_ns.argmin()])

    def _iterate_sources(self, camera_frame: str) -> Iterator[MotionSource]:
        tree = self._tree
        for body_frame in (camera_frame, *_VEHICLE_FRAMES):
            frames = (tree.find_frame([name], body_frame) for name in _ODOMETRY_FRAMES)
            if frame := next((f for f in frames if f and tree.has_motion(f, body_frame)), None):
                yield MotionSource("tf", frame, body_frame)
                break
        if edge := self._odometry.latest_edge:
            yield MotionSource("odometry", *edge)
        if self._gps.has_fixes:
            vehicle_frame = tree.find_frame(_VEHICLE_FRAMES, camera_frame)
            yield _GPS_SOURCE._replace(body_frame=vehicle_frame or _VEHICLE_FRAMES[0])

    def _follow_source(
        self, source: MotionSource, camera_frame: str, stamps_ns: np.ndarray
    ) -> Trajectory | None:
        if source.kind != "gps":
            trajectory = Trajectory(source, self._compute_local_poses(source, stamps_ns), True)
        elif gps_trajectory := self._follow_fixes(source, stamps_ns, needs_heading=True):
            antenna = self._compute_antenna_poses(source.body_frame, stamps_ns)
            trajectory, poses = gps_trajectory, gps_trajectory.poses
            poses[:, :2, 3:] -= poses[:, :2, :2] @ antenna[:, :2, 3:]
        else:
            return None
        mounts, is_assumed = self._compute_mounts(source.body_frame, camera_frame, stamps_ns)
        poses = trajectory.poses @ mounts
        # Some drivers name a frame with x forward and z up. No camera for signs points upwards.
        if (poses[:, 2, 2] > math.cos(math.radians(20))).any():
            poses = poses @ _OPTICAL_AXES
        return trajectory._replace(poses=poses, is_mount_assumed=is_assumed)

    def _follow_fixes(
        self, source: MotionSource, stamps_ns: np.ndarray, needs_heading: bool
    ) -> Trajectory | None:
        margin_ns = gps_motion.MARGIN_NS
        first_ns, last_ns = int(stamps_ns.min()) - margin_ns, int(stamps_ns.max()) + margin_ns
        if not (fixes := get_screened_fixes(self._gps, first_ns, last_ns)):
            return None
        points, headings, *covariances = gps_motion.estimate_path(fixes, stamps_ns)
        poses = make_level_poses(points, headings if needs_heading else np.ones(len(points)))
        return Trajectory(
            source,
            poses,
            True,
            covariances[0],
            covariances[1],
            fixes.bias_variance,
            fixes.has_fault,
        )

    def _compute_local_poses(self, source: MotionSource, stamps_ns: np.ndarray) -> np.ndarray:
        tree = self._tree if source.kind == "tf" else self._odometry
        if not tree.are_connected(source.frame_id, source.body_frame):  # cleared by another thread
            return np.full((len(stamps_ns), 4, 4), np.nan)
        return tree.compute_transforms(source.frame_id, source.body_frame, stamps_ns)

    def _compute_mounts(
        self, body_frame: str, camera_frame: str, stamps_ns: np.ndarray
    ) -> tuple[np.ndarray, bool]:
        """The camera's poses in `body_frame`, and whether they are assumed."""
        if self._tree.are_connected(body_frame, camera_frame):
            return self._tree.compute_transforms(body_frame, camera_frame, stamps_ns), False
        if vehicle_frame := self._tree.find_frame(_VEHICLE_FRAMES, camera_frame):
            return self._tree.compute_transforms(vehicle_frame, camera_frame, stamps_ns), True
        return self._assumed_mount, True

    def _compute_antenna_poses(self, body_frame: str, stamps_ns: np.ndarray) -> np.ndarray:
        tree = self._tree
        for frame in (self._gps.frame_id, tree.find_frame(_VEHICLE_FRAMES, body_frame) or ""):
            # Some drivers name a fixed frame in place of the antenna's.
            if tree.are_connected(body_frame, frame) and not tree.has_motion(body_frame, frame):
                return tree.compute_transforms(body_frame, frame, stamps_ns)
        return np.eye(4)[None]


def make_level_poses(points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Matrices of shape (n, 4, 4), from positions and unit headings as x + yj."""
    poses = np.tile(np.eye(4), (len(points), 1, 1))
    poses[:, 0, 0] = poses[:, 1, 1] = headings.real
    poses[:, 1, 0], poses[:, 0, 1] = headings.imag, -headings.imag
    poses[:, 0, 3], poses[:, 1, 3] = points.real, points.imag
    return poses
