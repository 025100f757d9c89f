"""`--bag-out`: the node's result topics as a ROS 2 bag."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...io.bags.writer import BagWriter, get_message_types, make_header
from ...io.messages.topics import RESULT_TOPICS, TopicWriter
from ...io.outputs.atomic import replace_atomically
from ...io.settings import NODE_NAME
from ...results import SignEvent
from ..planning import SourcePlan
from ..sources import Source
from .base import PerSourceOutput, ProcessedFrame, Requirement

_TOPIC_TYPES = {f"/{NODE_NAME}/{name}": topic.type_name for name, topic in RESULT_TOPICS.items()}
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
        self._topics: TopicWriter | None = None
        if path := self.source_paths.get(plan.source):
            path = stack.enter_context(replace_atomically(path))
            self._bag = stack.enter_context(closing(BagWriter(path, _TOPIC_TYPES)))
            self._topics = TopicWriter(get_message_types(), self._write_message)

    def write_events(self, frame: ProcessedFrame, events: Sequence[SignEvent]) -> None:
        if self._topics:
            self._topics.write_events(self._start_frame(frame), events)

    def write_frame(self, frame: ProcessedFrame) -> None:
        if self._topics:
            self._topics.write_frame(self._start_frame(frame), frame.result)

    def finish_source(self, last_frame: ProcessedFrame) -> None:
        if self._topics:
            self._topics.write_limit(self._start_frame(last_frame), None)

    def _start_frame(self, frame: ProcessedFrame) -> Any:
        """Set the log time of the next messages, and return their header."""
        stamp_ns = frame.observation.stamp_ns or 0
        self._log_time_ns = frame.frame.log_time_ns or stamp_ns
        return make_header(stamp_ns, frame.frame.frame_id)

    def _write_message(self, name: str, message: Any) -> None:
        self._bag.write_message(f"/{NODE_NAME}/{name}", self._log_time_ns, message)
