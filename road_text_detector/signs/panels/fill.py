"""A flood fill at rising colour tolerances, which returns the best-supported convex outline."""

from __future__ import annotations

import numpy as np

from ...nn.jit import helper, int64, kernel
from .colours import Colour, compute_distance, get_colour, get_nearest_colour
from .outlines import compute_depth

_TOLERANCES = (0.1, 0.17, 0.26, 0.38, 0.52, 0.7, 0.95)
"""The colour tolerance of each fill level, as a fraction of the text's contrast."""
_LEVEL_COUNT = len(_TOLERANCES)
_SUFFICIENT_SUPPORT = (np.inf, np.inf, np.inf, 0.97, 0.93, 0.9, 0.9)
"""For each level, the support at which it is skipped. High levels serve unevenly lit panels."""
_MIN_MIDPOINT_STEP = 4
"""From this step on, the pixel between two cells is tested too, so that a thin border holds."""
_EDGE_SAMPLE_COUNT = 48
_FULL_EDGE_STEP = 0.2
"""The colour step, as a fraction of the contrast, at which an edge sample has full support."""
_FRAME_BORDER_SUPPORT = 0.55
"""The support of a sample on the frame's border, which may crop a panel but also bounds the sky."""
_MIN_SEED_FRACTION = 0.75
_AREA_WEIGHT = 0.15
"""The support that an outline may lose for each factor of e that it gains in area."""

# Cell states. A queued cell keeps its state, so that it is queued only once.
_UNVISITED, _QUEUED, _FILLED, _OUTSIDE_FRAME, _OUTSIDE_WINDOW = range(5)

Window = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels. It may extend past the frame."""


@kernel
def fill_region(
    pixels: np.ndarray,
    box: np.ndarray,
    seeds: np.ndarray,
    colour: Colour,
    contrast: int,
    window: Window,
    step: int,
) -> tuple[np.ndarray, float]:
    """The convex hull of the region of `colour` that is 4-connected to `seeds`, and its support.

    The frame is sampled on demand, every `step` pixels, so the cost follows the region's area. The
    regions of successive tolerances are nested, and each cell is read once. A region that reaches
    the edge of `window` has leaked, and ends the search. The support, from 0 to 1, is the fraction
    of the hull's perimeter that is a colour edge of the region; it is 0 if every level leaked.
    Text may touch the border, so the perimeter inside the line's `box` is not counted.
    """
    frame_height, frame_width = pixels.shape[1], pixels.shape[2]
    left, top = max(window[0], 0) - step, max(window[1], 0) - step
    width = max((min(window[2], frame_width) - 1 - left) // step + 2, 2)
    height = max((min(window[3], frame_height) - 1 - top) // step + 2, 2)
    states = np.zeros((height, width), np.uint8)
    for x in range(width):
        states[0, x] = _OUTSIDE_WINDOW if window[1] > 0 else _OUTSIDE_FRAME
        states[-1, x] = _OUTSIDE_WINDOW if window[3] < frame_height else _OUTSIDE_FRAME
    row_extents = np.empty((height, 2), np.int64)
    for y in range(height):
        states[y, 0] = _OUTSIDE_WINDOW if window[0] > 0 else _OUTSIDE_FRAME
        states[y, -1] = _OUTSIDE_WINDOW if window[2] < frame_width else _OUTSIDE_FRAME
        row_extents[y, 0], row_extents[y, 1] = width, -1
    levels = np.zeros(1024, np.uint8)  # for each distance, the first level that accepts it
    for tolerance in _TOLERANCES:
        for distance in range(int64(tolerance * contrast) + 2, len(levels)):
            levels[distance] += 1

    # One stack for each level, as a linked list of cells packed as y << 16 | x. 0 ends a list.
    heads, links = np.zeros(_LEVEL_COUNT + 1, np.int64), np.empty((height, width), np.uint32)
    for i in range(len(seeds)):
        x, y = int64((seeds[i, 0] - left) / step + 0.5), int64((seeds[i, 1] - top) / step + 0.5)
        if 0 <= x < width and 0 <= y < height and states[y, x] == _UNVISITED:
            sample = get_colour(pixels, left + x * step, top + y * step)
            level = int64(levels[compute_distance(sample, colour)])
            if level <= 1:
                states[y, x], links[y, x], heads[level] = _QUEUED, heads[level], y << 16 | x
    best_hull, best_support, best_score = np.empty((0, 2)), 0.0, -np.inf
    for level in range(_LEVEL_COUNT):
        if best_support >= _SUFFICIENT_SUPPORT[level]:
            break
        while heads[level]:
            y, x = heads[level] >> 16, heads[level] & 0xFFFF
            states[y, x], heads[level] = _FILLED, links[y, x]
            row_extents[y, 0] = min(row_extents[y, 0], x)
            row_extents[y, 1] = max(row_extents[y, 1], x)
            for u, v in ((x, y - 1), (x, y + 1), (x - 1, y), (x + 1, y)):
                if states[v, u] == _UNVISITED:
                    sample = get_colour(pixels, left + u * step, top + v * step)
                    distance = compute_distance(sample, colour)
                    if step >= _MIN_MIDPOINT_STEP:
                        sample = get_colour(
                            pixels, left + (x + u) * step // 2, top + (y + v) * step // 2
                        )
                        distance = max(distance, compute_distance(sample, colour))
                    stack = max(int64(levels[distance]), level)
                    states[v, u], links[v, u], heads[stack] = _QUEUED, heads[stack], v << 16 | u
                elif states[v, u] == _OUTSIDE_WINDOW:
                    return best_hull, best_support
        hull = _compute_hull(row_extents)
        area = _compute_area(hull)
        if area > 0:
            support = _measure_support(pixels, box, states, hull, (left, top), step, contrast)
            support *= _measure_seed_coverage(hull, seeds, (left, top), step)
            score = support + _AREA_WEIGHT * np.log(area)
            if score > best_score:
                for i in range(len(hull)):
                    hull[i, 0] = left + hull[i, 0] * step + 0.5
                    hull[i, 1] = top + hull[i, 1] * step + 0.5
                best_hull, best_support, best_score = hull, support, score
    return best_hull, best_support


@helper
def _compute_area(polygon: np.ndarray) -> float:
    """The area of a clockwise polygon."""
    area = 0.0
    for i in range(len(polygon)):
        area += polygon[i - 1, 0] * polygon[i, 1] - polygon[i, 0] * polygon[i - 1, 1]
    return area / 2


@helper
def _compute_hull(row_extents: np.ndarray) -> np.ndarray:
    """The clockwise hull of each row's first and last cell: down the right, then up the left."""
    height = len(row_extents)
    hull = np.empty((2 * height, 2))
    count = 0
    for i in range(2 * height):
        y = i if i < height else 2 * height - 1 - i
        if row_extents[y, 1] >= 0:
            x = row_extents[y, 1 if i < height else 0]
            while count >= 2:
                dx, dy = x - hull[count - 2, 0], y - hull[count - 2, 1]
                if dy * (x - hull[count - 1, 0]) < dx * (y - hull[count - 1, 1]):
                    break
                count -= 1
            hull[count, 0], hull[count, 1] = x, y
            count += 1
    if count > 1 and hull[0, 0] == hull[count - 1, 0] and hull[0, 1] == hull[count - 1, 1]:
        count -= 1
    return hull[:count]


