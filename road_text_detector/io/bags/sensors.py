"""Reads a bag's camera info and poses in step with its frames."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...location.time_series import MIN_REWIND_NS, SECOND_NS
from ..messages.encodings import get_stamp_ns
from ..sensors.calibration import Calibration, parse_camera_info
from ..sensors.state import SensorState
from ..sensors.topics import ROLE_TYPES, Role
from .file import BagFile

LOOKAHEAD_NS = 4 * SECOND_NS
"""Poses are read at least this far ahead of the frames, since later fixes improve the path."""
_BATCH_NS = 2 * SECOND_NS
_CLOCK_INTERVAL_NS = 9 * SECOND_NS // 10
"""The clocks of fixes and images are compared at most this often."""


class _Time(NamedTuple):
    """A log time that also increases where the recorder's clock steps back."""

    rewind_count: int
    log_time_ns: int


class BagSensorReader:
    """Messages are ordered by log time, since a converter may write one topic after the other."""

    def __init__(self, paths: Sequence[Path], image_topic: str, state: SensorState) -> None:
        """Reads the topics `state.topics` of the files `paths`, which form one bag."""
        self.damaged_topics: set[str] = set()
        self._state, self._image_topic = state, image_topic
        self._frame_time = self._refill_time = self._last_image_time = _Time(0, 0)
        self._calibrations: deque[tuple[_Time, Calibration]] = deque()
        self._messages = self._read_files(paths)
        self._next_message = next(self._messages, None)

    def advance_to_frame(self, log_time_ns: int) -> None:
        """Update the state for the next frame, which was recorded at `log_time_ns`."""
        rewind_count, previous_ns = self._frame_time
        rewind_count += log_time_ns < previous_ns - MIN_REWIND_NS
        self._frame_time = _Time(rewind_count, log_time_ns)
        if self._frame_time >= self._refill_time:
            self._refill_time = _Time(rewind_count, log_time_ns + _BATCH_NS)
            self._add_messages(_Time(rewind_count, log_time_ns + _BATCH_NS + LOOKAHEAD_NS))
        # The first calibration also holds for the frames before it.
        while self._calibrations and (
            self._calibrations[0][0] <= self._frame_time or not self._state.camera
        ):
            self._state.set_calibration(self._calibrations.popleft()[1])

    def close(self) -> None:
        self._messages.close()

    def _add_messages(self, end_time: _Time) -> None:
        while self._next_message and self._next_message[0] <= end_time:
            time, role, message = self._next_message
            if role == "camera_info":
                self._calibrations.append((time, parse_camera_info(message)))
            else:
                self._state.add_message(role, message, time.log_time_ns)
            self._next_message = next(self._messages, None)

    def _read_files(self, paths: Sequence[Path]) -> Generator[tuple[_Time, Role, Any]]:
        for path in paths if self._state.topics.names else ():
            try:
                file = BagFile(path, set(ROLE_TYPES.values()))
            except (InputError, OSError):  # reported when the frames were planned
                continue
            with closing(file):
                yield from self._read_file(file)

    def _read_file(self, file: BagFile) -> Generator[tuple[_Time, Role, Any]]:
        images, previous = file.get_table(self._image_topic), self._last_image_time
        times_ns = images[:, 2].astype(np.int64)
        is_rewind = np.diff(times_ns, prepend=previous.log_time_ns) < -MIN_REWIND_NS
        counts = previous.rewind_count + np.cumsum(is_rewind)
        if len(images):
            self._last_image_time = _Time(int(counts[-1]), int(times_ns[-1]))

        def sort_rows(role: Role, table: np.ndarray) -> Iterator[tuple[_Time, Role, list[int]]]:
            if is_rewind[1:].any():
                rewind_counts = counts[_find_nearest_images(images, table)]
            else:
                rewind_counts = np.broadcast_to(self._last_image_time.rewind_count, len(table))
            for index in np.lexsort((table[:, 2], rewind_counts)):
                row = table[index].tolist()
                yield _Time(int(rewind_counts[index]), row[2]), role, row

        names = self._state.topics.names
        streams = [sort_rows(role, file.get_table(name)) for role, name in names.items()]
        image_keys, comparison_time_ns = counts + 1j * times_ns, 0
        image_order = np.argsort(image_keys)
        image_keys = image_keys[image_order]
        for time, role, row in heapq.merge(*streams):
            is_due = abs(row[2] - comparison_time_ns) >= _CLOCK_INTERVAL_NS
            if role == "gps" and is_due and len(images):
                comparison_time_ns = row[2]
                index = max(int(np.searchsorted(image_keys, complex(*time), "right")) - 1, 0)
                self._add_reference_image(file, images[image_order[index]].tolist())
            message, _, error = file.read_row(row)
            if error:
                self.damaged_topics.add(names[role])
            else:
                yield time, role, message

    def _add_reference_image(self, file: BagFile, row: list[int]) -> None:
        """The frames are behind the poses, so the image before a fix is read here too."""
        message, log_time_ns, error = file.read_row(row)
        if not error:
            self._state.fix_clock.add_image(get_stamp_ns(message), log_time_ns)


def _find_nearest_images(images: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Of the images recorded before and after each message, the one with the nearer log time."""
    after = np.searchsorted(_get_addresses(images), _get_addresses(table))
    neighbours = np.clip([after - 1, after], 0, len(images) - 1)
    distances_ns = np.abs(images[neighbours, 2].astype(np.int64) - table[:, 2].astype(np.int64))
    return np.choose(distances_ns.argmin(axis=0), neighbours)


def _get_addresses(table: np.ndarray) -> np.ndarray:
    """NumPy orders complex numbers by their real part, and then by their imaginary part."""
    return table[:, 0] + 1j * table[:, 1]
