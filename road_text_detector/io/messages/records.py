"""Results as `road_text_msgs` messages. Each field is filled from the JSON key of its name."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rosbags.interfaces import Nodetype

from ...results import Sign, SignEvent, SpeedLimit
from ...serialization import serialize_result
from .definitions import load_definitions
from .results import MessageTypes


def make_record_array(types: MessageTypes, header: Any, signs: Sequence[Sign]) -> Any:
    records = [serialize_result(sign, "record") for sign in signs]
    return _make_message(
        types, "road_text_msgs/msg/SignArray", {"header": header, "signs": records}
    )


def make_event_message(types: MessageTypes, header: Any, event: SignEvent) -> Any:
    kind = "withdrawn" if event.is_withdrawn else event.kind
    values = {"header": header, "kind": kind, "sign": serialize_result(event.sign, "record")}
    return _make_message(types, "road_text_msgs/msg/SignEvent", values)


def make_limit_message(types: MessageTypes, header: Any, limit: SpeedLimit | None) -> Any:
    values = {"header": header, "is_known": limit is not None}
    values |= serialize_result(limit, "frame") if limit else {}
    return _make_message(types, "road_text_msgs/msg/SpeedLimit", values)


def _make_message(types: MessageTypes, type_name: str, values: Mapping[str, Any]) -> Any:
    _, fields = load_definitions()[type_name]
    return types[type_name](
        **{name: _convert_value(types, field, values.get(name)) for name, field in fields}
    )


def _convert_value(types: MessageTypes, field: Any, value: Any) -> Any:
    """A JSON `value` in the exact type of `field`. None becomes NaN, 0, False or empty."""
    node_type, detail = field
    if node_type == Nodetype.SEQUENCE:
        return [_convert_value(types, detail[0], item) for item in value or ()]
    if node_type == Nodetype.BASE:
        if detail[0] == "float64":
            return math.nan if value is None else float(value)
        python_type = {"string": str, "bool": bool}.get(detail[0], int)
        return python_type() if value is None else python_type(value)
    if detail == "std_msgs/msg/Header":
        return value
    if detail == "geometry_msgs/msg/Polygon":
        point_type = types["geometry_msgs/msg/Point32"]
        return types[detail](points=[point_type(x=x, y=y, z=0.0) for x, y in value])
    return _make_message(types, detail, value or {})
