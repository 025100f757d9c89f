"""What the stateful stages need of a frame. It replaces the pixels, and is far smaller."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..recognition.crops import LineCrop
from ..results import SignImages, TextLine
from .panels import Panel


class FrameInfo(NamedTuple):
    frame: int
    stamp_ns: int | None
    time_s: float
    """Monotonic within a stream, also without stamps or with swapped ones."""
    interval_s: float
    """The usual time between two frames."""
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class LineObservation:
    line: TextLine
    probabilities: list[float]
    """Of each of `CATEGORIES`."""
    descriptor: np.ndarray
    crop: LineCrop | None
    """None if reading is disabled, or the line may be a number plate."""
    is_proposal: bool = False
    """Whether only a red ring suggests this line, so that it counts only with a speed value."""


@dataclass(frozen=True, eq=False)
class FrameObservation:
    width: int
    height: int
    stamp_ns: int | None
    thumbnail: np.ndarray
    lines: list[LineObservation]
    panels: list[Panel]
    images: list[SignImages]
    """One for each panel, if they were requested."""
    stage_seconds: dict[str, float] = field(default_factory=dict)
