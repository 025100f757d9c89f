"""The sharpness and the clearances of a crop."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.reading import render_line

from road_text_detector.recognition.crops import extract_crop


def add_noise(image, sigma, random):
    return (image + random.normal(0, sigma, (*image.shape[:2], 1))).clip(0, 255).astype(np.uint8)


def test_small_sharp_view_outweighs_a_large_blurred_or_noisy_one():
    sharp = extract_crop(*render_line("Nordhafen", 0.25))
    image, line = render_line("Nordhafen", 0.6)
    noisy = add_noise(image // 8 + 100, 30, np.random.default_rng(0))
    for degraded in (cv2.GaussianBlur(image, (0, 0), 3), noisy):
        assert (
            extract_crop(degraded, line).quality < sharp.quality < extract_crop(image, line).quality
        )


def test_clearance_ends_at_the_next_word_and_at_the_border():
    image, line = render_line("NO ENTRY")
    assert min(extract_crop(image, line).measure_clearances()) > 1.5
    polygon = line.polygon.copy()
    polygon[[0, 3], 0] = polygon[1, 0] - render_line("ENTRY")[1].size[0]
    cut_image = image[:, : int(polygon[1, 0] + 0.8 * line.size[1])]
    before, after = extract_crop(cut_image, replace(line, polygon=polygon)).measure_clearances()
    assert 0.15 < before < 0.8 and after == pytest.approx(0.8, abs=0.1)
