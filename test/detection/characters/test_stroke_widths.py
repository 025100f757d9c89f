import cv2
import numpy as np
import pytest

from road_text_detector.detection.characters.characterness import compute_stroke_cues
from road_text_detector.detection.characters.hsw import compute_hsw_features
from road_text_detector.detection.characters.stroke_widths import compute_stroke_widths
from road_text_detector.detection.regions.mser import (
    RegionLimits,
    allocate_levels,
    find_stable_regions,
)
from road_text_detector.nn.jit import BufferPool


def extract_region(mask):
    levels = allocate_levels(mask.shape, buffers := BufferPool())
    levels[:, 1:-1, 1:-1] = np.where(mask, 0, 255)
    limits = RegionLimits(10, 1, mask.size, 1.0, 0.5)
    regions = find_stable_regions(levels, range(mask.shape[1]), 255, limits, buffers)
    assert len(regions.rows) == 1
    return regions


def make_bar_mask(width, height):
    return np.pad(np.ones((height, width), np.uint8), 5)


@pytest.mark.parametrize("method", ["runs", "swt", "distance"])
@pytest.mark.parametrize("width", [1, 3, 4, 9])
def test_vertical_bar_stroke_width(method, width):
    widths = compute_stroke_widths(extract_region(make_bar_mask(width, 80)), method).widths
    assert np.median(widths) == pytest.approx(width, abs=0.5 if method == "distance" else 0)


@pytest.mark.parametrize(("method", "expected"), [("runs", 80), ("swt", 5), ("distance", 5.5)])
def test_horizontal_bar_stroke_width_by_method(method, expected):
    assert (
        np.median(compute_stroke_widths(extract_region(make_bar_mask(80, 5)), method).widths)
        == expected
    )


@pytest.mark.parametrize("method", ["swt", "distance"])
def test_ring_stroke_width_equals_its_thickness(method):
    y, x = np.mgrid[-50:51, -50:51]
    ring = (np.hypot(x, y) >= 32) & (np.hypot(x, y) < 40)
    assert np.median(compute_stroke_widths(extract_region(ring), method).widths) == pytest.approx(
        8, abs=1.2
    )


def test_hsw_features_of_l_shape():
    mask = np.zeros((12, 12), np.uint8)
    cv2.rectangle(mask, (1, 1), (2, 5), 1, -1)
    cv2.rectangle(mask, (1, 5), (10, 5), 1, -1)
    regions = extract_region(mask)
    strokes = compute_stroke_widths(regions, "runs")
    by_width, by_min = (
        compute_hsw_features(regions.rows, strokes, 5, n)[0] for n in ("width", "min")
    )
    assert by_width == pytest.approx([0.8, 0, 0, 0, 0.2, 10 / 5, 18 / 50])
    assert by_min[:5] == pytest.approx([0, 0.8, 0, 0, 0.2])


def test_characterness_cues_of_uniform_stroke():
    cues, width, skeleton = compute_stroke_cues(extract_region(make_bar_mask(5, 80)))
    assert np.exp(cues[0]) - 0.01 == pytest.approx([0, 0, 6 / 20], abs=1e-4)
    assert (width[0], skeleton[0]) == (5.5, 76)
