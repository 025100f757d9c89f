"""Sharpness, clearances, and the average of a track's crops."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from road_text_detector.tracking.lines.averaging import CropBuffer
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


def test_average_of_shifted_noisy_crops_is_closer_to_the_truth():
    image, line = render_line("Nordhafen", 0.3)
    image, random, buffer = image // 4 + 100, np.random.default_rng(0), CropBuffer()
    polygons = [line.polygon + np.float32(random.uniform(-1.2, 1.2, 2)) for _ in range(6)]
    lines = [replace(line, polygon=polygon) for polygon in polygons]
    crops = [extract_crop(add_noise(image, 12, random), x) for x in lines]
    buffer.add_crops(crops)
    best = max(range(6), key=lambda index: crops[index].quality)
    truth = extract_crop(image, lines[best]).image.astype(float)
    errors = [np.std(crop.image - truth) for crop in (buffer.compute_average(), crops[best])]
    assert errors[0] < 0.65 * errors[1]


def test_crops_of_different_texts_are_not_averaged():
    buffer = CropBuffer()
    buffer.add_crops(extract_crop(*render_line(text)) for text in ("LANE CLOSED", "ROAD CLEAR"))
    assert buffer.compute_average() is None
