"""Absolute times as text."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

from ...location.time_series import SECOND_NS

_PLAUSIBLE_RANGE_NS = 10**18, 4 * 10**18
"""From 2001 to 2096. A simulation, or a clock that was never set, starts in 1970 or in 2000."""
_TIME = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)[T ](\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))? ?"
    r"(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?(?:\[[^]]*\])?",
    re.IGNORECASE,
)


def parse_time(text: str) -> int | None:
    """Nanoseconds since 1970 of an ISO 8601 time, which is UTC if it has no offset.

    >>> parse_time("1970-01-01T02:00:01.5+02:00[Europe/Athens]"), parse_time("noon")
    (1500000000, None)
    """
    if not (match := _TIME.fullmatch(text)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    fraction, sign, offset_hours, offset_minutes = match.groups("0")[6:]
    offset = timedelta(hours=int(sign + offset_hours), minutes=int(sign + offset_minutes))
    try:
        time = datetime(year, month, day, hour, minute, tzinfo=timezone(offset))
    except ValueError:
        return None
    return (int(time.timestamp()) + second) * SECOND_NS + int(fraction[:9].ljust(9, "0"))


def parse_exif_time(text: str) -> int | None:
    """As `parse_time`, with colons in the date.

    >>> parse_exif_time("1970:01:01 00:00:02.25Z"), parse_exif_time("0000:00:00 00:00:00")
    (2250000000, None)
    """
    return parse_time(text.strip("\0 ").replace(":", "-", 2))


def is_plausible_time(stamp_ns: int) -> bool:
    """Whether `stamp_ns` can be a recording's time since 1970."""
    return _PLAUSIBLE_RANGE_NS[0] <= stamp_ns < _PLAUSIBLE_RANGE_NS[1]


def format_utc_time(stamp_ns: int) -> str | None:
    """ISO 8601 with milliseconds, or None if `stamp_ns` is no plausible time.

    >>> format_utc_time(1_700_000_000_123_600_000), format_utc_time(5 * 10**9)
    ('2023-11-14T22:13:20.124Z', None)
    """
    if not is_plausible_time(stamp_ns):
        return None
    time = datetime(1970, 1, 1) + timedelta(milliseconds=(stamp_ns + 500_000) // 10**6)
    return time.isoformat(timespec="milliseconds") + "Z"
