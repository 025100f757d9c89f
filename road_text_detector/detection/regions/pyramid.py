"""The grey and hue image pyramids.

The loops are kernels because OpenCV's colour conversion and resizing start a thread pool.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...nn.jit import (
    BufferPool,
    compile_without_refcounts,
    helper,
    inlined,
    kernel,
    uint8,
    uint16,
    uint64,
)
from ..thread_pool import SERIAL, ThreadPool

GREY, HUE = 0, 1
"""The channels. Hue is 128 + (2R - G - B) / 4, and starts at octave 1, like JPEG chroma."""

PLANE = np.dtype(
    [("offset", np.int64), ("width", np.int64), ("height", np.int64), ("scale", np.int64)]
)
_MIN_SIDE = 8
_PADDING = 64


class Pyramid(NamedTuple):
    pixels: np.ndarray  # uint8: all planes, concatenated, and padded at both ends for vector loads
    planes: np.ndarray  # PLANE, indexed by channel and octave

    def get_plane(self, channel: int, octave: int) -> np.ndarray:
        offset, width, height, _ = self.planes[channel, octave].item()
        return self.pixels[offset : offset + width * height].reshape(height, width)


def build_pyramid(
    image: np.ndarray, with_hue: bool, buffers: BufferPool, thread_pool: ThreadPool = SERIAL
) -> Pyramid:
    """Build the pyramid of a uint8 image of shape (height, width, 1, 3 or 4), in `buffers`."""
    height, width, depth = image.shape
    planes, size = _compute_layout(height, width, with_hue and depth >= 3)
    pyramid = Pyramid(buffers.get_array("pyramid", (size,), np.uint8), planes)
    if depth == 1:
        pyramid.get_plane(GREY, 0)[:] = image[..., 0]
    else:
        if not image.flags.c_contiguous:
            packed = buffers.get_array("packed", image.shape, np.uint8)
            packed[:] = image
            image = packed
        rows = image.reshape(height, depth * width)
        rows.flags.writeable = False  # one compiled signature then covers read-only input too
        hue = pyramid.get_plane(HUE, 1) if len(planes) > HUE else np.empty((0, 0), np.uint8)
        grey, band = pyramid.get_plane(GREY, 0), -2 * (-height // (2 * thread_pool.thread_count))

        def split_band(y: int) -> None:
            _split_channels(rows[y : y + band], grey[y : y + band], hue[y // 2 : (y + band) // 2])

        thread_pool.map(split_band, range(0, height, band))
    _downsample_planes(*pyramid)
    return pyramid


@lru_cache(maxsize=16)
def _compute_layout(height: int, width: int, with_hue: bool) -> tuple[np.ndarray, int]:
    """Return the `planes` of a Pyramid, and the size of its `pixels`."""
    octave_count = max(1, (min(height, width) // _MIN_SIDE).bit_length())
    channel_count = 2 if with_hue and octave_count > 1 else 1
    planes, size = np.empty((channel_count, octave_count), PLANE), _PADDING
    for channel in range(channel_count):
        for octave in range(channel, octave_count):
            planes[channel, octave] = (size, width >> octave, height >> octave, 1 << octave)
            size += (width >> octave) * (height >> octave)
    if channel_count > 1:
        planes[HUE, 0] = planes[HUE, 1]
    return planes, size + _PADDING


@kernel
def _split_channels(rows: np.ndarray, grey: np.ndarray, hue: np.ndarray) -> None:
    """Convert interleaved BGR or BGRA `rows`, of shape (height, depth * width), to planes.

    `grey` has the shape (height, width), and `hue` half of that, or (0, 0). All are uint8.
    """
    hue_rows = np.empty((2, grey.shape[1]), uint8)
    for y in range(len(grey)):
        # The loop vectorises only if its step is a constant.
        if rows.shape[1] == 3 * grey.shape[1]:
            _split_row(rows[y], uint64(3), grey[y], hue_rows[y & 1])
        else:
            _split_row(rows[y], uint64(4), grey[y], hue_rows[y & 1])
        if y & 1 and y // 2 < len(hue):
            _downsample_rows(hue_rows[0], hue_rows[1], hue[y // 2])


@inlined
def _split_row(source: np.ndarray, depth: uint64, grey: np.ndarray, hue: np.ndarray) -> None:
    for x in range(uint64(len(grey))):
        index = depth * x
        blue, green, red = source[index], source[index + uint64(1)], source[index + uint64(2)]
        # Without the inner casts, numba would work in 64-bit lanes.
        weighted = uint16(29 * blue) + uint16(150 * green) + uint16(77 * red)
        grey[x] = uint16(weighted + 128) >> 8
        hue[x] = uint16(512 + 2 * red - green - blue) >> 2


@kernel
def _downsample_planes(pixels: np.ndarray, planes: np.ndarray) -> None:
    """Fill each plane after a channel's first with the 2x2 box average of the previous one."""
    for channel in range(len(planes)):
        for octave in range(channel + 1, planes.shape[1]):
            source, target = planes[channel, octave - 1], planes[channel, octave]
            for y in range(target.height):
                upper, row = source.offset + 2 * y * source.width, target.offset + y * target.width
                _downsample_rows(
                    pixels[upper:], pixels[upper + source.width :], pixels[row : row + target.width]
                )


@compile_without_refcounts
def _downsample_rows(upper: np.ndarray, lower: np.ndarray, downsampled: np.ndarray) -> None:
    for x in range(len(downsampled)):
        downsampled[x] = (
            uint16(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
        )


@helper
def select_octave(planes: np.ndarray, step: float) -> int:
    """Return the coarsest octave that resolves samples `step` frame pixels apart."""
    octave = 0
    while octave + 1 < planes.shape[1] and 1.5 * (1 << octave) <= 0.85 * step:
        octave += 1
    return octave
