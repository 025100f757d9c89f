"""One line of a sign: where it is on the sign, and the latest state of its history."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...geometry import Box
from ..lines.history import LineHistory, LineState
from .views import ViewLog


@dataclass(eq=False)
class SignLine:
    state: LineState
    first_time_s: float
    last_time_s: float
    polygon: np.ndarray = field(init=False)
    box: Box = field(init=False)
    """The position in the sign's latest frame, detected there or not."""
    history: LineHistory | None = None
    """Only for a line that the sign's own search has found, and that so has no line track."""
    views: ViewLog = field(default_factory=ViewLog)
    disagreement_count: int = 0
    """The consecutive frames in which it has been on another sign's panel."""

    def __post_init__(self) -> None:
        self.move_to(self.state.line.polygon)

    def move_to(self, polygon: np.ndarray) -> None:
        self.polygon, self.box = polygon, Box.enclose_polygon(polygon)

    def add_state(self, state: LineState, time_s: float) -> None:
        self.state, self.last_time_s = state, time_s
        self.move_to(state.line.polygon)

    @property
    def text(self) -> str:
        return self.state.reliable_text or ""

    def coexists_with(self, other: SignLine) -> bool:
        """Whether both were detected over a common period, so that neither replaces the other."""
        start = max(self.first_time_s, other.first_time_s)
        return start < min(self.last_time_s, other.last_time_s)
