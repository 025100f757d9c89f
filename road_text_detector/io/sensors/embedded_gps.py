"""GPS tracks inside videos, which ExifTool extracts."""

from __future__ import annotations

import json
import math
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from ...errors import InputError
from ...location.gps.fixes import DEFAULT_STD, MAX_STD, is_valid_position
from ...location.time_series import SECOND_NS
from .gpx import TrackPoint
from .times import parse_exif_time

_TAGS = (
    "GPSLatitude", "GPSLongitude", "GPSDateTime", "GPSMeasureMode", "GPSDOP",
    "GPSHPositioningError", "SampleTime", "SampleDuration", "FieldOfView", "Warning",
)  # fmt: skip
# With -G3:4, a key is the sample's document, a copy number if the tag repeats, and the tag.
_OPTIONS = "-json", "-ee", "-n", "-a", "-G3:4", "-q", "-api", "LargeFileSupport=1"
_FILES_PER_CALL = 32
_MIN_POINT_COUNT = 3
_SAMPLE_CLOCK_STD_SECONDS = 0.25
"""A camera stores a fix with the video's sample during which the receiver reports it."""
_MAX_DURATION_DIFFERENCE_SECONDS = 3.0
_MIN_TIME_LAPSE_FACTOR = 1.5
_GOPRO_LENS_DEGREES = {"S": 120.0, "W": 118.0, "M": 94.0, "L": 86.0, "N": 68.0}
"""The approximate horizontal field of view of SuperView, Wide, Medium, Linear and Narrow."""


class EmbeddedTrack(NamedTuple):
    points: list[TrackPoint]
    """Their stamps count real time from the video's first frame."""
    utc_start_ns: int | None
    """Of the first frame, by the receiver's clock."""
    clock_std: float
    """Of the points' stamps, in seconds."""
    time_scale: float
    """The real seconds in one second of the video."""


class VideoMetadata(NamedTuple):
    track: EmbeddedTrack | None = None
    field_of_view_degrees: float | None = None
    problem: str = ""
    """Why the GPS data in the video gives no track. Empty if it has none."""


class _Fix(NamedTuple):
    point: TrackPoint
    utc_ns: int | None
    sample_seconds: float
    """The time in the video, or NaN."""
    sample_duration: float


def read_video_metadata(
    paths: Sequence[Path], durations: Sequence[float], time_scale: float | None = None
) -> list[VideoMetadata]:
    """`durations` are in seconds. Raises `InputError` if ExifTool is missing or fails.

    Without `time_scale`, each track's is measured.
    """
    rows = [
        row
        for start in range(0, len(paths), _FILES_PER_CALL)
        for row in _run_exiftool(paths[start : start + _FILES_PER_CALL])
    ]
    return [
        _parse_tags(row, seconds, time_scale) for row, seconds in zip(rows, durations, strict=True)
    ]


def _run_exiftool(paths: Sequence[Path]) -> list[dict[str, Any]]:
    if not (program := shutil.which("exiftool")):
        raise InputError("GPS inside a video needs ExifTool; install libimage-exiftool-perl")
    command = [program, *_OPTIONS, *(f"-{tag}" for tag in _TAGS), *(p.absolute() for p in paths)]
    try:
        process = subprocess.run(list(map(str, command)), capture_output=True, check=False)
        rows = json.loads(process.stdout or "[]")
    except (OSError, ValueError) as error:
        raise InputError(f"ExifTool failed: {error}") from None
    if len(rows) != len(paths):
        raise InputError(f"ExifTool failed: {process.stderr.decode(errors='replace'):.200}".strip())
    return rows


def _parse_tags(row: dict[str, Any], video_seconds: float, scale: float | None) -> VideoMetadata:
    documents: dict[str, dict[str, Any]] = {}
    degrees, has_utc = None, True
    for key, value in row.items():
        document, name = key.partition(":")[0], key.rpartition(":")[2]
        if name == "Warning":  # ExifTool names the tag if it takes it from the camera's clock
            has_utc &= "GPSDateTime" not in str(value)
        elif name == "FieldOfView":
            degrees = _GOPRO_LENS_DEGREES.get(value)
        elif document.startswith("Doc"):
            documents.setdefault(document, {}).setdefault(name, value)
    samples = [tags for tags in documents.values() if "GPSLatitude" in tags]
    fixes = [fix for fix in map(_parse_fix, samples) if fix]
    if len(fixes) < _MIN_POINT_COUNT:
        problem = "the GPS inside the video has no fix" if samples else ""
        return VideoMetadata(None, degrees, problem)
    if not (track := _align_fixes(fixes, video_seconds, scale)):
        return VideoMetadata(None, degrees, "the GPS inside the video has no time of its frames")
    return VideoMetadata(track if has_utc else track._replace(utc_start_ns=None), degrees)


