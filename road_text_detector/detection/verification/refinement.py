"""Iterative line refinement with a sliding window, which adds weak letters and drops arrows."""

from __future__ import annotations

import numpy as np

from ...nn.intrinsics import increment_counter
from ...nn.jit import compile_without_refcounts, float64, helper, inlined, kernel
from ...nn.layers import Network, compute_forward_pass
from ..grouping.line_fitting import GROUP_FEATURE_COUNT
from ..grouping.lines import Lines
from ..nms import estimate_overlap
from ..regions.pyramid import GREY, Pyramid
from ..thread_pool import SERIAL, ThreadPool
from .runs import (
    ITERATION,
    LOG_LENGTH,
    MAX_GAP_COLUMNS,
    MIN_EVIDENCE,
    MIN_LINE_HEIGHT,
    RUN_FEATURE_COUNT,
    STRIP_FEATURE_COUNT,
    TEXT_AFTER,
    TEXT_BEFORE,
    TEXT_THRESHOLD,
    compute_column_statistics,
    compute_run_features,
    compute_text_probabilities,
    find_best_run,
    refit_line,
)
from .strip import (
    CELLS_PER_HEIGHT,
    COLUMN_FEATURE_COUNT,
    SIDE_COLUMNS,
    WINDOW_STEP,
    compute_arc_point,
    compute_strip_features,
    count_windows,
)

_FIRST_PROPOSAL_FEATURE = STRIP_FEATURE_COUNT + GROUP_FEATURE_COUNT
LINE_FEATURE_COUNT = _FIRST_PROPOSAL_FEATURE + 8
# The columns of the proposal features. Length and height changes are log ratios.
(
    _SCORE, _CHANNEL, _LENGTH_CHANGE, _HEIGHT_CHANGE, _ABS_LENGTH_CHANGE, _ABS_HEIGHT_CHANGE,
    _ANGLE_CHANGE, _BEND,
) = range(_FIRST_PROPOSAL_FEATURE, LINE_FEATURE_COUNT)  # fmt: skip

_MAX_ITERATIONS = 6
_MARGIN, _GROWING_MARGIN = 1.0, 3.5
LONG_ASPECT = 24
"""A longer line is classified by one segment, and only its ends are traced."""
_SEGMENT_ASPECT = 10
COVERED_FRACTION = 0.6
"""A proposal is part of a line that has over this fraction of its area."""

_Context = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The fields of Pyramid, then `packed` and `sizes` of the window Network."""


def refine_proposals(
    pyramid: Pyramid,
    proposals: Lines,
    window_network: Network,
    thread_pool: ThreadPool = SERIAL,
) -> Lines:
    """Return the refined proposals that contain text, with the line network's features.

    A proposal is skipped if an earlier one has grown into a long line that covers it. Threads only
    compute results in advance for the last, sequential pass, so they do not affect the outcome.
    """
    count = len(proposals.rows)
    lines = Lines(proposals.rows.copy(), np.empty((count, LINE_FEATURE_COUNT), np.float32))
    context = (*pyramid, window_network.packed, window_network.sizes)
    arguments = (context, *proposals, *lines, np.zeros(count, np.bool_))
    if (thread_count := min(thread_pool.thread_count, count)) > 1:
        shared_counters = [np.zeros(1, np.int64)] * thread_count
        thread_pool.map(lambda counter: _refine_lines(*arguments, counter), shared_counters)
    _refine_lines(*arguments, np.zeros(1, np.int64))
    return lines.select_rows(lines.rows["score"].nonzero()[0])


@kernel
def _refine_lines(
    context: _Context,
    proposals: np.ndarray,
    group_features: np.ndarray,
    lines: np.ndarray,
    features: np.ndarray,
    is_refined: np.ndarray,
    counter: np.ndarray,
) -> None:
    """Fill the rows of `lines` and `features` that `counter` hands out, unless they are refined.

    A line that has no text, or is skipped, gets the score 0.
    """
    is_skipped = np.zeros(len(lines), np.bool_)
    while True:
        i = increment_counter(counter)
        if i >= len(lines):
            break
        line = lines[i]
        if is_skipped[i]:
            line.score = 0
            continue
        if not is_refined[i]:
            lines[i], is_refined[i] = proposals[i], True
            _refine_line(context, lines, i, features[i])
            _write_proposal_features(proposals[i], group_features[i], line, features[i])
        if line.score and line.length > LONG_ASPECT * line.height:
            _mark_covered_proposals(line, proposals, is_skipped)


@compile_without_refcounts
def _mark_covered_proposals(line: np.record, proposals: np.ndarray, is_covered: np.ndarray) -> None:
    cos, sin = np.cos(line.angle), np.sin(line.angle)
    for i in range(len(proposals)):
        other = proposals[i]
        is_near = abs((other.y - line.y) * cos - (other.x - line.x) * sin) < line.height
        if is_near and other.channel == line.channel and other.bright == line.bright:
            is_covered[i] |= estimate_overlap(other, line) > COVERED_FRACTION


@compile_without_refcounts
def _write_proposal_features(
    proposal: np.record, group_features: np.ndarray, line: np.record, out: np.ndarray
) -> None:
    for k in range(GROUP_FEATURE_COUNT):
        out[STRIP_FEATURE_COUNT + k] = group_features[k]
    out[_SCORE], out[_CHANNEL] = proposal.score, proposal.channel
    out[_LENGTH_CHANGE] = np.log(line.length / proposal.length)
    out[_HEIGHT_CHANGE] = np.log(line.height / proposal.height)
    out[_ABS_LENGTH_CHANGE] = abs(out[_LENGTH_CHANGE])
    out[_ABS_HEIGHT_CHANGE] = abs(out[_HEIGHT_CHANGE])
    out[_ANGLE_CHANGE] = abs(np.sin(line.angle - proposal.angle))
    out[_BEND] = abs(line.bend) / line.height


@inlined
def _classify_strip(
    context: _Context, lines: np.ndarray, index: int, margin: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the column features, the window logits and the text probabilities of a line."""
    pixels, planes, packed, sizes = context
    line, frame = lines[index], planes[GREY, 0]
    line.height = max(line.height, MIN_LINE_HEIGHT)
    window_count = count_windows(line, margin)
    columns = compute_strip_features(pixels, planes, lines, index, window_count)
    logits = compute_forward_pass(
        packed, sizes, columns.ravel(), WINDOW_STEP * COLUMN_FEATURE_COUNT, window_count
    )
    return columns, logits, compute_text_probabilities(line, logits, frame.width, frame.height)


