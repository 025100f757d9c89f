"""Assignment of one frame's detections to tracks. Points and vectors are complex: x + yj."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ...detection.box_grid import build_box_grid, find_intersecting_boxes
from ...detection.stream.appearance import DESCRIPTOR_LENGTH
from ...nn.jit import float32, helper, int64, kernel

TRACK = np.dtype(
    [
        ("id", np.int64),
        ("centre", np.complex128),  # at the latest detection, in pixels
        ("velocity", np.complex128),  # pixels per frame interval
        ("direction", np.complex128),  # unit vector along the line
        ("length", np.float64),
        ("height", np.float64),
        ("hit_count", np.int64),  # frames with a detection
        ("miss_count", np.int64),  # processed frames since the latest detection
        ("elapsed", np.int64),  # frame intervals since the latest detection
        ("descriptor", np.float32, (DESCRIPTOR_LENGTH,)),  # all zero if unknown
    ]
)
_MAX_COST = 1.6
_MAX_LOG_GROWTH = 0.7
_MAX_CAMERA_SHIFTS = 12
_MIN_SHIFT_COST = 0.3
_MAX_OUTWARD_HEIGHTS = 8
_MAX_NEAR_COUNT = 24
"""The nearest detections with which a track is compared. A page has hundreds within reach."""
_MAX_PIECE_FRACTION, _PIECE_COST = 0.7, 1.2
_SAME_CORRELATION = 0.7
_MIN_GROWTH = 1.12
"""A smaller ratio of heights is within the noise of the boxes."""


def associate_detections(
    tracks: np.ndarray, detections: np.ndarray, frame_size: tuple[int, int], gate_scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the matched `tracks`, and those of their `detections`. Both are TRACK rows.

    `gate_scale` widens the gates, for frame rates at which motion is less predictable.
    """
    motion = complex(*frame_size) / 2, float(gate_scale)
    rows, columns, costs, has_conflict = _list_candidates(tracks, detections, *motion)
    if not has_conflict:
        return rows, columns
    # Each track has an extra column, which leaves it unmatched. The solver needs positive weights.
    indices = np.arange(len(tracks))
    weights = np.concatenate([costs, np.full(len(tracks), _MAX_COST)]) + 1
    edges = np.concatenate([rows, indices]), np.concatenate([columns, indices + len(detections)])
    rows, columns = min_weight_full_bipartite_matching(csr_matrix((weights, edges)))
    is_match = columns < len(detections)
    return rows[is_match].astype(np.int64), columns[is_match].astype(np.int64)


