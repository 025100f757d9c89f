"""Samples for the verifier's window classifier."""

from __future__ import annotations

import numpy as np

from ...detection.verification import strip
from ...nn.layers import Network, apply_sigmoid, compute_forward_pass
from ..fitting import Samples
from .sampling import Sampler

_TEXT_FRACTION = 0.4
_MAX_WINDOWS_PER_LINE = 60


def jitter_labels(sampler: Sampler, amount: float) -> np.ndarray:
    """Return the labels as randomly perturbed LINE rows. `amount` 1 matches poor proposals."""
    rows = sampler.assigner.get_label_rows()
    rows = rows[(rows["channel"] == 0) | (sampler.random.random(len(rows)) < 0.2)]
    shift_across, shift_along, log_scale, tilt = amount * sampler.random.normal(size=(4, len(rows)))
    translation = (
        (0.3 * shift_along + 0.2j * shift_across) * rows["height"] * np.exp(1j * rows["angle"])
    )
    rows["x"] += translation.real
    rows["y"] += translation.imag
    rows["angle"] += 0.35 * tilt * rows["height"] / np.maximum(rows["length"], 2 * rows["height"])
    rows["height"] *= np.exp(0.25 * log_scale)
    return rows


def sample_line_windows(
    sampler: Sampler, lines: np.ndarray, max_count: int, mining_network: Network | None
) -> Samples:
    """Sample up to `max_count` windows along `lines`, weighted by `mining_network`'s error."""
    lines["bend"], lines["height"] = 0, np.maximum(lines["height"], 4)
    window_pitch = strip.WINDOW_STEP / strip.CELLS_PER_HEIGHT
    window_counts = ((lines["length"] / lines["height"] + 3) / window_pitch).astype(int)
    window_counts = window_counts.clip(1, _MAX_WINDOWS_PER_LINE)
    line_indices = np.repeat(np.arange(len(lines)), window_counts)
    window_indices = (
        np.arange(len(line_indices)) - (np.cumsum(window_counts) - window_counts)[line_indices]
    )
    offsets = (
        (window_indices - (window_counts[line_indices] - 1) / 2)
        * window_pitch
        * lines["height"][line_indices]
    )
    targets = sampler.assigner.assign_window_targets(lines[line_indices], offsets)
    is_valid = np.isfinite(targets[:, : strip.WINDOW_STEP]).all(axis=1)
    targets[~is_valid] = 0

    strips = [
        strip.compute_strip_features(*sampler.pyramid, lines, i, n)
        for i, n in enumerate(window_counts)
    ]
    columns = np.concatenate([np.zeros((0, strip.COLUMN_FEATURE_COUNT), np.float32), *strips])
    first_columns = (
        np.cumsum([0] + [len(s) for s in strips])[line_indices] + window_indices * strip.WINDOW_STEP
    )

    # Down-weight long lines, whose windows would outnumber those of speed limits.
    weights = is_valid / np.sqrt(window_counts[line_indices])
    text_targets = targets[:, : strip.WINDOW_STEP]
    if mining_network and len(first_columns):
        window_count = (len(columns) - strip.WINDOW_COLUMNS) // strip.WINDOW_STEP + 1
        stride = strip.WINDOW_STEP * strip.COLUMN_FEATURE_COUNT
        logits = compute_forward_pass(
            mining_network.packed, mining_network.sizes, columns.ravel(), stride, window_count
        )
        probabilities = apply_sigmoid(
            logits[first_columns // strip.WINDOW_STEP, : strip.WINDOW_STEP]
        )
        weights *= 0.04 + np.abs(probabilities - text_targets).mean(axis=1)
    # Sorting by exponential noise / weight is weighted sampling without replacement.
    order = np.argsort(sampler.random.exponential(size=len(is_valid)) / (weights + 1e-12))
    order = order[is_valid[order]]
    is_text, max_text_count = text_targets[order].any(axis=1), int(_TEXT_FRACTION * max_count)
    selected = np.concatenate(
        [order[is_text][:max_text_count], order[~is_text][: max_count - max_text_count]]
    )
    features = columns[first_columns[selected, None] + np.arange(strip.WINDOW_COLUMNS)]
    return Samples(
        features.reshape(-1, strip.WINDOW_FEATURE_COUNT).astype(np.float16), targets[selected]
    )
