"""Speeds, weights, heights and distances, from the text of one line."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

_FOOT, _SHORT_TON = 0.3048, 0.90718
_METRES_PER_UNIT = {
    **dict.fromkeys(("m", "м"), 1), **dict.fromkeys(("km", "км"), 1000),
    **dict.fromkeys(("mi", "mile", "miles"), 1609.344), **dict.fromkeys(("ft", "feet"), _FOOT),
    **dict.fromkeys(("yds", "yards"), 3 * _FOOT),
}  # fmt: skip
_SPEED_UNITS = {"km/h": "km/h", "kmh": "km/h", "км/ч": "km/h", "mph": "mph", "m.p.h.": "mph"}
_SPEED_UNIT = re.compile("|".join(map(re.escape, _SPEED_UNITS)))
_SPEED = re.compile(rf"(5|[1-9][05]|1[0-6]0) ?(?:{_SPEED_UNIT.pattern})?")
_DECIMAL = r"(\d+(?:[.,]\d+)?)"
_WEIGHT = re.compile(rf"(?:^| ){_DECIMAL} ?(t|т|tons?)\b")
_METRIC_HEIGHT = re.compile(rf"{_DECIMAL} ?[mм]?")
_IMPERIAL_HEIGHT = re.compile(r"""(\d\d?) ?(?:'|ft)[ -]*(\d\d?) ?(?:"|''|in)?""")
_DISTANCE_UNIT = "|".join(_METRES_PER_UNIT)
_DISTANCE = re.compile(
    rf"(?:(?:[a-z]{{1,2}}|exit|next) )?{_DECIMAL}?? ?(\d/\d)? ?({_DISTANCE_UNIT})\.?"
)


def _prepare_text(text: str) -> str:
    """In lower case, and with ½ as 1/2 after a space."""
    spaced = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text)
    return " ".join(unicodedata.normalize("NFKC", spaced).replace("\u2044", "/").lower().split())


def _parse_decimal(text: str) -> float:
    """A separator before exactly three digits marks thousands."""
    return float(re.sub(r"[.,](?=\d{3}$)", "", text).replace(",", "."))


def parse_speed(text: str) -> int | None:
    """The value of a line that holds nothing else but a unit.

    >>> [parse_speed(text) for text in ("50", "35 MPH", "50 m", "53")]
    [50, 35, None, None]
    """
    match = _SPEED.fullmatch(_prepare_text(text))
    return int(match[1]) if match else None


def find_speed_unit(text: str) -> str | None:
    match = _SPEED_UNIT.search(text.lower())
    return _SPEED_UNITS[match[0]] if match else None


def parse_weight(text: str) -> float | None:
    """In tonnes. `TONS` are those of the United States.

    >>> parse_weight("7,5t"), parse_weight("WEIGHT LIMIT 10 TONS")
    (7.5, 9.07)
    """
    if not (match := _WEIGHT.search(_prepare_text(text))):
        return None
    return round(_parse_decimal(match[1]) * (_SHORT_TON if len(match[2]) > 1 else 1), 2)


def parse_height(text: str) -> float | None:
    """In metres, from 1.5 to 8.

    >>> parse_height("3,8m"), parse_height("15FT 0IN"), parse_height("300 m")
    (3.8, 4.57, None)
    """
    text, metres = _prepare_text(text), 0.0
    if match := _IMPERIAL_HEIGHT.fullmatch(text):
        metres = round((int(match[1]) + int(match[2]) / 12) * _FOOT, 2)
    elif match := _METRIC_HEIGHT.fullmatch(text):
        metres = _parse_decimal(match[1])
    return metres if 1.5 <= metres <= 8 else None


def parse_distance(text: str) -> int | None:
    """In metres, for a line with a number and its unit.

    >>> [parse_distance(text) for text in ("500 m", "1,5 km", "1½ MILES", "1/2 MILE", "Ulm 8 km")]
    [500, 1500, 2414, 805, None]
    """
    match = _DISTANCE.fullmatch(_prepare_text(text))
    if not match or not (match[1] or match[2]) or (match[2] or "").endswith("0"):
        return None
    whole, fraction, unit = match.groups("0")
    # A British sign writes a fraction of a mile with `m`.
    scale = _METRES_PER_UNIT["mile" if match[2] and unit == "m" else unit]
    return round((_parse_decimal(whole) + Fraction(fraction)) * scale)
