"""`--bag-out`: the node's result topics as a ROS 2 bag."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...io.bags.writer import BagWriter, get_message_types, get_message_typestore, make_header
from ...io.messages.markers import MarkerUpdater
from ...io.messages.results import make_detection_array, make_event_array, make_sign_array
from ...io.outputs.atomic import replace_atomically
from ...io.settings import NODE_NAME
from ...results import Sign, SignEvent
from ..planning import SourcePlan
from ..sources import Source
from .base import PerSourceOutput, ProcessedFrame, Requirement

_DETECTIONS, _SIGNS, _EVENTS, _MARKERS = (
    f"/{NODE_NAME}/{name}" for name in ("detections", "signs", "sign_events", "markers")
)
_TOPIC_TYPES = dict.fromkeys((_DETECTIONS, _SIGNS, _EVENTS), "vision_msgs/msg/Detection2DArray")
_TOPIC_TYPES[_MARKERS] = "visualization_msgs/msg/MarkerArray"
_BAG_FILES = {"detections.db3", "metadata.yaml"}


class BagOutput(PerSourceOutput):
    requirements = Requirement.POSITIONS

    def assign_paths(self, sources: Sequence[Source]) -> dict[Source, Path]:
        recordings = [source for source in sources if source.kind in ("video", "bag")]
        if sources and not recordings:
            raise InputError("--bag-out: needs a video or a bag as input")
        paths = dict.fromkeys(recordings, self.path)
        if len(recordings) > 1:
            paths = super().assign_paths(recordings)
        for path in paths.values():
            if path.exists() and not (path.is_dir() and set(os.listdir(path)) <= _BAG_FILES):
                raise InputError(f"--bag-out {path}: it exists, and is not a bag of detections")
        return paths

    def open_source(self, plan: SourcePlan, stack: ExitStack) -> None:
        self._writer: BagWriter | None = None
        self._markers = MarkerUpdater(get_message_types())
        if path := self.source_paths.get(plan.source):
            path = stack.enter_context(replace_atomically(path))
            self._writer = stack.enter_context(closing(BagWriter(path, _TOPIC_TYPES)))

    def write_frame(self, frame: ProcessedFrame) -> None:
        arrays = {
            _DETECTIONS: (make_detection_array, frame.result.lines),
            _SIGNS: (make_sign_array, frame.result.signs),
        }
        self._write_messages(frame, arrays, frame.result.signs, [])

    def write_events(self, frame: ProcessedFrame, events: Sequence[SignEvent]) -> None:
        self._write_messages(frame, {_EVENTS: (make_event_array, events)}, [], events)

    def _write_messages(
        self,
        frame: ProcessedFrame,
        arrays: dict[str, Any],
        signs: Sequence[Sign],
        events: Sequence[SignEvent],
    ) -> None:
        """`arrays` maps a topic to the function that makes its message, and the message's items."""
        if self._writer is None:
            return
        stamp_ns = frame.observation.stamp_ns or 0
        header = make_header(stamp_ns, frame.frame.frame_id)
        log_time_ns = frame.frame.log_time_ns or stamp_ns
        for topic, (make_array, items) in arrays.items():
            message = make_array(get_message_typestore().types, header, items)
            self._writer.write_message(topic, log_time_ns, message)
        if message := self._markers.make_update(header.stamp, signs, events):
            self._writer.write_message(_MARKERS, log_time_ns, message)
