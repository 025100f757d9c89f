"""A sign's geometry in one frame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...geometry import Similarity
from .sign_line import SignLine


class SignView(NamedTuple):
    quality: float
    frame: int
    outline: np.ndarray
    polygons: dict[SignLine, np.ndarray]
    """Of the lines that are detected in it."""
    transform: Similarity
    """From the sign's first frame."""

    def locate_lines(self, lines: Iterable[SignLine], latest: SignView) -> list[np.ndarray]:
        """The polygons of `lines` in this view. An undetected line is transferred from `latest`."""
        to_view = latest.transform.invert().compose(self.transform)
        return [
            self.polygons[x] if x in self.polygons else to_view.transform_polygon(x.polygon)
            for x in lines
        ]
