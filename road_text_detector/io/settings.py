"""Settings files: a ROS 2 parameter file, or the same keys without its two outer levels."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import yaml

from ..config import PRESET, SETTINGS, Value, format_suggestion
from ..errors import InputError
from .text import read_text

MAX_BYTES = 1 << 20
NODE_NAME = "road_text_detector"
_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_SETTINGS_BY_NAME = {"preset": PRESET} | SETTINGS
_SECTIONS = {name.split(".")[0] for name in SETTINGS}


def is_ros_parameter(name: str) -> bool:
    """Whether ROS itself reads this parameter."""
    return name.split(".")[0] in _ROS_PARAMETERS


def read_settings(path: Path) -> dict[str, Value]:
    """Return the validated values by setting name, in the form that `Config.updated` takes."""
    try:
        # Unlike loaded values, YAML nodes keep line numbers, duplicate keys and unexpanded aliases.
        root = yaml.compose(read_text(path, MAX_BYTES), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: invalid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path}: not a YAML file of settings") from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected rows of 'key: value'")
    values: dict[str, Value] = {}
    for block in _select_blocks(root, path):
        values |= _parse_block(block, path)
    return values


def _find_ros_blocks(
    node: yaml.Node, name: str, visited_ids: set[int], path: Path
) -> Iterator[tuple[str, yaml.Node]]:
    """Yield each `ros__parameters` block under `node`, with the name of its ROS node."""
    if not isinstance(node, yaml.MappingNode) or id(node) in visited_ids:  # aliases can form cycles
        return
    visited_ids.add(id(node))
    has_blocks = False
    outside_keys: list[yaml.Node] = []
    for key, child in node.value:
        if key.value == "ros__parameters":
            blocks = [(name, child)]
        else:
            blocks = list(_find_ros_blocks(child, f"{name}/{key.value}", visited_ids, path))
        yield from blocks
        if blocks:
            has_blocks = True
        else:
            outside_keys.append(key)
    if has_blocks and outside_keys:
        line = outside_keys[0].start_mark.line + 1
        raise InputError(f"{path}:{line}: {outside_keys[0].value} is outside ros__parameters")


def _select_blocks(root: yaml.MappingNode, path: Path) -> list[yaml.Node]:
    """Return the blocks that apply to this node, in ascending order of precedence."""
    blocks = list(_find_ros_blocks(root, "", set(), path))
    if not blocks:
        return [root]
    wildcard_blocks = [block for name, block in blocks if name.endswith("*")]
    named_blocks = [block for name, block in blocks if name.endswith(f"/{NODE_NAME}")]
    if len(named_blocks) > 1 or not wildcard_blocks + named_blocks:
        names = ", ".join(name.lstrip("/") for name, _ in blocks)
        raise InputError(f"{path}: expected one block for {NODE_NAME} or /**, got {names}")
    return wildcard_blocks + named_blocks


def _flatten_mapping(node: yaml.Node, prefix: str) -> Iterator[tuple[str, int, yaml.Node]]:
    """Yield each value's dotted name, line number and node. Empty sections are skipped."""
    for key, child in node.value if isinstance(node, yaml.MappingNode) else ():
        name = prefix + str(key.value if isinstance(key, yaml.ScalarNode) else "?").lower()
        if isinstance(child, yaml.MappingNode) and not prefix and not is_ros_parameter(name):
            yield from _flatten_mapping(child, f"{name}.")
        elif not (name in _SECTIONS and child.value == ""):
            yield name, key.start_mark.line + 1, child


def _parse_block(block: yaml.Node, path: Path) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name, line, node in _flatten_mapping(block, ""):
        try:
            if is_ros_parameter(name):
                continue
            if "parameters" in name:
                raise InputError(f"{name}: expected ros__parameters, with two underscores")
            if name not in _SETTINGS_BY_NAME:
                raise InputError(
                    f"{name}: no such setting{format_suggestion(name, _SETTINGS_BY_NAME)}"
                )
            if name in values:
                raise InputError(f"{name}: set twice")
            if not isinstance(node, yaml.ScalarNode):
                raise InputError(f"{name}: expected {_SETTINGS_BY_NAME[name].expected}")
            values[name] = _SETTINGS_BY_NAME[name].parse(node.value)
        except InputError as error:
            raise InputError(f"{path}:{line}: {error}") from None
    return values