@inlined
def _refine_line(context: _Context, lines: np.ndarray, index: int, features: np.ndarray) -> None:
    """Refit `lines[index]` to the text that it overlaps, and write its strip features."""
    line, margin, out = lines[index], _MARGIN, features[:STRIP_FEATURE_COUNT]
    ends = (_compute_end(line, -1), _compute_end(line, 1))
    is_long = line.length > LONG_ASPECT * line.height
    if is_long:
        line.bend *= (_SEGMENT_ASPECT * line.height / line.length) ** 2
        line.length = _SEGMENT_ASPECT * line.height
    for iteration in range(_MAX_ITERATIONS):
        columns, logits, probabilities = _classify_strip(context, lines, index, margin)
        first, end, evidence = find_best_run(probabilities, int(margin * CELLS_PER_HEIGHT))
        if evidence < MIN_EVIDENCE:
            line.score = 0
            break
        compute_run_features(logits, probabilities, first, end, out)
        compute_column_statistics(columns[first + SIDE_COLUMNS : end + SIDE_COLUMNS], out)
        has_moved = refit_line(line, logits, probabilities, first, end, out)
        out[ITERATION] = iteration
        is_open = (first < 2, end > len(probabilities) - 2)
        is_truncated = is_open[0] or is_open[1]
        if is_truncated and (is_long or line.length > LONG_ASPECT * line.height):
            start = ends[0] if is_long and is_open[0] else _compute_end(line, -1)
            stop = ends[1] if is_long and is_open[1] else _compute_end(line, 1)
            _trace_ends(context, lines, index, (start, stop), is_open)
            out[TEXT_BEFORE] = out[TEXT_AFTER] = 0
            out[LOG_LENGTH] = np.log(CELLS_PER_HEIGHT * min(line.length / line.height, LONG_ASPECT))
            break
        if not (has_moved or is_truncated):
            break
        margin = _GROWING_MARGIN * (iteration + 1) if is_truncated else _MARGIN
        is_long = False


@helper
def _compute_end(line: np.record, direction: int) -> complex:
    x, y, _ = compute_arc_point(line, float64(direction * line.length / 2))
    return complex(x, y)


@inlined
def _trace_ends(
    context: _Context,
    lines: np.ndarray,
    index: int,
    ends: tuple[complex, complex],
    is_open: tuple[bool, bool],
) -> None:
    """Move each open one of `ends` outwards, a segment at a time, and span the line between them.

    Each column is classified about once, however long the line is.
    """
    line, frame = lines[index], context[1][GREY, 0]
    height, start, stop = line.height, ends[0], ends[1]
    angle, ignored = (
        np.arctan2((stop - start).imag, (stop - start).real),
        np.empty(RUN_FEATURE_COUNT, np.float32),
    )
    max_step_count = int((frame.width + frame.height) / (_SEGMENT_ASPECT / 2 * height)) + 1
    for side in range(2):
        point, direction, line.angle, line.height = ends[side], 2 * side - 1, angle, height
        for _ in range(max_step_count if is_open[side] else 0):
            # The segment starts one line height inside the known text.
            line.length, line.bend = _SEGMENT_ASPECT * line.height, 0
            distance, previous_angle = direction * (line.length / 2 - line.height), line.angle
            line.x = point.real + distance * np.cos(line.angle)
            line.y = point.imag + distance * np.sin(line.angle)
            _, logits, probabilities = _classify_strip(context, lines, index, 0.0)
            count = _count_text_columns(probabilities[::direction])
            if count <= CELLS_PER_HEIGHT:
                break
            first = 0 if side else len(probabilities) - count
            refit_line(line, logits, probabilities, first, first + count, ignored)
            point = _compute_end(line, direction)
            line.angle, line.height = (line.angle + previous_angle) / 2, (line.height + height) / 2
            if count < len(probabilities) - MAX_GAP_COLUMNS:
                break
        start, stop = (start, point) if side else (point, stop)
    line.x, line.y, span = (start + stop).real / 2, (start + stop).imag / 2, stop - start
    line.angle, line.length = np.arctan2(span.imag, span.real), max(abs(span), height)
    line.height, line.bend = height, 0


@compile_without_refcounts
def _count_text_columns(probabilities: np.ndarray) -> int:
    """Return the length of the run that starts at the first column."""
    count = 0
    for column in range(len(probabilities)):
        if column - count > MAX_GAP_COLUMNS:
            break
        if probabilities[column] >= TEXT_THRESHOLD:
            count = column + 1
    return count
