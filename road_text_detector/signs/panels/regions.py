"""Panel regions: areas of one background colour, each inside its border, that make up a sign."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .colours import (
    Colour,
    compute_distance,
    compute_distances,
    compute_median_colour,
    measure_contrast,
    sample_perimeter,
)
from .discs import find_ring
from .fill import Window, fill_region
from .outlines import (
    compute_area,
    compute_depths,
    compute_hull,
    expand_polygon,
    fit_outline,
    fit_quadrilateral,
)

# Lengths are in line heights and areas in their squares.
_MIN_LINE_HEIGHT_PIXELS = 4.0
_CELLS_PER_LINE_HEIGHT = 7
_PARENT_CELLS_PER_LINE_HEIGHT = 5
_MIN_REFINED_STEP = 3
"""The least step, in pixels, at which a failed fill is repeated on a finer grid."""
_WINDOW_MARGINS = (20, 14)
"""How far a region may extend from its line, in x and y."""
_PARENT_WINDOW_MARGINS = (14, 11)
_DISC_WINDOW_MARGINS = (5, 5)
_STACK_WINDOW_MARGINS = (1.5, 14)
_MAX_TAB_AREA = 20
_PARENT_SEED_MARGIN = 0.25
_BORDER_WIDTH = 0.1
_MAX_DISC_TEXT_ASPECT = 3.0
_MAX_INSET_HEIGHT = 3.5
_MAX_STACK_GAP = 1.0
MAX_FLUSH_STACK_GAP = 3.5
"""The gap between wide regions with flush sides may hold an inset that spans the panel."""
_MAX_DISC_ASPECT = 1.35
_MAX_FRAGMENT_FRACTION = 0.3
_MAX_IRREGULAR_AREA = 40
"""The largest area of a region that is neither rectangular nor has `_HIGH_SUPPORT`."""

_MIN_CONTRAST = 8
_SAME_COLOUR_FRACTION = 0.25
"""The largest distance between two samples of one paint, as a fraction of the text's contrast."""
_MIN_SUPPORT = 0.7
_HIGH_SUPPORT = 0.92
_SUPPORT_PER_AREA = 0.04
"""The further support that a region needs for each factor of e by which its area exceeds 20."""

_LINE_PROBES = np.array(
    [(u, v) for u in np.linspace(0.08, 0.92, 14) for v in (-0.1, 0.02, 0.98, 1.1)]
)
"""Points near a line's long edges, in fractions of its length and of its height."""
_STACK_PROBES = np.array([(u, v) for u in np.linspace(0.05, 0.95, 16) for v in (0.5, 0.8, 1.1)])
"""Points beyond an edge: the fraction along it, and the distance from it in line heights."""
_FAR_STACK_PROBES = _STACK_PROBES * (1, 3.6)
_MIN_STACK_SEED_COUNT = 5


class TextStyle(NamedTuple):
    """What the fill takes from the line that a region was found from."""

    box: np.ndarray
    height: float
    background: Colour
    contrast: int
    """The colour distance from `background` to the text."""

    def get_step(self, cells_per_line_height: int) -> int:
        """The spacing of a sampling grid in pixels."""
        return max(round(self.height / cells_per_line_height), 1)

    @property
    def tolerance(self) -> float:
        """The largest distance from `background` that counts as the same colour."""
        return _SAME_COLOUR_FRACTION * self.contrast + 6


