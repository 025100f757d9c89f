"""Elapsed time per detection stage."""

from __future__ import annotations

import time

STAGE_NAMES = ("regions", "characters", "grouping", "verifier")


class StageTimer:
    """Times the stages of one frame. Intervals that overlap on several threads are summed."""

    def __init__(self) -> None:
        # One list per stage, since `append` is atomic and `+=` is not.
        self._intervals: dict[str, list[float]] = {stage: [] for stage in STAGE_NAMES}

    def end_stage(self, stage: str, start: float) -> float:
        """Add the time since the `perf_counter` value `start` to `stage`, and return the time."""
        end = time.perf_counter()
        self._intervals[stage].append(end - start)
        return end

    def get_seconds(self) -> dict[str, float]:
        return {stage: sum(intervals) for stage, intervals in self._intervals.items()}
