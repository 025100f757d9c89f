"""The verifier's last step: the strip network splits, refits and scores the plausible lines."""

from __future__ import annotations

import numpy as np

from ...nn.jit import kernel
from ..grouping.lines import LINE, Lines, concatenate_lines
from ..regions.pyramid import GREY, Pyramid
from .runs import (
    MIN_EVIDENCE,
    MIN_LINE_HEIGHT,
    RUN_FEATURE_COUNT,
    TEXT_THRESHOLD,
    compute_run_features,
    compute_text_probabilities,
    refit_line,
)
from .strip import CELLS_PER_HEIGHT, count_windows
from .strip_network import StripNetwork, compute_strip_logits, sample_colour_strip

CONFIRMATION_NAME = "confirmation"
CONFIRMATION_FEATURE_COUNT = RUN_FEATURE_COUNT + 3
# The columns after the run features: the candidate's line logit, the log ratio of the run's length
# to the candidate's, and the round's index.
_LINE_LOGIT, _LENGTH_CHANGE, _ROUND = range(RUN_FEATURE_COUNT, CONFIRMATION_FEATURE_COUNT)

_MARGINS = (1.0, 2.5, 6.0, 16.0)
"""For each round, the line heights that the strip extends beyond a line that may continue."""
_SEGMENT_ASPECT = 8


def confirm_lines(pyramid: Pyramid, rows: np.ndarray, network: StripNetwork) -> Lines:
    """Return the lines of text along the LINE `rows`, with the confirmation network's features."""
    parts, margins = [], np.full(len(rows), _MARGINS[0])
    for round_index in range(len(_MARGINS)):
        rows, features, margins = _find_runs(*pyramid, *network, rows, margins, round_index)
        (pending,) = margins.nonzero()
        if not len(pending):
            parts.append(Lines(rows, features))
            break
        parts.append(Lines(rows, features).select_rows((margins == 0).nonzero()[0]))
        rows, margins = rows.take(pending), margins.take(pending)
    return concatenate_lines(parts)


def confirm_segments(pyramid: Pyramid, rows: np.ndarray, network: StripNetwork) -> Lines:
    """Return the runs in the central segment of each line. `proposal` is the line's index."""
    segments = rows.copy()
    segments["length"], segments["bend"] = _SEGMENT_ASPECT * rows["height"], 0
    segments["proposal"] = np.arange(len(rows))
    return Lines(*_find_runs(*pyramid, *network, segments, np.zeros(len(rows)), 0)[:2])


@kernel
def _find_runs(
    pixels: np.ndarray,
    planes: np.ndarray,
    packed: np.ndarray,
    channel_counts: np.ndarray,
    lines: np.ndarray,
    margins: np.ndarray,
    round_index: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a LINE row for each run of text that overlaps one of `lines`, and its features.

    A run is a sequence of columns above TEXT_THRESHOLD; word gaps count as text. The third result
    is each run's margin for the next round, or 0 if the run is final.
    """
    frame, count, capacity = planes[GREY, 0], 0, 0
    for i in range(len(lines)):
        lines[i].height = max(lines[i].height, MIN_LINE_HEIGHT)
        capacity += count_windows(lines[i], margins[i])
    runs, next_margins = np.empty(capacity, LINE), np.zeros(capacity)
    features = np.empty((capacity, CONFIRMATION_FEATURE_COUNT), np.float32)
    for i in range(len(lines)):
        line = lines[i]
        strip = sample_colour_strip(pixels, planes, lines, i, count_windows(line, margins[i]))
        logits = compute_strip_logits(packed, channel_counts, strip)
        probabilities = compute_text_probabilities(line, logits, frame.width, frame.height)
        column_count, margin = len(probabilities), int(margins[i] * CELLS_PER_HEIGHT)
        first, evidence = 0, 0.0
        for end in range(column_count + 1):
            if end < column_count and probabilities[end] >= TEXT_THRESHOLD:
                evidence += probabilities[end] - TEXT_THRESHOLD
                continue
            is_inside = end > margin and first < column_count - margin
            if evidence >= MIN_EVIDENCE and is_inside:
                runs[count] = line
                run, out = runs[count], features[count]
                compute_run_features(logits, probabilities, first, end, out)
                has_moved = refit_line(run, logits, probabilities, first, end, out)
                # An end column is only partly text if its probability is low.
                excess = 2 - probabilities[first] - probabilities[end - 1]
                run.length *= 1 - min(excess / (end - first), 0.3)
                is_truncated = first < 1 or end > column_count - 1
                if is_truncated and round_index + 1 < len(_MARGINS):
                    next_margins[count] = _MARGINS[round_index + 1]
                elif has_moved and round_index == 0:  # in later rounds it is accepted as it is
                    next_margins[count] = _MARGINS[0]
                out[_LINE_LOGIT] = np.log(line.score / (1.001 - line.score))
                out[_LENGTH_CHANGE], out[_ROUND] = np.log(run.length / line.length), round_index
                count += 1
            first, evidence = end + 1, 0.0
    return runs[:count], features[:count], next_margins[:count]
