"""The current limit, on drives past several signs."""

from itertools import groupby

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.limit_scenes import GREY, Post
from support.routes import MOUNT_ROTATION
from support.streams import BLACK, run_stream

from road_text_detector import CameraModel, Pipeline, Pose


@pytest.fixture(scope="module")
def first_pass():
    return Post().add_disc("50").render_pass()


def list_limits(results):
    return [value for value, _ in groupby(x.speed_limit and x.speed_limit.value for x in results)]


def test_limit_begins_when_its_sign_has_been_passed(first_pass):
    results, events = run_stream(first_pass, rate=10)
    assert [x.speed_limit for x in results[:14]] == [None] * 14
    assert (results[-1].speed_limit.value, results[-1].speed_limit.sign_id) == (50, 1)
    assert [(x.kind, x.sign.kind) for _, x in events] == [
        ("confirmed", "speed_limit"),
        ("ended", "speed_limit"),
    ]


@pytest.mark.parametrize(
    ("post", "width_scale", "expected"),
    [
        (Post().add_disc("30"), 1, [None, 50, 30]),
        (Post().add_disc("50", BLACK, ink=GREY, is_struck=True), 1, [None, 50, None]),
        (Post().add_disc("", BLACK, is_struck=True), 1, [None, 50, None]),
        (Post().add_disc("30").add_plate(("7-17 h", 48)), 1, [None, 50, None]),
        (Post().add_plate(("100", 80), ("m", 60)), 1, [None, 50]),
        (Post().add_disc("20"), 0.58, [None, 50]),
    ],
    ids=["limit", "end", "end of all", "conditional", "distance marker", "side street"],
)
def test_second_sign(first_pass, post, width_scale, expected):
    results, _ = run_stream(first_pass + post.render_pass(width_scale, len(first_pass)), rate=10)
    assert list_limits(results) == expected


def test_break_in_the_stream_makes_the_limit_unknown(first_pass):
    stamps = [index * 10**8 for index in (*range(len(first_pass)), 900, 901)]
    results, _ = run_stream(first_pass + first_pass[-2:], stamps=stamps)
    assert list_limits(results) == [None, 50, None]


@pytest.mark.parametrize(("radius", "expected"), [(12, [None, 50, None]), (150, [None, 50])])
def test_turn_makes_the_limit_unknown_and_a_bend_does_not(first_pass, radius, expected):
    pipeline, camera, position, yaw, results = (
        Pipeline(),
        CameraModel.from_field_of_view(640, 360, 60),
        0j,
        0.0,
        [],
    )
    for index, frame in enumerate(first_pass + first_pass[-1:] * 50):
        yaw = min(yaw + 0.8 / radius * (index > len(first_pass)), np.pi / 2)
        position += 0.8 * np.exp(1j * yaw)
        rotation = Rotation.from_euler("z", yaw) * MOUNT_ROTATION
        pose = Pose((position.real, position.imag, 1.3), tuple(rotation.as_quat()))
        results.append(pipeline.process_frame(frame, index * 10**8, camera=camera, pose=pose))
    assert list_limits(results) == expected
