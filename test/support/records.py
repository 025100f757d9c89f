"""Signs with every attribute and with none, and the inverse of their conversion to a message."""

from dataclasses import replace

import cv2
import numpy as np

from road_text_detector import GeoPosition, MapPoint, Position, Sign, SpeedLimit, TextLine
from road_text_detector.results import SignImages

_POLYGON = np.float32([(10, 10), (90.5, 10), (90.5, 40), (10, 40)])
_LINE = TextLine(_POLYGON, np.float64(0.5), text="León", text_score=1, role="route", arrow="up")
_POSITIONS = Position("odom", 5e5, 6e6 + 0.01, 2, 0.5), GeoPosition(50.1234567, -7.5, 3)
UNKNOWN_SIGN = Sign(8, _POLYGON, 0, [TextLine(_POLYGON, 0.5)], [])
FULL_SIGN = replace(
    Sign(7, _POLYGON, 0.9, [_LINE], ["up", "left"], 5, 2, 9, 2**60 + 1, 2**60 + 2),
    position=_POSITIONS[0], geo_position=_POSITIONS[1],
    map_point=MapPoint(3, UNKNOWN_SIGN, *_POSITIONS), is_complete=True, kind="speed_limit",
    value=60, unit="km/h", conditions=["7-17h", ""], exit="26", distance_m=300, facing=0,
    utc_time="2026-05-04T03:02:01.500Z",
)  # fmt: skip
LIMIT = SpeedLimit(60, "km/h", 7)
_JPEG = cv2.imencode(".jpg", np.full((90, 160, 3), 99, np.uint8))[1].tobytes()
_BOXES = np.float32([(10, 10, 90, 80), (120, 10, 150, 30)])
IMAGES = SignImages(_JPEG, _JPEG, (160, 90), (5, 5, 95, 85), 1, _BOXES[:0], _BOXES)


def convert_to_record(value):
    """A message of rosbags or rclpy, as JSON values."""
    if isinstance(value, list):
        return list(map(convert_to_record, value))
    if isinstance(value, (str, int, float)):
        return value
    if hasattr(value, "points"):
        return [[point.x, point.y] for point in value.points]
    names = vars(value) if hasattr(value, "__dict__") else value.get_fields_and_field_types()
    return {x: convert_to_record(getattr(value, x)) for x in names if x.islower() and x[0] != "_"}
