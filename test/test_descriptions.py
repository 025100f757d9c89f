from dataclasses import replace

import pytest
from support.records import UNKNOWN_SIGN

from road_text_detector.descriptions import describe_meaning, describe_sign


@pytest.mark.parametrize(
    ("text", "attributes", "meaning", "description"),
    [
        ("60", {"kind": "speed_limit", "value": 60.0, "unit": "mph"}, "speed limit 60 mph", None),
        ("60", {"kind": "speed_limit_end", "value": 60}, "end of speed limit 60", None),
        (None, {"kind": "speed_limit_end"}, "end of speed limit", None),
        ("7,5t", {"kind": "weight_limit", "value": 7.5, "unit": "t", "conditions": ["7-17h", ""]},
         "weight limit 7.5 t (7-17h; unread condition)", None),
        ("Assen", {"kind": "direction", "exit": "26", "distance_m": 300},
         "direction, exit 26, in 300 m", "Assen"),
        ("60", {}, "", "unknown kind: 60"),
        ("60", {"kind": "route"}, "route", "route: 60"),
    ],
)  # fmt: skip
def test_sign_is_described(text, attributes, meaning, description):
    sign = replace(UNKNOWN_SIGN, lines=[replace(UNKNOWN_SIGN.lines[0], text=text)], **attributes)
    assert (describe_meaning(sign), describe_sign(sign)) == (meaning, description or meaning)
