"""Stage 4 of `road`: refine the best proposals, and score the refined lines."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...nn.jit import kernel
from ...nn.model import Model
from ..characters.table import concatenate_rows
from ..grouping.lines import Lines, concatenate_lines
from ..nms import NO_LINE, find_covering_lines, suppress_non_maxima
from ..regions.pyramid import GREY, Pyramid
from ..thread_pool import SERIAL, ThreadPool
from .confirmation import (
    CONFIRMATION_FEATURE_COUNT,
    CONFIRMATION_NAME,
    confirm_lines,
    confirm_segments,
)
from .refinement import COVERED_FRACTION, LINE_FEATURE_COUNT, LONG_ASPECT, refine_proposals
from .runs import WINDOW_OUTPUT_COUNT
from .spacing import join_spaced_letters, merge_letters
from .strip import WINDOW_FEATURE_COUNT
from .strip_network import HEAD_NAME, StripNetwork

_ROUND_COUNT = 3
_BATCHES_PER_THREAD = 2
_ACCEPT_SCORE = 0.9
"""Proposals inside a line with at least this score, or inside a long one, are not refined."""
_LINE_OFFSET, _CONFIRMATION_OFFSET = 1.7, 0.9
"""Subtracted from these networks' logits, to calibrate the scores. Fitted on the `val` splits."""
_MIN_CANDIDATE_SCORE = 0.003
_MIN_DUPLICATE_HEIGHT_RATIO = 0.9
"""A shield or disc and the text on it are both candidates."""
_ASPECTS, _MARGINS = (1.6, 2.2), (0.11, 0.05)
"""The box margin in line heights, by aspect ratio. It covers blur, accents and fitting error."""
_MIN_STRIP_BUDGET, _PIXELS_PER_STRIP_HEIGHT = 250, 4000
"""A frame is dense if its candidates are longer than this in total, in line heights: a constant
plus one for each 4000 pixels."""


def select_proposals(rows: np.ndarray) -> np.ndarray:
    """Return the indices that NMS keeps, by descending priority."""
    return suppress_non_maxima(rows, _compute_priorities(rows), 0.6)


@kernel
def _compute_priorities(rows: np.ndarray) -> np.ndarray:
    """Favour known lines, long proposals and the grey channel."""
    priorities = np.empty(len(rows))
    for i in range(len(rows)):
        aspect = rows[i].length / rows[i].height
        length_factor = min(aspect, 8) ** 0.3 * max(aspect / LONG_ASPECT, 1) ** 0.3
        priorities[i] = rows[i].score * length_factor - 0.3 * rows[i].channel + rows[i].is_known
    return priorities


@kernel
def _add_margins(rows: np.ndarray) -> None:
    for row in rows:
        aspect = row.length / row.height
        position = min(max((aspect - _ASPECTS[0]) / (_ASPECTS[1] - _ASPECTS[0]), 0), 1)
        row.margin = row.height * (_MARGINS[0] + position * (_MARGINS[1] - _MARGINS[0]))
        row.length += 2 * row.margin * min(aspect, 1)
        row.height += 2 * row.margin