@helper
def _measure_seed_coverage(
    hull: np.ndarray, seeds: np.ndarray, origin: tuple[int, int], step: int
) -> float:
    """A factor below 1 for a partial fill, whose `hull` leaves many of the `seeds` outside."""
    inside_count = count = 0
    for i in range(0, len(seeds), 3):
        x, y = (seeds[i, 0] - origin[0]) / step, (seeds[i, 1] - origin[1]) / step
        inside_count += compute_depth(hull, x, y) > -2
        count += 1
    return min(inside_count / (_MIN_SEED_FRACTION * count), 1.0)


@helper
def _measure_support(
    pixels: np.ndarray,
    box: np.ndarray,
    states: np.ndarray,
    hull: np.ndarray,
    origin: tuple[int, int],
    step: int,
    contrast: int,
) -> float:
    """The mean strength of the colour edge between the filled cells and the outside of `hull`."""
    perimeter = 0.0
    for i in range(len(hull)):
        perimeter += np.hypot(hull[i, 0] - hull[i - 1, 0], hull[i, 1] - hull[i - 1, 1])
    spacing = perimeter / _EDGE_SAMPLE_COUNT
    position, total, count = spacing / 2, 0.0, 0
    for i in range(len(hull)):
        dx, dy = hull[i, 0] - hull[i - 1, 0], hull[i, 1] - hull[i - 1, 1]
        length = np.hypot(dx, dy)
        while position < length:
            point = hull[i - 1, 0] + dx * position / length, hull[i - 1, 1] + dy * position / length
            normal = dy / length, -dx / length
            x, y = origin[0] + point[0] * step + 0.5, origin[1] + point[1] * step + 0.5
            if compute_depth(box, x, y) < -step:
                total += _measure_edge(pixels, states, point, normal, origin, step, contrast)
                count += 1
            position += spacing
        position -= length
    return total / max(count, _EDGE_SAMPLE_COUNT // 2)


@helper
def _measure_edge(
    pixels: np.ndarray,
    states: np.ndarray,
    point: tuple[float, float],
    normal: tuple[float, float],
    origin: tuple[int, int],
    step: int,
    contrast: int,
) -> float:
    """The support of one hull `point`, in cells, with the outward `normal`."""
    height, width = states.shape
    for depth in range(1, 4):
        x = min(max(int64(point[0] - depth * normal[0] + 0.5), 0), width - 1)
        y = min(max(int64(point[1] - depth * normal[1] + 0.5), 0), height - 1)
        if states[y, x] == _FILLED:
            inside = get_colour(pixels, origin[0] + x * step, origin[1] + y * step)
            largest = 0
            for half_steps in range(1, 6):
                u = origin[0] + (point[0] + half_steps / 2 * normal[0]) * step + 0.5
                v = origin[1] + (point[1] + half_steps / 2 * normal[1]) * step + 0.5
                if not (0 <= u < pixels.shape[2] and 0 <= v < pixels.shape[1]):
                    return max(
                        min(largest / (_FULL_EDGE_STEP * contrast), 1), _FRAME_BORDER_SUPPORT
                    )
                largest = max(largest, compute_distance(get_nearest_colour(pixels, u, v), inside))
            return min(largest / (_FULL_EDGE_STEP * contrast), 1.0)
    return 0.0
