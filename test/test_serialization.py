"""The released keys, their order and their rounding, and the effect of a new attribute."""

import json
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from road_text_detector import GeoPosition, MapPoint, Position, Sign, TextLine
from road_text_detector.results import Export
from road_text_detector.serialization import list_cells, list_properties, serialize_result

POLYGON = np.float32([[0.26, 1]])
LINE = TextLine(POLYGON, 0.12345678, 7, "A 1", 0.98765432, 0.1, "dark", "sign", 3)


@dataclass(frozen=True, eq=False)
class ExtendedSign(Sign):
    remarks: Annotated[list[str] | None, Export()] = None
    bearing: Annotated[float | None, Export(digits=0)] = None


def test_line_has_the_released_keys():
    assert json.dumps(serialize_result(LINE, "frame")) == (
        '{"polygon": [[0.3, 1.0]], "score": 0.1235, "text": "A 1", "text_score": 0.9877, '
        '"track": 7, "category": "sign", "sign": 3}'
    )
    assert list(serialize_result(TextLine(POLYGON, 1, text=""), "frame")) == ["polygon", "score"]


def test_sign_has_the_released_keys():
    position, geo = Position("odom", 1.234, 2.0, 3.0, 0.567), GeoPosition(49.123456789, 8.0, 2.805)
    point = MapPoint(1, Sign(1, POLYGON, 1, [], []), position, geo)
    sign = Sign(
        3, POLYGON, 0.98761, [LINE], ["up"], 5, 4, 6, 40, 60, None, position, geo, point, True
    )
    assert json.dumps(serialize_result(sign, "record")).startswith(
        '{"id": 3, "first_frame": 4, "last_frame": 6, "first_stamp_ns": 40, "last_stamp_ns": 60, '
        '"frame": 5, "polygon": [[0.3, 1.0]], "score": 0.9876, "lines": [{"polygon": [[0.3, 1.0]], '
        '"score": 0.1235, "text": "A 1", "text_score": 0.9877}], "arrows": ["up"], '
        '"is_complete": true, "position": {"frame_id": "odom", "x": 1.23, "y": 2.0, "z": 3.0, '
        '"std": 0.57}, "latitude": 49.1234568, "longitude": 8.0, "geo_std": 2.81, "map_point": 1'
    )


def test_declared_attribute_reaches_every_format():
    sign = ExtendedSign(1, POLYGON, 1, [], [], remarks=["=500 m", "6-22 h"], bearing=183.6)
    assert json.dumps(serialize_result(sign, "record")).endswith(
        '"remarks": ["=500 m", "6-22 h"], "bearing": 184}'
    )
    assert list(list_cells(ExtendedSign, sign).values())[-2:] == ["'=500 m | 6-22 h", "184"]
    assert list(list_cells(ExtendedSign)) == list(list_cells(ExtendedSign, sign))
    assert list(list_properties(sign).values())[-2:] == ["=500 m | 6-22 h", 184]
