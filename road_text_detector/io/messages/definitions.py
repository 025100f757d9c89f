"""The `.msg` files of `road_text_msgs`, which are read without ROS."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import get_types_from_msg


@cache
def load_definitions() -> dict[str, Any]:
    """Return the constants and the fields of each type by its name, as rosbags describes them.

    >>> constants, fields = load_definitions()["road_text_msgs/msg/SignArray"]
    >>> list(dict(fields))
    ['header', 'signs']
    """
    package = Path(__file__).resolve().parents[2]
    # An installed package contains the files, and a checkout has them beside the package.
    paths = [*package.glob("msg/*.msg")] or package.parent.glob("road_text_msgs/msg/*.msg")
    definitions: dict[str, Any] = {}
    for path in paths:
        definitions |= get_types_from_msg(path.read_text(), f"road_text_msgs/msg/{path.stem}")
    return definitions
