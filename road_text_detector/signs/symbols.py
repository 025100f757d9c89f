"""Arrow candidates: the connected components on a region that are not inside a text line."""

from __future__ import annotations

import math

import numpy as np

from ..nn.jit import helper, int64, kernel, uint64
from .panels.colours import compute_luma, get_colour, get_nearest_colour, get_quantile
from .panels.outlines import expand_polygon
from .panels.regions import PanelRegion

PATCH_SIZE = 18
FEATURE_COUNT = PATCH_SIZE**2 + 1
"""A symbol's features are its patch, row by row, and the logarithm of its aspect ratio."""

_CELLS_PER_LINE_HEIGHT = 9
_FOREGROUND_FRACTION = 0.42
"""The least luma difference of a foreground cell from the background, relative to the contrast."""
_CONTRAST_QUANTILE = 0.985
_MIN_MINOR_MOMENT = 0.15
"""From this ratio of its light and dark third moments, a region has both, as with white insets."""
_BLOCK_SIZE = 8
"""The side, in cells, of the blocks over which the background's luma is constant."""
_MIN_SIZE = 0.55
"""The least length of a symbol's longer side, in line heights."""
_MIN_SIZE_PIXELS = 8
_MAX_STRETCH = 2.2
"""How much further a patch may magnify a symbol's shorter side, to resolve a long arrow's head."""
_LINE_END_LENGTH = 0.9
"""How far from a line's end, in line heights, an arrow inside its box may have its centre."""
_MAX_LETTER_GAP = 0.25
"""The largest gap between neighbouring letters, as a fraction of their height."""

# Cell labels. Components are numbered from 1.
_BACKGROUND, _UNLABELLED, _OUTSIDE = 0, -1, -2
# A cell's relation to the text lines.
_NO_TEXT, _LINE_END, _LINE_INTERIOR = range(3)
# Columns of the component table. Bounds are inclusive, in cells.
_LEFT, _TOP, _RIGHT, _BOTTOM, _PEAK_LUMA, _BORDER_CONTACTS = range(6)

Grid = tuple[int, int, int]
"""The pixel x and y of cell (0, 0), and the step between cells."""


