"""Validation of image arrays, and their conversion to the pipeline's 8-bit opaque format."""

from __future__ import annotations

import cv2
import numpy as np

from .config import Roi
from .errors import InputError

MAX_PIXELS = 150_000_000
MAX_SIDE = 65_535

# Out-of-range pixels are sensor defects only within all of these limits.
_MAX_DEFECT_FRACTION = 0.05
_MAX_DEFECT_LINES = 6  # rows, and columns
_MAX_DEFECTS_PER_WINDOW = 36  # in 2x2 cells; the smallest detectable text has more pixels
_DEFECT_CELL_SIZE = 16

_ALPHA_ROW_STRIDE = 4  # less than the height of any detectable text
_SUFFICIENT_CONTRAST = 96  # grey levels


def check_size(width: int, height: int, name: str = "image") -> None:
    """Raise `InputError` if the size is zero or exceeds `MAX_PIXELS` or `MAX_SIDE`."""
    if width < 1 or height < 1:
        raise InputError(f"{name}: the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"{name}: {width}x{height} exceeds the limit of "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} pixels per side"
        )


def convert_to_8_bit(image: np.ndarray) -> np.ndarray:
    """Return `image` as uint8 of shape (height, width, 1, 3 or 4), possibly as a view.

    A uint16 image is scaled by its estimated bit depth. A BGRA image whose alpha varies is
    composited to BGR. A constant alpha channel, which cameras fill with 0 or 255, has no effect.
    """
    if not isinstance(image, np.ndarray):
        raise InputError(f"image: expected a NumPy array, got {type(image).__name__}")
    if image.dtype.kind != "u" or image.dtype.itemsize > 2:
        raise InputError(f"image: expected the type uint8 or uint16, got {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(
            f"image: expected the shape (height, width) or (height, width, 1, 3 or 4), "
            f"got {image.shape}"
        )
    check_size(image.shape[1], image.shape[0])
    image = np.asarray(image if image.ndim == 3 else image[..., None])
    alpha = image[..., 3] if has_transparency(image) else None
    if image.dtype.itemsize == 2:
        native = np.ascontiguousarray(image, np.uint16)
        scale = 2.0 ** (8 - _estimate_bit_depth(native))
        # The offset makes OpenCV's rounding a shift, which inverts both v * 256 and v * 257.
        image = np.atleast_3d(cv2.convertScaleAbs(native, alpha=scale, beta=scale / 2 - 0.5))
    return image if alpha is None else _composite_on_background(image, alpha)


def _estimate_bit_depth(image: np.ndarray) -> int:
    """Return the lowest of 8, 10, 12, 14 and 16 bits at which only sensor defects are clipped.

    `image` is contiguous uint16 of shape (height, width, channels). Alpha is excluded, since it
    is often 65535 beside 12-bit colour.
    """
    maximum = image.max(axis=0)[:, :3].max()
    sample = image.reshape(-1, image.shape[2])[::101, :3]
    for bit_depth in (8, 10, 12, 14):
        limit = 2**bit_depth - 1
        if maximum <= limit:
            return bit_depth
        # The sample rejects most bit depths without a pass over the whole image.
        if sample.size < 1000 or (sample > limit).mean() <= _MAX_DEFECT_FRACTION:
            in_range = cv2.inRange(image, (0, 0, 0, 0), (limit, limit, limit, 65535))
            if _is_defect_pattern(in_range == 0):
                return bit_depth
    return 16


