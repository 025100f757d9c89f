"""The choice of the view whose images a sign keeps.

It is separate from the best view, so that a record does not depend on whether images are requested.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...geometry import Box
from ...results import SignImages
from .sign_line import SignLine
from .sign_view import SignView

_HIDDEN_LINE_WEIGHT = 0.1
_MIN_CROPPED_FRACTION, _MAX_BLURRED_FRACTION = 0.9, 0.3


class _Candidate(NamedTuple):
    images: SignImages
    quality: float
    view: SignView

    def list_polygons(self, lines: Sequence[SignLine], latest: SignView) -> list[np.ndarray | None]:
        """The polygon of each of `lines`, or None if the images do not show it."""
        polygons = self.view.locate_lines(lines, latest)
        return [x if _is_shown(Box.enclose_polygon(x), self.images) else None for x in polygons]

    def compute_score(self, lines: Sequence[SignLine], latest: SignView) -> float:
        hidden_count = sum(polygon is None for polygon in self.list_polygons(lines, latest))
        return self.quality * _HIDDEN_LINE_WEIGHT**hidden_count


class ImageSelector:
    def __init__(self) -> None:
        self._best: _Candidate | None = None

    def offer_images(
        self, images: SignImages, quality: float, view: SignView, lines: Iterable[SignLine]
    ) -> None:
        """Compare the latest `view` with the best one, on the `lines` that have been read."""
        read_lines = [line for line in lines if line.text]
        candidates = filter(None, [self._best, _Candidate(images, quality, view)])
        self._best = max(candidates, key=lambda x: x.compute_score(read_lines, view))

    def expire_images(self) -> None:
        """Keep the images only until others are offered."""
        self._best = self._best and self._best._replace(quality=-1)

    def make_images(self, lines: Sequence[SignLine], latest: SignView) -> SignImages | None:
        """The selected images, with the geometry of the sign and of its `lines`."""
        if not (best := self._best):
            return None
        return replace(
            best.images,
            frame=best.view.frame,
            outline=best.view.outline,
            line_polygons=best.list_polygons(lines, latest),
        )


def _is_shown(box: Box, images: SignImages) -> bool:
    blurred_area = sum(box.compute_intersection(Box(*x)) for x in images.blurred_boxes.tolist())
    return (
        box.compute_intersection(Box(*images.crop_box)) >= _MIN_CROPPED_FRACTION * box.area
        and blurred_area <= _MAX_BLURRED_FRACTION * box.area
    )
