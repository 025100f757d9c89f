"""A bounded queue with a worker thread, so that detection does not block the executor."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

FrameT = TypeVar("FrameT")


class FrameQueue(Generic[FrameT]):
    """Calls `process_frame` on its own thread, with each frame and the number dropped before it."""

    def __init__(self, process_frame: Callable[[FrameT, int], None]) -> None:
        self.received_count = self.dropped_count = 0
        self._process_frame = process_frame
        self._frames: deque[FrameT] = deque()
        self._condition = threading.Condition()
        self._thread: threading.Thread | None = None

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    @property
    def is_empty(self) -> bool:
        return not self._frames

    def put_frame(self, frame: FrameT, max_size: int) -> None:
        """Append `frame`, and drop the oldest frames beyond `max_size`."""
        with self._condition:
            self.received_count += 1
            self._frames.append(frame)
            while len(self._frames) > max_size:
                self._frames.popleft()
                self.dropped_count += 1
            self._condition.notify()

    def start_worker(self) -> None:
        self._thread = threading.Thread(target=self._run_worker, name="detector", daemon=True)
        self._thread.start()

    def stop_worker(self) -> None:
        """Wait for the current frame, and discard the queued frames."""
        with self._condition:
            thread, self._thread = self._thread, None
            self._frames.clear()
            self._condition.notify()
        if thread:
            thread.join()

    def _run_worker(self) -> None:
        total_dropped_count = self.dropped_count
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._frames or not self.is_running)
                if not self.is_running:
                    return
                frame = self._frames.popleft()
                dropped_count = self.dropped_count - total_dropped_count
            total_dropped_count += dropped_count
            self._process_frame(frame, dropped_count)
