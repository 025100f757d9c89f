"""Apply a parameter file that is keyed by the node's name when the node has a namespace.

ROS matches a file's keys against the fully qualified name, and ignores other blocks without a
message. This module does not import ROS.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

_BLOCK_KEY = "ros__parameters"


def add_namespaced_parameter_files(
    arguments: Sequence[str], default_name: str, output_directory: Path
) -> list[str]:
    """Return `arguments` with a `/**` copy of the node's block after each `--params-file`.

    The copy has that position so that later files and `-p` arguments still override it. A file
    that also has a block for the fully qualified name distinguishes its nodes, and gets no copy.
    rclpy may apply such a block after every `/**` block, so a later file's is copied to that name.
    """
    name = _find_node_name(arguments, default_name)
    namespace = find_namespace(arguments, default_name)
    qualified_name, copy_key = f"{namespace}/{name}", "/**"
    result = list(arguments[:1])
    for index, (option, value) in enumerate(pairwise(arguments)):
        result.append(value)
        blocks = _read_blocks(Path(value)) if namespace and option == "--params-file" else {}
        if qualified_name in blocks:
            copy_key = f"/{qualified_name}"
        elif name in blocks or ("**" in blocks and copy_key != "/**"):
            path = output_directory / f"{index}.yaml"
            parameters = _flatten_parameters(blocks.get(name) or blocks["**"])
            path.write_text(yaml.safe_dump({copy_key: {_BLOCK_KEY: parameters}}), "utf-8")
            result += ["--params-file", str(path)]
    return result


def find_namespace(arguments: Sequence[str], default_name: str) -> str:
    """Return the namespace that `arguments` give the node, without the leading slash."""
    return _find_remapping(arguments, _find_node_name(arguments, default_name), "__ns").strip("/")


def _find_node_name(arguments: Sequence[str], default_name: str) -> str:
    return _find_remapping(arguments, default_name, "__node", "__name") or default_name


def _find_remapping(arguments: Sequence[str], node_name: str, *keys: str) -> str:
    """Return the value of the first remapping rule for one of `keys`, as rcl does."""
    sources = [*keys, *(f"{node_name}:{key}" for key in keys)]
    for option, rule in pairwise(arguments):
        source, _, value = rule.partition(":=")
        if option in ("-r", "--remap") and source in sources:
            return value
    return ""


def _flatten_parameters(block: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Join nested keys with dots. In rcl, a later `-p` can fail to override a nested key."""
    parameters = {}
    for key, value in block.items():
        name = f"{prefix}{key}"
        is_nested = isinstance(value, dict)
        parameters.update(_flatten_parameters(value, f"{name}.") if is_nested else {name: value})
    return parameters


def _read_blocks(path: Path) -> dict[str, Any]:
    """Return the parameters by node name, without a leading slash."""
    try:
        return _collect_blocks(yaml.safe_load(path.read_bytes()), "")
    except (OSError, yaml.YAMLError, RecursionError):
        return {}  # rcl reports the error


def _collect_blocks(content: Any, prefix: str) -> dict[str, Any]:
    blocks: dict[str, Any] = {}
    for key, child in content.items() if isinstance(content, dict) else ():
        if key != _BLOCK_KEY:
            blocks |= _collect_blocks(child, f"{prefix}/{key}".strip("/"))
        elif isinstance(child, dict) and child:
            blocks[prefix] = child
    return blocks
