"""Drives with bends and hills past signs at known positions, and their imperfect sensors."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from pyproj import Geod
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from road_text_detector import CameraModel, Pipeline, PoseBuffer, TextLine
from road_text_detector.detection.stream.appearance import DESCRIPTOR_LENGTH
from road_text_detector.signs.observations import FrameObservation, LineObservation
from road_text_detector.signs.panels.finder import Panel

START_NS = 1_700_000_000 * 10**9
TF_RATE, FRAME_RATE = 100, 15
ORIGIN = 48.1, 11.6
GEOD = Geod(ellps="WGS84")
CAMERA = CameraModel(
    1280, 720, [1050, 0, 648, 0, 1052, 352, 0, 0, 1], [-0.3, 0.1, 0.001, -0.001, -0.01]
)
MOUNT_POSITION = 1.6, 0.2, 1.4
MOUNT_ROTATION = Rotation.from_euler("ZY", [1.5, -3], degrees=True) * Rotation.from_quat(
    [0.5, -0.5, 0.5, -0.5]
)
_CORNERS = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)]) / 2
_MAX_RANGE = 70


@dataclass(frozen=True, eq=False)
class RoadSign:
    centre: np.ndarray
    yaw: float
    """The direction of the traffic that it faces."""
    size: tuple[float, float] = (2.4, 1.4)
    letter_height: float = 0.35
    velocity: tuple[float, float, float] = (0, 0, 0)

    def compute_points(self, offsets, seconds=0.0):
        """World points from offsets in metres: to the right and upwards."""
        axes = np.array([(np.sin(self.yaw), -np.cos(self.yaw), 0), (0, 0, 1)])
        return self.centre + np.multiply(self.velocity, seconds) + offsets @ axes


def generate_drift(random, count, correlation_steps):
    """A first-order Gauss-Markov process of unit variance."""
    decay = np.exp(-1 / correlation_steps)
    noise = random.normal(size=count) * np.sqrt(1 - decay**2)
    return lfilter([1], [1, -decay], noise, zi=[decay * random.normal()])[0]


def convert_to_degrees(point):
    """The latitude and longitude of a world point, whose x is east and y is north."""
    azimuth, distance = np.degrees(np.arctan2(point[0], point[1])), np.hypot(*point[:2])
    longitude, latitude, _ = GEOD.fwd(ORIGIN[1], ORIGIN[0], azimuth, distance)
    return latitude, longitude


def measure_geo_error(latitude, longitude, point):
    return GEOD.inv(longitude, latitude, *convert_to_degrees(point)[::-1])[2]


def project_points(points, camera=CAMERA):
    """Pixels, counted from the image's corner, of `points` in the optical frame."""
    matrix, zeros = np.reshape(camera.matrix, (3, 3)), np.zeros(3)
    points = np.ascontiguousarray(points, float).reshape(-1, 1, 3)
    distortion = np.array(camera.distortion or [0.0] * 4)
    module = cv2.fisheye if camera.distortion_model == "equidistant" else cv2
    return module.projectPoints(points, zeros, zeros, matrix, distortion)[0].reshape(-1, 2) + 0.5