def _get_number(tags: dict[str, Any], name: str, default: float = math.nan) -> float:
    value = tags.get(name)
    return float(value) if isinstance(value, (int, float)) else default


def _parse_fix(tags: dict[str, Any]) -> _Fix | None:
    latitude, longitude = _get_number(tags, "GPSLatitude"), _get_number(tags, "GPSLongitude")
    # GoPro's GPSHPositioningError is a dilution of precision.
    dilution = _get_number(tags, "GPSDOP", _get_number(tags, "GPSHPositioningError", 1))
    point = TrackPoint(0, latitude, longitude, DEFAULT_STD * max(dilution, 1))
    utc_ns = parse_exif_time(str(tags.get("GPSDateTime")))
    seconds = _get_number(tags, "SampleTime")
    is_valid = is_valid_position(latitude, longitude)
    has_fix = _get_number(tags, "GPSMeasureMode", 3) >= 2 and point.std <= MAX_STD
    if is_valid and has_fix and (utc_ns is not None or math.isfinite(seconds)):
        return _Fix(point, utc_ns, seconds, _get_number(tags, "SampleDuration", 1))
    return None


def _align_fixes(
    fixes: list[_Fix], video_seconds: float, scale: float | None
) -> EmbeddedTrack | None:
    """Put the fixes on the video's clock, by their samples or else by the track's duration."""
    dated = [(fix.utc_ns, fix) for fix in fixes if fix.utc_ns is not None]
    sampled = [(ns, fix) for ns, fix in dated if math.isfinite(fix.sample_seconds)]
    if len({ns for ns, _ in dated}) < _MIN_POINT_COUNT:
        scale = scale or 1.0
        points = [
            fix.point._replace(stamp_ns=round(scale * fix.sample_seconds * SECOND_NS))
            for fix in fixes
            if math.isfinite(fix.sample_seconds)
        ]
        return EmbeddedTrack(points, None, _SAMPLE_CLOCK_STD_SECONDS, scale) if points else None
    if len(sampled) < _MIN_POINT_COUNT:
        stamps_ns = sorted(ns for ns, _ in dated)
        start_ns, scale = stamps_ns[0], scale or 1.0
        difference = abs((stamps_ns[-1] - start_ns) / SECOND_NS - scale * video_seconds)
        if difference > _MAX_DURATION_DIFFERENCE_SECONDS:
            return None
        clock_std = max(difference, _SAMPLE_CLOCK_STD_SECONDS)
    else:
        scale, clock_std = scale or _estimate_time_scale(sampled), _SAMPLE_CLOCK_STD_SECONDS
        starts_ns = [ns - round(scale * fix.sample_seconds * SECOND_NS) for ns, fix in sampled]
        start_ns = sorted(starts_ns)[len(starts_ns) // 2]
        dated = [  # a recording may start with a stale fix
            (ns, fix)
            for (ns, fix), own_start_ns in zip(sampled, starts_ns, strict=True)
            if abs(own_start_ns - start_ns) <= max(scale * fix.sample_duration, 1) * SECOND_NS
        ]
    points = sorted(fix.point._replace(stamp_ns=ns - start_ns) for ns, fix in dated)
    return EmbeddedTrack(points, start_ns, clock_std, scale)


def _estimate_time_scale(fixes: list[tuple[int, _Fix]]) -> float:
    """The median slope of UTC over the video's time. It is 1 unless the video is a time-lapse."""
    slopes = [
        (b_ns - a_ns) / SECOND_NS / (b.sample_seconds - a.sample_seconds)
        for (a_ns, a), (b_ns, b) in zip(fixes, fixes[len(fixes) // 2 :], strict=False)
        if b.sample_seconds > a.sample_seconds
    ]
    slope = median(slopes or [1.0])
    return slope if slope >= _MIN_TIME_LAPSE_FACTOR else 1.0
