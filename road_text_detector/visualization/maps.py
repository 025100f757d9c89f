"""The catalogue's maps: routes and located signs, projected to metres."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..results import RoutePoint, Sign

_METRES_PER_DEGREE = 111_195.0
_MIN_ROUTE_STEP = 2.0
_MAX_ROUTE_GAP_NS = 5 * 10**9
_EARTH = "", ""
"""The key of the map that all sources with GPS share. Any other is a source and its fixed frame."""


@dataclass
class _Map:
    """A point is x + yj in metres, with y downwards."""

    routes: list[list[complex]] = field(default_factory=list)
    last_sample: tuple[str, int] | None = None
    """The source and the stamp of the last route point."""


class MapWriter:
    def __init__(self) -> None:
        self._maps: dict[tuple[str, str], _Map] = defaultdict(_Map)
        self._points: dict[int, tuple[tuple[str, str], complex]] = {}
        self._origin: tuple[float, float] | None = None

    def add_route_point(self, source: str, point: RoutePoint) -> None:
        if point.degrees:
            self._extend_route(_EARTH, source, point.stamp_ns, self._project_point(*point.degrees))
        if position := point.position:
            key = source, position.frame_id
            self._extend_route(key, source, point.stamp_ns, complex(position.x, -position.y))

    def add_sign(self, source: str, sign: Sign) -> None:
        if not (point := sign.map_point):
            return
        if geo_position := point.geo_position:
            key = _EARTH
            centre = self._project_point(geo_position.latitude, geo_position.longitude)
        else:
            key = source, point.position.frame_id
            centre = complex(point.position.x, -point.position.y)
        self._points[point.id] = key, centre

    def list_maps(self) -> list[dict[str, Any]]:
        """The data of one map for each frame that has a located sign."""
        points = defaultdict(list)
        for point_id, (key, centre) in self._points.items():
            points[key].append([point_id, *_list_coordinates(centre)])
        return [self._make_map(key, items) for key, items in sorted(points.items())]

    def _project_point(self, latitude: float, longitude: float) -> complex:
        """Mercator's projection, scaled to metres at the first point."""
        self._origin = self._origin or (latitude, longitude)
        ys = [math.asinh(math.tan(math.radians(value))) for value in (self._origin[0], latitude)]
        offset = complex(
            math.remainder(longitude - self._origin[1], 360), math.degrees(ys[0] - ys[1])
        )
        return offset * _METRES_PER_DEGREE * math.cos(math.radians(self._origin[0]))

    def _extend_route(
        self, key: tuple[str, str], source: str, stamp_ns: int, point: complex
    ) -> None:
        target = self._maps[key]
        last, target.last_sample = target.last_sample, (source, stamp_ns)
        if not (last and last[0] == source and 0 <= stamp_ns - last[1] <= _MAX_ROUTE_GAP_NS):
            target.routes.append([point])
        elif abs(point - target.routes[-1][-1]) >= _MIN_ROUTE_STEP:
            target.routes[-1].append(point)

    def _make_map(self, key: tuple[str, str], points: list[list[float]]) -> dict[str, Any]:
        """`world` is the centre and the side of the square that Web Mercator's tiles divide."""
        world = None
        if key == _EARTH and self._origin:
            side = 360 * _METRES_PER_DEGREE * math.cos(math.radians(self._origin[0]))
            world = [*_list_coordinates(self._project_point(0, 0)), side]
        return {
            "name": "GPS" if world else "{}, in {}".format(*key),
            "routes": [list(map(_list_coordinates, route)) for route in self._maps[key].routes],
            "points": points,
            "world": world,
        }


def _list_coordinates(point: complex) -> list[float]:
    return [round(point.real, 2), round(point.imag, 2)]