@kernel
def _list_candidates(
    tracks: np.ndarray, detections: np.ndarray, image_centre: complex, gate_scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """The track indices, detection indices and costs of the pairs below `_MAX_COST`.

    The last result is whether two of the pairs share a track or a detection.
    """
    rows, columns = _find_near_pairs(tracks, detections, image_centre, gate_scale)
    best_shift = _estimate_camera_shift(tracks, detections, rows, columns, image_centre, gate_scale)
    costs, is_used = np.empty(len(rows)), np.zeros(len(detections), np.bool_)
    count, has_conflict = 0, False
    for pair in range(len(rows)):
        i, j, cost = rows[pair], columns[pair], _MAX_COST
        for shift, penalty in ((best_shift, 0.0), (0j, 0.3)):
            shifted_cost = _compute_cost(tracks[i], detections[j], image_centre, gate_scale, shift)
            cost = min(cost, shifted_cost + penalty)
        piece_cost = _compute_piece_cost(tracks[i], detections[j])
        if piece_cost < _MAX_COST:
            cost = piece_cost
        if cost < _MAX_COST:
            has_conflict |= is_used[j] or (count > 0 and rows[count - 1] == i)
            rows[count], columns[count], costs[count], is_used[j] = i, j, cost, True
            count += 1
    return rows[:count], columns[:count], costs[:count], has_conflict


@helper
def _find_near_pairs(
    tracks: np.ndarray, detections: np.ndarray, image_centre: complex, gate_scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each track and of the detections within its reach, ordered by track."""
    boxes, neighbours = np.empty((len(detections), 4)), np.empty(len(detections), np.int64)
    for j in range(len(detections)):
        centre, extent = detections[j].centre, detections[j].length * detections[j].direction
        boxes[j, 0], boxes[j, 2] = centre.real - abs(extent.real), centre.real + abs(extent.real)
        boxes[j, 1], boxes[j, 3] = centre.imag - abs(extent.imag), centre.imag + abs(extent.imag)
    grid, distances, count = build_box_grid(boxes), np.empty(_MAX_NEAR_COUNT), 0
    rows, columns = np.empty((2, len(tracks) * _MAX_NEAR_COUNT), np.int64)
    for i in range(len(tracks)):
        track, near_count = tracks[i], int64(0)
        reach = 4 * _get_gate_radius(track, gate_scale)
        # A line that grows moves further than predicted: see `_compute_residual`.
        outward = min(abs(track.centre - image_centre), _MAX_OUTWARD_HEIGHTS * track.height)
        extent, centre = track.length * track.direction / 2, track.centre
        radius = reach + max(4 * track.elapsed * abs(track.velocity), outward)
        dx, dy = radius + abs(extent.real), radius + abs(extent.imag)
        query = centre.real - dx, centre.imag - dy, centre.real + dx, centre.imag + dy
        for j in neighbours[: find_intersecting_boxes(grid, query, neighbours)]:
            detection = detections[j]
            distance = abs(_compute_residual(track, detection, image_centre))
            is_near = distance < reach + max(track.length, detection.length)
            if is_near and abs(np.log(detection.height / track.height)) < _MAX_LOG_GROWTH:
                near_count = _insert_sorted(distances, columns[count:], near_count, distance, j)
        rows[count : count + near_count] = i
        count += near_count
    return rows[:count], columns[:count]


@helper
def _insert_sorted(keys: np.ndarray, values: np.ndarray, count: int, key: float, value: Any) -> int:
    """Keep the values of the `len(keys)` lowest keys, in ascending order. Return their count."""
    index = count
    while index > 0 and key < keys[index - 1]:
        if index < len(keys):
            keys[index], values[index] = keys[index - 1], values[index - 1]
        index -= 1
    if index < len(keys):
        keys[index], values[index] = key, value
    return min(count + 1, len(keys))


@helper
def _estimate_camera_shift(
    tracks: np.ndarray,
    detections: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    image_centre: complex,
    gate_scale: float,
) -> complex:
    """Camera shake shifts all lines at once.

    The pairs of the most similar shape each propose a shift, and the one that explains the
    detections best is returned. Index 0 of the proposals is the zero shift.
    """
    shifts, count = np.zeros(_MAX_CAMERA_SHIFTS + 1, np.complex128), int64(0)
    priorities = np.empty(_MAX_CAMERA_SHIFTS)
    for pair in range(len(rows)):
        track, detection = tracks[rows[pair]], detections[columns[pair]]
        shift = _compute_residual(track, detection, image_centre)
        distance = abs(shift) / _get_gate_radius(track, gate_scale)
        if distance < 4:
            priority = _compute_shape_cost(track, detection, gate_scale) + 0.05 * distance
            count = _insert_sorted(priorities, shifts[1:], count, priority, shift)
    best_shift, best_total, min_costs = 0j, np.inf, np.empty(len(detections))
    for k in range(count + 1):
        min_costs[:] = _MAX_COST
        for pair in range(len(rows)):
            track, j = tracks[rows[pair]], columns[pair]
            cost = _compute_cost(track, detections[j], image_centre, gate_scale, shifts[k])
            min_costs[j] = min(min_costs[j], cost)
        if min_costs.sum() < best_total:
            best_shift, best_total = shifts[k], min_costs.sum()
        # Any other shift costs at least this much for each detection that it matches.
        if best_total <= _MIN_SHIFT_COST * len(detections):
            break
    return best_shift


@helper
def _get_gate_radius(track: np.record, gate_scale: float) -> float:
    """In pixels. It grows with speed and time since detection, and while there is no velocity."""
    radius = track.height * gate_scale * (1.0 if track.hit_count > 1 else 1.5)
    return radius + 0.4 * track.elapsed * abs(track.velocity)


@helper
def _compute_residual(track: np.record, detection: np.record, image_centre: complex) -> complex:
    """The detection's offset from the nearest of the track's predicted centres.

    A line that has grown is approaching. It then accelerates in the image, by about the square of
    its growth, and moves away from the focus of expansion, which is near the image centre.
    """
    offset, growth = detection.centre - track.centre, detection.height / track.height
    displacement = track.elapsed * track.velocity
    residual = offset - displacement
    if growth > _MIN_GROWTH:
        for other in (displacement * growth * growth, (track.centre - image_centre) * (growth - 1)):
            residual = offset - other if abs(offset - other) < abs(residual) else residual
    return residual


@helper
def _predict_length(track: np.record, detection: np.record) -> float:
    growth = detection.height / track.height
    return track.length * (growth if growth > _MIN_GROWTH else 1.0)


@helper
def _compute_shape_cost(track: np.record, detection: np.record, gate_scale: float) -> float:
    height_cost = 1.2 * abs(np.log(detection.height / track.height)) / gate_scale
    return height_cost + 0.6 * min(
        abs(np.log(detection.length / _predict_length(track, detection))), 1.0
    )


@helper
def _compute_piece_cost(track: np.record, detection: np.record) -> float:
    """The cost if one of the two lies within the other, which is far longer. Otherwise _MAX_COST.

    It depends only on the lengths, so the longest piece of a line that splits or merges has its id.
    """
    offset = detection.centre - track.centre - track.elapsed * track.velocity
    local = offset * track.direction.conjugate()
    shorter, longer = min(track.length, detection.length), max(track.length, detection.length)
    height = max(track.height, detection.height)
    is_within = abs(local.real) < (longer - shorter + height) / 2 and abs(local.imag) < height / 3
    if is_within and shorter < _MAX_PIECE_FRACTION * longer and track.miss_count == 0:
        return _PIECE_COST * (1 - shorter / longer)
    return _MAX_COST


@helper
def _compute_cost(
    track: np.record, detection: np.record, image_centre: complex, gate_scale: float, shift: complex
) -> float:
    """The cost of one pair, if the camera has moved the image by `shift`."""
    radius, to_local = _get_gate_radius(track, gate_scale), track.direction.conjugate()
    residual = _compute_residual(track, detection, image_centre)
    local = (residual - shift) * to_local
    # A fragment of a line may lie anywhere along the full line.
    along = max(
        abs(local.real) - abs(detection.length - _predict_length(track, detection)) / 2, 0.0
    )
    cost = np.hypot(0.6 * along, 1.3 * local.imag) / radius + _compute_shape_cost(
        track, detection, gate_scale
    )
    cost += 0.03 * track.miss_count + 0.15 * (track.hit_count == 1)
    if shift != 0:
        cost += _MIN_SHIFT_COST + 0.15 * abs(shift) / radius
    if cost >= _MAX_COST:
        return _MAX_COST

    # Text may change in place, but a line that has both jumped and changed is another line.
    correlation = float32(0)
    for k in range(DESCRIPTOR_LENGTH):
        correlation += track.descriptor[k] * detection.descriptor[k]
    dissimilarity = min(max(1 - correlation / _SAME_CORRELATION, 0.0), 1.0) if correlation else 0.0
    return cost + _MAX_COST * dissimilarity * min(
        abs((residual * to_local).imag) / detection.height, 1.0
    )
