import pytest

from road_text_detector.config import Location
from road_text_detector.io.sensors.topics import ROLE_TYPES, select_sensor_topics

TOPIC_TYPES = {
    name: ROLE_TYPES[role]
    for role, names in {
        "camera_info": ["/front/camera_info", "/bot/rear/camera_info", "/camera_info"],
        "tf": ["/tf", "/tf_static", "/bot/tf", "/bot/tf_static", "/tf_old"],
        "odometry": ["/wheel/odom"],
        "gps": ["/gps/a", "gps/b"],
    }.items()
    for name in names
}


@pytest.mark.parametrize(
    ("image_topic", "info_topic", "tf_topic"),
    [
        ("/front/image_raw", "/front/camera_info", "/tf"),
        ("front/image_raw/compressed", "/front/camera_info", "/tf"),
        ("/front/compressed", "/front/camera_info", "/tf"),
        ("/bot/rear/image/ffmpeg", "/bot/rear/camera_info", "/bot/tf"),
        ("/image", "/camera_info", "/tf"),
        ("/side/image", None, "/tf"),
    ],
)
def test_topics_follow_the_image_topic(image_topic, info_topic, tf_topic):
    names, problems = select_sensor_topics(TOPIC_TYPES, image_topic, Location())
    assert (names.get("camera_info"), "camera_info" in problems) == (info_topic, not info_topic)
    assert (names["tf"], names["tf_static"]) == (tf_topic, f"{tf_topic}_static")
    assert names["odometry"] == "/wheel/odom" and "gps" not in names
    assert problems["gps"] == "set location.gps_topic to one of: /gps/a, gps/b"


def test_settings_select_topics():
    settings = Location("front/camera_info", "/bot/tf", "/odom", "/gps/b")
    names, problems = select_sensor_topics(TOPIC_TYPES, "/side/image", settings)
    assert names == {
        "camera_info": "/front/camera_info",
        "tf": "/bot/tf",
        "tf_static": "/bot/tf_static",
        "gps": "gps/b",
    }
    assert list(problems) == ["odometry"] and problems["odometry"].endswith("are: /wheel/odom")