@dataclass(frozen=True, eq=False)
class PanelRegion:
    hull: np.ndarray | None
    """The convex hull of the background, without the border. None for a ringed disc."""
    outline: np.ndarray
    """The fitted polygon with the border: 4 corners from the top left if it is rectangular."""
    style: TextStyle

    @property
    def is_rectangular(self) -> bool:
        return self.hull is not None and len(self.outline) == 4

    @cached_property
    def area(self) -> float:
        return compute_area(self.outline)

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the outline."""
        xs, ys = self.outline.T.tolist()
        return min(xs), min(ys), max(xs), max(ys)


def measure_text_style(pixels: np.ndarray, box: np.ndarray) -> TextStyle:
    height = max(min(_get_side_lengths(box)), _MIN_LINE_HEIGHT_PIXELS)
    background = compute_median_colour(pixels, _sample_long_edges(box))
    contrast = max(measure_contrast(pixels, box, background), _MIN_CONTRAST)
    return TextStyle(box, height, background, contrast)


def find_line_region(pixels: np.ndarray, box: np.ndarray) -> PanelRegion | None:
    """The region under the line with the corners `box`, if one is visible."""
    style = measure_text_style(pixels, box)
    if max(_get_side_lengths(box)) < _MAX_DISC_TEXT_ASPECT * style.height:
        ring = find_ring(pixels, box)
        if ring is not None:
            return PanelRegion(None, fit_outline(compute_hull(ring)), style)
    window = _get_window(box, _WINDOW_MARGINS, style.height)
    seeds = _sample_long_edges(box)
    # A narrow margin between text and border may fall between the cells of the coarse grid.
    for cell_count in (_CELLS_PER_LINE_HEIGHT, 2 * _CELLS_PER_LINE_HEIGHT):
        region = _fit_region(pixels, seeds, style, window, _MIN_SUPPORT, cell_count)
        if region and min(compute_depths(region.outline, box).tolist()) > -0.5 * style.height:
            return region
        if style.get_step(cell_count) < _MIN_REFINED_STEP:
            break
    return None


def find_parent_region(pixels: np.ndarray, region: PanelRegion) -> PanelRegion | None:
    """The region that surrounds `region`, if that is a road-number shield or another inset."""
    style, (_, top, _, bottom) = region.style, region.bounds
    if bottom - top > _MAX_INSET_HEIGHT * style.height:
        return None
    seeds = sample_perimeter(region.outline, _PARENT_SEED_MARGIN * style.height)
    style = style._replace(background=compute_median_colour(pixels, seeds))
    is_same = compute_distances(pixels, seeds, style.background) < style.tolerance
    if np.count_nonzero(is_same) < 0.6 * len(seeds):
        return None
    margins = _DISC_WINDOW_MARGINS if region.hull is None else _PARENT_WINDOW_MARGINS
    window = _get_window(region.outline, margins, style.height)
    parent = _fit_region(pixels, seeds, style, window, _HIGH_SUPPORT, _PARENT_CELLS_PER_LINE_HEIGHT)
    if (
        parent
        and parent.is_rectangular
        and compute_depths(parent.outline, region.outline).min() > 0
    ):
        return parent
    return None


def find_stacked_regions(
    pixels: np.ndarray, region: PanelRegion, neighbours: list[PanelRegion]
) -> list[PanelRegion]:
    """The regions directly above and below `region` in its colour, apart from `neighbours`."""
    if not region.is_rectangular:
        return []
    style, regions = region.style, []
    # Only a small tab may have a much wider partner. This stops leaks into a neighbouring sign.
    is_tab = region.area < _MAX_TAB_AREA * style.height**2
    margins = _WINDOW_MARGINS if is_tab else _STACK_WINDOW_MARGINS
    top_left, top_right, bottom_right, bottom_left = region.outline
    down = (bottom_left - top_left) * (style.height / max(_get_side_lengths(region.outline)[1], 1))
    for start, end, direction in ((top_left, top_right, -down), (bottom_left, bottom_right, down)):
        for probes in (_STACK_PROBES, _FAR_STACK_PROBES):
            seeds = start + probes @ np.array([end - start, direction])
            seeds = seeds[compute_distances(pixels, seeds, style.background) < style.tolerance]
            if len(seeds) >= _MIN_STACK_SEED_COUNT:
                break
        for neighbour in neighbours:
            if len(seeds) >= _MIN_STACK_SEED_COUNT:
                seeds = seeds[compute_depths(neighbour.outline, seeds) < 0]
        if len(seeds) >= _MIN_STACK_SEED_COUNT:
            other_style = style._replace(background=compute_median_colour(pixels, seeds))
            window = _get_window(region.outline, margins, style.height)
            other = _fit_region(pixels, seeds, other_style, window)
            if other and (is_stacked(region, other) or _is_extension(other, region)):
                regions.append(other)
    return regions


def is_stacked(first: PanelRegion, second: PanelRegion) -> bool:
    """Whether the regions have one colour, and one is directly above the other."""
    smaller, larger = (first, second) if first.area < second.area else (second, first)
    # A symbol can cut a small region into an irregular shape.
    is_fragment = smaller.hull is not None and smaller.area < _MAX_FRAGMENT_FRACTION * larger.area
    if not (larger.is_rectangular and (smaller.is_rectangular or is_fragment)):
        return False
    distance = compute_distance(first.style.background, second.style.background)
    if distance > 1.3 * max(first.style.tolerance, second.style.tolerance):
        return False
    corners = smaller.outline if smaller.is_rectangular else fit_quadrilateral(smaller.outline)
    smaller_width, smaller_height = _get_side_lengths(corners)
    may_be_disc = not smaller.is_rectangular or smaller_width < _MAX_DISC_ASPECT * smaller_height
    line_height = max(first.style.height, second.style.height)
    a, b = ([complex(*p) for p in polygon.tolist()] for polygon in (larger.outline, corners))
    for start, end, near_edge in ((a[0], a[1], (b[3], b[2])), (a[3], a[2], (b[0], b[1]))):
        # The near edge of `smaller`, in a system whose x axis is this edge of `larger`.
        width = abs(end - start)
        left, right = ((point - start) * width / (end - start or 1) for point in near_edge)
        overlap = min(right.real, width) - max(left.real, 0)
        if overlap < 0.8 * min(width, right.real - left.real):
            continue
        side_offsets = sorted((abs(left.real), abs(right.real - width)))
        if may_be_disc and side_offsets[0] > 0.12 * width:
            continue  # a disc is centred above its plate, whereas an exit number is in a corner
        is_flush = side_offsets[1] < line_height / 2 and width > 6 * line_height
        max_gap = MAX_FLUSH_STACK_GAP if is_flush else _MAX_STACK_GAP
        if abs(left.imag + right.imag) / 2 < max_gap * line_height:
            return True
    return False


def _is_extension(larger: PanelRegion, region: PanelRegion) -> bool:
    """Whether a fill from beyond `region` has crossed a faint divider, and so includes `region`."""
    depth = compute_depths(larger.outline, region.outline).min()
    return larger.is_rectangular and abs(depth) < region.style.height / 2


def _get_side_lengths(box: np.ndarray) -> tuple[float, float]:
    top_left, top_right, _, bottom_left = box.tolist()
    return math.dist(top_left, top_right), math.dist(top_left, bottom_left)


def _sample_long_edges(box: np.ndarray) -> np.ndarray:
    """Background points of a line. Its ends are left out, as they often touch the border."""
    width, height = _get_side_lengths(box)
    along, across = (1, 3) if 1.5 * width >= height else (3, 1)
    return box[0] + _LINE_PROBES @ (box.take((along, across), axis=0) - box[0])


def _get_window(points: np.ndarray, margins: tuple[float, float], height: float) -> Window:
    xs, ys = points.T.tolist()
    dx, dy = margins[0] * height, margins[1] * height
    return int(min(xs) - dx), int(min(ys) - dy), int(max(xs) + dx), int(max(ys) + dy)


def _fit_region(
    pixels: np.ndarray,
    seeds: np.ndarray,
    style: TextStyle,
    window: Window,
    min_support: float = _MIN_SUPPORT,
    cells_per_line_height: int = _CELLS_PER_LINE_HEIGHT,
) -> PanelRegion | None:
    """The region of the colour `style.background` at `seeds`, or None if it is implausible."""
    step = style.get_step(cells_per_line_height)
    hull, support = fill_region(
        pixels, style.box, seeds, style.background, style.contrast, window, step
    )
    if support < min_support:
        return None
    outline = expand_polygon(fit_outline(hull), step / 2 + _BORDER_WIDTH * style.height)
    # The line may stand on an inset that a high tolerance has joined to the region.
    background = compute_median_colour(pixels, sample_perimeter(hull, -1.5 * step))
    region = PanelRegion(hull, outline, style._replace(background=background))
    area = region.area / style.height**2
    if support < _MIN_SUPPORT + _SUPPORT_PER_AREA * math.log(max(area / 20, 1)):
        return None
    is_plausible = region.is_rectangular or area < _MAX_IRREGULAR_AREA or support >= _HIGH_SUPPORT
    return region if is_plausible else None
