"""The catalogue's maps: routes and located signs as SVG, without map tiles."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..descriptions import describe_sign
from ..results import MapPoint, RoutePoint, Sign
from .html import render_template

_METRES_PER_DEGREE = 111_195.0
_MIN_ROUTE_STEP = 2.0
_MAX_ROUTE_GAP_NS = 5 * 10**9
_MIN_MARGIN = 15.0
"""In metres."""
_EARTH = "", ""
"""The key of the map that all sources with GPS share. Any other is a source and its fixed frame."""


@dataclass
class _Map:
    """A point is x + yj in metres, with y downwards as in SVG."""

    routes: list[list[complex]] = field(default_factory=list)
    last_sample: tuple[str, int] | None = None
    """The source and the stamp of the last route point."""


class MapWriter:
    def __init__(self) -> None:
        self._maps: dict[tuple[str, str], _Map] = defaultdict(_Map)
        self._points: dict[int, tuple[tuple[str, str], complex, MapPoint]] = {}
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
        self._points[point.id] = key, centre, point

    def render_maps(self) -> str:
        """One figure for each frame that has a located sign. Empty if there is none."""
        markers = defaultdict(list)
        for key, centre, point in self._points.values():
            markers[key].append((centre, point))
        figures = [self._make_figure(key, items) for key, items in sorted(markers.items())]
        return render_template("catalogue_map.html", figures=figures) if figures else ""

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

    def _make_figure(
        self, key: tuple[str, str], markers: list[tuple[complex, MapPoint]]
    ) -> dict[str, Any]:
        routes = self._maps[key].routes
        points = [*(centre for centre, _ in markers), *(p for route in routes for p in route)]
        xs, ys = [point.real for point in points], [point.imag for point in points]
        # SVG has single precision, which is too little for the coordinates of a UTM frame.
        corner, size = complex(min(xs), min(ys)), complex(max(xs) - min(xs), max(ys) - min(ys))
        margin = max(_MIN_MARGIN, 0.08 * max(size.real, size.imag)) * (1 + 1j)
        corner -= margin
        return {
            "caption": "North is up." if key == _EARTH else "{}, in {}: y is up.".format(*key),
            "size": _format_point(size + 2 * margin),
            "routes": [" ".join(_format_point(p - corner) for p in route) for route in routes],
            "markers": [
                (_format_point(centre - corner), point.id, describe_sign(point.sign))
                for centre, point in markers
            ],
        }


def _format_point(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
