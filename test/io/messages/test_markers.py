from types import SimpleNamespace

import pytest
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader

from road_text_detector.io.bags.writer import BagWriter, get_message_types, make_header
from road_text_detector.io.messages.markers import MarkerUpdater

STAMP = make_header(0, "").stamp


def end_sign(updater, sign_id, text, point_id=None):
    """Return the update for a located sign that ends, and joins the map point `point_id`."""
    position = SimpleNamespace(frame_id="odom", x=float(sign_id), y=0.0, z=2.0)
    point = SimpleNamespace(id=point_id or sign_id, text=text, position=position)
    event = SimpleNamespace(kind="ended", sign=SimpleNamespace(id=sign_id, map_point=point))
    return updater.make_update(STAMP, [], [event])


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
    sphere, label = end_sign(MarkerUpdater(get_message_types()), 7, text).markers
    assert label.text == expected
    assert label.scale.x == label.scale.z / 2
    assert sphere.scale.x == sphere.scale.y == sphere.scale.z


def test_refresh_repeats_the_latest_state_of_every_point_in_bounded_messages():
    updater = MarkerUpdater(get_message_types())
    assert updater.make_refresh(STAMP) is None
    for sign_id in range(1, 51):
        end_sign(updater, sign_id, "first pass")
    end_sign(updater, 51, "second pass", point_id=3)
    arrays = [updater.make_refresh(STAMP) for _ in range(3)]
    assert [len(array.markers) for array in arrays] == [40, 40, 40]
    texts = {x.id: x.text for array in arrays for x in array.markers if x.ns == "text"}
    assert texts == dict.fromkeys(range(1, 51), "first pass") | {3: "second pass"}


def test_bag_offers_markers_as_transient_local(tmp_path):
    BagWriter(tmp_path / "bag", {"/markers": "visualization_msgs/msg/MarkerArray"}).close()
    with Reader(tmp_path / "bag") as reader:
        (profile,) = reader.connections[0].ext.offered_qos_profiles
    assert profile.durability == QosDurability.TRANSIENT_LOCAL
