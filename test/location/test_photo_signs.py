"""Signs in simulated photos that are metres apart."""

from dataclasses import replace

import numpy as np
import pytest
from support.routes import CAMERA, FRAME_RATE, Route, convert_to_degrees, measure_geo_error

from road_text_detector import Pipeline
from road_text_detector.location.photos.poses import PhotoFix, PhotoPoses


@pytest.fixture(scope="module")
def route():
    route = Route(3, seconds=12)
    for distance, left in ((50, -6), (50, 7), (75, -6), (110, -5), (150, 6)):
        route.add_sign(distance, left)
    return route


@pytest.fixture(scope="module")
def observations(route):
    """All signs look alike and are unread, so only the geometry tells them apart."""
    return [
        replace(x, lines=[replace(line, descriptor=np.eye(144)[0]) for line in x.lines])
        for x in route.generate_observations()
    ]


@pytest.fixture(scope="module")
def locate_signs(route, observations):
    pipeline = Pipeline()

    def locate_signs(frames, has_bearing=True, fix_period=1):
        fixes = []
        for number, frame in enumerate(frames):
            fix_frame = frames[number - number % fix_period]
            origin, _ = route.get_camera_pose(route.frame_indices[fix_frame])
            axis = route.get_camera_pose(route.frame_indices[frame])[1].apply((0, 0, 1))
            bearing = np.degrees(np.arctan2(*axis[:2])) if has_bearing else None
            stamp_ns = frame * 10**9 // FRAME_RATE
            fixes.append(PhotoFix(stamp_ns, *convert_to_degrees(origin), 2.0, bearing))
        pipeline.restart()
        poses, events = PhotoPoses(fixes), []
        for index, frame in enumerate(frames):
            events += pipeline.process_photo(
                observations[frame], index, index, CAMERA, poses
            ).events
        events += pipeline.end_stream()
        return [x.sign for x in events if x.kind == "ended" and not x.is_withdrawn]

    return locate_signs


def measure_errors(sign, route):
    position = sign.geo_position
    return [measure_geo_error(position.latitude, position.longitude, x.centre) for x in route.signs]


@pytest.mark.parametrize(
    ("step", "has_bearing", "fix_period"),
    [(3, True, 1), (10, True, 1), (7, False, 1), (5, True, 3)],
)
def test_each_sign_is_one_record(locate_signs, route, step, has_bearing, fix_period):
    signs = locate_signs(range(0, 180, step), has_bearing, fix_period)
    errors = np.array([measure_errors(sign, route) for sign in signs])
    assert sorted(errors.argmin(axis=1)) == list(range(5)) and errors.min(axis=1).max() < 3


@pytest.mark.parametrize("has_bearing", [True, False])
def test_sign_in_one_photo_gets_a_rough_position(locate_signs, route, has_bearing):
    (sign,) = locate_signs([130], has_bearing)
    assert 3 < sign.geo_position.std < 50 and (sign.facing is not None) == has_bearing
    assert measure_errors(sign, route)[-1] < 2 * sign.geo_position.std
