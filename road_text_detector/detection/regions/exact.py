"""Stage 1 of `hsw` and `characterness`: exact, optionally edge-enhanced MSER on the grey image."""

from __future__ import annotations

import numpy as np

from ...nn.jit import float32, int32, kernel
from .component_tree import MASKED_LEVEL
from .finder import Layer, RegionFinder, Tile
from .mser import Regions, allocate_levels, find_stable_regions
from .pyramid import GREY, Pyramid


class ExactRegionFinder(RegionFinder):
    def list_tiles(self, pyramid: Pyramid) -> list[Tile]:
        return [self.make_tile(pyramid, Layer(GREY, 0, bright)) for bright in (False, True)]

    def find_regions(self, pyramid: Pyramid, tile: Tile) -> Regions:
        plane = pyramid.get_plane(GREY, 0)
        levels = allocate_levels(plane.shape, self._buffers)
        _compute_levels(plane, tile.layer.bright, float(self._config.mser.edge_weight), levels[0])
        levels[1] = levels[0]
        return find_stable_regions(levels, tile.columns, MASKED_LEVEL, tile.limits, self._buffers)


@kernel
def _compute_levels(
    image: np.ndarray, bright: bool, edge_weight: float, levels: np.ndarray
) -> None:
    """Write grey + edge_weight * gradient magnitude to the interior of `levels`.

    `image` is uint8 (height, width), and is inverted if `bright`. `levels` is uint8
    (height + 2, width + 2).
    """
    (height, width), invert_mask, weight = image.shape, 255 if bright else 0, float32(edge_weight)
    for y in range(height):
        above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        out = levels[y + 1, 1:-1]
        for x in range(width):
            out[x] = row[x] ^ invert_mask
        # The first and last columns have no central difference, and get no gradient.
        left, right, above, below, out = row[:-2], row[2:], above[1:], below[1:], out[1:]
        for x in range(len(left) if edge_weight else 0):
            dx, dy = float32(right[x]) - float32(left[x]), float32(below[x]) - float32(above[x])
            out[x] = min(
                out[x] + int32(weight * np.sqrt(dx * dx + dy * dy) + float32(0.5)), MASKED_LEVEL
            )
