"""The located signs of a run. A sign that is passed again stays one point."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import product

from ..recognition.fragments import is_fragment
from ..results import GeoPosition, MapPoint, Sign
from .estimate import Estimate

_MAX_POINT_COUNT = 20_000
_MIN_GATE, _GATE_STDS, _MAX_GATE = 1.5, 2.5, 20.0
"""In metres, in combined stds, and in metres."""
_VETO_STDS = 4.0
"""Points this many combined stds apart by GPS are distinct, even if equal in a local frame."""
_MAX_ANONYMOUS_STD = 10.0
"""In metres. A less accurate point is merged only if its text confirms the match."""
_MIN_TEXT_SIMILARITY = 0.8
_EARTH_RADIUS = 6_371_000.0
_MAX_DIRECTION_CHANGE = math.radians(75)
_MAX_SIZE_RATIO = 1.6
_MAX_ELEVATION_CHANGE = 1.5
_MIN_SIDE_OFFSET = 2.0
"""A sign this many metres from the line of travel is on one side of the road."""

MapFunction = Callable[[Sign, Estimate, tuple[float, float]], "MapPoint | None"]
"""`SignMap.add_sign`, or a function that keeps its arguments for a later call."""


@dataclass(eq=False)
class _Entry:
    point: MapPoint
    estimate: Estimate
    """Of the latest pass."""
    last_time_s: float


class SignMap:
    """Beyond 20,000 points, those passed longest ago are no longer matched."""

    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}
        self._cells: dict[Hashable, set[int]] = defaultdict(set)

    def add_sign(self, sign: Sign, estimate: Estimate, times_s: tuple[float, float]) -> MapPoint:
        """Add a sign that was in view during `times_s`. Returns its new or updated point."""
        point = MapPoint(
            sign.id, replace(sign, images=None), estimate.position, estimate.geo_position
        )
        entry = _Entry(point, estimate, times_s[1])
        matches = [
            (cost, other.point.id)
            for other in self._find_neighbours(entry)
            # Two signs that are in view at once are never one.
            if other.last_time_s < times_s[0] and (cost := _compute_cost(other, entry)) < 1
        ]
        if matches:
            entry.point = _merge_points(self._remove_entry(min(matches)[1]), entry)
        self._entries[entry.point.id] = entry
        for space, coordinates in _list_coordinates(entry):
            self._cells[space, _get_cell(coordinates)].add(entry.point.id)
        if len(self._entries) > _MAX_POINT_COUNT:
            self._remove_entry(next(iter(self._entries)))
        return entry.point

    def _remove_entry(self, point_id: int) -> _Entry:
        entry = self._entries.pop(point_id)
        for space, coordinates in _list_coordinates(entry):
            self._cells[key := (space, _get_cell(coordinates))].remove(point_id)
            if not self._cells[key]:
                del self._cells[key]
        return entry

    def _find_neighbours(self, entry: _Entry) -> Iterator[_Entry]:
        point_ids: set[int] = set()
        for space, coordinates in _list_coordinates(entry):
            for cell in product(*((i - 1, i, i + 1) for i in _get_cell(coordinates))):
                point_ids.update(self._cells.get((space, cell), ()))
        return map(self._entries.__getitem__, point_ids)


def _get_cell(coordinates: tuple[float, ...]) -> tuple[int, ...]:
    return tuple(math.floor(value / _MAX_GATE) for value in coordinates)


def _get_local_space(entry: _Entry) -> tuple[int, str]:
    return entry.estimate.buffer_id, entry.point.position.frame_id


def _list_coordinates(entry: _Entry) -> Iterator[tuple[Hashable, tuple[float, ...]]]:
    """Each space in which the point is known, and its coordinates there in metres."""
    yield _get_local_space(entry), (entry.point.position.x, entry.point.position.y)
    if position := entry.point.geo_position:
        yield "earth", convert_to_cartesian(position.latitude, position.longitude)


def convert_to_cartesian(latitude: float, longitude: float) -> tuple[float, float, float]:
    """On a sphere, which is accurate enough to compare nearby points."""
    latitude, longitude = math.radians(latitude), math.radians(longitude)
    radius = _EARTH_RADIUS * math.cos(latitude)
    z = _EARTH_RADIUS * math.sin(latitude)
    return radius * math.cos(longitude), radius * math.sin(longitude), z


def _scale_distance(distance: float, first_std: float, second_std: float) -> float:
    """`distance` as a fraction of the largest that two estimates of one point can have."""
    return distance / min(_MIN_GATE + _GATE_STDS * math.hypot(first_std, second_std), _MAX_GATE)


def _compute_local_distance(first: _Entry, second: _Entry) -> float:
    a, b = first.point.position, second.point.position
    if _get_local_space(first) != _get_local_space(second):
        return math.inf
    return _scale_distance(math.hypot(a.x - b.x, a.y - b.y), a.std, b.std)


def _compute_cost(old: _Entry, new: _Entry) -> float:
    """Below 1 if the two can be one sign."""
    a, b = old.estimate, new.estimate
    distance, turn = _compute_local_distance(old, new), a.direction * b.direction.conjugate()
    # `map` does not drift, so it is more accurate than GPS. `odom` does.
    is_in_map = distance < math.inf and b.position.frame_id.endswith("map")
    stds = [old.point.position.std, b.position.std]
    if (p := old.point.geo_position) and (q := b.geo_position):
        metres = math.dist(*(convert_to_cartesian(x.latitude, x.longitude) for x in (p, q)))
        if metres > _MIN_GATE + _VETO_STDS * math.hypot(p.std, q.std):  # as after a reset of `odom`
            return math.inf
        if not is_in_map and distance >= 1:
            distance, stds = _scale_distance(metres, p.std, q.std), [p.std, q.std]
            turn = a.geo_direction * b.geo_direction.conjugate()
    if max(stds) > _MAX_ANONYMOUS_STD and not (old.point.text and new.point.text):
        return math.inf
    offsets = a.lateral_offset, b.lateral_offset
    if (
        turn.real < math.cos(_MAX_DIRECTION_CHANGE)
        or (min(offsets) < -_MIN_SIDE_OFFSET and max(offsets) > _MIN_SIDE_OFFSET)
        or max(a.size / b.size, b.size / a.size) > _MAX_SIZE_RATIO
        or _have_other_meanings(old.point.sign, new.point.sign)
        or _have_other_texts(old.point.text, new.point.text)
    ):
        return math.inf
    elevation_change = (a.elevation - b.elevation) / _MAX_ELEVATION_CHANGE
    return distance if math.isnan(elevation_change) else math.hypot(distance, elevation_change)


def _have_other_meanings(first: Sign, second: Sign) -> bool:
    """An unknown kind or value contradicts none."""
    pairs = (first.kind, second.kind), (first.value, second.value)
    return any(None not in (a, b) and a != b for a, b in pairs)


def _have_other_texts(first: str, second: str) -> bool:
    """Whether both have been read, and each has a line that the other lacks."""
    return bool(first and second) and all(
        any(not any(is_same_line(x, y) for y in b.splitlines()) for x in a.splitlines())
        for a, b in ((first, second), (second, first))
    )


def is_same_line(first: str, second: str) -> bool:
    """Whether one is whole words of the other, or a respelling with the same numbers."""
    numbers = [re.findall(r"\d+(?:\.\d+)?", text.replace(",", ".")) for text in (first, second)]
    if is_fragment(first, second) or is_fragment(second, first):
        return set(numbers[0]) <= set(numbers[1]) or set(numbers[1]) <= set(numbers[0])
    similarity = SequenceMatcher(None, first.casefold(), second.casefold()).ratio()
    return numbers[0] == numbers[1] and similarity >= _MIN_TEXT_SIMILARITY


def _rank_pass(point: MapPoint) -> tuple[bool, bool, int, float]:
    """A point keeps a known meaning, so that it stays apart from signs with another."""
    return point.sign.value is not None, point.sign.kind is not None, len(point.text), point.score


def _merge_points(old: _Entry, new: _Entry) -> MapPoint:
    """Average by inverse variance. The std is the lesser one, as the errors may be correlated."""
    a, b = old.point, new.point
    position, geo_position = b.position, b.geo_position or a.geo_position
    if _compute_local_distance(old, new) < 1:
        p, q = a.position, b.position
        weight = p.std**2 / (p.std**2 + q.std**2)
        x, y, z = (u + weight * (v - u) for u, v in ((p.x, q.x), (p.y, q.y), (p.z, q.z)))
        position = replace(q, x=x, y=y, z=z, std=min(p.std, q.std))
    if (g := a.geo_position) and (h := b.geo_position):
        weight = g.std**2 / (g.std**2 + h.std**2)
        longitude = g.longitude + weight * math.remainder(h.longitude - g.longitude, 360)
        latitude = g.latitude + weight * (h.latitude - g.latitude)
        geo_position = GeoPosition(latitude, math.remainder(longitude, 360), min(g.std, h.std))
    return replace(
        max(a, b, key=_rank_pass),
        id=a.id,
        position=position,
        geo_position=geo_position,
        pass_count=a.pass_count + 1,
    )
