"""Compares the flood-fill MSER with thresholding and labelling at every level."""

import cv2
import numpy as np
import pytest

from road_text_detector.detection.regions.component_tree import MASKED_LEVEL
from road_text_detector.detection.regions.mser import (
    RegionLimits,
    allocate_levels,
    find_stable_regions,
)
from road_text_detector.nn.jit import BufferPool


def label_components(image, level):
    count, labels = cv2.connectedComponents((image <= level).astype(np.uint8), connectivity=4)
    return [frozenset(np.flatnonzero(labels == i).tolist()) for i in range(1, count)]


def find_regions_by_thresholding(image, limits):
    components_by_level = [label_components(image, level) for level in range(256)]

    def find_enclosing_component(region, level):
        return next(c for c in components_by_level[min(level, 255)] if min(region) in c)

    def find_largest_child(region, level):
        children = [c for c in components_by_level[level - 1] if c <= region] if level else []
        return max(children, key=lambda c: (len(c), -min(c)), default=None)

    pixel_sets = []
    for top in range(255):
        for region in components_by_level[top]:
            if (
                top < 254
                and find_largest_child(find_enclosing_component(region, top + 1), top + 1) == region
            ):
                continue
            branch, level = {}, top
            while region:
                branch[level], region, level = region, find_largest_child(region, level), level - 1
            variation = {
                t: (
                    len(find_enclosing_component(r, t + limits.delta))
                    - len(branch.get(t - limits.delta, ()))
                )
                / len(r)
                for t, r in branch.items()
            }
            minima = [
                (q, t, len(branch[t]))
                for t, q in variation.items()
                if q <= variation.get(t - 1, np.inf)
                and q < variation.get(t + 1, np.inf)
                and q <= limits.max_variation
                and limits.min_area <= len(branch[t]) <= limits.max_area
            ]
            pixel_sets += [
                sorted(branch[t])
                for q, t, area in minima
                if not any(
                    other[:2] < (q, t)
                    and abs(other[2] - area) <= limits.min_diversity * max(other[2], area)
                    for other in minima
                )
            ]
    return sorted(pixel_sets)


def find_regions_by_flood_fill(image, limits):
    levels = allocate_levels(image.shape, buffers := BufferPool())
    levels[:, 1:-1, 1:-1] = image
    regions = find_stable_regions(levels, range(image.shape[1]), MASKED_LEVEL, limits, buffers)
    pixel_sets = []
    for row in regions.rows:
        y, x = np.divmod(
            regions.order[row["start"] :][: row["area"]].astype(int), image.shape[1] + 2
        )
        box = x.min() - 1, y.min() - 1, np.ptp(x) + 1, np.ptp(y) + 1
        assert box == (row["left"], row["top"], row["width"], row["height"])
        pixel_sets.append(sorted(((y - 1) * image.shape[1] + x - 1).tolist()))
    return sorted(pixel_sets)


@pytest.mark.parametrize("seed", range(120))
def test_flood_fill_matches_thresholding(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 15, 2)
    palette = np.append(random.integers(0, 256, random.choice([1, 3, 10, 200])), [0, 255])
    image = random.choice(palette, shape).astype(np.uint8)
    if seed % 2:
        image = cv2.blur(image, (3, 3))
    limits = RegionLimits(
        delta=int(random.choice([1, 3, 10, 40])),
        min_area=int(random.integers(1, 6)),
        max_area=int(random.integers(10, 200)),
        max_variation=float(random.choice([0.53, 2.1, 1e9])),
        min_diversity=float(random.choice([0, 0.25, 0.75])),
    )
    assert find_regions_by_flood_fill(image, limits) == find_regions_by_thresholding(image, limits)


def test_nested_squares_give_two_regions():
    image = np.full((12, 12), 250, np.uint8)
    image[2:10, 2:10], image[5:7, 5:7] = 150, 20
    assert sorted(
        map(len, find_regions_by_flood_fill(image, RegionLimits(10, 1, 100, 1.0, 0.5)))
    ) == [4, 64]
