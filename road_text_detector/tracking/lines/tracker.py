"""Multi-object tracking of text lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...config import Config
from ...nn.jit import helper, kernel
from ...results import TextLine
from ..clock import StreamClock
from .association import TRACK, associate_detections

_VELOCITY_GAIN = 0.6
_MAX_GATE_SCALE = 2.0
_MAX_COMPARED_COUNT = 64
"""On a page of text, a new track looks for its neighbour in a sample of the matched lines."""
_REFERENCE_INTERVAL_S = 1 / 15
"""Gates widen with the square root of any longer frame interval."""


class Tracker:
    """Gives a line the same id in every frame of one camera. An id is never reused.

    >>> tracker = Tracker()
    >>> tracker.update([], (1920, 1080))
    []
    """

    def __init__(self, config: Config | None = None) -> None:
        self.max_missed = (config or Config()).tracking.max_missed
        self.is_continuous = False
        """Whether the latest frame continued the previous one, so that tracks could match."""
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """End every track."""
        self._tracks = np.zeros(0, TRACK)
        self._frame_size = (0, 0)
        self.clock = StreamClock()

    @property
    def live_tracks(self) -> set[int]:
        """The ids that a later frame may still carry."""
        return set(self._tracks["id"].tolist())

    def update(
        self,
        lines: Sequence[TextLine],
        size: tuple[int, int],
        stamp_ns: int | None = None,
        descriptors: Sequence[np.ndarray] = (),
    ) -> list[TextLine]:
        """The next frame's `lines` with `track` set. `size` is the frame's width and height.

        A new size, a gap in the stamps or a rewind ends every track. The optional `descriptors`,
        one for each line, keep a track from jumping to a line that looks different.
        """
        intervals = self.clock.count_intervals(stamp_ns)
        self.is_continuous = intervals is not None and tuple(size) == self._frame_size
        self._frame_size = size[0], size[1]
        tracks = self._tracks if self.is_continuous else self._tracks[:0]
        if not lines and not len(tracks):
            self._tracks = tracks
            return []
        return self._update_tracks(tracks, lines, descriptors, intervals or 0)

    def _update_tracks(
        self,
        tracks: np.ndarray,
        lines: Sequence[TextLine],
        descriptors: Sequence[np.ndarray],
        intervals: int,
    ) -> list[TextLine]:
        tracks["elapsed"] += intervals
        # The detections come first, and the tracks that remain unmatched are appended.
        rows = np.zeros(len(lines) + len(tracks), TRACK)
        _fill_geometry(
            np.array([line.polygon for line in lines], np.float64).reshape(-1, 4, 2), rows
        )
        if len(descriptors):
            rows["descriptor"][: len(lines)] = descriptors
        gate_scale = min(
            max(self.clock.interval_s / _REFERENCE_INTERVAL_S, 1) ** 0.5, _MAX_GATE_SCALE
        )
        matches = associate_detections(tracks, rows[: len(lines)], self._frame_size, gate_scale)
        row_count, self._next_id = _apply_matches(
            tracks, *matches, rows, self._next_id, self.max_missed
        )
        self._tracks = rows[:row_count]
        return [replace(x, track=i) for x, i in zip(lines, rows["id"].tolist(), strict=False)]


@kernel
def _fill_geometry(polygons: np.ndarray, rows: np.ndarray) -> None:
    """Start the first TRACK `rows` from the float64 `polygons`, of shape (n, 4, 2)."""
    for index in range(len(polygons)):
        polygon, row = polygons[index], rows[index]
        top_left, top_right = (
            complex(polygon[0, 0], polygon[0, 1]),
            complex(polygon[1, 0], polygon[1, 1]),
        )
        bottom_right = complex(polygon[2, 0], polygon[2, 1])
        along, across = top_right - top_left, bottom_right - top_right
        if 1.8 * abs(along) < abs(across):
            along, across = across, along
        row.centre, row.hit_count = (top_left + bottom_right) / 2, 1
        row.length, row.height = max(abs(along), 1.0), max(abs(across), 1.0)
        row.direction = along / abs(along) if along != 0 else 1 + 0j


@kernel
def _apply_matches(
    tracks: np.ndarray,
    track_indices: np.ndarray,
    matched: np.ndarray,
    rows: np.ndarray,
    next_id: int,
    max_missed: int,
) -> tuple[int, int]:
    """Give each detection in `rows` its id and velocity, and append the coasting `tracks`.

    Returns the number of rows in use, and the next unused id.
    """
    row_count = len(rows) - len(tracks)
    for k in range(len(matched)):
        _continue_track(tracks[track_indices[k]], rows[matched[k]])
    for index in range(row_count):
        row, min_distance = rows[index], np.inf
        if row.id == 0:
            row.id, next_id = next_id, next_id + 1
            # Lines of one sign move together, so a new track takes its neighbour's velocity.
            for other in matched[:: len(matched) // _MAX_COMPARED_COUNT + 1]:
                if abs(rows[other].centre - row.centre) < min_distance:
                    min_distance, row.velocity = (
                        abs(rows[other].centre - row.centre),
                        rows[other].velocity,
                    )
    for index in range(len(tracks)):
        if tracks[index].id != 0 and tracks[index].miss_count < max_missed:
            rows[row_count] = tracks[index]
            rows[row_count].miss_count += 1
            row_count += 1
    return row_count, next_id


@helper
def _continue_track(track: np.record, detection: np.record) -> None:
    """Move the id of `track` to `detection`, and correct its velocity."""
    residual = detection.centre - track.centre - track.elapsed * track.velocity
    local = residual * track.direction.conjugate()
    # When a line gains or loses a word, its centre shifts along the line without any motion.
    aspect_change = detection.length / detection.height - track.length / track.height
    if min(abs(aspect_change), abs(detection.length - track.length) / track.height) > 1:
        local = 1j * local.imag
    detection.velocity = track.velocity + _VELOCITY_GAIN / track.elapsed * local * track.direction
    detection.id, detection.hit_count, track.id = track.id, track.hit_count + 1, 0
