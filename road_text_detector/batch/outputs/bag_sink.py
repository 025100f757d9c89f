"""`--bag-out`: the node's result topics as a ROS 2 bag."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...io.bags.writer import BagWriter, get_message_types, get_message_typestore, make_header
from ...io.messages.markers import MarkerUpdater
from ...io.messages.results import make_detection_array, make_event_array, make_sign_array
from ...io.settings import NODE_NAME
from ...results import Sign, SignEvent
from .selection import ProcessedFrame

_TOPICS = _DETECTIONS, _SIGNS, _EVENTS = [
    f"/{NODE_NAME}/{name}" for name in ("detections", "signs", "sign_events")
]
_MARKERS = f"/{NODE_NAME}/markers"


class BagSink:
    def __init__(self, path: Path) -> None:
        topic_types = dict.fromkeys(_TOPICS, "vision_msgs/msg/Detection2DArray")
        topic_types[_MARKERS] = "visualization_msgs/msg/MarkerArray"
        self._writer = BagWriter(path, topic_types)
        self._markers = MarkerUpdater(get_message_types())

    def write_frame(self, frame: ProcessedFrame) -> None:
        self._write_array(_DETECTIONS, frame, make_detection_array, frame.result.lines)
        self._write_array(_SIGNS, frame, make_sign_array, frame.result.signs)
        self._write_markers(frame, frame.result.signs, [])

    def write_events(self, frame: ProcessedFrame, events: Sequence[SignEvent]) -> None:
        self._write_array(_EVENTS, frame, make_event_array, events)
        self._write_markers(frame, [], events)

    def close(self) -> None:
        self._writer.close()

    def _write_markers(
        self, frame: ProcessedFrame, signs: Sequence[Sign], events: Sequence[SignEvent]
    ) -> None:
        if message := self._markers.make_update(_make_frame_header(frame).stamp, signs, events):
            self._writer.write_message(_MARKERS, _get_log_time_ns(frame), message)

    def _write_array(
        self,
        topic: str,
        frame: ProcessedFrame,
        make_array: Callable[..., Any],
        items: Sequence[Any],
    ) -> None:
        message = make_array(get_message_typestore().types, _make_frame_header(frame), items)
        self._writer.write_message(topic, _get_log_time_ns(frame), message)


def _make_frame_header(frame: ProcessedFrame) -> Any:
    return make_header(frame.observation.stamp_ns or 0, frame.frame.frame_id)


def _get_log_time_ns(frame: ProcessedFrame) -> int:
    return frame.frame.log_time_ns or frame.observation.stamp_ns or 0