def extract_symbols(
    pixels: np.ndarray, region: PanelRegion, line_boxes: np.ndarray, is_minor: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features of each symbol on `region`, whether it stands like a letter, and its box.

    `line_boxes` is float64 of shape (n, 4, 2). Patches are upright relative to the region.
    With `is_minor`, symbols have the less frequent polarity, if the region has both.
    """
    if region.hull is None:
        return np.empty((0, FEATURE_COUNT), np.float32), np.empty(0, bool), np.empty((0, 4))
    style = region.style
    step = style.get_step(_CELLS_PER_LINE_HEIGHT)
    (x0, y0), (x1, y1) = (region.outline if region.is_rectangular else style.box)[:2].tolist()
    tilt = math.atan2(y1 - y0, x1 - x0)
    if abs(tilt) > math.radians(30):  # a diamond, whose symbols are upright in the image
        tilt = 0.0
    return _extract_symbols(
        pixels,
        expand_polygon(region.hull, -0.5 * step),
        line_boxes,
        step,
        max(_MIN_SIZE * style.height, float(_MIN_SIZE_PIXELS)),
        tilt,
        is_minor,
    )


@kernel
def _extract_symbols(
    pixels: np.ndarray,
    hull: np.ndarray,
    line_boxes: np.ndarray,
    step: int,
    min_size: float,
    tilt: float,
    is_minor: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    min_x, min_y, max_x, max_y = _get_bounds(hull)
    left, top = max(int64(min_x), 0) - step, max(int64(min_y), 0) - step
    width = max((min(int64(max_x), pixels.shape[2] - 1) - left) // step + 2, 2)
    height = max((min(int64(max_y), pixels.shape[1] - 1) - top) // step + 2, 2)
    grid = left, top, step
    spans, lumas = np.zeros((height, 2), np.int64), np.empty((height, width), np.int16)
    for y in range(1, height - 1):
        spans[y, 0], spans[y, 1] = _get_row_span(hull, grid, y, width)
    polarity = _sample_lumas(pixels, grid, spans, lumas, is_minor)
    if not polarity:
        return np.empty((0, FEATURE_COUNT), np.float32), np.empty(0, np.bool_), np.empty((0, 4))
    backgrounds = _estimate_backgrounds(lumas, spans)
    labels = np.empty((height, width), np.int32)
    foreground_count = _threshold_cells(lumas, spans, backgrounds, labels)
    components = _label_components(lumas, labels, foreground_count)
    zones = np.zeros((height, width), np.uint8)
    for i in range(len(line_boxes)):
        _mark_line(line_boxes[i], grid, zones)

    selected, is_letter_like = (
        np.empty(len(components), np.int64),
        np.empty(len(components), np.bool_),
    )
    count = 0
    for label in range(1, len(components)):
        x0, y0, x1, y1 = _get_box(components, label)
        zone = zones[(y0 + y1) // 2, (x0 + x1) // 2]
        size = max(x1 - x0, y1 - y0) + 1
        is_border = components[label, _BORDER_CONTACTS] > size
        if zone == _LINE_INTERIOR or is_border or size * step < min_size:
            continue
        is_enclosed, has_neighbour = _inspect_neighbours(labels, components, label)
        if not is_enclosed:
            selected[count], is_letter_like[count] = label, zone == _LINE_END or has_neighbour
            count += 1
    features, boxes = np.empty((count, FEATURE_COUNT), np.float32), np.empty((count, 4))
    for i in range(count):
        x0, y0, x1, y1 = _get_box(components, selected[i])
        boxes[i, 0], boxes[i, 1] = left + x0 * step, top + y0 * step
        boxes[i, 2], boxes[i, 3] = left + (x1 + 1) * step, top + (y1 + 1) * step
        background = backgrounds[(y0 + y1) // 2 // _BLOCK_SIZE, (x0 + x1) // 2 // _BLOCK_SIZE]
        peak = max(components[selected[i], _PEAK_LUMA], background + 1)
        luma_range = polarity * background, polarity * peak
        _sample_patch(
            pixels, grid, luma_range, labels, (x0, y0, x1, y1), selected[i], tilt, features[i]
        )
    return features, is_letter_like[:count], boxes


@helper
def _get_bounds(polygon: np.ndarray) -> tuple[float, float, float, float]:
    min_x, min_y, max_x, max_y = np.inf, np.inf, -np.inf, -np.inf
    for i in range(len(polygon)):
        min_x, max_x = min(min_x, polygon[i, 0]), max(max_x, polygon[i, 0])
        min_y, max_y = min(min_y, polygon[i, 1]), max(max_y, polygon[i, 1])
    return min_x, min_y, max_x, max_y


@helper
def _get_box(components: np.ndarray, label: int) -> tuple[int, int, int, int]:
    row = components[label]
    return row[_LEFT], row[_TOP], row[_RIGHT], row[_BOTTOM]


@helper
def _get_row_span(polygon: np.ndarray, grid: Grid, row: int, width: int) -> tuple[int, int]:
    """The range of the cells of `row` inside `polygon`, without the first and last column."""
    left, top, step = grid
    y, min_x, max_x = top + row * step + 0.5, np.inf, -np.inf
    for i in range(len(polygon)):
        x0, y0, x1, y1 = polygon[i - 1, 0], polygon[i - 1, 1], polygon[i, 0], polygon[i, 1]
        if (y0 <= y) != (y1 <= y):
            x = (x0 + (x1 - x0) * (y - y0) / (y1 - y0) - left - 0.5) / step
            min_x, max_x = min(min_x, x), max(max_x, x)
    if min_x > max_x:
        return 0, 0
    return max(int64(min_x) + 1, 1), min(int64(max_x) + 1, width - 1)


@helper
def _sample_lumas(
    pixels: np.ndarray, grid: Grid, spans: np.ndarray, lumas: np.ndarray, is_minor: bool
) -> int:
    """Fill `lumas` inside `spans`, negated if the symbols are dark. Returns that sign, or 0.

    Luma alone is used, as video stores chroma at half the resolution.
    """
    left, top, step = grid
    histogram = np.zeros(256, np.int32)
    for y in range(len(spans)):
        for x in range(uint64(spans[y, 0]), uint64(spans[y, 1])):
            lumas[y, x] = compute_luma(get_colour(pixels, left + int64(x) * step, top + y * step))
        for x in range(spans[y, 0], spans[y, 1], 3):
            histogram[lumas[y, x]] += 1
    # Strokes are the minority, so they skew the histogram toward their own side.
    median, light, dark = get_quantile(histogram, 0.5), 0, 0
    for luma in range(256):
        light += histogram[luma] * max(luma - median, 0) ** 3
        dark += histogram[luma] * max(median - luma, 0) ** 3
    has_both = min(light, dark) > _MIN_MINOR_MOMENT * max(light, dark)
    if is_minor and not has_both:
        return 0
    polarity = 1 if (light >= dark) != is_minor else -1
    minimum = polarity * median if has_both else -255
    for y in range(len(spans)):
        for x in range(spans[y, 0], spans[y, 1]):
            lumas[y, x] = max(polarity * lumas[y, x], minimum)
    return polarity


@helper
def _estimate_backgrounds(lumas: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each block, the least mean among the 3×3 blocks around it. It follows uneven light."""
    rows, columns = lumas.shape[0] // _BLOCK_SIZE + 1, lumas.shape[1] // _BLOCK_SIZE + 1
    sums, counts = np.zeros((rows, columns), np.int64), np.zeros((rows, columns), np.int64)
    for y in range(len(spans)):
        x = spans[y, 0]
        while x < spans[y, 1]:
            stop, total = min((x // _BLOCK_SIZE + 1) * _BLOCK_SIZE, spans[y, 1]), 0
            for u in range(uint64(x), uint64(stop)):
                total += lumas[y, u]
            sums[y // _BLOCK_SIZE, x // _BLOCK_SIZE] += total
            counts[y // _BLOCK_SIZE, x // _BLOCK_SIZE] += stop - x
            x = stop
    backgrounds = np.empty((rows, columns), np.int64)
    for y in range(rows):
        for x in range(columns):
            least = 255.0
            for v in range(max(y - 1, 0), min(y + 2, rows)):
                for u in range(max(x - 1, 0), min(x + 2, columns)):
                    if counts[v, u] >= _BLOCK_SIZE:
                        least = min(least, sums[v, u] / counts[v, u])
            backgrounds[y, x] = least
    return backgrounds


@helper
def _threshold_cells(
    lumas: np.ndarray, spans: np.ndarray, backgrounds: np.ndarray, labels: np.ndarray
) -> int:
    """Initialise `labels`, whose outermost cells stay `_OUTSIDE`. Returns the foreground count."""
    histogram = np.zeros(256, np.int32)
    for y in range(1, len(spans), 2):
        for x in range(spans[y, 0], spans[y, 1], 2):
            difference = lumas[y, x] - backgrounds[y // _BLOCK_SIZE, x // _BLOCK_SIZE]
            histogram[min(max(difference, 0), 255)] += 1
    threshold = int64(_FOREGROUND_FRACTION * get_quantile(histogram, _CONTRAST_QUANTILE)) + 1
    count = 0
    for y in range(len(spans)):
        for x in range(labels.shape[1]):
            labels[y, x] = _OUTSIDE
        for x in range(uint64(spans[y, 0]), uint64(spans[y, 1])):
            background = backgrounds[y // _BLOCK_SIZE, x // uint64(_BLOCK_SIZE)]
            is_foreground = lumas[y, x] - background > threshold
            labels[y, x] = _UNLABELLED if is_foreground else _BACKGROUND
            count += is_foreground
    return count


@helper
def _label_components(lumas: np.ndarray, labels: np.ndarray, foreground_count: int) -> np.ndarray:
    """Number the 8-connected foreground components. Returns their table; row 0 is unused."""
    components = np.empty((foreground_count + 1, 6), np.int32)
    stack, label = np.empty((foreground_count, 2), np.int32), 0
    for seed_y in range(labels.shape[0]):
        for seed_x in range(labels.shape[1]):
            if labels[seed_y, seed_x] != _UNLABELLED:
                continue
            label += 1
            labels[seed_y, seed_x], stack[0, 0], stack[0, 1], size = label, seed_x, seed_y, 1
            min_x, max_x, max_y, peak, contact_count = seed_x, seed_x, seed_y, -255, 0
            while size:
                size -= 1
                x, y = stack[size, 0], stack[size, 1]
                min_x, max_x, max_y = min(min_x, x), max(max_x, x), max(max_y, y)
                peak = max(peak, lumas[y, x])
                for v in range(y - 1, y + 2):
                    for u in range(x - 1, x + 2):
                        contact_count += labels[v, u] == _OUTSIDE
                        if labels[v, u] == _UNLABELLED:
                            labels[v, u], stack[size, 0], stack[size, 1] = label, u, v
                            size += 1
            row = components[label]
            row[_LEFT], row[_TOP], row[_RIGHT], row[_BOTTOM] = min_x, seed_y, max_x, max_y
            row[_PEAK_LUMA], row[_BORDER_CONTACTS] = peak, contact_count
    return components[: label + 1]


@helper
def _mark_line(box: np.ndarray, grid: Grid, zones: np.ndarray) -> None:
    left, top, step = grid
    _, min_y, _, max_y = _get_bounds(box)
    line_height = np.hypot(box[3, 0] - box[0, 0], box[3, 1] - box[0, 1])
    dx, dy = box[1, 0] - box[0, 0], box[1, 1] - box[0, 1]
    length = max(np.hypot(dx, dy), 1e-9)
    for y in range(
        max(int64(min_y - top) // step, 0), min(int64(max_y - top) // step + 1, len(zones))
    ):
        start, stop = _get_row_span(box, grid, y, zones.shape[1])
        for x in range(start, stop):
            along = (
                (left + x * step - box[0, 0]) * dx + (top + y * step - box[0, 1]) * dy
            ) / length
            is_end = min(along, length - along) < _LINE_END_LENGTH * line_height
            zones[y, x] = max(zones[y, x], _LINE_END if is_end else _LINE_INTERIOR)


@helper
def _inspect_neighbours(
    labels: np.ndarray, components: np.ndarray, label: int
) -> tuple[bool, bool]:
    """Whether a ring or frame encloses component `label`, and whether a letter adjoins it."""
    x0, y0, x1, y1 = _get_box(components, label)
    height = y1 - y0 + 1
    enclosing_count, has_neighbour = 0, False
    for edge, direction in ((x0, -1), (x1, 1)):
        for y in (y0 + height // 4, y0 + height // 2, y1 - height // 4):
            gap = 0
            while gap < height and labels[y, edge + direction * (gap + 1)] == _BACKGROUND:
                gap += 1
            other = labels[y, edge + direction * (gap + 1)]
            if other > 0 and not components[other, _BORDER_CONTACTS]:
                u0, v0, u1, v1 = _get_box(components, other)
                enclosing_count += u0 < x0 and v0 < y0 and u1 > x1 and v1 > y1
                is_similar = 0.6 * height < v1 - v0 + 1 < 1.6 * height
                has_neighbour |= is_similar and gap <= _MAX_LETTER_GAP * height
    return enclosing_count >= 4, has_neighbour


@helper
def _sample_patch(
    pixels: np.ndarray,
    grid: Grid,
    luma_range: tuple[int, int],
    labels: np.ndarray,
    box: tuple[int, int, int, int],
    label: int,
    tilt: float,
    features: np.ndarray,
) -> None:
    """Write the features of component `label`, from the full-resolution frame."""
    left, top, step = grid
    x0, y0, x1, y1 = box
    cos, sin = np.cos(tilt), np.sin(tilt)
    min_u, min_v, max_u, max_v = np.inf, np.inf, -np.inf, -np.inf
    for y in range(y0, y1 + 1):
        for x in range(x0, x1 + 1):
            if labels[y, x] == label:
                u, v = x * cos + y * sin, y * cos - x * sin
                min_u, max_u = min(min_u, u), max(max_u, u)
                min_v, max_v = min(min_v, v), max(max_v, v)
    width, height = max_u - min_u + 2, max_v - min_v + 2
    features[-1] = np.log(width / height)
    width, height = max(width, height / _MAX_STRETCH), max(height, width / _MAX_STRETCH)
    background, peak = luma_range
    for i in range(PATCH_SIZE**2):
        total = 0.0
        for offset in (0.25, 0.75):
            u = (min_u + max_u) / 2 + ((i % PATCH_SIZE + offset) / PATCH_SIZE - 0.5) * width
            v = (min_v + max_v) / 2 + ((i // PATCH_SIZE + offset) / PATCH_SIZE - 0.5) * height
            cell_x, cell_y = u * cos - v * sin, u * sin + v * cos
            x, y = int64(cell_x), int64(cell_y)
            # Pixels count only next to the component's own cells, which masks its neighbours.
            if x0 - 1 <= x <= x1 and y0 - 1 <= y <= y1 and label in (
                labels[y, x], labels[y, x + 1], labels[y + 1, x], labels[y + 1, x + 1]
            ):  # fmt: skip
                pixel_x, pixel_y = left + cell_x * step + 0.5, top + cell_y * step + 0.5
                luma = compute_luma(get_nearest_colour(pixels, pixel_x, pixel_y))
                total += min(max((luma - background) / (peak - background) - 0.2, 0.0), 0.6)
        features[i] = total / 1.2
