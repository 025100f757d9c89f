"""Positions through `Pipeline`, from projected boxes with noise. No detector takes part."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.routes import (
    CAMERA,
    MOUNT_ROTATION,
    START_NS,
    Route,
    Sensors,
    list_ended_signs,
    measure_error,
    measure_geo_error,
    replay_route,
)

from road_text_detector import Pipeline, Pose, PoseBuffer

TF, GPS = Sensors(jitter_seconds=0.05), Sensors(False, True, True, jitter_seconds=0.05)
EXACT_GPS = Sensors(False, True, True, gps_std=0)


def make_route(seed=0, **options):
    route = Route(seed, seconds=6, **options)
    route.add_sign(65, left=(-6, 5)[seed % 2])
    return route


def add_sign_ahead(route, distance):
    """Add a sign along the initial heading, also beyond the route's end. Returns its centre."""
    sign = route.add_sign(0)
    centre = sign.centre + distance * np.array([np.cos(sign.yaw), np.sin(sign.yaw), 0])
    route.signs[-1] = replace(sign, centre=centre)
    return centre


@pytest.mark.parametrize(("sensors", "max_median"), [(TF, 0.5), (GPS, 3.0)], ids=["tf", "gps"])
def test_errors_are_small_and_within_two_std(sensors, max_median):
    errors, stds = [], []
    for seed in range(24):
        (sign,) = list_ended_signs(route := make_route(seed), replace(sensors, seed=seed))
        errors.append(measure_error(sign, route.signs[0].centre))
        stds.append(sign.position.std)
    assert np.median(errors) < max_median and np.median(stds) < 2 * max_median
    assert np.mean(np.less(errors, 2 * np.array(stds))) > 0.85


def test_fisheye_camera_that_looks_sideways():
    camera = replace(CAMERA, distortion_model="equidistant", distortion=[-0.04, 0.01, 0, 0])
    route = Route(1, 6, 5.0, camera=camera)
    route.mount_rotation = Rotation.from_euler("z", -60, degrees=True) * MOUNT_ROTATION
    centre = route.add_sign(18, left=-9, yaw=-1.0).centre
    (sign,) = list_ended_signs(route, Sensors())
    assert measure_error(sign, centre) < 0.5


def test_pose_of_each_frame_needs_no_stamps():
    route, pipeline = make_route(), Pipeline()
    events = []
    for index, observation in zip(route.frame_indices, route.generate_observations(), strict=True):
        origin, rotation = route.get_camera_pose(index)
        pose = Pose(origin, rotation.as_quat(), "world")
        events += pipeline.process_observation(observation, camera=CAMERA, pose=pose).events
    events += pipeline.end_stream()
    assert [(event.kind, bool(event.sign.position)) for event in events] == [
        ("confirmed", False), ("updated", True), ("ended", True),
    ]  # fmt: skip
    assert events[-1].sign.position.frame_id == "world"
    assert measure_error(events[-1].sign, route.signs[0].centre) < 0.4


def test_fixes_align_an_odometry_frame_of_any_heading():
    route, sensors = make_route(), Sensors(has_gps=True, gps_std=0)
    turn, shift = Rotation.from_euler("z", 2.0), (5e5, -4e6, 30)
    samples = sensors.list_samples(route)
    for index, (stamp_ns, _, arguments) in enumerate(samples):
        if arguments[0] == "odom":
            point, rotation = arguments[3], Rotation.from_quat(arguments[4])
            pose = turn.apply(point) + shift, (turn * rotation).as_quat()
            samples[index] = stamp_ns, "add_odometry", (*arguments[:3], *pose)
    (sign,) = list_ended_signs(route, sensors, samples=samples)
    centre, geo_position = route.signs[0].centre, sign.geo_position
    assert measure_error(sign, turn.apply(centre) + shift) < 0.5
    assert measure_geo_error(geo_position.latitude, geo_position.longitude, centre) < 0.5


def test_one_wrong_fix_is_rejected():
    route = make_route()
    samples = EXACT_GPS.list_samples(route)
    stamp_ns, method, (_, latitude, longitude) = samples[4]
    samples[4] = stamp_ns, method, (stamp_ns, latitude + 3e-4, longitude)
    (sign,) = list_ended_signs(route, EXACT_GPS, samples=samples)
    assert measure_error(sign, route.signs[0].centre) < 1.5


@pytest.mark.parametrize(
    ("sensors", "seconds", "max_std"), [(TF, 80, 1), (GPS, 50, 5), (replace(GPS, seed=1), 95, 5)]
)
def test_sign_keeps_its_position_through_a_long_stop(sensors, seconds, max_std):
    route = Route(0, seconds, lambda times: np.clip(12 - 2 * times, 0, None), has_bends=False)
    centre = add_sign_ahead(route, 52)
    (sign,) = list_ended_signs(route, sensors)
    assert sign.position.std < max_std
    assert measure_error(sign, centre) < min(2 * sign.position.std, 1 if sensors is TF else 8)


@pytest.mark.parametrize("speed", [0.0, 0.3])
def test_sign_without_parallax_has_a_position_only_with_gps(speed):
    route = Route(0, 6, speed, has_bends=False)
    centre = add_sign_ahead(route, 30)
    (sign,) = list_ended_signs(route, TF)
    assert not sign.position and sign.position_failure in ("too little parallax", "too few views")
    for sensors in (GPS, replace(TF, has_gps=True)):
        (sign,) = list_ended_signs(route, sensors)
        geo = sign.map_point.geo_position
        assert measure_geo_error(geo.latitude, geo.longitude, centre) < 2 * geo.std < 80


@pytest.mark.parametrize("sensors", [TF, GPS], ids=["tf", "gps"])
def test_no_position_from_stale_poses(sensors):
    route = make_route()
    samples = replace(sensors, start_ns=START_NS - 10 * 10**9).list_samples(route)
    (sign,) = list_ended_signs(route, sensors, samples=samples)
    assert (sign.position, sign.position_failure) == (None, "no pose at their stamps")


@pytest.mark.parametrize("sensors", [TF, GPS], ids=["tf", "gps"])
def test_looping_drive_keeps_one_point_for_each_of_two_like_signs(sensors):
    route, pipeline, buffer = Route(2, 5), Pipeline(), PoseBuffer()
    centres = [route.add_sign(60, left).centre for left in (-3.5, 3.5)]
    events = [
        event
        for seed in range(3)
        for result in replay_route(route, replace(sensors, seed=seed), None, None, pipeline, buffer)
        for event in result.events
    ]
    signs = [event.sign for event in events + pipeline.end_stream() if event.kind == "ended"]
    assert len(signs) == 6
    for sign in signs:
        assert min(measure_error(sign, centre) for centre in centres) < 3 * sign.position.std
    assert {sign.map_point.id: sign.map_point.pass_count for sign in signs} == {1: 3, 2: 3}


def test_like_signs_on_either_side_stay_apart_if_each_pass_sees_one():
    pipeline, signs = Pipeline(), []
    for seed, left in enumerate((-3.5, 3.5)):
        route = Route(2, 5)
        route.add_sign(60, left)
        signs += list_ended_signs(route, replace(GPS, seed=seed), pipeline)
    assert [sign.map_point.id for sign in signs] == [1, 2]
