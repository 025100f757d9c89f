"""Select the topic, type and QoS of the image subscription. This module does not import ROS."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import config

RAW_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
# Each video type, with the suffix that its image_transport plugin appends to the base topic.
VIDEO_TYPES = {
    "foxglove_msgs/msg/CompressedVideo": "/foxglove",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "/ffmpeg",
}
# The middleware holds a few raw frames, so that the node receives and counts those that it skips.
_MIN_RAW_DEPTH = 4
# A dropped video packet makes the frames up to the next key frame undecodable.
_MIN_COMPRESSED_DEPTH = 64


class ImageTopic(NamedTuple):
    name: str
    type_name: str


class PublisherQos(NamedTuple):
    is_reliable: bool
    is_transient_local: bool = False


class SubscriptionSpec(NamedTuple):
    topic: ImageTopic
    is_reliable: bool
    is_transient_local: bool
    depth: int


def list_candidate_topics(base_topic: str, transport: str) -> list[ImageTopic]:
    """Return the topics that `node.transport` allows, in order of preference."""
    topics = [] if transport == "compressed" else [ImageTopic(base_topic, RAW_TYPE)]
    if transport != "raw":
        for type_name, suffix in ({COMPRESSED_TYPE: "/compressed"} | VIDEO_TYPES).items():
            topics += [ImageTopic(name, type_name) for name in (base_topic + suffix, base_topic)]
    return topics


def select_subscriptions(
    base_topic: str,
    publishers: Mapping[ImageTopic, Sequence[PublisherQos]],
    settings: config.Node,
    is_best_effort_lossy: bool = False,
) -> list[SubscriptionSpec]:
    """Return the subscriptions for the current `publishers` of each candidate topic.

    With `is_best_effort_lossy`, a `CompressedImage` topic replaces a best-effort raw topic.
    """
    candidates = list_candidate_topics(base_topic, settings.transport)
    specs = [
        _make_spec(topic, publishers[topic], settings)
        for topic in candidates
        if publishers.get(topic)
    ]
    if specs and is_best_effort_lossy and not specs[0].is_reliable:
        specs = [spec for spec in specs if spec.topic.type_name == COMPRESSED_TYPE] or specs
    if specs:
        return specs[:1]
    # Without a publisher, subscribe to the likely topics, so that a bag's first frames arrive.
    if base_topic.endswith("/compressed") and settings.transport != "raw":
        candidates = [ImageTopic(base_topic, COMPRESSED_TYPE)]
    topic_count = 2 if settings.transport == "auto" else 1
    return [_make_spec(topic, [], settings) for topic in candidates[:topic_count]]


def _make_spec(
    topic: ImageTopic, publishers: Sequence[PublisherQos], settings: config.Node
) -> SubscriptionSpec:
    is_reliable = settings.reliability == "reliable"
    if settings.reliability == "auto":
        is_reliable = all(qos.is_reliable for qos in publishers)
    is_transient_local = {qos.is_transient_local for qos in publishers} == {True}
    min_depth = _MIN_RAW_DEPTH if topic.type_name == RAW_TYPE else _MIN_COMPRESSED_DEPTH
    return SubscriptionSpec(topic, is_reliable, is_transient_local, max(settings.queue, min_depth))
