"""Rectified grey crops of lines, with their sharpness and the free space beyond their ends."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..results import TextLine
from .network_layout import (
    INPUT_HEIGHT,
    MARGIN_ACROSS,
    MARGIN_ALONG,
    STEP_WIDTH,
    pad_box,
    resample_box,
    resample_luma,
)

MAX_CLEARANCE = 1.75
"""In line heights: how far a crop extends beyond each end of its line."""
_MAX_ASPECT = 48
_MIN_BORDER_DISTANCE = 0.3
"""A line that ends within this many heights of the frame's border may continue beyond it."""
_MIN_INK_CONTRAST = 0.35
"""As a fraction of the text's contrast."""


@dataclass(frozen=True, eq=False)
class LineCrop:
    pixels: np.ndarray
    """Grey uint8: the recogniser's input, with `context_width` more columns at each end."""
    context_width: int
    width: float
    height: float
    """The line's length and height in frame pixels."""
    sharpness: float
    """The steepness of its strokes' edges, per line height. It grows with size and with focus."""
    border_distances: list[float]
    """From the line's two ends to the frame's border, in its heights. The crop is blank beyond."""
    is_in_ring: bool = False
    """Whether a red ring encloses the line, so that it is probably a speed limit."""

    @property
    def quality(self) -> float:
        """The weight of a reading of this crop."""
        return self.sharpness**3 * min(self.height, INPUT_HEIGHT) ** 0.5

    @property
    def aspect(self) -> float:
        return self.width / self.height

    @property
    def image(self) -> np.ndarray:
        return self.pixels[:, self.context_width : self.pixels.shape[1] - self.context_width]

    def measure_clearances(self) -> tuple[float, float]:
        """The plain ground before and after the line, in its heights, up to MAX_CLEARANCE."""
        row_count, width = self.pixels.shape
        line_height = row_count / (1 + 2 * MARGIN_ACROSS)
        end = round(self.context_width + MARGIN_ALONG * line_height)
        smooth = cv2.blur(self.pixels, (3, 3)).astype(np.int16)
        band = smooth[row_count * 3 // 10 : row_count * 3 // 4]
        low, high, _, _ = cv2.minMaxLoc(band[:, end : max(width - end, end + 1)])
        edge_rows = smooth[[row_count // 16, -1 - row_count // 16], end // 2 : width - end // 2]
        ground = np.sort(edge_rows, axis=None)[edge_rows.size // 2]
        has_ink = abs(band - ground).max(axis=0) > _MIN_INK_CONTRAST * (high - low)
        before, after = (
            np.append(columns, True).argmax() / line_height
            for columns in (has_ink[:end][::-1], has_ink[width - end :])
        )
        return min(float(before), self.border_distances[0]), min(
            float(after), self.border_distances[1]
        )


def extract_crop(
    image: np.ndarray, line: TextLine, is_in_ring: bool = False, row_count: int = INPUT_HEIGHT
) -> LineCrop:
    """The crop of `line` in a uint8 `image`. A vertical line is rotated by 90° to be horizontal."""
    box = np.roll(line.polygon, -1, axis=0) if line.is_vertical else line.polygon
    width, height = (max(side, 1) for side in line.size[:: -1 if line.is_vertical else 1])
    pixels_per_height = row_count / (1 + 2 * MARGIN_ACROSS)
    aspect = width / height + 2 * MARGIN_ALONG
    input_width = STEP_WIDTH * round(min(aspect, _MAX_ASPECT) * pixels_per_height / STEP_WIDTH)
    context_width = round((MAX_CLEARANCE - MARGIN_ALONG) * pixels_per_height)
    ends = np.array([box[0] + box[3], box[1] + box[2]]) / 2
    axis = int(line.is_vertical)
    distances = [ends[0, axis] / height, (image.shape[1 - axis] - ends[1, axis]) / height]
    box = pad_box(box, MARGIN_ALONG + context_width * aspect / input_width, MARGIN_ACROSS)
    size = input_width + 2 * context_width, row_count
    if line.polarity is None and not is_in_ring:
        pixels = _project_colours(convert_to_bgr(resample_box(image, box, size)), context_width)
    else:
        pixels = resample_luma(image, box, size)
    sharpness = _measure_sharpness(pixels[:, context_width:-context_width]) * pixels_per_height
    return LineCrop(
        pixels, context_width, width, height, sharpness, np.array(distances).tolist(), is_in_ring
    )


def _project_colours(pixels: np.ndarray, context_width: int) -> np.ndarray:
    """The first principal component of the colours, for text that may differ only in hue."""
    colours = pixels[:, context_width:-context_width].reshape(-1, 3).astype(np.float32)
    mean, axes = cv2.PCACompute(colours, np.empty(0), maxComponents=1)
    weights = axes[0] / abs(axes[0]).sum()
    return cv2.transform(pixels, np.append(weights, 128 - weights @ mean[0])[None])


def _measure_sharpness(pixels: np.ndarray) -> float:
    """The root mean square of the slope along the line, over the standard deviation.

    Slopes are multiplied with those some rows below, which cancels most of the noise.
    """
    band = pixels[len(pixels) // 5 : -(len(pixels) // 5)].astype(np.float32)
    slopes = band[:, 1:] - band[:, :-1]
    lag = len(pixels) // 6
    energy = float(np.vdot(slopes[lag:], slopes[:-lag])) / slopes[lag:].size
    return (max(energy, 1e-3) / (cv2.meanStdDev(band)[1].item() ** 2 + 1)) ** 0.5


def is_truncated(line: TextLine, frame_size: tuple[int, ...]) -> bool:
    """Whether the line crosses one border. One that spans the image is a deliberate tight crop."""
    height = line.size[0 if line.is_vertical else 1]
    before, after = line.polygon.min(axis=0), frame_size - line.polygon.max(axis=0)
    min_distances = np.array([_MIN_BORDER_DISTANCE * height, 0])[:: -1 if line.is_vertical else 1]
    return bool(((before < min_distances) != (after < min_distances)).any())
