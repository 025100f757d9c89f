"""The values of the results' enumerated fields. A network's outputs are in the same order."""

from typing import Literal, get_args

Category = Literal["sign", "plate", "other"]
Direction = Literal["up", "up_right", "right", "down_right", "down", "down_left", "left", "up_left"]
Kind = Literal[
    "speed_limit", "speed_limit_end", "minimum_speed", "advisory_speed", "weight_limit",
    "height_limit", "stop", "direction", "route", "street_name", "supplementary", "other",
]  # fmt: skip
Role = Literal["destination", "route", "exit", "distance", "other"]

CATEGORIES: tuple[Category, ...] = get_args(Category)
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
"""Clockwise, in steps of 45°."""
KINDS: tuple[Kind, ...] = get_args(Kind)
LIMIT_KIND_COUNT = KINDS.index("height_limit") + 1
"""The first kinds, which have a numeric value or end one."""
ROLES: tuple[Role, ...] = get_args(Role)
