"""The `characterness` cues from a region's grey patch: Otsu overlap, entropy, HOG and PHOG."""

from __future__ import annotations

import numpy as np

from ...nn.jit import float32, helper, int64, kernel, uint32
from ..regions.bilinear import sample_ray
from ..regions.mser import unravel_pixel_index
from ..regions.pyramid import GREY, select_octave

OVERLAP, ENTROPY, FOREGROUND, BACKGROUND = range(4)
_SIDE, _MARGIN = 26, 0.15
_BIN_COUNT, _HOG_CELLS, _PHOG_DEPTH = 8, 3, 3
HOG_FEATURE_COUNT = _BIN_COUNT * _HOG_CELLS**2
PHOG_FEATURE_COUNT = _BIN_COUNT * sum(4**level for level in range(_PHOG_DEPTH))
_MAX_SAMPLE_COUNT = 256


@kernel
def extract_grey_patches(
    regions: np.ndarray, pixels: np.ndarray, planes: np.ndarray, bright: bool
) -> np.ndarray:
    """Return float32 (len(regions), 26, 26) patches of each REGION row's box and a margin.

    Values are grey levels in [0, 255], inverted if `bright`.
    """
    patches = np.empty((len(regions), _SIDE, _SIDE), float32)
    for i in range(len(regions)):
        region = regions[i]
        margin = 1 + _MARGIN * max(region.width, region.height)
        dx, dy = (region.width + 2 * margin) / _SIDE, (region.height + 2 * margin) / _SIDE
        x, y = region.left - margin + dx / 2, region.top - margin + dy / 2
        plane = planes[GREY, select_octave(planes, min(dx, dy))]
        for row in range(_SIDE):
            sample_ray(pixels, plane, x, y + row * dy, dx, 0.0, patches[i, row])
    return float32(255) - patches if bright else patches


@helper
def _compute_otsu_threshold(patch: np.ndarray) -> tuple[int, float, float]:
    """Return the threshold of maximum between-class variance, and the two class means."""
    histogram, total = np.zeros(256), 0.0
    for value in patch.ravel():
        histogram[uint32(value)] += 1
        total += uint32(value)
    max_variance, result, dark_count, dark_total = -1.0, (-1, 0.0, 0.0), 0.0, 0.0
    for level in range(255):
        dark_count += histogram[level]
        dark_total += level * histogram[level]
        if 0 < dark_count < patch.size:
            dark_mean = dark_total / dark_count
            bright_mean = (total - dark_total) / (patch.size - dark_count)
            variance = dark_count * (patch.size - dark_count) * (bright_mean - dark_mean) ** 2
            if variance >= max_variance:
                max_variance, result = variance, (level, dark_mean, bright_mean)
    return result


@kernel
def compute_otsu_cues(
    regions: np.ndarray, order: np.ndarray, image: np.ndarray, bright: bool, patches: np.ndarray
) -> np.ndarray:
    """Return float32 (len(regions), 4) with the columns OVERLAP to BACKGROUND.

    OVERLAP is the fraction of the region's pixels at or below its patch's Otsu threshold, and
    ENTROPY is that of their grey levels, in bits. FOREGROUND and BACKGROUND are the patch's class
    means. `image` is the full-size uint8 grey plane.
    """
    cues = np.zeros((len(regions), 4), float32)
    histogram = np.empty(256)
    for i in range(len(regions)):
        region = regions[i]
        threshold, cues[i, FOREGROUND], cues[i, BACKGROUND] = _compute_otsu_threshold(patches[i])
        sample_count, foreground_count = min(region.area, _MAX_SAMPLE_COUNT), 0
        histogram[:] = 0
        for k in range(sample_count):
            pixel = order[uint32(region.start + k * region.area // sample_count)]
            x, y = unravel_pixel_index(pixel, image.shape[1] + 2)
            grey = 255 - int64(image[y, x]) if bright else int64(image[y, x])
            if grey <= threshold:
                histogram[grey] += 1
                foreground_count += 1
        cues[i, OVERLAP] = foreground_count / sample_count
        for count in histogram:
            if count:
                cues[i, ENTROPY] -= count / foreground_count * np.log2(count / foreground_count)
    return cues


@kernel
def compute_gradient_histograms(patches: np.ndarray) -> np.ndarray:
    """Return a float32 row per patch: HOG on 3x3 cells, then PHOG on 1, 2x2 and 4x4 cells."""
    features = np.zeros((len(patches), HOG_FEATURE_COUNT + PHOG_FEATURE_COUNT), float32)
    inner_side = _SIDE - 2
    for i in range(len(patches)):
        patch, out, total = patches[i], features[i], 1e-3
        for y in range(inner_side):
            for x in range(inner_side):
                gx = patch[y + 1, x + 2] - patch[y + 1, x]
                gy = patch[y + 2, x + 1] - patch[y, x + 1]
                magnitude = np.sqrt(gx * gx + gy * gy)
                # Quantise to eight signed directions by comparisons, after a 22.5° rotation.
                u, v = 0.924 * gx - 0.383 * gy, 0.383 * gx + 0.924 * gy
                direction, first_column = 4 * (v < 0) + 2 * (u < 0) + (abs(u) < abs(v)), 0
                for cells in (_HOG_CELLS, 1, 2, 4):
                    cell = y * cells // inner_side * cells + x * cells // inner_side
                    out[first_column + cell * _BIN_COUNT + direction] += magnitude
                    first_column += cells * cells * _BIN_COUNT
                total += magnitude
        for k in range(len(out)):
            out[k] = np.sqrt(out[k] / total)
    return features
