"""OpenStreetMap's tags for a sign that is mapped as a node beside the road."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ..results import Sign

_SPEED_SUFFIXES = {"km/h": "", "mph": " mph"}


class TagRule(NamedTuple):
    """The catalogue's script applies the same rules to a corrected sign."""

    traffic_sign: str
    """The value of the key `traffic_sign`. It is also the key of the sign's own value."""
    unit_suffixes: dict[str, str] = {}
    """What follows the number, for each unit that the key can have."""
    constant: str | None = None
    """The value, if it does not depend on the sign's."""
    may_be_converted: bool = False
    """Whether `Sign.value` may be converted from feet or tons. OpenStreetMap converts no units."""


TAG_RULES = {
    "speed_limit": TagRule("maxspeed", _SPEED_SUFFIXES),
    "speed_limit_end": TagRule("maxspeed", constant="implicit"),
    "minimum_speed": TagRule("minspeed", _SPEED_SUFFIXES),
    "weight_limit": TagRule("maxweight", {"t": ""}, may_be_converted=True),
    "height_limit": TagRule("maxheight", {"m": ""}, may_be_converted=True),
    "stop": TagRule("stop"),
}
TAG_KEYS = ("traffic_sign", "maxspeed", "minspeed", "maxweight", "maxheight", "direction")


def list_osm_tags(sign: Sign) -> dict[str, Any]:
    """Each of `TAG_KEYS`, with None if it does not apply or would be a guess."""
    tags: dict[str, Any] = dict.fromkeys(TAG_KEYS)
    if rule := TAG_RULES.get(sign.kind or ""):
        tags |= {"traffic_sign": rule.traffic_sign, "direction": sign.facing}
        if value := _format_value(sign, rule):
            tags[rule.traffic_sign] = value
    return tags


def _format_value(sign: Sign, rule: TagRule) -> str | None:
    if sign.conditions:  # they need the syntax of `:conditional`, and are not interpreted
        return None
    if sign.value is None or sign.unit not in rule.unit_suffixes:
        return rule.constant
    numbers = map(float, re.findall(r"[0-9]+(?:\.[0-9]+)?", sign.text.replace(",", ".")))
    if rule.may_be_converted and sign.value not in numbers:
        return None
    return f"{sign.value:g}{rule.unit_suffixes[sign.unit]}"
