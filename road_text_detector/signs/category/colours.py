"""Colour and texture statistics of a line's patches.

The convolutional branches see standardised patches, and learn mostly shape. These features hold
what they miss: the exact colours of text and background, and how far that background extends.
"""

from __future__ import annotations

import math

import numpy as np

from ...nn.jit import float32, helper, kernel
from .features import PATCH_SIZE, VIEW_COUNT

_PIXEL_COUNT = PATCH_SIZE * PATCH_SIZE
# Rows of view, top, bottom, left and right. The first region is the text itself.
_REGIONS = np.array(
    [
        (0, 9, 23, 5, 27), (0, 0, 32, 0, 32), (1, 8, 24, 4, 28), (1, 0, 12, 0, 32),
        (1, 20, 32, 0, 32), (2, 10, 22, 6, 26), (2, 0, 12, 0, 32), (2, 20, 32, 0, 32),
        (3, 0, 14, 0, 32), (3, 18, 32, 0, 32),
    ]
)  # fmt: skip
_REGION_MASKS = np.zeros((len(_REGIONS), PATCH_SIZE, PATCH_SIZE), np.float32)
for _mask, (_, _top, _bottom, _left, _right) in zip(_REGION_MASKS, _REGIONS, strict=True):
    _mask[_top:_bottom, _left:_right] = 1

# The planes computed for each view. The first three are the colour.
LUMA, RED_BLUE, GREEN_MAGENTA = range(3)
GRADIENT_X, GRADIENT_Y, IS_FLAT, ASYMMETRY, LIKE_BACKGROUND, LIKE_FOREGROUND = range(3, 9)
_PLANE_COUNT = 9

# The features of each region: BRIGHT and DARK start the mean colours of the pixels above and below
# the mean luma, DEVIATIONS the colour's standard deviations, MEANS the means of the other planes.
BRIGHT, DARK, DEVIATIONS, BRIGHT_FRACTION, BIMODALITY, MEANS = 0, 3, 6, 9, 10, 11
_REGION_FEATURE_COUNT = MEANS + _PLANE_COUNT - GRADIENT_X
COLOUR_FEATURE_COUNT = len(_REGIONS) * _REGION_FEATURE_COUNT + 6


def compute_colour_features(patches: np.ndarray) -> np.ndarray:
    """float32 of shape (count, COLOUR_FEATURE_COUNT) for the patches of `extract_patches`.

    The first six columns are the background and the foreground colour of the text.
    """
    pixels = patches.reshape(len(patches), VIEW_COUNT, 3 * _PIXEL_COUNT)
    return _compute_features(pixels, _REGIONS, _REGION_MASKS.reshape(len(_REGIONS), -1))


@kernel
def _compute_features(pixels: np.ndarray, regions: np.ndarray, masks: np.ndarray) -> np.ndarray:
    features = np.empty((len(pixels), COLOUR_FEATURE_COUNT), np.float32)
    planes = np.zeros((VIEW_COUNT, _PLANE_COUNT, _PIXEL_COUNT), np.float32)
    text = np.empty(_REGION_FEATURE_COUNT, np.float32)
    for line in range(len(pixels)):
        row = features[line]
        for view in range(VIEW_COUNT):
            _compute_planes(pixels[line, view], planes[view])
        # The background is the luma class of the text that is closer to the rows above and below.
        _summarize_region(planes[0], masks[0], text)
        luma = planes[0, LUMA].reshape(PATCH_SIZE, PATCH_SIZE)
        bright_votes = float32(0)
        for x in range(regions[0, 3], regions[0, 4]):
            for y in (regions[0, 1] - 2, regions[0, 2] + 1):
                bright_votes += 1 if 2 * luma[y, x] > text[BRIGHT] + text[DARK] else -1
        background, foreground = (BRIGHT, DARK) if bright_votes > 0 else (DARK, BRIGHT)
        for channel in range(3):
            row[channel], row[3 + channel] = text[background + channel], text[foreground + channel]
        tolerance = 0.3 * (text[BRIGHT] - text[DARK]) + 0.02
        for view in range(VIEW_COUNT):
            _compute_similarity(planes[view], row[:3], tolerance, LIKE_BACKGROUND)
            _compute_similarity(planes[view], row[3:], 1.5 * tolerance, LIKE_FOREGROUND)
        for index in range(len(regions)):
            start = 6 + index * _REGION_FEATURE_COUNT
            _summarize_region(planes[regions[index, 0]], masks[index], row[start:])
    return features


