"""The node's rates, durations, sign counts and frame errors, for `/diagnostics` and the log."""

from __future__ import annotations

import threading
import time
import traceback
from collections import Counter
from statistics import median

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..errors import InputError
from ..location.sign_counts import SignCounts
from ..results import SignEvent

_LOG_PERIOD_SECONDS = 5.0


def format_error(error: Exception) -> str:
    """Return one line for invalid input, and the traceback for any other exception."""
    if isinstance(error, InputError):
        return str(error)
    return "".join(traceback.format_exception(error))


class Diagnostics:
    """Accumulates statistics between calls of `make_status`. Any thread may record."""

    def __init__(self, node: Node) -> None:
        self.output_rate = 0.0
        self._name = f"{node.get_fully_qualified_name()}: detector"
        self._logger = node.get_logger()
        self._lock = threading.Lock()
        self._frame_durations: list[dict[str, float]] = []
        self._period_start, self._previous_received_count = time.monotonic(), 0
        self._bad_frame_count, self._signs = 0, SignCounts()
        self._frame_error = self._frame_warning = ""
        self._log_times: dict[str, float] = {}

    def record_frame(self, stage_seconds: dict[str, float]) -> None:
        with self._lock:
            self._frame_durations.append(stage_seconds)

    def record_events(self, events: list[SignEvent]) -> None:
        with self._lock:
            self._signs.add_events(events)

    def record_error(self, error: Exception) -> None:
        """Count a frame whose decoding or processing raised `error`."""
        with self._lock:
            self._bad_frame_count += 1
            self._frame_error = format_error(error)
            if self._acquire_log_slot(self._frame_error):
                self._logger.error(f"Skipping a frame: {self._frame_error}")

    def record_undecodable_frames(self, frame_count: int, reason: str) -> None:
        """Count video frames. This is no error: a subscriber usually joins between key frames."""
        with self._lock:
            self._bad_frame_count += frame_count
            self._frame_warning = reason
            if self._acquire_log_slot(reason):
                self._logger.warning(f"Skipping a frame: {reason}")

    def make_status(
        self,
        received_count: int,
        dropped_count: int,
        loss_fraction: float,
        warning: str,
        error: str,
    ) -> DiagnosticStatus:
        """Return rates and median durations since the last call, and counts since the start."""
        with self._lock:
            frames, self._frame_durations = self._frame_durations, []
            error, warning = error or self._frame_error, warning or self._frame_warning
            self._frame_error = self._frame_warning = ""
            sign_values = {
                "signs": str(self._signs.sign_count),
                "read signs": str(self._signs.read_count),
                **_list_counts("signs without a position", self._signs.without_position),
                **_list_counts("signs without a latitude", self._signs.without_latitude),
                "signs withdrawn as on a vehicle": str(self._signs.vehicle_count),
            }
        now = time.monotonic()
        period, self._period_start = now - self._period_start, now
        input_rate = (received_count - self._previous_received_count) / period
        self._previous_received_count = received_count
        self.output_rate = len(frames) / period
        values = {
            "input rate (Hz)": f"{input_rate:.1f}",
            "output rate (Hz)": f"{self.output_rate:.1f}",
            "received frames": str(received_count),
            "dropped frames": str(dropped_count),
            "bad frames": str(self._bad_frame_count),
            "lost frames (%)": f"{100 * loss_fraction:.1f}",
            **sign_values,
        }
        for stage in dict.fromkeys(stage for frame in frames for stage in frame):
            values[f"{stage} (ms)"] = f"{1e3 * median(f.get(stage, 0) for f in frames):.2f}"
        level = DiagnosticStatus.WARN if warning else DiagnosticStatus.OK
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if error else level,
            name=self._name,
            hardware_id="none",
            message=error or warning or "detecting",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )

    def _acquire_log_slot(self, message: str) -> bool:
        """Throttle by the text before the colon, since the values after it can vary by frame."""
        now, subject = time.monotonic(), message.split(":")[0]
        self._log_times = {
            key: log_time
            for key, log_time in self._log_times.items()
            if now - log_time < _LOG_PERIOD_SECONDS
        }
        is_due = subject not in self._log_times
        self._log_times.setdefault(subject, now)
        return is_due


def _list_counts(key: str, counts: Counter[str]) -> dict[str, str]:
    """The total under `key`, and each cause's count under its own, so that all are numbers."""
    causes = {f"{key}: {cause}": str(count) for cause, count in counts.items()}
    return {key: str(counts.total())} | causes
