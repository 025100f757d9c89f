"""The motion of rendered images against simulated tracks."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.routes import convert_to_degrees

from road_text_detector import CameraModel
from road_text_detector.location.image_motion import measure_image_motion
from road_text_detector.location.motion_check import MotionSample, TrackMotion, find_contradiction

SIZE, DEGREES, SPEED, YAW_RATE, STEP_SECONDS = (320, 200), 80, 8.0, 0.3, 0.2
CAMERA = CameraModel.from_field_of_view(*SIZE, DEGREES)
POINTS = np.random.default_rng(0).uniform((-70, -70, -1.5), (90, 90, 12), (900, 3))


def compute_position(seconds, yaw_rate=YAW_RATE):
    point = SPEED * (np.exp(1j * yaw_rate * seconds) - 1) / (1j * yaw_rate)
    return np.array([point.real, point.imag, 0])


def render_points(seconds):
    rotation = Rotation.from_euler("z", YAW_RATE * seconds) * Rotation.from_quat([1, -1, 1, -1])
    points = rotation.apply(POINTS - compute_position(seconds), inverse=True)
    points = points[points[:, 2] > 8]
    image = np.zeros(SIZE[::-1], np.uint8)
    for x, y, _ in points / points[:, 2:] @ np.reshape(CAMERA.matrix, (3, 3)).T:
        cv2.circle(image, (round(16 * x), round(16 * y)), 32, 255, -1, cv2.LINE_AA, 4)
    return image


def measure_window(camera):
    times = np.arange(16) * STEP_SECONDS
    images = list(map(render_points, times))
    return [
        MotionSample(time, time + STEP_SECONDS, measure_image_motion(*pair, camera))
        for time, *pair in zip(times, images, images[1:], strict=False)
    ]


def make_track(get_position, seconds=range(-5, 10)):
    return TrackMotion([(x * 10**9, *convert_to_degrees(get_position(x)), 2.0) for x in seconds])


@pytest.fixture(scope="module")
def window():
    return measure_window(CAMERA)


def test_images_agree_with_their_own_track(window):
    assert find_contradiction([window], make_track(compute_position), 0, 0, 0) == ""


@pytest.mark.parametrize("yaw_rate", [1e-6, -YAW_RATE, YAW_RATE / 3])
def test_other_turn_contradicts(window, yaw_rate):
    track = make_track(lambda seconds: compute_position(seconds, yaw_rate))
    assert "the images turn by 5" in find_contradiction([window], track, 0, 0.1, 0)


def test_other_direction_contradicts(window):
    message = find_contradiction([window], make_track(compute_position), 180, 0, 0)
    assert message.endswith("--camera-direction 0")


def test_other_field_of_view_contradicts():
    window = measure_window(CameraModel.from_field_of_view(*SIZE, DEGREES / 2))
    assert "--fov" in find_contradiction([window], make_track(compute_position), 0, 0.1, 0)


def test_sparse_track_contradicts_nothing(window):
    track = make_track(lambda seconds: compute_position(seconds, 1e-6), range(-16, 17, 8))
    assert find_contradiction([window], track, 0, 0, 0) == ""


def test_window_is_at_a_turn_and_not_at_a_jump():
    def get_position(seconds):
        angle = np.clip(seconds - 18, 0, 4) * np.pi / 8
        x = 6 * min(seconds, 18) + 15 * np.sin(angle)
        y = 15 * (1 - np.cos(angle)) + 6 * max(seconds - 22, 0)
        return np.array([x, y + 30 * (6 <= seconds < 10)])

    (start,) = make_track(get_position, range(-5, 35)).select_windows(30)
    assert 16 < start < 20