@helper
def _compute_planes(pixels: np.ndarray, planes: np.ndarray) -> None:
    """Fill the planes up to ASYMMETRY from the flattened BGR `pixels` of one patch."""
    luma = planes[LUMA]
    for i in range(_PIXEL_COUNT):
        blue, green = float32(pixels[3 * i]), float32(pixels[3 * i + 1])
        red = float32(pixels[3 * i + 2])
        total = blue + green + red
        gain = float32(3) / (total + float32(60))  # makes chroma independent of the exposure
        luma[i] = total * float32(1 / 765)
        planes[RED_BLUE, i] = (red - blue) * gain
        planes[GREEN_MAGENTA, i] = (green - (red + blue) * float32(0.5)) * gain
    for i in range(_PIXEL_COUNT - PATCH_SIZE):
        planes[GRADIENT_Y, i] = abs(luma[i + PATCH_SIZE] - luma[i])
    for i in range(_PIXEL_COUNT - 1):
        is_inside = float32((i + 1) % PATCH_SIZE != 0)
        planes[GRADIENT_X, i] = abs(luma[i + 1] - luma[i]) * is_inside
    for i in range(_PIXEL_COUNT):
        planes[IS_FLAT, i] = float32(planes[GRADIENT_X, i] + planes[GRADIENT_Y, i] < float32(0.012))
    for i in range(_PIXEL_COUNT):
        planes[ASYMMETRY, i] = abs(luma[i] - luma[i ^ (PATCH_SIZE - 1)])  # the mirrored column


@helper
def _compute_similarity(
    planes: np.ndarray, colour: np.ndarray, luma_tolerance: float, output_plane: int
) -> None:
    """Set `output_plane` to 1 where a pixel has `colour`, falling towards 0 with distance."""
    luma, red_blue, green_magenta = colour[LUMA], colour[RED_BLUE], colour[GREEN_MAGENTA]
    luma_gain, output = float32(1 / luma_tolerance), planes[output_plane]
    for i in range(_PIXEL_COUNT):
        a = (planes[LUMA, i] - luma) * luma_gain
        b = (planes[RED_BLUE, i] - red_blue) * float32(4)
        c = (planes[GREEN_MAGENTA, i] - green_magenta) * float32(6)
        distance = a * a + b * b + c * c
        output[i] = float32(1) / (float32(1) + distance * distance)


@helper
def _summarize_region(planes: np.ndarray, mask: np.ndarray, features: np.ndarray) -> None:
    """Write the _REGION_FEATURE_COUNT features of the pixels where `mask` is 1."""
    area, luma = _compute_dot_product(mask, mask), planes[LUMA]
    mean_luma = float32(_compute_dot_product(luma, mask) / area)
    for channel in range(3):
        plane = planes[channel]
        total = square_total = bright_total = bright_area = float32(0)
        for i in range(_PIXEL_COUNT):
            value, is_bright = plane[i] * mask[i], float32(luma[i] > mean_luma)
            total += value
            square_total += value * value
            bright_total += value * is_bright
            bright_area += mask[i] * is_bright
        # One pseudo-pixel of the mean colour keeps an empty class defined.
        mean = total / area
        features[BRIGHT + channel] = (bright_total + mean) / (bright_area + 1)
        features[DARK + channel] = (total - bright_total + mean) / (area - bright_area + 1)
        features[DEVIATIONS + channel] = math.sqrt(max(square_total / area - mean * mean, 0))
        features[BRIGHT_FRACTION] = bright_area / area
    contrast, fraction = features[DEVIATIONS + LUMA] + 0.015, features[BRIGHT_FRACTION]
    separation = (features[BRIGHT] - features[DARK]) / contrast
    features[BIMODALITY] = fraction * (1 - fraction) * separation * separation
    for plane_index in range(GRADIENT_X, _PLANE_COUNT):
        mean = _compute_dot_product(planes[plane_index], mask) / area
        is_difference = plane_index in (GRADIENT_X, GRADIENT_Y, ASYMMETRY)
        features[MEANS + plane_index - GRADIENT_X] = mean / contrast if is_difference else mean


@helper
def _compute_dot_product(first: np.ndarray, second: np.ndarray) -> float:
    total = float32(0)
    for i in range(_PIXEL_COUNT):
        total += first[i] * second[i]
    return total
