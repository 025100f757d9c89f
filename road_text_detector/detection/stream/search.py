"""Detection in a stream: each frame searches one part, and follows the lines that are known."""

from __future__ import annotations

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from ...results import TextLine
from ..detector import Detector
from ..regions.schedule import WHOLE_SEARCH, SearchPart
from ..timing import STAGE_NAMES
from .following import MIN_SCORE, FollowedLines, compile_following_kernels, select_followed_lines
from .schedule import SearchSchedule
from .thumbnails import compare_planes, extract_detail, is_other_scene

_MARGIN = 4
"""In line heights: a followed line's motion, and the context that the verifier samples."""
_MAX_FRAME_PERIOD_NS = 90_000_000
"""A longer step between stamps is a gap, or a frame rate at which lines move too far."""


class StreamSearch:
    """The state that one camera's frames share. The first frame is searched whole."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._part_count = int(detector.config.search.interval) if detector.refits_boxes else 1
        self._min_score = min(MIN_SCORE, detector.config.verifier.threshold)
        self.part: SearchPart | None = WHOLE_SEARCH
        """What the latest frame has searched."""
        self.schedule = SearchSchedule(self._part_count)
        self._period_ns, self._origin = 0.0, (0, 0)
        self._followed: FollowedLines | None = None
        self._previous: tuple[tuple[int, ...], int | None, np.ndarray] | None = None

    def analyse_image(
        self,
        image: np.ndarray,
        thumbnail: np.ndarray,
        stamp_ns: int | None,
        frame_count: int,
        is_still: bool,
    ) -> tuple[list[TextLine], dict[str, float]]:
        """The lines of the uint8 `image`, `frame_count` frames later, and each stage's seconds."""
        if self._part_count == 1 or is_still:
            analysis = self._detector.analyse(image)
            return analysis.lines, analysis.seconds
        if self._continues_stream(image.shape, thumbnail, stamp_ns, frame_count):
            self.part = self.schedule.select_next_part(image[..., 0].size, self._period_ns)
        else:
            self.part, self._followed = WHOLE_SEARCH, None
        if not (self.part or self._followed):
            return [], dict.fromkeys(STAGE_NAMES, 0.0)
        part, row_fraction = self.part, self._select_row_fraction(image)
        if part and row_fraction < 1:
            part = part._replace(row_fraction=1.0)
        frame = self._detector.prepare_frame(image, row_fraction)
        start, self._origin = perf_counter(), frame.origin
        known_lines = self._followed and self._followed.move_lines(frame.pyramid, frame_count)
        frame.timer.end_stage("verifier", start)
        analysis = self._detector.analyse_frame(frame, part, known_lines)
        start = perf_counter()
        self._followed = select_followed_lines(
            frame.pyramid, analysis, self._followed, self._min_score
        )
        analysis.seconds["verifier"] += perf_counter() - start
        return analysis.lines, analysis.seconds

    @property
    def has_spare_time(self) -> bool:
        """False if other frames of the cycle have no search, and so can take further work."""
        return self.part in (None, WHOLE_SEARCH) or not self.schedule.has_idle_frames

    def discard_lines(self, lines: Sequence[TextLine]) -> None:
        """Stop following `lines`, which are from the latest result."""
        if lines and self._followed:
            self._followed = self._followed.remove_lines(lines, self._origin)

    def compile_kernels(self, blank_image: np.ndarray) -> None:
        if self._part_count > 1:
            frame = self._detector.prepare_frame(blank_image)
            compile_following_kernels(frame.pyramid, self._detector.analyse_frame(frame))

    def _select_row_fraction(self, image: np.ndarray) -> float:
        """The part of the ROI that the search and the followed lines need."""
        fraction = (self.part or self.schedule).row_fraction
        if fraction < 1 and self._followed:
            rows, roi = self._followed.rows, self._detector.config.roi
            bottom = (rows["y"] + rows["length"] / 2 + _MARGIN * rows["height"]).max()
            return fraction if bottom < fraction * (roi.bottom - roi.top) * len(image) else 1.0
        return fraction

    def _continues_stream(
        self, shape: tuple[int, ...], thumbnail: np.ndarray, stamp_ns: int | None, frame_count: int
    ) -> bool:
        planes, _ = extract_detail(thumbnail)
        previous, self._previous = self._previous, (shape, stamp_ns, planes)
        if previous is None:
            return False
        previous_shape, previous_ns, previous_planes = previous
        step_ns = 0 if stamp_ns is None or previous_ns is None else abs(stamp_ns - previous_ns)
        if step_ns > frame_count * _MAX_FRAME_PERIOD_NS:
            return False
        # The mean smooths the stamps' jitter.
        gain = 0.3 if self._period_ns else 1
        self._period_ns += gain * (step_ns / frame_count - self._period_ns)
        return shape == previous_shape and not is_other_scene(
            *compare_planes(planes, previous_planes)
        )
