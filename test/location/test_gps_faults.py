"""With a faulty receiver or odometry, the std covers the error, or there is no position."""

from dataclasses import replace

import numpy as np
import pytest
from support.gps_faults import (
    add_freeze,
    add_jump,
    advance_fixes,
    keep_every_nth_fix,
    make_faulty_drive,
    measure_faulty_drive,
)
from support.routes import START_NS, Route, Sensors, list_ended_signs, measure_geo_error

from road_text_detector import Pipeline, PoseBuffer

GPS, TF_AND_GPS = Sensors(False, True, True, gps_std=0), Sensors(has_gps=True, gps_std=0)


@pytest.fixture(scope="module")
def drive():
    """The route, and the observations of its only sign, which is in view from 8 s to 12 s."""
    route = Route(3, 20)
    route.add_sign(route.distances[1300])
    return route, list(route.generate_observations())


def locate_sign(drive, sensors, samples):
    """The error and the std of the latitude and longitude."""
    (sign,) = list_ended_signs(drive[0], sensors, observations=drive[1], samples=samples)
    geo = sign.geo_position
    return measure_geo_error(geo.latitude, geo.longitude, drive[0].signs[0].centre), geo.std


def test_std_covers_the_errors_of_drives_with_random_faults():
    rows, sign_count = [], 0
    for drive_seed in range(8):
        route, observations = make_faulty_drive(drive_seed)
        for seed in range(10 * drive_seed, 10 * drive_seed + 10):
            rows += measure_faulty_drive(route, observations, seed)[1]
            sign_count += len(route.signs)
    errors, stds = np.transpose(rows)
    assert np.mean(errors <= 2 * stds) >= 0.95 and np.all(errors <= 5 * stds)
    # Neither omitting the positions nor inflating every std passes.
    assert len(rows) >= 0.9 * sign_count and np.median(stds) < 6


@pytest.mark.parametrize("sensors", [GPS, TF_AND_GPS], ids=["gps", "tf"])
@pytest.mark.parametrize("lookahead_seconds", [0, 10], ids=["live", "recorded"])
@pytest.mark.parametrize(
    "add_fault",
    [
        lambda samples: add_freeze(samples, 8, 6),
        lambda samples: add_jump(samples, 9, 5, 70, 30),
        lambda samples: keep_every_nth_fix(samples, 5),
    ],
    ids=["freeze", "jump", "sparse"],
)
def test_fault_during_the_approach(drive, sensors, lookahead_seconds, add_fault):
    samples = advance_fixes(add_fault(sensors.list_samples(drive[0])), lookahead_seconds)
    error, std = locate_sign(drive, sensors, samples)
    assert error < (min(5, 2 * std) if lookahead_seconds else 2 * std)


def test_fixes_that_never_move_give_no_position_to_a_sign_that_is_passed(drive):
    samples = add_freeze(GPS.list_samples(drive[0]), 0, np.inf)
    (sign,) = list_ended_signs(drive[0], GPS, observations=drive[1], samples=samples)
    assert not sign.position and "while the fixes did not" in sign.position_failure


def edit_odometry(samples, edit_point):
    return [
        (t, m, (*a[:3], edit_point(t, np.array(a[3])), a[4]) if a[0] == "odom" else a)
        for t, m, a in samples
    ]


@pytest.mark.parametrize("scale", [0.9, 1.05])
def test_odometry_with_a_wrong_scale_is_aligned(drive, scale):
    samples = edit_odometry(TF_AND_GPS.list_samples(drive[0]), lambda _, point: scale * point)
    error, std = locate_sign(drive, TF_AND_GPS, samples)
    assert error < 1 and std < 4


@pytest.mark.parametrize(("seconds", "max_error"), [(5, 1), (13, 20), (16, 1)])
def test_reset_of_odometry_near_a_sign(drive, seconds, max_error):
    def reset_point(stamp_ns, point):
        return point - drive[0].positions[1300] * (stamp_ns >= START_NS + seconds * 10**9)

    samples = edit_odometry(TF_AND_GPS.list_samples(drive[0]), reset_point)
    error, std = locate_sign(drive, TF_AND_GPS, advance_fixes(samples, 10))
    assert error < min(max_error, 2 * std)


@pytest.mark.parametrize("pause_seconds", [10, 600])
def test_legs_with_equal_odometry_and_distant_fixes_stay_apart(pause_seconds):
    route, pipeline, buffer = Route(2, 6), Pipeline(), PoseBuffer()
    route.add_sign(65)
    signs = []
    for leg in range(2):
        sensors = replace(TF_AND_GPS, start_ns=START_NS + leg * pause_seconds * 10**9)
        samples = add_jump(sensors.list_samples(route), 0, np.inf, 0, 10_000 * leg)
        signs += list_ended_signs(route, sensors, pipeline, samples=samples, buffer=buffer)
    assert [sign.map_point.id for sign in signs] == [1, 2]
    for leg, geo in enumerate(sign.map_point.geo_position for sign in signs):
        error = measure_geo_error(geo.latitude, geo.longitude, route.signs[0].centre)
        assert error == pytest.approx(10_000 * leg, abs=1) and geo.std < 4
