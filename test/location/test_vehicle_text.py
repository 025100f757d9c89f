"""Text on a vehicle is kept off the map, and where that is certain its sign is withdrawn."""

from dataclasses import replace

import pytest
from scipy.spatial.transform import Rotation
from support.routes import MOUNT_ROTATION, Route, Sensors, list_ended_events, measure_error

from road_text_detector.location.locator import SignLocator
from road_text_detector.tracking.signs.views import ViewLog

TF, GPS = (
    Sensors(has_gps=True, jitter_seconds=0.05),
    Sensors(False, True, True, jitter_seconds=0.05),
)
LORRIES = {
    "followed": (25, 0, (21, 0)),
    "overtaken": (30, -3.5, (17, 0)),
    "overtaking": (10, 3.5, (26, 0)),
    "oncoming": (150, 3.5, (-19, 0)),
    "crossing": (70, 9, (0, -4)),
}


def add_lorry_text(route, distance, left, velocity, elevation=2.3, **fields):
    velocity = Rotation.from_euler("z", route.yaws[0]).apply((*velocity, 0))
    route.add_sign(distance, left, elevation, velocity=velocity, **fields)


@pytest.mark.parametrize("sensors", [TF, GPS], ids=["tf", "gps"])
@pytest.mark.parametrize("name", LORRIES)
def test_text_on_a_moving_lorry_is_not_mapped(sensors, name):
    route = Route(0, 8, 22.0, has_bends=False)
    add_lorry_text(route, *LORRIES[name])
    events = list_ended_events(route, sensors)
    assert events and not any(event.sign.position or event.sign.map_point for event in events)
    assert all(event.sign.position_failure.startswith("on a vehicle") for event in events)
    if sensors is TF and name != "oncoming":  # that one is like a sign close to the lane
        assert all(event.is_withdrawn and not event.sign.lines for event in events)


def test_sign_whose_line_has_no_views_is_not_taken_to_keep_pace(monkeypatch):
    monkeypatch.setattr(ViewLog, "add_view", lambda *_: None)
    route = Route(0, 6, has_bends=False)
    centre = route.add_sign(65).centre
    (event,) = list_ended_events(route, GPS)
    assert not event.is_withdrawn
    assert measure_error(event.sign, centre) < 2 * event.sign.position.std


def test_signs_of_a_camera_that_looks_backwards_are_not_withdrawn():
    route = Route(0, 6, has_bends=False)
    route.mount_rotation = Rotation.from_euler("z", 180, degrees=True) * MOUNT_ROTATION
    route.add_sign(5, yaw=3.14)
    (event,) = list_ended_events(route, replace(GPS, has_mount=False))
    assert not event.is_withdrawn and not event.sign.position
    assert "camera's direction" in event.sign.position_failure


@pytest.mark.parametrize(
    ("texts", "elevation", "is_withdrawn"),
    [(("70", "90"), 1.1, True), (("70", "90"), 2.5, False), (("A7", "90"), 1.1, False)],
)
def test_low_row_of_speed_values_is_withdrawn(monkeypatch, texts, elevation, is_withdrawn):
    locate_signs = SignLocator.locate_signs

    def locate_read_signs(locator, tracked):
        """The projected boxes have no pixels to read, so this supplies their texts."""
        signs = [
            x._replace(sign=replace(x.sign, lines=[replace(x.sign.lines[0], text=text)]))
            for x, text in zip(tracked.signs, texts, strict=False)
        ]
        return locate_signs(locator, tracked._replace(signs=signs))

    monkeypatch.setattr(SignLocator, "locate_signs", locate_read_signs)
    route = Route(0, 6, 12.0, has_bends=False)
    for left in (-2.5, -2.8):
        add_lorry_text(route, 24, left, (7, 0), elevation, size=(0.25, 0.25), letter_height=0.12)
    events = list_ended_events(route, replace(GPS, has_mount=False))
    assert [event.is_withdrawn for event in events] == [is_withdrawn] * 2
