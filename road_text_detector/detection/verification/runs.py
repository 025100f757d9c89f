"""Runs of text columns in a line's strip: finding them, their features, and the box that fits."""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float32, float64, helper
from ...nn.layers import compute_probability
from .strip import CELL_ROWS, CELLS_PER_HEIGHT, COLUMN_FEATURE_COUNT, WINDOW_STEP, compute_arc_point

BAND_COUNT = 2 * CELL_ROWS
WINDOW_OUTPUT_COUNT = WINDOW_STEP + BAND_COUNT
"""A window's logits: text in each central column, then in each horizontal band from the top."""

RUN_FEATURE_COUNT = 16
_VARIATION_FEATURE_COUNT = 16
STRIP_FEATURE_COUNT = RUN_FEATURE_COUNT + COLUMN_FEATURE_COUNT + _VARIATION_FEATURE_COUNT

TEXT_THRESHOLD = 0.35
"""A column's evidence is its text probability minus this threshold."""
MAX_GAP_COLUMNS = 4
MIN_EVIDENCE = 0.5
MIN_LINE_HEIGHT = 4.0

# The columns of the run features.
(
    _MEAN_PROBABILITY, _MEAN_LOGIT, _CONFIDENT_FRACTION, _MIN_LOGIT, _MAX_LOGIT, LOG_LENGTH,
    TEXT_BEFORE, TEXT_AFTER, _ABS_SHIFT, _HEIGHT_SCALE, _ABS_TILT, _STD_HEIGHT, _STD_SHIFT,
    _LOG_HEIGHT, _ABS_SINE, ITERATION,
) = range(16)  # fmt: skip