def _is_defect_pattern(mask: np.ndarray) -> bool:
    """Whether `mask` marks only scattered pixels, small clusters, and a few rows or columns.

    A small bright sign in a dark frame also has few pixels, but they are concentrated.
    """
    if np.count_nonzero(mask) > _MAX_DEFECT_FRACTION * mask.size:
        return False
    height, width = mask.shape
    y, x = np.divmod(np.flatnonzero(mask), width)
    # A defective line of a Bayer mosaic may affect only every second pixel.
    defective_rows = np.bincount(y, minlength=height) > 0.4 * width
    defective_columns = np.bincount(x, minlength=width) > 0.4 * height
    if max(defective_rows.sum(), defective_columns.sum()) > _MAX_DEFECT_LINES:
        return False
    remaining = ~(defective_rows[y] | defective_columns[x])
    counts = np.zeros((height // _DEFECT_CELL_SIZE + 2, width // _DEFECT_CELL_SIZE + 2), int)
    np.add.at(counts, (y[remaining] // _DEFECT_CELL_SIZE, x[remaining] // _DEFECT_CELL_SIZE), 1)
    window_counts = counts[:-1, :-1] + counts[:-1, 1:] + counts[1:, :-1] + counts[1:, 1:]
    return bool(window_counts.max() <= _MAX_DEFECTS_PER_WINDOW)


def has_transparency(image: np.ndarray) -> bool:
    """Whether `image` is BGRA and its alpha varies, judged on every fourth row."""
    if image.shape[2:] != (4,):
        return False
    # Alpha is the most significant part of a little-endian pixel, and a packed scan is faster.
    rows = np.ascontiguousarray(image[::_ALPHA_ROW_STRIDE], f"<u{image.itemsize}")
    pixels, shift = rows.view(f"<u{4 * image.itemsize}"), 24 * image.itemsize
    return int(pixels.min()) >> shift != int(pixels.max()) >> shift


def _composite_on_background(image: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Blend the colour channels of a uint8 BGRA `image` over a contrasting grey background."""
    alpha = cv2.convertScaleAbs(np.ascontiguousarray(alpha, np.uint16), alpha=255 / alpha.max())
    level = _select_background_level(cv2.cvtColor(image, cv2.COLOR_BGRA2GRAY), alpha)
    weights = cv2.cvtColor(alpha, cv2.COLOR_GRAY2BGR)
    foreground = cv2.multiply(cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), weights, scale=1 / 255)
    return cv2.addWeighted(foreground, 1, weights, -level / 255, level)


def _select_background_level(grey: np.ndarray, alpha: np.ndarray) -> int:
    """Return the grey level that contrasts most with the visible pixels next to transparency.

    Contrast above `_SUFFICIENT_CONTRAST` only breaks ties, so the result is white for dark text,
    black for light text, and a middle grey where the image has both.
    """
    boundary = (alpha > 0) & (cv2.erode(alpha, np.ones((3, 3), np.uint8)) < 255)
    histogram = np.bincount(grey[boundary], alpha[boundary], minlength=256)
    contrast = np.abs(np.arange(256) - np.arange(256)[:, None])
    return int(((np.minimum(contrast, _SUFFICIENT_CONTRAST) + contrast / 100) @ histogram).argmax())


def convert_to_bgr(image: np.ndarray) -> np.ndarray:
    """Return a new uint8 BGR copy of any image that `convert_to_8_bit` accepts."""
    image = convert_to_8_bit(image)
    return np.repeat(image, 3, axis=2) if image.shape[2] == 1 else image[..., :3].copy()


def create_pixel_view(image: np.ndarray) -> np.ndarray:
    """`image` as the read-only `pixels` of shape (2, height, width, 3) that kernels take.

    Nothing is copied. The broadcast first axis makes every view non-contiguous, so that numba
    compiles one specialisation for all channel counts and memory layouts.
    """
    return np.broadcast_to(image[..., :3], (2, *image.shape[:2], 3))


def crop_to_roi(image: np.ndarray, roi: Roi) -> tuple[np.ndarray, tuple[int, int]]:
    """Return a view of `roi`, at least 1x1 pixels, and its (left, top) offset in `image`."""
    height, width = image.shape[:2]
    left, top = int(roi.left * width), int(roi.top * height)
    right, bottom = round(roi.right * width), round(roi.bottom * height)
    return image[top : max(bottom, top + 1), left : max(right, left + 1)], (left, top)


def add_background_border(image: np.ndarray) -> np.ndarray:
    """Return the uint8 `image` with a 1-pixel border in the colour of its background.

    The pixels are split at the mean intensity. Text is thin, so the background is the side with the
    widest area. It need not have more pixels than bold text.
    """
    intensities = image[..., :3].sum(axis=2, dtype=np.uint16)
    is_bright = intensities > intensities.mean()
    is_background = max(
        (mask for mask in (is_bright, ~is_bright) if mask.any()),
        key=lambda mask: cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3).max(),
    )
    bordered = np.empty((len(image) + 2, image.shape[1] + 2, image.shape[2]), np.uint8)
    bordered[:] = np.median(image[is_background], axis=0)
    bordered[1:-1, 1:-1] = image
    return bordered