class LearnedVerifier:
    refits_boxes = True

    def __init__(self, config: Config, model: Model) -> None:
        self._window_network = model.get_network(
            "window", WINDOW_FEATURE_COUNT, WINDOW_OUTPUT_COUNT
        )
        self._line_network = model.get_network("line", LINE_FEATURE_COUNT)
        # In a model without a strip network, the line network's score is final.
        self._strip_network = (
            StripNetwork.from_model(model) if HEAD_NAME in model.networks else None
        )
        self._model = model

    def compile_kernels(self, pyramid: Pyramid, no_proposals: Lines) -> None:
        """Call the kernels that `verify_lines` skips in a frame without text."""
        rows = no_proposals.rows
        self.find_candidates(pyramid, no_proposals, SERIAL)
        find_covering_lines(rows, rows, 0.0)
        merge_letters(rows)
        _is_dense(rows, pyramid.planes)
        _add_margins(rows)
        if self._strip_network:
            self.confirm_candidates(pyramid, rows, SERIAL)

    def verify_lines(
        self, pyramid: Pyramid, proposals: Lines, thread_pool: ThreadPool
    ) -> np.ndarray:
        rows = proposals.rows
        if len(rows):
            rows["proposal"] = np.arange(len(rows))
            rows = self.find_candidates(pyramid, proposals, thread_pool)
        if self._strip_network and len(rows := select_candidates(rows)):
            rows = join_spaced_letters(self._rescore_candidates(pyramid, rows, thread_pool))
        _add_margins(rows)
        return rows

    def find_candidates(
        self, pyramid: Pyramid, proposals: Lines, thread_pool: ThreadPool
    ) -> np.ndarray:
        """Refine in rounds: a suppressed proposal is tried only if no accepted line covers it."""
        rounds = []
        for _ in range(_ROUND_COUNT):
            selected = select_proposals(proposals.rows)
            rows, features = refine_proposals(
                pyramid, proposals.select_rows(selected), self._window_network, thread_pool
            )
            scores = self._line_network.compute_scores(features, _LINE_OFFSET)
            rows["score"] = scores
            rounds.append(rows)
            if len(selected) == len(proposals.rows) or len(rounds) == _ROUND_COUNT:
                break
            accepted = rows.compress((scores >= _ACCEPT_SCORE) | _is_long(rows))
            is_pending = find_covering_lines(proposals.rows, accepted, COVERED_FRACTION) == NO_LINE
            is_pending[selected] = False
            proposals = proposals.select_rows(is_pending.nonzero()[0])
            if not len(proposals.rows):
                break
        return concatenate_rows(rounds)

    def confirm_candidates(
        self, pyramid: Pyramid, rows: np.ndarray, thread_pool: ThreadPool
    ) -> Lines:
        """Run the strip network. Threads take small batches, the longest lines first."""
        network = self._strip_network
        assert network
        if thread_pool.thread_count == 1 or len(rows) < 2:
            return confirm_lines(pyramid, rows, network)
        order = (rows["height"] / rows["length"]).argsort(kind="stable")
        step = min(_BATCHES_PER_THREAD * thread_pool.thread_count, len(rows))
        batches = [rows.take(order[first::step]) for first in range(step)]
        return concatenate_lines(
            thread_pool.map(lambda batch: confirm_lines(pyramid, batch, network), batches)
        )

    def _rescore_candidates(
        self, pyramid: Pyramid, rows: np.ndarray, thread_pool: ThreadPool
    ) -> np.ndarray:
        """Give the candidates their final boxes and scores.

        In a dense frame, an accepted line keeps its box and score, and a long one keeps its box.
        """
        if not _is_dense(rows, pyramid.planes):
            return self._score_runs(self.confirm_candidates(pyramid, rows, thread_pool))
        assert self._strip_network
        is_accepted = rows["score"] >= _ACCEPT_SCORE
        is_long = _is_long(rows) & ~is_accepted
        long_rows, short_rows = rows.compress(is_long), rows.compress(~is_long & ~is_accepted)
        runs = self._score_runs(confirm_segments(pyramid, long_rows, self._strip_network))
        long_rows["score"] = 0
        np.maximum.at(long_rows["score"], runs["proposal"], runs["score"])
        short_rows = self._score_runs(self.confirm_candidates(pyramid, short_rows, thread_pool))
        return _remove_blocks(concatenate_rows([rows.compress(is_accepted), long_rows, short_rows]))

    def _score_runs(self, runs: Lines) -> np.ndarray:
        network = self._model.get_network(CONFIRMATION_NAME, CONFIRMATION_FEATURE_COUNT)
        runs.rows["score"] = network.compute_scores(runs.features, _CONFIRMATION_OFFSET)
        return runs.rows


def select_candidates(rows: np.ndarray) -> np.ndarray:
    """Return the best plausible LINE row at each position."""
    rows = rows.compress(rows["score"] >= _MIN_CANDIDATE_SCORE)
    if len(rows) < 2:
        return rows
    priorities = rows["score"] * rows["length"] ** 0.2
    return rows.take(suppress_non_maxima(rows, priorities, 0.7, _MIN_DUPLICATE_HEIGHT_RATIO))


def _remove_blocks(rows: np.ndarray) -> np.ndarray:
    """Remove each line that encloses several lines of the usual height, and is twice as high.

    At a coarse octave, a block of small print resembles one line.
    """
    accepted = rows.compress(rows["score"] >= _ACCEPT_SCORE)
    if not len(accepted):
        return rows
    height = np.median(accepted["height"])
    (large,) = (rows["height"] > 2 * height).nonzero()
    small = accepted.compress(accepted["height"] <= 1.2 * height)
    covers = find_covering_lines(small, rows.take(large), COVERED_FRACTION)
    counts = np.bincount(covers[covers != NO_LINE], minlength=len(large))
    return np.delete(rows, large[counts > 1])


def _is_long(rows: np.ndarray) -> np.ndarray:
    return rows["length"] > LONG_ASPECT * rows["height"]


@kernel
def _is_dense(rows: np.ndarray, planes: np.ndarray) -> bool:
    frame, total_length = planes[GREY, 0], 0.0
    for row in rows:
        total_length += row.length / row.height + 3  # a strip extends beyond its line
    return total_length > _MIN_STRIP_BUDGET + frame.width * frame.height / _PIXELS_PER_STRIP_HEIGHT
