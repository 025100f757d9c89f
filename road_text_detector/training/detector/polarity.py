"""Estimates the polarity of labels, which label files lack, with the window network."""

from __future__ import annotations

import numpy as np

from ...detection.regions.pyramid import GREY, Pyramid
from ...detection.verification import strip
from ...nn.layers import Network, compute_forward_pass
from ...nn.model import load_model

_MAX_WINDOW_COUNT = 24
_MIN_LOGIT_MARGIN = 1.0


def load_polarity_network() -> Network:
    """Return the shipped `road` window network, for presets that have none of their own."""
    return load_model("", "road").get_network("window", output_count=None)


def estimate_polarity(pyramid: Pyramid, rows: np.ndarray, window_network: Network) -> np.ndarray:
    """Return for each LINE row, in its channel: 1 for bright text, -1 for dark, 0 if unknown."""
    logits, rows = np.zeros((2, len(rows))), rows.copy()
    window_counts = (2 * rows["length"] / rows["height"]).astype(int).clip(1, _MAX_WINDOW_COUNT)
    for bright in (0, 1):
        rows["bright"] = bright
        for i, window_count in enumerate(window_counts):
            columns = strip.compute_strip_features(*pyramid, rows, i, window_count).ravel()
            outputs = compute_forward_pass(
                window_network.packed,
                window_network.sizes,
                columns,
                strip.WINDOW_STEP * strip.COLUMN_FEATURE_COUNT,
                window_count,
            )
            logits[bright, i] = outputs[:, : strip.WINDOW_STEP].clip(-6, 6).mean()
    margin = logits[1] - logits[0]
    # Nearly all text has some grey contrast. The hue channel also needs a high absolute logit.
    is_visible = (np.abs(margin) > _MIN_LOGIT_MARGIN) & (
        (rows["channel"] == GREY) | (logits.max(axis=0) > 1)
    )
    return np.where(is_visible, np.sign(margin), 0).astype(int)
