"""Fits a rotated box to each group of characters, and computes the group's features."""

from __future__ import annotations

import numpy as np

from ...nn.jit import compile_without_refcounts, float64, kernel
from ..characters.features import approximate_log2
from ..characters.table import Characters
from .lines import LINE, Lines
from .raycast import project_hull
from .union_find import Groups

GROUP_FEATURE_COUNT = 24
_MIN_WORD_ELONGATION = 1.8

# The columns of the group features.
(
    _MEAN_SCORE, _STD_SCORE, _MEAN_HEIGHT, _STD_HEIGHT, _MEAN_LOG_WIDTH, _STD_LOG_WIDTH,
    _MEAN_BASELINE, _STD_BASELINE, _MEAN_LOG_STROKE, _STD_LOG_STROKE, _MEAN_FOREGROUND,
    _STD_FOREGROUND, _MEAN_BACKGROUND, _STD_BACKGROUND, _MAX_SCORE, _LOG_MEMBER_COUNT,
    _IS_SINGLETON, _LOG_HEIGHT, _LOG_ASPECT, _OCCUPANCY, _COVERAGE, _ABS_SINE, _LOG_CONTRAST,
    _MIN_LINK_SCORE,
) = range(24)  # fmt: skip


def fit_lines(characters: Characters, groups: Groups) -> Lines:
    lines = Lines(
        np.zeros(len(groups.min_link_scores), LINE),
        np.empty((len(groups.min_link_scores), GROUP_FEATURE_COUNT), np.float32),
    )
    _fit_lines(characters.rows, *groups, *lines)
    return lines


@kernel
def _fit_lines(
    characters: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    min_link_scores: np.ndarray,
    lines: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill one LINE row of `lines` and one float32 row of `features` for each group.

    `characters` holds CHARACTER rows, and the next three arguments are the fields of Groups.
    """
    for index in range(len(lines)):
        group = members[starts[index] : starts[index + 1]]
        angle = _estimate_angle(characters, group)
        _fit_box(characters, group, angle, lines[index])
        _compute_group_features(characters, group, lines[index], features[index])
        features[index, _MIN_LINK_SCORE] = min_link_scores[index]


@compile_without_refcounts
def _estimate_angle(characters: np.ndarray, group: np.ndarray) -> float:
    """Return the principal axis of the members' centres, in radians clockwise.

    If the centres nearly coincide, return the major axis of a merged word, or else 0.
    """
    largest = characters[group[0]]
    weight = x = y = xx = xy = yy = 0.0
    for member in group:
        character = characters[member]
        largest = character if character.area > largest.area else largest
        member_weight = np.sqrt(float64(character.area))
        cx = float64(character.x)
        cy = float64(character.y)
        weight, x, y = weight + member_weight, x + member_weight * cx, y + member_weight * cy
        xx += member_weight * cx * cx
        xy += member_weight * cx * cy
        yy += member_weight * cy * cy
    xx, xy, yy = xx - x * x / weight, xy - x * y / weight, yy - y * y / weight
    size = max(largest.width, largest.height)
    if xx + yy > weight * (0.2 * size) ** 2:
        angle = 0.5 * np.arctan2(2 * xy, xx - yy)
        # Snap to horizontal, since mixed letter case tilts the axis of a short line.
        is_horizontal = abs(np.sin(angle)) * np.sqrt((xx + yy) / weight) < 0.1 * largest.height
        return 0.0 if is_horizontal else angle
    is_word = largest.elongation > _MIN_WORD_ELONGATION and largest.width > 0.8 * largest.height
    return largest.axis if is_word else 0.0


@compile_without_refcounts
def _fit_box(characters: np.ndarray, group: np.ndarray, angle: float, line: np.record) -> None:
    cos, sin = np.cos(angle), np.sin(angle)
    min_u = min_v = np.inf
    max_u = max_v = -np.inf
    for member in group:
        character = characters[member]
        u, v = character.x * cos + character.y * sin, character.y * cos - character.x * sin
        back, front = project_hull(character, cos, sin)
        above, below = project_hull(character, -sin, cos)
        min_u, max_u = min(min_u, u + back), max(max_u, u + front)
        min_v, max_v = min(min_v, v + above), max(max_v, v + below)
    u, v = (min_u + max_u) / 2, (min_v + max_v) / 2
    line.x, line.y, line.angle = u * cos - v * sin, u * sin + v * cos, angle
    line.length, line.height = max(max_u - min_u, 1), max(max_v - min_v, 1)


@compile_without_refcounts
def _compute_group_features(
    characters: np.ndarray, group: np.ndarray, line: np.record, out: np.ndarray
) -> None:
    """Write the mean and standard deviation of seven member values, then the box's features."""
    cos, sin = np.cos(float64(line.angle)), np.sin(float64(line.angle))
    out[:] = 0
    max_score = area = covered_length = contrast = 0.0
    for member in group:
        character = characters[member]
        back, front = project_hull(character, cos, sin)
        above, below = project_hull(character, -sin, cos)
        offset = (character.y - line.y) * cos - (character.x - line.x) * sin
        values = (
            float64(character.score),
            float64((below - above) / line.height),
            float64(approximate_log2((front - back + 1) / line.height)),
            float64((offset + below) / line.height),
            float64(approximate_log2((character.stroke_width + 0.1) / line.height)),
            float64(character.foreground / 32),
            float64(character.background / 32),
        )
        for k in range(len(values)):
            out[2 * k] += values[k] / len(group)
            out[2 * k + 1] += values[k] ** 2 / len(group)
        max_score = max(max_score, character.score)
        area += character.area
        covered_length = covered_length + front - back
        contrast += max(character.background - character.foreground, 2) / len(group)
    for k in range(7):
        out[2 * k + 1] = np.sqrt(max(out[2 * k + 1] - out[2 * k] ** 2, 0))
    line.score = out[_MEAN_SCORE]
    out[_MAX_SCORE] = max_score
    out[_LOG_MEMBER_COUNT] = approximate_log2(len(group))
    out[_IS_SINGLETON] = len(group) == 1
    out[_LOG_HEIGHT] = approximate_log2(line.height)
    out[_LOG_ASPECT] = approximate_log2(line.length / line.height)
    out[_OCCUPANCY] = min(area / (line.length * line.height), 2)
    out[_COVERAGE] = min(covered_length / line.length, 3)
    out[_ABS_SINE] = abs(sin)
    out[_LOG_CONTRAST] = approximate_log2(contrast)
