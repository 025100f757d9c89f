"""What the stateful stages need of a frame. It replaces the pixels, and is far smaller."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..enumerations import KINDS, ROLES
from ..recognition.crops import LineCrop
from ..results import SignImages, TextLine
from .panels.finder import Panel

LineOrigin = Literal["detector", "disc", "row", "plate"]
"""The disc search, and the searches for a panel's missed rows and for a plate below a disc, only
propose a line."""


@dataclass(frozen=True, eq=False)
class LineObservation:
    line: TextLine
    probabilities: list[float]
    """Of each of `CATEGORIES`."""
    descriptor: np.ndarray
    crop: LineCrop | None = None
    """None if the line is not read: it is on no sign, or the frame's border cuts it."""
    origin: LineOrigin = "detector"
    is_non_text: bool = False
    """Whether the recogniser vetoes a line that is not read."""
    kinds: np.ndarray = field(default_factory=lambda: np.full(len(KINDS), 1 / len(KINDS)))
    """The probability of each of `KINDS`, by the appearance of the line's sign."""
    roles: np.ndarray = field(default_factory=lambda: np.full(len(ROLES), 1 / len(ROLES)))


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
    missed_rows: list[list[LineObservation]] = field(default_factory=list)
    """For each panel, the further lines that its second search has found in this frame."""

    def collect_outlined_indices(self) -> set[int]:
        """The indices of the lines that are on a panel with an outline."""
        return {i for panel in self.panels if panel.is_outlined for i in panel.line_indices}
