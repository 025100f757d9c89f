"""A sign's meaning in words, for overlays, markers and the catalogue."""

from __future__ import annotations

from .enumerations import KINDS
from .results import Sign

KIND_NAMES = {
    kind: "end of speed limit" if kind == "speed_limit_end" else kind.replace("_", " ")
    for kind in KINDS
}


def format_quantity(value: float | None, unit: str | None) -> str:
    return "" if value is None else f"{value:g} {unit or ''}".strip()


def describe_meaning(sign: Sign) -> str:
    """One line, such as `speed limit 40 km/h (7-17h)`. Empty if the kind is unknown."""
    if sign.kind is None:
        return ""
    parts = [f"{KIND_NAMES[sign.kind]} {format_quantity(sign.value, sign.unit)}".strip()]
    parts += [f"exit {sign.exit}"] if sign.exit else []
    parts += [f"in {sign.distance_m} m"] if sign.distance_m else []
    conditions = "; ".join(text or "unread condition" for text in sign.conditions or ())
    return ", ".join(parts) + (f" ({conditions})" if conditions else "")


def describe_sign(sign: Sign) -> str:
    """The meaning of a limit or its end, and the text of any other sign.

    A number never stands alone, since it would be taken for a speed limit.
    """
    if sign.value is not None or sign.kind == "speed_limit_end":
        return describe_meaning(sign)
    if sign.text.split("\n")[0].isdigit():
        return f"{describe_meaning(sign) or 'unknown kind'}: {sign.text}"
    return sign.text
