"""A sign's text and attributes, and its OpenStreetMap tags."""


def _make_case(text, kind, value, unit, expected, **attributes):
    return text, {"kind": kind, "value": value, "unit": unit} | attributes, expected


_MAXSPEED = {"traffic_sign": "maxspeed"}
TAG_CASES = [
    _make_case("50", "speed_limit", 50, "km/h", _MAXSPEED | {"maxspeed": "50"}),
    _make_case("45", "speed_limit", 45.0, "mph", _MAXSPEED | {"maxspeed": "45 mph"}),
    _make_case("50", "speed_limit", 50, None, _MAXSPEED | {"direction": 0}, facing=0),
    _make_case("30", "speed_limit", 30, "km/h", _MAXSPEED, conditions=["7-17h"]),
    _make_case("30", "speed_limit", 30, "km/h", _MAXSPEED, conditions=[""]),
    _make_case("END 40", "speed_limit_end", 40, "mph", _MAXSPEED | {"maxspeed": "implicit"}),
    _make_case("60", "minimum_speed", 60, "km/h", {"traffic_sign": "minspeed", "minspeed": "60"}),
    _make_case("7,5t", "weight_limit", 7.5, "t", {"traffic_sign": "maxweight", "maxweight": "7.5"}),
    _make_case("10 TONS", "weight_limit", 9.07, "t", {"traffic_sign": "maxweight"}),
    _make_case("4.0m", "height_limit", 4.0, "m", {"traffic_sign": "maxheight", "maxheight": "4"}),
    _make_case("15FT 0IN", "height_limit", 4.57, "m", {"traffic_sign": "maxheight"}),
    _make_case("STOP", "stop", None, None, {"traffic_sign": "stop"}),
    _make_case("Ulm", "direction", None, None, {}, facing=90, exit="26", distance_m=300),
    _make_case("50", None, None, None, {}),
]