class Route:
    """The true motion of `base_link` at 100 Hz. `speed` is in m/s, or a function of time."""

    def __init__(self, seed=0, seconds=8, speed=15.0, has_bends=True, camera=CAMERA):
        random = np.random.default_rng(seed)
        self.seconds, self.camera, self.signs = seconds, camera, []
        self.mount_position, self.mount_rotation = MOUNT_POSITION, MOUNT_ROTATION
        times = np.arange((seconds + 6) * TF_RATE) / TF_RATE

        def make_wave(min_period, max_period):
            periods, phases = random.uniform(min_period, max_period, 2), random.uniform(0, 7, 2)
            return has_bends * np.sin(2 * np.pi * times[:, None] / periods + phases).mean(axis=1)

        speeds = speed(times) if callable(speed) else speed * (1 + 0.2 * make_wave(20, 50))
        yaw_rates = 3.0 * make_wave(12, 40) * speeds / np.maximum(speeds, 8) ** 2
        self.yaws = random.uniform(0, 7) + np.cumsum(yaw_rates) / TF_RATE
        slopes = 0.04 * make_wave(30, 80)
        steps = np.c_[np.cos(self.yaws), np.sin(self.yaws), slopes] * speeds[:, None] / TF_RATE
        self.positions = np.cumsum(steps, axis=0)
        self.distances = np.cumsum(np.abs(speeds)) / TF_RATE
        pitches = -slopes + np.radians(0.4) * make_wave(0.6, 1.5)
        rolls = 0.006 * yaw_rates * speeds + np.radians(0.3) * make_wave(0.6, 1.5)
        self.rotations = Rotation.from_euler("ZYX", np.c_[self.yaws, pitches, rolls])

    def add_sign(self, distance, left=-6.0, elevation=3.0, yaw=0.0, **fields):
        """Add a sign `distance` metres along the route."""
        index = np.searchsorted(self.distances, distance)
        heading = self.yaws[index]
        offset = (-left * np.sin(heading), left * np.cos(heading), elevation)
        self.signs.append(RoadSign(self.positions[index] + offset, heading + yaw, **fields))
        return self.signs[-1]

    @cached_property
    def frame_indices(self):
        """The index into the 100 Hz samples of each frame."""
        return np.arange(self.seconds * FRAME_RATE) * TF_RATE // FRAME_RATE

    def get_camera_pose(self, index):
        """The optical frame's position and rotation at sample `index`."""
        rotation = self.rotations[int(index)]
        return self.positions[index] + rotation.apply(
            MOUNT_POSITION
        ), rotation * self.mount_rotation

    def generate_observations(self, seed=0):
        """What a detector would find in each frame: one line for each sign, with noise."""
        random, size = np.random.default_rng(seed), (self.camera.width, self.camera.height)
        thumbnail = np.zeros((32, 48), np.uint8)
        for index in self.frame_indices:
            origin, rotation = self.get_camera_pose(index)
            lines, panels = [], []
            for sign_index, sign in enumerate(self.signs):
                text = _CORNERS * (0.7 * sign.size[0], sign.letter_height) + (0, 0.2 * sign.size[1])
                points = sign.compute_points(np.r_[text, _CORNERS * sign.size], index / TF_RATE)
                points = rotation.apply(points - origin, inverse=True)
                if points[:, 2].max() > _MAX_RANGE or (abs(points[:, 0]) > points[:, 2]).any():
                    continue
                pixels = project_points(points, self.camera) + random.normal(0, 0.7, (8, 2))
                polygon, outline = pixels.clip(0, size).astype(np.float32).reshape(2, 4, 2)
                if np.ptp(polygon, axis=0).min() > 5:
                    descriptor = np.eye(DESCRIPTOR_LENGTH, dtype=np.float32)[sign_index]
                    panels.append(Panel(outline, [len(lines)], [], True))
                    lines.append(
                        LineObservation(TextLine(polygon, 0.9), [1, 0, 0], descriptor, None)
                    )
            yield FrameObservation(*size, None, thumbnail, lines, panels, [])


