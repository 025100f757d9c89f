"""The `FrameReader` for one file of a ROS 2 or ROS 1 bag."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..frame_reader import Frame, FrameRange, SequentialCursor, VideoRange, split_range
from ..messages.decoder import is_video_message
from ..messages.encodings import decode_message, get_frame_id, get_stamp_ns
from ..video.frames import FrameConverter
from .file import BagFile
from .video import decode_segment, split_video_ranges


class BagReader:
    """Ranges count messages, not time, so their size does not depend on the clock."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._file = BagFile(path)
        self._video_cursor = SequentialCursor(partial(decode_segment, self._path, self._file))
        self.errors = self._file.errors
        self.frame_counts = self._file.message_counts
        self.topic_types = self._file.topic_types
        self.frame_rate = 0.0
        if self.frame_counts:
            topic = max(self.frame_counts, key=self.frame_counts.__getitem__)
            self.frame_rate = estimate_frame_rate(self._file.get_log_times_ns(topic))

    def is_video_topic(self, topic: str) -> bool:
        messages = (entry.message for entry in self._file.read_messages(topic) if not entry.error)
        return (message := next(messages, None)) is not None and is_video_message(message)

    def split_ranges(self, topic: str) -> Sequence[FrameRange | VideoRange]:
        if self.is_video_topic(topic):
            return split_video_ranges([self._path], topic)
        frame_count = self.frame_counts.get(topic, 0)
        return split_range(0, frame_count, frame_count) if frame_count else []

    def read_frames(self, topic: str, frame_range: FrameRange | VideoRange) -> Iterator[Frame]:
        if isinstance(frame_range, VideoRange):
            frames = self._video_cursor.read_range(frame_range.frames, topic, frame_range.segment)
            yield from map(FrameConverter().convert_frame, frames)
            return
        for message, log_time_ns, error in self._file.read_messages(topic, *frame_range):
            try:
                image = None if error else decode_message(message)
            except InputError as input_error:
                image, error = None, str(input_error)
            if image is None:
                yield Frame(None, error)
            else:
                yield Frame(image, "", get_stamp_ns(message), log_time_ns, get_frame_id(message))

    def close(self) -> None:
        self._video_cursor.close()
        self._file.close()


def estimate_frame_rate(log_times_ns: np.ndarray) -> float:
    """Return the mean rate in Hz without clock jumps and pauses; 0 if it is unknown.

    The median interval would be wrong for a recorder that receives messages in bursts.
    """
    intervals = np.sort(np.diff(log_times_ns))
    intervals = intervals[intervals >= 0]
    if len(intervals):
        intervals = intervals[intervals <= 10.0 * intervals[(len(intervals) - 1) * 9 // 10]]
    return 1e9 / float(intervals.mean()) if intervals.any() else 0.0
