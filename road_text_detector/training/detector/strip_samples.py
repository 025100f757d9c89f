"""Samples for the verifier's strip network."""

from __future__ import annotations

import numpy as np

from ...detection.verification import strip
from ...detection.verification.runs import WINDOW_OUTPUT_COUNT
from ...detection.verification.strip_network import (
    MAX_INPUT,
    StripNetwork,
    compute_strip_logits,
    sample_colour_strip,
)
from ...nn.layers import apply_sigmoid
from ..fitting import Samples
from .sampling import Sampler

WINDOW_COUNT = 12
QUANTISATION_STEP = MAX_INPUT / 127
"""The strips are stored as int8."""
_WINDOW_PITCH = strip.WINDOW_STEP / strip.CELLS_PER_HEIGHT


def sample_line_strips(sampler: Sampler, lines: np.ndarray) -> Samples:
    """Sample one strip of WINDOW_COUNT windows at a random position along each LINE row.

    The targets are float16 of shape (strips, windows, outputs), and NaN where ignored.
    """
    lines["bend"], lines["height"] = 0, np.maximum(lines["height"], 4)
    max_shift = np.maximum(lines["length"] / 2 - lines["height"], 0.6 * lines["height"])
    shift = max_shift * sampler.random.uniform(-1, 1, len(lines)) * np.exp(1j * lines["angle"])
    lines["x"] += shift.real
    lines["y"] += shift.imag
    positions = (np.arange(WINDOW_COUNT) - (WINDOW_COUNT - 1) / 2) * _WINDOW_PITCH
    targets = sampler.assigner.assign_window_targets(
        lines.repeat(WINDOW_COUNT), np.outer(lines["height"], positions).ravel()
    )
    # A window without text has no band.
    targets[~(targets[:, : strip.WINDOW_STEP] > 0).any(axis=1), strip.WINDOW_STEP :] = np.nan
    targets = targets.reshape(len(lines), WINDOW_COUNT, targets.shape[1])
    (indices,) = (np.isfinite(targets[:, 3:-3, 0]).mean(axis=1) > 0.3).nonzero()
    # The first strip only gives the result its shape if there are no others.
    blank = np.ones(1, lines.dtype)
    blank["channel"] = 0
    strips = [sample_colour_strip(*sampler.pyramid, blank, 0, WINDOW_COUNT)[:0]] + [
        sample_colour_strip(*sampler.pyramid, lines, i, WINDOW_COUNT) for i in indices.tolist()
    ]
    quantised = (np.concatenate(strips) / np.float32(QUANTISATION_STEP)).round().astype(np.int8)
    return Samples(quantised, targets[indices])


def predict_strips(network: StripNetwork, strips: np.ndarray) -> np.ndarray:
    """Return `network`'s probabilities for the int8 `strips`, in the form of their targets."""
    logits = [
        compute_strip_logits(*network, row[None] * np.float32(QUANTISATION_STEP)) for row in strips
    ]
    shape = len(strips), WINDOW_COUNT, WINDOW_OUTPUT_COUNT
    return apply_sigmoid(np.reshape(logits, shape)).astype(np.float16)
