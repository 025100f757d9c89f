"""The black-hat gate, which selects the pixels of the component tree and assigns their levels.

A pixel's depth is its absolute difference from the image's closing (opening, for bright text). Its
level is that depth on a log scale, so a low-contrast letter spans as many levels as a high-contrast
one. Pixels of low depth are masked. Strokes of 11 pixels or wider have no depth, and are found at a
coarser octave.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...nn.intrinsics import (
    VECTOR_SIZE,
    ByteVector,
    add_bytes,
    and_bytes,
    broadcast_byte,
    count_leading_lanes,
    load_vector,
    multiply_high,
    multiply_low,
    select_greater,
    store_vector,
    subtract_bytes,
    xor_bytes,
)
from ...nn.jit import compile_without_refcounts, float32, inlined, int32, int64, kernel
from .component_tree import MASKED_LEVEL
from .morphology import RADIUS, RING_ROW_COUNT, dilate_vector, get_ring_offsets

LEVEL_COUNT = 32
"""Four levels for each halving of the depth, from 255 down to 1."""
_SAMPLE_STEP = 9
"""The depth threshold is estimated from every 9th pixel of every 9th row."""
_BLOCK_WIDTH, _BLOCK_HEIGHT = 2 * VECTOR_SIZE, 6 * _SAMPLE_STEP


class ThresholdSpec(NamedTuple):
    """Selects the depth threshold that `pass_fraction` of the pixels reach, within bounds."""

    pass_fraction: float
    min_depth: int
    max_depth: int
    local_factor: float = 255.0
    """A block's threshold is at most this multiple of its mean depth. Foliage raises the plane's
    threshold above the contrast of a sign in a shadow."""


class _Window(NamedTuple):
    """The columns of a plane that are treated as a whole image."""

    offset: int  # of the top left pixel in a Pyramid's `pixels`
    stride: int
    width: int
    height: int
    invert_mask: int  # 255 for bright text, else 0
    level_offset: int  # of the top left pixel in the bordered levels


@kernel
def compute_gated_levels(
    pixels: np.ndarray,
    planes: np.ndarray,
    layer: tuple[int, int, bool],
    columns: tuple[int, int],
    spec: tuple[float, int, int, float],
    levels: np.ndarray,
) -> None:
    """Write the level, or MASKED_LEVEL, of a layer's `columns` [left, right) to `levels`.

    `pixels` and `planes` are the fields of Pyramid, `layer` and `spec` those of Layer and of
    ThresholdSpec, and `levels` is from `allocate_levels`. Other columns of `levels` are undefined.
    It may have fewer rows than the plane.
    """
    (channel, octave, bright), (left, right) = layer, columns
    plane, (pass_fraction, min_depth, max_depth, local_factor) = planes[channel, octave], spec
    window = _Window(
        plane.offset + left, plane.width, right - left, levels.shape[1] - 2, 255 * bright,
        plane.width + 3 + left,
    )  # fmt: skip
    pitch = (window.width // VECTOR_SIZE + 3) * VECTOR_SIZE
    rings = np.zeros(3 * RING_ROW_COUNT * pitch, np.uint8)
    is_inside, row_depths = np.zeros(pitch, np.uint8), np.empty(pitch, np.uint8)
    for x in range(window.width):
        is_inside[VECTOR_SIZE + x] = 255
    histogram = np.zeros(max_depth + 1, np.int64)
    block_shape = window.height // _BLOCK_HEIGHT + 1, window.width // _BLOCK_WIDTH + 1
    block_sums = np.zeros((*block_shape, 2), np.float32)
    _compute_depths(pixels, window, is_inside, rings, row_depths, histogram, block_sums, levels)

    threshold, pass_count, sample_count = max_depth, histogram[max_depth], int64(0)
    for count in histogram:
        sample_count += count
    while threshold > min_depth and pass_count < pass_fraction * sample_count:
        threshold -= 1
        pass_count += histogram[threshold]
    thresholds = np.empty(block_shape, np.int64)
    for y in range(block_shape[0]):
        for x in range(block_shape[1]):
            total, count = block_sums[y, x, 0], block_sums[y, x, 1]
            local_threshold = (
                min_depth + int64(local_factor * total / count) if count else max_depth
            )
            thresholds[y, x] = min(local_threshold, threshold)
    _apply_threshold(pixels, window, is_inside, thresholds, levels)


@compile_without_refcounts
def _compute_depths(
    pixels: np.ndarray,
    window: _Window,
    is_inside: np.ndarray,
    rings: np.ndarray,
    row_depths: np.ndarray,
    histogram: np.ndarray,
    block_sums: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Write each pixel's depth to `levels[0]`, in one pass, and count a sample in `histogram`.

    A pixel with less than 0.3 of the depth of the darkest one near it is edge blur, and gets 0.
    Bright text is inverted. An erosion is the inverse of the dilation of the inverse. Each dilation
    lags its input by RADIUS rows and columns, so the inputs are read that far ahead.
    `is_inside[VECTOR_SIZE + x]` is 255 if column x is in the window, and otherwise 0.
    """
    offset, stride, width, height, invert_mask, level_offset = window
    zero = broadcast_byte(0)
    for y in range(-2 * RADIUS, height):
        offsets = get_ring_offsets(y, 3 * len(is_inside))
        far_row = offset + min(y + 2 * RADIUS, height - 1) * stride + 2 * RADIUS
        near_row = offset + min(max(y + RADIUS, 0), height - 1) * stride + RADIUS
        has_near_row, row = 255 * (0 <= y + RADIUS < height), offset + max(y, 0) * stride
        first_state = second_state = third_state = (zero, zero)
        for index in range(0, width + VECTOR_SIZE, VECTOR_SIZE):
            x = index - VECTOR_SIZE
            far = xor_bytes(load_vector(pixels, far_row + x), invert_mask)
            far = and_bytes(far, load_vector(is_inside, index + 2 * RADIUS))
            dilation, first_state = dilate_vector(far, first_state, rings, offsets, 3 * index)
            is_valid = and_bytes(load_vector(is_inside, index + RADIUS), has_near_row)
            inverse_background, second_state = dilate_vector(
                and_bytes(xor_bytes(dilation, 255), is_valid),
                second_state, rings, offsets, 3 * index + VECTOR_SIZE,
            )  # fmt: skip
            near = xor_bytes(load_vector(pixels, near_row + x), 255 - invert_mask)
            inverse_darkest, third_state = dilate_vector(
                and_bytes(near, is_valid), third_state, rings, offsets, 3 * index + 2 * VECTOR_SIZE
            )
            if min(x, y) >= 0:
                inverse = xor_bytes(load_vector(pixels, row + x), 255 - invert_mask)
                depth = subtract_bytes(inverse, inverse_background)
                blur_depth = multiply_high(subtract_bytes(inverse_darkest, inverse_background), 77)
                target = level_offset + y * (stride + 2) + x
                store_vector(levels, target, select_greater(depth, blur_depth, depth, 0))
                store_vector(row_depths, x, depth)
        if y >= 0 and y % _SAMPLE_STEP == 0:
            sums = block_sums[y // _BLOCK_HEIGHT]
            _count_depths(pixels[row : row + width], row_depths, invert_mask, histogram, sums)


@compile_without_refcounts
def _count_depths(
    pixels: np.ndarray,
    depths: np.ndarray,
    invert_mask: int,
    histogram: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Count a sample of one row's depths, scaled to mid grey. It inverts `_scale_threshold`.

    `sums` has the total and the number of each block's samples.
    """
    for x in range(0, len(pixels), _SAMPLE_STEP):
        brightness = pixels[x] + (depths[x] & (255 - invert_mask))
        scaled = float32(depths[x]) * float32(128) / float32(64 + (brightness >> 1))
        histogram[min(int32(scaled), len(histogram) - 1)] += 1
        sums[x // _BLOCK_WIDTH, 0] += scaled
        sums[x // _BLOCK_WIDTH, 1] += 1


@inlined
def _scale_threshold(threshold: int, brightness: ByteVector) -> ByteVector:
    """Return threshold * (64 + brightness / 2) / 128: contrast is proportional to illumination."""
    return multiply_high(add_bytes(multiply_high(brightness, 128), 64), 2 * threshold)


@inlined
def _quantise_depth(depth: ByteVector) -> ByteVector:
    """Return 31 - 4 * log2(depth), approximately.

    It normalises the leading bit to bit 7, and takes the next two bits as the fraction.
    """
    level = broadcast_byte(3)
    for step in range(3):
        shift = 4 >> step
        limit = 256 >> shift
        level = select_greater(limit, depth, add_bytes(level, 4 * shift), level)
        depth = select_greater(limit, depth, multiply_low(depth, 1 << shift), depth)
    return subtract_bytes(level, and_bytes(multiply_high(depth, 8), 3))


@compile_without_refcounts
def _apply_threshold(
    pixels: np.ndarray,
    window: _Window,
    is_inside: np.ndarray,
    thresholds: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Convert the depths in `levels[0]` to levels, in both copies."""
    offset, stride, width, height, invert_mask, level_offset = window
    for y in range(height):
        for x in range(0, width, VECTOR_SIZE):
            index = level_offset + y * (stride + 2) + x
            depth, pixel = load_vector(levels, index), load_vector(pixels, offset + y * stride + x)
            brightness = add_bytes(pixel, and_bytes(depth, 255 - invert_mask))
            threshold = thresholds[y // _BLOCK_HEIGHT, x // _BLOCK_WIDTH]
            min_depth, level = _scale_threshold(threshold, brightness), broadcast_byte(MASKED_LEVEL)
            if count_leading_lanes(min_depth, depth) < VECTOR_SIZE:
                level = select_greater(depth, min_depth, _quantise_depth(depth), level)
            # A row's last vector extends into the next row, whose depths must be preserved.
            is_valid = load_vector(is_inside, VECTOR_SIZE + x)
            store_vector(levels, index, select_greater(is_valid, 0, level, depth))
            store_vector(levels, index + levels.size // 2, level)
