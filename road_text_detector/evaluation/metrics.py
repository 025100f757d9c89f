"""Definitions that the line metrics and the sign metrics share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..geometry import ConvexPolygons

Metrics = dict[str, float]
"""Fractions as floats and counts as integers, by name. The first is the primary metric."""
Record = Mapping[str, Any]
"""An object of a results file."""
MIN_DISC_WIDTH = 24


def compute_ratio(numerator: float, denominator: float) -> float:
    """Return the quotient, or 0 if `denominator` is 0."""
    return numerator / denominator if denominator else 0.0


def compute_f_score(precision: float, recall: float) -> float:
    return compute_ratio(2 * precision * recall, precision + recall)


def compute_f_metrics(precision: float, recall: float) -> Metrics:
    return {"F": compute_f_score(precision, recall), "P": precision, "R": recall}


def collect_polygons(records: Sequence[Any]) -> ConvexPolygons:
    return ConvexPolygons([np.reshape(record["polygon"], (-1, 2)) for record in records])
