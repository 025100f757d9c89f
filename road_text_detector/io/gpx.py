"""GPS tracks in GPX files."""

from __future__ import annotations

from datetime import timezone
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..location.gps import DEFAULT_STD
from .text import read_text

MAX_BYTES = 32 << 20


class TrackPoint(NamedTuple):
    stamp_ns: int
    """Since 1970, in UTC."""
    latitude: float
    longitude: float
    std: float


def read_gpx(path: Path) -> list[TrackPoint]:
    """The points of all tracks that have a time and a fix, in order of time."""
    import gpxpy.gpx  # slow to import

    text = read_text(path, MAX_BYTES).lstrip()
    try:
        document = gpxpy.parse(text)
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"{path}: not a valid GPX file: {error!s:.200}") from None
    points = []
    for point in document.walk(only_points=True):
        if not (abs(point.latitude) <= 90 and abs(point.longitude) <= 180):
            raise InputError(
                f"{path}: lat={point.latitude} lon={point.longitude} is not in degrees"
            )
        if point.time and point.type_of_gpx_fix != "none":
            time = point.time if point.time.tzinfo else point.time.replace(tzinfo=timezone.utc)
            std = DEFAULT_STD * max(1, point.horizontal_dilution or 1)
            stamp_ns = round(time.timestamp() * 1e6) * 1000
            points.append(TrackPoint(stamp_ns, point.latitude, point.longitude, std))
    if len({point.stamp_ns for point in points}) < 3:
        raise InputError(
            f"{path}: expected three or more track points with distinct times, "
            "such as <time>2025-06-01T12:00:00Z</time>"
        )
    return sorted(points)
