"""The result topics, and the messages that each result gives, for the node and for bags."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...results import FrameResult, Sign, SignEvent, SpeedLimit
from .markers import MarkerUpdater
from .records import make_event_message, make_limit_message, make_record_array
from .results import MessageTypes, make_detection_array, make_event_array, make_sign_array


class Topic(NamedTuple):
    type_name: str
    depth: int = 100
    is_transient_local: bool = False


RESULT_TOPICS = {
    "detections": Topic("vision_msgs/msg/Detection2DArray"),
    "signs": Topic("vision_msgs/msg/Detection2DArray"),
    "sign_events": Topic("vision_msgs/msg/Detection2DArray"),
    # A message has only the changes, so a late subscriber needs the earlier ones.
    "markers": Topic("visualization_msgs/msg/MarkerArray", 1000, is_transient_local=True),
    "road_signs": Topic("road_text_msgs/msg/SignArray"),
    "road_sign_events": Topic("road_text_msgs/msg/SignEvent"),
    "speed_limit": Topic("road_text_msgs/msg/SpeedLimit", 1, is_transient_local=True),
}


class TopicWriter:
    """Builds the messages of `RESULT_TOPICS`."""

    def __init__(
        self,
        types: MessageTypes,
        write_message: Callable[[str, Any], None],
        is_requested: Callable[[str], bool] = lambda name: True,
    ) -> None:
        """Both functions take a topic's name. No message is built unless `is_requested` is true."""
        self._types, self._write_message, self._is_requested = types, write_message, is_requested
        self._markers = MarkerUpdater(types)
        self._limit: SpeedLimit | None = None
        self._has_written_limit = False

    def write_frame(self, header: Any, result: FrameResult) -> None:
        """Write everything except `result.events`."""
        self._write_item("detections", make_detection_array, header, result.lines)
        self._write_item("signs", make_sign_array, header, result.signs)
        self._write_item("road_signs", make_record_array, header, result.signs)
        self._update_markers(header, result.signs, [])
        self.write_limit(header, result.speed_limit)

    def write_events(self, header: Any, events: Sequence[SignEvent]) -> None:
        if events:
            self._write_item("sign_events", make_event_array, header, events)
            for event in events:
                self._write_item("road_sign_events", make_event_message, header, event)
            self._update_markers(header, [], events)

    def write_limit(self, header: Any, limit: SpeedLimit | None) -> None:
        """Write `limit` if it is the first, or differs from the previous one."""
        if limit != self._limit or not self._has_written_limit:
            self._limit, self._has_written_limit = limit, True
            self._write_item("speed_limit", make_limit_message, header, limit)

    def refresh_markers(self, stamp: Any) -> None:
        if markers := self._markers.make_refresh(stamp):
            self._write_message("markers", markers)

    def _update_markers(
        self, header: Any, signs: Sequence[Sign], events: Sequence[SignEvent]
    ) -> None:
        if markers := self._markers.make_update(header.stamp, signs, events):
            self._write_message("markers", markers)

    def _write_item(
        self, name: str, make_message: Callable[..., Any], header: Any, item: Any
    ) -> None:
        if self._is_requested(name):
            self._write_message(name, make_message(self._types, header, item))
