import pytest

from road_text_detector import Config
from road_text_detector.ros.input_selection import (
    COMPRESSED_TYPE,
    RAW_TYPE,
    ImageTopic,
    PublisherQos,
    select_subscriptions,
)

RAW, JPEG = ImageTopic("/cam", RAW_TYPE), ImageTopic("/cam/compressed", COMPRESSED_TYPE)
VIDEO = ImageTopic("/cam/foxglove", "foxglove_msgs/msg/CompressedVideo")
RELIABLE, BEST_EFFORT = [PublisherQos(True)], [PublisherQos(False)]


@pytest.mark.parametrize(
    ("publishers", "transport", "is_lossy", "expected_topics"),
    [
        ({}, "auto", True, [RAW, JPEG]),
        ({}, "raw", False, [RAW]),
        ({}, "compressed", False, [JPEG]),
        ({RAW: BEST_EFFORT, JPEG: BEST_EFFORT}, "auto", False, [RAW]),
        ({RAW: BEST_EFFORT, JPEG: BEST_EFFORT}, "auto", True, [JPEG]),
        ({RAW: BEST_EFFORT, JPEG: BEST_EFFORT}, "raw", True, [RAW]),
        ({RAW: RELIABLE, JPEG: RELIABLE}, "auto", True, [RAW]),
        ({RAW: BEST_EFFORT, VIDEO: RELIABLE}, "auto", True, [RAW]),
        ({RAW: RELIABLE, VIDEO: RELIABLE}, "compressed", False, [VIDEO]),
        ({JPEG: RELIABLE, VIDEO: RELIABLE}, "auto", False, [JPEG]),
    ],
)
def test_topic_selection(publishers, transport, is_lossy, expected_topics):
    settings = Config().updated({"node.transport": transport}).node
    specs = select_subscriptions("/cam", publishers, settings, is_lossy)
    assert [spec.topic for spec in specs] == expected_topics


@pytest.mark.parametrize("publishers", [{}, {JPEG: RELIABLE}])
def test_compressed_topic_may_be_named_in_full(publishers):
    (spec,) = select_subscriptions(JPEG.name, publishers, Config().node)
    assert spec.topic == JPEG


def test_qos_is_compatible_with_every_publisher():
    latched = [PublisherQos(True, is_transient_local=True)]
    for publishers, expected in [(latched, (True, True)), (latched + BEST_EFFORT, (False, False))]:
        (spec,) = select_subscriptions("/cam", {RAW: publishers}, Config().node)
        assert (spec.is_reliable, spec.is_transient_local) == expected
