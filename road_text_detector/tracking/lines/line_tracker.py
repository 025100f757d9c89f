"""The history of every line in a stream."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...geometry import Box
from ...results import TextLine
from ...signs.observations import FrameObservation
from ..clock import FrameInfo
from ..scene import SceneMonitor
from .history import LineHistory, LineState, ReadingPolicy
from .tracker import Tracker


class TrackedFrame(NamedTuple):
    info: FrameInfo
    lines: list[LineState]
    """One for each observed line."""
    live_tracks: set[int]
    """The ids that a later frame may still carry."""
    is_continuous: bool
    """False after a break in the stream, which has ended every track."""


class LineTracker:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self._time_s = 0.0
        self.end_tracks()
        # This compiles the kernels now, and not at the first frame that has text.
        Tracker().update([TextLine(np.zeros((4, 2), np.float32), 1.0)], (1, 1))
        monitor, thumbnail = SceneMonitor(), np.eye(32, 48, dtype=np.uint8) * 255
        for _ in range(2):
            monitor.compare_thumbnail(thumbnail)

    def end_tracks(self) -> None:
        self.tracker.reset()
        self._scene, self._next_frame = SceneMonitor(), 0
        self._histories: dict[int | None, LineHistory] = {}

    def track_lines(
        self, observation: FrameObservation, frame: int | None, reading: ReadingPolicy | None
    ) -> TrackedFrame:
        """Add and read the lines of `observation`. Without `frame`, frames are counted from 0."""
        scene, items = self._scene.compare_thumbnail(observation.thumbnail), observation.lines
        if scene.is_cut:
            self.tracker.reset()
        size, stamp_ns = (observation.width, observation.height), observation.stamp_ns
        lines = self.tracker.update(
            [item.line for item in items], size, stamp_ns, [item.descriptor for item in items]
        )
        interval_s, live_tracks = self.tracker.clock.interval_s, self.tracker.live_tracks
        frame = self._next_frame if frame is None else frame
        self._next_frame, self._time_s = frame + 1, self._time_s + interval_s
        self._histories = {track: h for track, h in self._histories.items() if track in live_tracks}
        outlined = observation.collect_outlined_indices()
        states = []
        for index, (line, item) in enumerate(zip(lines, items, strict=True)):
            if not (history := self._histories.get(line.track)):
                history = self._histories[line.track] = LineHistory(line, observation.height)
            box = Box.enclose_polygon(line.polygon)
            history.caption_test.add_detection(box, index in outlined, scene.is_moving, interval_s)
            states.append(history.add_detection(replace(item, line=line), reading, interval_s))
        info = FrameInfo(frame, stamp_ns, self._time_s, interval_s, size)
        return TrackedFrame(info, states, live_tracks, self.tracker.is_continuous)


def read_still_lines(
    observation: FrameObservation, frame: int, reading: ReadingPolicy | None
) -> TrackedFrame:
    """One detection and one reading for each line. A line's index stands for its track."""
    states = [
        LineHistory(item.line, observation.height, True).add_detection(
            replace(item, line=replace(item.line, track=index)), reading
        )
        for index, item in enumerate(observation.lines)
    ]
    info = FrameInfo(frame, None, 0.0, 0.0, (observation.width, observation.height))
    return TrackedFrame(info, states, set(), False)
