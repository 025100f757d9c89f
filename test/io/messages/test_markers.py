import math
from dataclasses import replace

import pytest
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader
from support.records import UNKNOWN_SIGN

from road_text_detector import MapPoint, Position, SignEvent
from road_text_detector.io.bags.writer import BagWriter, get_message_types, make_header
from road_text_detector.io.messages.markers import MarkerUpdater

STAMP = make_header(0, "").stamp


def end_sign(updater, sign_id, text, point_id=None, yaw=None, **attributes):
    """Return the update for a located sign that ends, and joins the map point `point_id`."""
    lines = [replace(UNKNOWN_SIGN.lines[0], text=text)]
    sign = replace(UNKNOWN_SIGN, id=sign_id, lines=lines, **attributes)
    point = MapPoint(point_id or sign_id, sign, Position("odom", sign_id, 0, 2, 0.5, yaw), None)
    return updater.make_update(STAMP, [], [SignEvent("ended", replace(sign, map_point=point))])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A Coruña\nStraße 5", "A Coruna\nStrasse 5"),
        ("Łódź", "Lodz"),
        ("Москва", "Moskva"),
        ("1½ miles", "1 1/2 miles"),
        ("", "#7"),
        ("\ue000", "#7"),  # a character without a transliteration
    ],
)
def test_text_is_ascii_with_narrow_spaces(text, expected):
    sphere, label, _ = end_sign(MarkerUpdater(get_message_types()), 7, text).markers
    assert label.text == expected
    assert label.scale.x == label.scale.z / 2
    assert sphere.scale.x == sphere.scale.y == sphere.scale.z


def test_sign_is_a_panel_with_its_uncertainty_and_its_meaning():
    attributes = {"width_m": 3, "height_m": 2, "kind": "speed_limit_end", "value": 60}
    update = end_sign(MarkerUpdater(get_message_types()), 7, "60", yaw=math.pi / 3, **attributes)
    panel, label, disc = update.markers
    assert (panel.type, panel.scale.y, panel.scale.z) == (panel.CUBE, 3, 2) and panel.scale.x < 0.1
    orientation = panel.pose.orientation
    assert (orientation.z, orientation.w) == pytest.approx((0.5, 0.75**0.5))
    assert (disc.type, disc.scale.x, disc.scale.y) == (disc.CYLINDER, 2, 2) and disc.color.a < 0.5
    assert label.text == "end of speed limit 60"
    assert label.pose.position.z - label.scale.z / 2 > 3


def test_refresh_repeats_the_latest_state_of_every_point_in_bounded_messages():
    updater = MarkerUpdater(get_message_types())
    assert updater.make_refresh(STAMP) is None
    for sign_id in range(1, 51):
        end_sign(updater, sign_id, "first pass")
    end_sign(updater, 51, "second pass", point_id=3)
    arrays = [updater.make_refresh(STAMP) for _ in range(3)]
    assert [len(array.markers) for array in arrays] == [60, 60, 60]
    texts = {x.id: x.text for array in arrays for x in array.markers if x.ns == "text"}
    assert texts == dict.fromkeys(range(1, 51), "first pass") | {3: "second pass"}


@pytest.mark.parametrize(
    "type_name", ["visualization_msgs/msg/MarkerArray", "road_text_msgs/msg/SpeedLimit"]
)
def test_bag_offers_transient_local_topics(tmp_path, type_name):
    BagWriter(tmp_path / "bag", {"/topic": type_name}).close()
    with Reader(tmp_path / "bag") as reader:
        (profile,) = reader.connections[0].ext.offered_qos_profiles
    assert profile.durability == QosDurability.TRANSIENT_LOCAL
