"""The history of every line in a stream."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ...geometry import Box
from ...results import TextLine
from ...signs.observations import FrameObservation
from ..scene import SceneMonitor
from .history import LineHistory
from .tracker import Tracker


class LineTracker:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self._scene = SceneMonitor()
        self._histories: dict[int | None, LineHistory] = {}
        # This compiles the kernels now, and not at the first frame that has text.
        Tracker().update([TextLine(np.zeros((4, 2), np.float32), 1.0)], (1, 1))
        monitor, thumbnail = SceneMonitor(), np.eye(32, 48, dtype=np.uint8) * 255
        for _ in range(2):
            monitor.compare_thumbnail(thumbnail)

    @property
    def live_histories(self) -> Collection[LineHistory]:
        """Those whose track may continue in a later frame."""
        return self._histories.values()

    def end_tracks(self) -> None:
        self.tracker.reset()
        self._scene, self._histories = SceneMonitor(), {}

    def track_lines(self, observation: FrameObservation) -> list[LineHistory]:
        """The history of each line of `observation`, with that line added."""
        scene, items = self._scene.compare_thumbnail(observation.thumbnail), observation.lines
        if scene.is_cut:
            self.tracker.reset()
        lines = self.tracker.update(
            [item.line for item in items],
            (observation.width, observation.height),
            observation.stamp_ns,
            [item.descriptor for item in items],
        )
        live_tracks = self.tracker.live_tracks
        self._histories = {track: h for track, h in self._histories.items() if track in live_tracks}
        for line, item in zip(lines, items, strict=True):
            if line.track not in self._histories:
                self._histories[line.track] = LineHistory(item, observation.height)
        histories = [self._histories[line.track] for line in lines]

        # Signs do not move by themselves, so one that moves shows that the camera does.
        is_moving = scene.is_moving or any(
            h.category == "sign" and h.caption_test.is_moving for h in histories
        )
        outlined = {
            i for panel in observation.panels if panel.is_outlined for i in panel.line_indices
        }
        interval_s = self.tracker.clock.interval_s
        for index, (history, line) in enumerate(zip(histories, lines, strict=True)):
            box = Box.enclose_polygon(line.polygon)
            history.caption_test.add_detection(box, index in outlined, is_moving, interval_s)
            history.add_detection(line, items[index])
        return histories