@helper
def compute_text_probabilities(
    line: np.record, logits: np.ndarray, width: int, height: int
) -> np.ndarray:
    """Return each column's float32 text probability, which is 0 outside the frame."""
    probabilities = np.zeros(len(logits) * WINDOW_STEP, float32)
    for column in range(len(probabilities)):
        x, y, _ = compute_arc_point(
            line, (column + 0.5 - len(probabilities) / 2) * line.height / CELLS_PER_HEIGHT
        )
        if 0 <= x <= width and 0 <= y <= height:
            probabilities[column] = compute_probability(
                logits[column // WINDOW_STEP, column % WINDOW_STEP]
            )
    return probabilities


@compile_without_refcounts
def find_best_run(probabilities: np.ndarray, margin: int) -> tuple[int, int, float]:
    """Return (first, end, evidence) of the column run [first, end) with the most evidence.

    The run must extend into the part of the strip between the two margins of `margin` columns.
    """
    best_first, best_end, best_evidence = 0, 0, 0.0
    first, evidence, gap = 0, 0.0, 0
    for column in range(len(probabilities)):
        gap = gap + 1 if probabilities[column] < TEXT_THRESHOLD else 0
        evidence += probabilities[column] - TEXT_THRESHOLD
        if evidence <= 0 or gap > MAX_GAP_COLUMNS:
            first, evidence = column + 1, 0.0
        elif (
            evidence > best_evidence
            and column >= margin - 1
            and first <= len(probabilities) - margin
        ):
            best_first, best_end, best_evidence = first, column + 1, evidence
    return best_first, best_end, best_evidence


@compile_without_refcounts
def _measure_text_band(logits: np.ndarray) -> tuple[float, float]:
    """Return the text's vertical offset and height in one window, in line heights."""
    total = moment = peak = 1e-9
    for band in range(BAND_COUNT):
        probability = compute_probability(logits[WINDOW_STEP + band])
        total, peak = total + probability, max(peak, probability)
        moment += probability * (band - (BAND_COUNT - 1) / 2)
    bands_per_height = BAND_COUNT * CELLS_PER_HEIGHT / CELL_ROWS
    return moment / total / bands_per_height, total / peak / bands_per_height


@compile_without_refcounts
def refit_line(
    line: np.record,
    logits: np.ndarray,
    probabilities: np.ndarray,
    first: int,
    end: int,
    out: np.ndarray,
) -> bool:
    """Fit `line` to the text bands of its run. Return whether it moved enough to resample."""
    middle, half_length = (first + end) / 2, (end - first) / 2
    # Weighted least squares of offset = shift + tilt * t + arc * (t² - 1/3), for t in -1..1.
    weight = t_sum = t_squares = shift = shift_squares = tilt = 1e-9
    arc = arc_norm = height = height_squares = 1e-9
    for window in range(first // WINDOW_STEP, (end - 1) // WINDOW_STEP + 1):
        column = window * WINDOW_STEP
        w = float64(probabilities[column] + probabilities[column + 1]) ** 2
        t = ((window + 0.5) * WINDOW_STEP - middle) / half_length
        offset, thickness = _measure_text_band(logits[window])
        weight, t_sum, t_squares = weight + w, t_sum + w * t, t_squares + w * t * t
        shift += w * offset
        tilt += w * t * offset
        shift_squares += w * offset**2
        arc, arc_norm = arc + w * (t * t - 1 / 3) * offset, arc_norm + w * (t * t - 1 / 3) ** 2
        height, height_squares = height + w * thickness, height_squares + w * thickness**2
    shift, height, t_mean = shift / weight, height / weight, t_sum / weight
    tilt = (tilt - shift * t_sum) / (t_squares - t_mean * t_sum + 0.02 * weight)
    arc = (arc - shift * (t_squares - weight / 3)) / arc_norm
    out[_ABS_SHIFT] = abs(shift)
    out[_HEIGHT_SCALE] = height
    out[_ABS_TILT] = abs(tilt)
    out[_STD_HEIGHT] = np.sqrt(max(height_squares / weight - height**2, 0))
    out[_STD_SHIFT] = np.sqrt(max(shift_squares / weight - shift**2, 0))
    shift -= tilt * t_mean

    column_width = line.height / CELLS_PER_HEIGHT
    length = 2 * half_length * column_width
    bend = line.bend * (length / line.length) ** 2 + arc * line.height
    is_curved = length > 6 * line.height and 0.25 * line.height < abs(bend) < 0.2 * length
    x, y, angle = compute_arc_point(line, (middle - len(probabilities) / 2) * column_width)
    normal_offset = (shift - (arc / 3 if is_curved else 0)) * line.height
    line.x, line.y = x - normal_offset * np.sin(angle), y + normal_offset * np.cos(angle)
    line.angle = angle + np.arctan(tilt * line.height / max(length / 2, line.height))
    line.length, line.bend = length, bend if is_curved else 0
    line.height *= min(max(height, 0.6), 1.6)
    out[_LOG_HEIGHT] = np.log(line.height)
    out[_ABS_SINE] = abs(np.sin(line.angle))
    return abs(shift) + abs(tilt) + abs(arc) * is_curved > 0.16 or not 0.86 < height < 1.16


@compile_without_refcounts
def compute_run_features(
    logits: np.ndarray,
    probabilities: np.ndarray,
    first: int,
    end: int,
    out: np.ndarray,
) -> None:
    """Write the run's confidence and the text probability beyond its ends. Clear the rest."""
    out[:] = 0
    weight, min_logit, max_logit = float32(1 / (end - first)), np.inf, -np.inf
    for column in range(first, end):
        logit = min(max(logits[column // WINDOW_STEP, column % WINDOW_STEP], -8), 8)
        min_logit, max_logit = min(min_logit, logit), max(max_logit, logit)
        out[_MEAN_PROBABILITY] += weight * probabilities[column]
        out[_MEAN_LOGIT] += weight * logit
        out[_CONFIDENT_FRACTION] += weight * (probabilities[column] > 0.9)
    out[_MIN_LOGIT] = min_logit
    out[_MAX_LOGIT] = max_logit
    out[LOG_LENGTH] = np.log(end - first)
    for side, start in enumerate((first - CELLS_PER_HEIGHT, end)):
        for column in range(max(start, 0), min(start + CELLS_PER_HEIGHT, len(probabilities))):
            out[TEXT_BEFORE + side] += probabilities[column] / CELLS_PER_HEIGHT


@compile_without_refcounts
def compute_column_statistics(run: np.ndarray, out: np.ndarray) -> None:
    """Write the columns' mean, mean absolute deviation, and differences at lags 1 to 7.

    The last two separate letters, which vary, from periodic patterns such as railings.
    """
    mean_column = out[RUN_FEATURE_COUNT:-_VARIATION_FEATURE_COUNT]
    variation, weight = out[-_VARIATION_FEATURE_COUNT:], float32(1 / len(run))
    for column in range(len(run)):
        for k in range(COLUMN_FEATURE_COUNT):
            mean_column[k] += weight * run[column, k]
    bin_count = COLUMN_FEATURE_COUNT // CELL_ROWS
    for column in range(len(run)):
        for bin_index in range(bin_count):
            for k in range(bin_index * CELL_ROWS + 2, (bin_index + 1) * CELL_ROWS - 2):
                variation[bin_index] += abs(run[column, k] - mean_column[k]) / len(run)
    for lag in range(1, _VARIATION_FEATURE_COUNT - bin_count + 1):
        total = float32(0)
        for column in range(lag, len(run)):
            for k in range(COLUMN_FEATURE_COUNT):
                total += abs(run[column, k] - run[column - lag, k])
        variation[bin_count + lag - 1] = total / (len(run) - lag) / 16 if lag < len(run) else 1