@dataclass
class Sensors:
    """Which samples a route gives, and their errors."""

    has_tf: bool = True
    has_mount: bool = True
    has_gps: bool = False
    gps_std: float = 2.0
    """Of each horizontal axis. It drifts with a correlation time of a minute."""
    jitter_seconds: float = 0.0
    """The stamps of images and fixes are off by up to this much."""
    seed: int = 0
    start_ns: int = START_NS

    def make_stamps(self, indices):
        random = np.random.default_rng([self.seed, len(indices)])
        seconds = indices / TF_RATE + random.uniform(-1, 1, len(indices)) * self.jitter_seconds
        return [self.start_ns + round(1e9 * value) for value in seconds]

    def list_samples(self, route):
        """(stamp, the name of a `PoseBuffer` method, its arguments), in order of time."""
        random, samples = np.random.default_rng(self.seed), []
        count = route.seconds * TF_RATE + 1
        if self.has_mount:
            error = Rotation.from_rotvec(random.normal(0, np.radians(0.2), 3))
            mount = route.mount_position, (route.mount_rotation * error).as_quat().tolist()
            samples.append((0, "add_transform", ("base_link", "camera", None, *mount)))
        errors = np.radians(0.1) * np.array([generate_drift(random, count, 100) for _ in range(3)])
        quaternions = (route.rotations[:count] * Rotation.from_rotvec(errors.T)).as_quat().tolist()
        for index in range(count * self.has_tf):
            stamp_ns = self.start_ns + index * 10**9 // TF_RATE
            pose = route.positions[index].tolist(), quaternions[index]
            samples.append((stamp_ns, "add_transform", ("odom", "base_link", stamp_ns, *pose)))
        indices = np.arange(0, count * self.has_gps, TF_RATE)
        drift = np.array([generate_drift(random, route.seconds + 1, 60) for _ in range(2)]).T
        for index, stamp_ns, error in zip(indices, self.make_stamps(indices), drift, strict=False):
            degrees = convert_to_degrees(route.positions[index, :2] + self.gps_std * error)
            samples.append((stamp_ns, "add_fix", (stamp_ns, *degrees)))
        return sorted(samples, key=lambda sample: sample[0])


def replay_route(
    route, sensors, observations=None, samples=None, pipeline=None, buffer=None, camera=None
):
    """Yield each frame's result. As on a live system, no sample arrives before its stamp."""
    pipeline, buffer = pipeline or Pipeline(), buffer or PoseBuffer()
    pending = (sensors.list_samples(route) if samples is None else samples)[::-1]
    observations = route.generate_observations() if observations is None else observations
    for observation, stamp_ns in zip(
        observations, sensors.make_stamps(route.frame_indices), strict=True
    ):
        while pending and pending[-1][0] <= stamp_ns:
            _, method, arguments = pending.pop()
            getattr(buffer, method)(*arguments)
        observation = replace(observation, stamp_ns=stamp_ns)
        yield pipeline.process_observation(observation, camera=camera or route.camera, pose=buffer)


def list_ended_events(route, sensors, pipeline=None, **options):
    """Replay `route`, end the stream, and return the `ended` events."""
    pipeline = pipeline or Pipeline()
    results = replay_route(route, sensors, pipeline=pipeline, **options)
    events = [event for result in results for event in result.events] + pipeline.end_stream()
    return [event for event in events if event.kind == "ended"]


def list_ended_signs(route, sensors, pipeline=None, **options):
    """The signs that `--signs` would list."""
    events = list_ended_events(route, sensors, pipeline, **options)
    return [event.sign for event in events if not event.is_withdrawn]


def identify_sign(route, record):
    """The true sign whose centre is nearest to the record's tallest line in its best view."""
    centre = max(record.lines, key=lambda line: line.size[1]).centre
    origin, rotation = route.get_camera_pose(route.frame_indices[record.frame])
    points = rotation.apply([sign.centre - origin for sign in route.signs], inverse=True)
    distances = np.linalg.norm(project_points(points) - centre, axis=1)
    is_in_view = (np.abs(points[:, 0]) < points[:, 2]) & (points[:, 2] < 100)
    return route.signs[np.where(is_in_view, distances, np.inf).argmin()]


def measure_error(sign, point):
    """The distance to the world `point`: in 3D with TF, and on the map with GPS alone."""
    position, geo_position = sign.position, sign.geo_position
    if position.frame_id == "enu":
        return measure_geo_error(geo_position.latitude, geo_position.longitude, point)
    return float(np.linalg.norm(np.array([position.x, position.y, position.z]) - point))
