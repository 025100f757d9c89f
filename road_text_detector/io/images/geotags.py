"""A photo's position, time, direction and focal length, from its EXIF data."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from ...location.gps.fixes import DEFAULT_STD, MAX_STD, is_valid_position
from ...location.time_series import SECOND_NS
from ..sensors.times import parse_exif_time

_FULL_FRAME_MILLIMETRES = 36.0
_RESOLUTION_UNIT_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_FOCAL_LENGTH_RANGE = 0.15, 12.0
"""As a fraction of the image's longer side. Other values are placeholders."""
_MAX_FIX_AGE_NS = 2 * SECOND_NS
_TIME_ZONE_STEP_NS = 900 * SECOND_NS


class Geotag(NamedTuple):
    latitude: float
    longitude: float
    std: float
    """Of each horizontal axis, in metres."""
    camera_time_ns: int | None
    """By the camera's clock, in its time zone, or else by the receiver's."""
    utc_ns: int | None
    bearing: float | None
    """Of the optical axis, in degrees clockwise from north."""
    is_magnetic: bool
    focal_length: float | None
    """As a fraction of the image's longer side."""
    is_panorama: bool
    camera_name: str


def read_geotag(path: Path) -> Geotag | None:
    """None if the file has no valid position. Decoding it reports any damage."""
    try:
        if not path.is_file():  # a pipe can be read only once
            return None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path) as image:
                return _parse_geotag(image)
    except Exception:  # Pillow's plugins raise many types for corrupt data
        return None


def _parse_geotag(image: Image.Image) -> Geotag | None:
    exif = Image.Image.getexif(image)  # the PNG plugin's own method would decode the pixels
    gps, tags = exif.get_ifd(IFD.GPSInfo), exif.get_ifd(IFD.Exif)
    latitude = _parse_angle(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), "NS")
    longitude = _parse_angle(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), "EW")
    error = _parse_number(gps.get(GPS.GPSHPositioningError))
    std = error if error > DEFAULT_STD else DEFAULT_STD
    is_valid = is_valid_position(latitude, longitude)
    if not is_valid or std > MAX_STD or _parse_text(gps.get(GPS.GPSStatus)) == "V":
        return None
    bearing = _parse_number(gps.get(GPS.GPSImgDirection))
    focal_length = _parse_focal_length(tags, max(image.size))
    xmp = image.info.get("xmp") or b"".join(data for _, data in getattr(image, "applist", ()))
    return Geotag(
        latitude,
        longitude,
        std,
        *_parse_times(tags, gps),
        bearing if 0 <= bearing <= 360 else None,
        _parse_text(gps.get(GPS.GPSImgDirectionRef)) == "M",
        focal_length,
        b"equirectangular" in xmp or (image.width == 2 * image.height and not focal_length),
        f"{_parse_text(exif.get(Base.Make))} {_parse_text(exif.get(Base.Model))}",
    )


def _parse_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan


def _parse_text(value: Any) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    return text.strip("\0 ")


def _parse_sexagesimal(value: Any) -> float:
    """Degrees or hours, from one to three parts."""
    parts = value if isinstance(value, tuple) else (value,)
    return sum(_parse_number(part) / 60**index for index, part in enumerate(parts))


def _parse_angle(value: Any, reference: Any, hemispheres: str) -> float:
    """NaN without a hemisphere."""
    signs = dict(zip(hemispheres, (1, -1), strict=True))
    return _parse_sexagesimal(value) * signs.get(_parse_text(reference)[:1].upper(), math.nan)


def _parse_times(tags: dict[int, Any], gps: dict[int, Any]) -> tuple[int | None, int | None]:
    """`Geotag.camera_time_ns` and `Geotag.utc_ns`."""
    text = _parse_text(tags.get(Base.DateTimeOriginal))
    if (fraction := _parse_text(tags.get(Base.SubsecTimeOriginal))).isdecimal():
        text += f".{fraction}"
    camera_ns, zone = parse_exif_time(text), _parse_text(tags.get(Base.OffsetTimeOriginal))
    date_ns = parse_exif_time(f"{_parse_text(gps.get(GPS.GPSDateStamp))} 00:00:00")
    hours = _parse_sexagesimal(gps.get(GPS.GPSTimeStamp))
    if date_ns is None or not 0 <= hours <= 24:
        return camera_ns, parse_exif_time(text + zone) if zone else None
    fix_ns = date_ns + round(hours * 3600 * SECOND_NS)
    if camera_ns is None:
        return fix_ns, fix_ns
    # The fix's time is often in whole seconds. It then gives the time zone of the camera's clock.
    utc_ns = camera_ns - round((camera_ns - fix_ns) / _TIME_ZONE_STEP_NS) * _TIME_ZONE_STEP_NS
    return camera_ns, utc_ns if abs(utc_ns - fix_ns) <= _MAX_FIX_AGE_NS else fix_ns


def _parse_focal_length(tags: dict[int, Any], longer_side: int) -> float | None:
    # The focal plane's resolution refers to the image's size before it was resized.
    original_side = max(
        _parse_number(tags.get(tag, 0)) for tag in (Base.ExifImageWidth, Base.ExifImageHeight)
    )
    unit = _RESOLUTION_UNIT_MILLIMETRES.get(tags.get(Base.FocalPlaneResolutionUnit, 2), math.nan)
    pixels_per_millimetre = _parse_number(tags.get(Base.FocalPlaneXResolution)) / unit
    pixels = _parse_number(tags.get(Base.FocalLength)) * pixels_per_millimetre
    candidates = (
        _parse_number(tags.get(Base.FocalLengthIn35mmFilm)) / _FULL_FRAME_MILLIMETRES,
        pixels / (original_side or longer_side),
    )
    minimum, maximum = _FOCAL_LENGTH_RANGE
    return next((value for value in candidates if minimum <= value <= maximum), None)
