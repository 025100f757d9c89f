"""The search for the regions under a frame's lines, and their grouping into signs."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .outlines import compute_depths, compute_hull, fit_quadrilateral
from .regions import (
    MAX_FLUSH_STACK_GAP,
    PanelRegion,
    find_line_region,
    find_parent_region,
    find_stacked_regions,
    is_stacked,
)

_PREFERRED_ASPECT = 6
"""Lines near this aspect ratio go first. Longer ones may span two panels, shorter ones a shield."""
_MAX_REGIONS_PER_LINE = 12
"""Bounds the search through stacked regions, which may find a region again from other seeds."""
_BUCKET_SIZE = 128
"""The side of a bucket of the spatial hash, in pixels."""


class RegionGroup(NamedTuple):
    outline: np.ndarray
    regions: list[PanelRegion]


class _RegionSet:
    """A disjoint-set forest of regions, with a spatial hash that keeps insertion local."""

    def __init__(self) -> None:
        self._parents: dict[PanelRegion, PanelRegion] = {}
        self._buckets: defaultdict[tuple[int, int], list[PanelRegion]] = defaultdict(list)

    def add_region(self, region: PanelRegion) -> list[PanelRegion]:
        """Insert `region`, and join it to the regions of its sign. Returns the regions near it."""
        left, top, right, bottom = region.bounds
        margin = MAX_FLUSH_STACK_GAP * region.style.height
        nearby: dict[PanelRegion, None] = {}  # an ordered set
        for row in _get_bucket_range(top - margin, bottom + margin):
            for column in _get_bucket_range(left, right):
                nearby.update(dict.fromkeys(self._buckets[row, column]))
                self._buckets[row, column].append(region)
        neighbours = [x for x in nearby if x.bounds[0] < right and left < x.bounds[2]]
        self._parents[region] = region
        for other in neighbours:
            root = self._find_root(other)
            if root is not region and (is_stacked(region, other) or _is_nested(region, other)):
                self._parents[root] = region
        return neighbours

    def get_groups(self) -> list[list[PanelRegion]]:
        """The regions of each sign. Signs and regions are in descending order of region area."""
        groups = defaultdict(list)
        for region in sorted(self._parents, key=lambda region: -region.area):
            groups[self._find_root(region)].append(region)
        return list(groups.values())

    def _find_root(self, region: PanelRegion) -> PanelRegion:
        while self._parents[region] is not region:
            self._parents[region] = self._parents[self._parents[region]]
            region = self._parents[region]
        return region


def group_regions(pixels: np.ndarray, boxes: np.ndarray, centres: np.ndarray) -> list[RegionGroup]:
    """The signs under the lines `boxes`, largest first. A region serves every line on it."""
    region_set = _RegionSet()
    is_covered = np.zeros(len(boxes), bool)
    aspects = [math.dist(a, b) / max(math.dist(b, c), 1) for a, b, c, _ in boxes.tolist()]
    for index in sorted(range(len(boxes)), key=lambda i: abs(aspects[i] - _PREFERRED_ASPECT)):
        if is_covered[index] or not (region := find_line_region(pixels, boxes[index])):
            continue
        pending = [find_parent_region(pixels, region) or region]
        for _ in range(_MAX_REGIONS_PER_LINE):
            if not pending:
                break
            region = pending.pop()
            is_covered |= compute_depths(region.outline, centres) > 0
            pending += find_stacked_regions(pixels, region, region_set.add_region(region))
    return [RegionGroup(_merge_outlines(regions), regions) for regions in region_set.get_groups()]


def _get_bucket_range(low: float, high: float) -> range:
    return range(int(low // _BUCKET_SIZE), int(high // _BUCKET_SIZE) + 1)


def _is_nested(first: PanelRegion, second: PanelRegion) -> bool:
    """Whether the centre of the smaller region is inside the larger one."""
    smaller, larger = (first, second) if first.area < second.area else (second, first)
    left, top, right, bottom = smaller.bounds
    centre = np.array([[(left + right) / 2, (top + bottom) / 2]])
    return compute_depths(larger.outline, centre)[0] > 0


def _merge_outlines(regions: list[PanelRegion]) -> np.ndarray:
    if len(regions) == 1 or not regions[0].is_rectangular:
        return regions[0].outline
    return fit_quadrilateral(compute_hull(np.concatenate([region.outline for region in regions])))
