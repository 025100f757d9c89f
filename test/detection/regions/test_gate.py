"""Compares the vectorised gate with a definition in OpenCV and NumPy."""

import cv2
import numpy as np
import pytest

from road_text_detector import Config
from road_text_detector.detection.regions.gate import compute_gated_levels
from road_text_detector.detection.regions.gated import GatedRegionFinder
from road_text_detector.detection.regions.mser import allocate_levels
from road_text_detector.detection.regions.pyramid import build_pyramid
from road_text_detector.detection.regions.schedule import SearchPart, select_tiles
from road_text_detector.nn.jit import BufferPool


def compute_expected_levels(image, bright, threshold):
    square, values = np.ones((11, 11), np.uint8), ~image if bright else image
    background = cv2.morphologyEx(values, cv2.MORPH_CLOSE, square).astype(int)
    depth, max_depth = background - values, background - cv2.erode(values, square)
    illumination = 64 + (image.astype(int) if bright else background) // 2
    passes = depth > np.maximum(threshold * illumination // 128, 77 * max_depth // 256)
    exponent = np.log2(np.maximum(depth, 1)).astype(int)
    return np.where(passes, 31 - 4 * exponent - (4 * depth >> exponent) % 4, 255)


@pytest.mark.parametrize("seed", range(60))
def test_levels_match_the_definition_in_any_columns(seed):
    random, buffers = np.random.default_rng(seed), BufferPool()
    shape = random.integers(1, random.choice([8, 40, 140]), 2)
    image = cv2.blur(random.integers(0, 256, shape, np.uint8), (seed % 3 + 1,) * 2)
    left, right = sorted(random.choice(shape[1] + 1, 2, replace=False).tolist())
    columns = (left, right) if seed % 4 else (0, image.shape[1])
    bright, threshold = bool(random.integers(2)), int(random.integers(1, 33))
    pyramid = build_pyramid(image[..., None], False, buffers)
    levels = allocate_levels(image.shape, buffers)
    compute_gated_levels(
        *pyramid, (0, 0, bright), columns, (0.05, threshold, threshold, 3.0), levels
    )
    expected = compute_expected_levels(image[:, slice(*columns)].copy(), bright, threshold)
    assert (levels[:, 1:-1, 1:-1][..., slice(*columns)] == expected).all()


@pytest.mark.parametrize("part_count", range(1, 31))
def test_parts_cover_every_column_of_every_layer(part_count):
    buffers = BufferPool()
    pyramid = build_pyramid(np.zeros((720, 1283, 3), np.uint8), True, buffers)
    tiles = GatedRegionFinder(Config(), buffers).list_tiles(pyramid)
    parts = [select_tiles(tiles, SearchPart(i, part_count)) for i in range(part_count)]
    for tile in tiles:
        searched = {x for part in parts for t in part if t.layer == tile.layer for x in t.columns}
        assert searched == set(tile.columns)
    for part in parts:
        column_count = sum(len(tile.columns) for tile in part if tile.layer.octave == 0)
        assert column_count <= 1.5 * 2 * 1283 / part_count + 64


@pytest.mark.parametrize("has_local_threshold", [False, True])
def test_faint_strokes_beside_foliage_need_the_local_threshold(has_local_threshold):
    image, buffers = np.full((216, 512, 1), 150, np.uint8), BufferPool()
    image[:, :256] = np.random.default_rng(0).integers(0, 256, (216, 256, 1))
    stroke_lefts = [392, 404, 416]
    for left in stroke_lefts:
        image[70:90, left : left + 3] = 130
    pyramid, finder = build_pyramid(image, False, buffers), GatedRegionFinder(Config(), buffers)
    tile = finder.list_tiles(pyramid)[0]._replace(has_local_threshold=has_local_threshold)
    lefts = finder.find_regions(pyramid, tile).rows["left"]
    assert sorted(lefts[lefts > 300]) == (stroke_lefts if has_local_threshold else [])
