"""Carries the lines of one frame to the next, where they are proposals for the verifier."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...nn.jit import helper, kernel
from ...results import TextLine
from ..characters.table import concatenate_rows
from ..detector import Analysis
from ..grouping.lines import Lines
from ..nms import NO_LINE, find_covering_lines, suppress_non_maxima
from ..regions.pyramid import Pyramid
from .template_matching import extract_templates, match_templates

MIN_SCORE = 0.15
"""A line is followed from this score, since it may pass the threshold in the next frame."""
_MAX_MISS_COUNT = 2
"""The consecutive frames in which the verifier may reject a line that is still followed."""
_MAX_ERROR_ALONG, _MAX_ERROR_ACROSS = 0.4, 0.15
"""Of a box's edges, in line heights."""


class FollowedLines(NamedTuple):
    """The lines to look for. Each array has a row per line."""

    rows: np.ndarray  # LINE, with the score of the proposal from which the line was found
    features: np.ndarray  # that proposal's
    templates: np.ndarray
    velocities: np.ndarray  # complex, in pixels per frame
    miss_counts: np.ndarray

    def move_lines(self, pyramid: Pyramid, frame_count: int) -> Lines:
        """Locate the lines `frame_count` frames later, and return them as proposals."""
        match_templates(*pyramid, self.templates, self.rows, self.velocities, frame_count)
        return Lines(self.rows, self.features)

    def remove_lines(
        self, lines: Sequence[TextLine], origin: tuple[int, int]
    ) -> FollowedLines | None:
        """Without those at the centres of `lines`. `origin` is the pyramid's, in frame pixels."""
        centres = self.rows["x"] + 1j * self.rows["y"] + complex(*origin)
        distances = abs(centres[:, None] - [complex(*line.centre) for line in lines])
        is_kept = distances.min(axis=1) > self.rows["height"] / 2
        return FollowedLines(*(array[is_kept] for array in self)) if is_kept.any() else None


def select_followed_lines(
    pyramid: Pyramid, analysis: Analysis, previous: FollowedLines | None, min_score: float
) -> FollowedLines | None:
    """Return the verified lines of `analysis`, and those of `previous` that it has just missed."""
    rows = analysis.verified
    if len(rows):
        rows = rows.compress((rows["score"] >= min_score) & (rows["proposal"] != NO_LINE))
    if not (len(rows) or previous):
        return None
    if len(rows) > 1:
        rows = rows.take(rows["x"].argsort(kind="stable"))  # the order depends on the thread count
        rows = rows.take(suppress_non_maxima(rows, rows["score"] * rows["length"] ** 0.1, 0.6))
    _convert_to_proposals(rows, analysis.proposals.rows)
    lines = FollowedLines(
        rows,
        analysis.proposals.features.take(rows["proposal"], axis=0),
        extract_templates(*pyramid, rows),
        np.zeros(len(rows), complex),
        np.zeros(len(rows), np.int64),
    )
    if previous:
        successors = find_covering_lines(previous.rows, rows, 0.3)
        missed = _transfer_velocities(
            successors, previous.velocities, previous.miss_counts, lines.velocities
        )
        if len(missed):
            lines = FollowedLines(
                concatenate_rows([rows, previous.rows.take(missed)]),
                *(np.concatenate([lines[i], previous[i][missed]]) for i in range(1, len(lines))),
            )
    return lines if len(lines.rows) else None


def compile_following_kernels(pyramid: Pyramid, analysis: Analysis) -> None:
    """Call every kernel. `analysis` is that of a frame without text."""
    rows, features = analysis.proposals
    empty = (np.zeros(0, complex), np.zeros(0, np.int64))
    lines = FollowedLines(rows, features, extract_templates(*pyramid, rows), *empty)
    lines.move_lines(pyramid, 1)
    select_followed_lines(pyramid, analysis, lines, 0.0)


@kernel
def _convert_to_proposals(rows: np.ndarray, proposals: np.ndarray) -> None:
    """Remove each line's margin, and give it the score of the proposal that led to it.

    A line that has barely left that proposal's box takes the box too. The next frame then measures
    it from the same start, whereas starting from the last result would make it oscillate.
    """
    for row in rows:
        proposal = proposals[row.proposal]
        row.length -= 2 * row.margin * min(row.length / row.height, 1)
        row.height -= 2 * row.margin
        if row.is_known and _is_near(row, proposal):
            row.x, row.y, row.angle, row.bend = (
                proposal.x,
                proposal.y,
                proposal.angle,
                proposal.bend,
            )
            row.length, row.height = proposal.length, proposal.height
        row.margin, row.score, row.is_known = 0, proposal.score, 1


@helper
def _is_near(line: np.record, other: np.record) -> bool:
    dx, dy, cos, sin = other.x - line.x, other.y - line.y, np.cos(line.angle), np.sin(line.angle)
    along = abs(dx * cos + dy * sin) + abs(other.length - line.length) / 2
    across = abs(dy * cos - dx * sin) + abs(other.height - line.height) / 2
    across += abs(np.sin(other.angle - line.angle)) * line.length / 2
    return along < _MAX_ERROR_ALONG * line.height and across < _MAX_ERROR_ACROSS * line.height


@kernel
def _transfer_velocities(
    successors: np.ndarray, velocities: np.ndarray, miss_counts: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Copy each velocity to the line's successor in `out`. Return the lines that may lack one."""
    missed, count = np.empty(len(successors), np.int64), 0
    for i in range(len(successors)):
        if successors[i] != NO_LINE:
            out[successors[i]] = velocities[i]
        elif miss_counts[i] < _MAX_MISS_COUNT:
            miss_counts[i] += 1
            missed[count], count = i, count + 1
    return missed[:count]
