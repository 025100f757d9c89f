"""Several cameras in one process: the command line of each one's node. It does not import ROS."""

from __future__ import annotations

import re
from argparse import ArgumentParser
from collections.abc import Sequence

from ..errors import InputError
from .parameter_files import find_namespace

CAMERA_OPTION = "--camera-topics"
_RELATIVE_NAME = r"[A-Za-z_]\w*(?:/[A-Za-z_]\w*)*"
_ENTRY = re.compile(rf"\s*/?({_RELATIVE_NAME})\s*=\s*(/?{_RELATIVE_NAME})\s*", re.ASCII)


def parse_camera_topics(text: str) -> dict[str, str]:
    """Return each camera's image topic by its relative namespace.

    >>> parse_camera_topics("front=/cam0/image_raw, rear=image_raw")
    {'front': '/cam0/image_raw', 'rear': 'image_raw'}
    """
    topics: dict[str, str] = {}
    for entry in text.split(",") if text.strip() else ():
        if not (match := _ENTRY.fullmatch(entry)):
            raise InputError(
                "camera_topics: expected NAMESPACE=TOPIC with valid ROS names, such as "
                f"front=/front/image_raw,rear=/rear/image_raw; got {entry!r}"
            )
        if match[1] in topics:
            raise InputError(f"camera_topics: the namespace {match[1]} is used twice")
        topics[match[1]] = match[2]
    return topics


def list_node_arguments(arguments: Sequence[str], node_name: str) -> list[list[str]]:
    """Return a copy of the command line `arguments` for each camera of `CAMERA_OPTION`.

    Each copy starts with the camera's remapping rules, because rcl applies the first that matches.
    """
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(CAMERA_OPTION, default="")
    topics = parse_camera_topics(parser.parse_known_args(arguments[1:])[0].camera_topics)
    parent = f"/{find_namespace(arguments, node_name)}".rstrip("/")
    return [
        [arguments[0], "--ros-args", "-r", f"__ns:={parent}/{name}", "-r", f"image:={topic}", "--"]
        + list(arguments[1:])
        for name, topic in topics.items()
    ] or [list(arguments)]
