"""GPS tracks in GPX files."""

from __future__ import annotations

import math
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple
from xml.parsers import expat

from ...errors import InputError
from ...location.gps.fixes import DEFAULT_STD
from ...location.time_series import SECOND_NS
from .times import parse_time

MAX_BYTES = 32 << 20


class TrackPoint(NamedTuple):
    stamp_ns: int
    """Since 1970, in UTC."""
    latitude: float
    longitude: float
    std: float


class Track(NamedTuple):
    points: list[TrackPoint]
    """Those of all tracks that have a time and a fix, in order of time."""
    start_ns: int
    """The time of the first point, with or without a fix."""
    is_cut_off: bool


def read_gpx(path: Path) -> Track:
    """A file that is cut off gives its complete points."""
    rows, is_cut_off = _read_rows(path)
    points, invalid_time = [], ""
    for line_number, fields in rows:
        if (stamp_ns := parse_time(fields.get("time", ""))) is None:
            if fields.get("time") and not invalid_time:
                invalid_time = f"; line {line_number} has {fields['time']!r:.60}"
            continue
        try:
            points.append(_parse_point(stamp_ns, fields))
        except InputError as error:
            raise InputError(f"{path}:{line_number}: {error}") from None
    points = _spread_repeated_times(points)
    fixes = [point for point in points if math.isfinite(point.std)]
    if len({point.stamp_ns for point in fixes}) < 3:
        raise InputError(
            f"{path}: expected three or more track points with a fix and with distinct times, "
            f"such as <time>2025-06-01T12:00:00Z</time>{invalid_time}"
        )
    return Track(fixes, points[0].stamp_ns, is_cut_off)


class _RowCollector:
    """The line number of each `trkpt`, with its attributes and the texts of its children."""

    def __init__(self, parser: expat.XMLParserType) -> None:
        self.rows: list[tuple[int, dict[str, str]]] = []
        self._parser, self._texts = parser, list[str]()
        self._row: tuple[int, dict[str, str]] | None = None
        self._depth = 0
        parser.StartElementHandler, parser.EndElementHandler = self._start_tag, self._end_tag
        parser.CharacterDataHandler = self._texts.append

    def _start_tag(self, name: str, attributes: dict[str, str]) -> None:
        self._texts.clear()
        self._depth += 1
        if _get_local_name(name) == "trkpt":
            fields = {key.lower(): value for key, value in attributes.items()}
            self._row, self._depth = (self._parser.CurrentLineNumber, fields), 0

    def _end_tag(self, name: str) -> None:
        if self._row and self._depth == 0:
            self.rows.append(self._row)
            self._row = None
        elif self._row and self._depth == 1:
            self._row[1][_get_local_name(name)] = "".join(self._texts).strip()
        self._depth -= 1


def _get_local_name(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _read_rows(path: Path) -> tuple[list[tuple[int, dict[str, str]]], bool]:
    """The rows of `_RowCollector`, and whether the file is cut off."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: exceeds the size limit of {MAX_BYTES >> 20} MB")
    # The fields that are read are ASCII, so Latin-1 serves whatever a file declares or holds.
    parser = expat.ParserCreate("iso-8859-1")
    collector = _RowCollector(parser)
    # A logger that loses power leaves zeros at the end.
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    data = data.rstrip(b"\0") if data.endswith(b"\0\0") else data
    is_at_end = False
    try:
        parser.Parse(data, False)
        is_at_end = True
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        if not (is_at_end and collector.rows):
            raise InputError(f"{path}: not a valid GPX file: {error}") from None
        return collector.rows, True
    return collector.rows, False


def _parse_point(stamp_ns: int, fields: dict[str, str]) -> TrackPoint:
    """A point without a fix has an infinite std."""
    if fields.get("fix", "").lower() == "none":
        return TrackPoint(stamp_ns, 0, 0, math.inf)
    latitude, longitude = _parse_number(fields, "lat"), _parse_number(fields, "lon")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError(f"lat={latitude} lon={longitude} is not in degrees")
    dilution = _parse_number(fields, "hdop") if fields.get("hdop") else 1
    return TrackPoint(stamp_ns, latitude, longitude, DEFAULT_STD * max(1, dilution))


def _parse_number(fields: dict[str, str], key: str) -> float:
    try:
        return float(fields.get(key, "").replace(",", "."))
    except ValueError:
        raise InputError(f"{key} is {fields.get(key, '')!r:.40}, expected a number") from None


def _spread_repeated_times(points: list[TrackPoint]) -> list[TrackPoint]:
    """Sort `points`. Those of one time keep the file's order, and share the time until the next.

    A logger may write ten points a second with times in whole seconds.
    """
    points = sorted(points, key=lambda point: point.stamp_ns)
    groups = [list(group) for _, group in groupby(points, lambda point: point.stamp_ns)]
    gaps_ns = [b[0].stamp_ns - a[0].stamp_ns for a, b in zip(groups, groups[1:], strict=False)]
    if not gaps_ns:
        return points
    usual_gap_ns = min(int(median(gaps_ns)), SECOND_NS)
    usual_count = int(median(map(len, groups)))
    spread_points = []
    for index, group in enumerate(groups):
        # The first and the last second are partial: the first lacks its start, the last its end.
        count = len(group) if 0 < index < len(gaps_ns) else max(len(group), usual_count)
        missing_count = count - len(group) if index == 0 else 0
        span_ns = min([usual_gap_ns, *gaps_ns[index : index + 1]])
        first_indices = {point: i for i, point in reversed(list(enumerate(group, missing_count)))}
        spread_points += [
            point._replace(stamp_ns=point.stamp_ns + first_indices[point] * span_ns // count)
            for point in dict.fromkeys(group)
        ]
    return spread_points
