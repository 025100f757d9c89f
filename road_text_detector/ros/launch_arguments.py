"""The launch files' arguments and their validation. This module does not import `launch`."""

from __future__ import annotations

import difflib
import posixpath
from collections.abc import Mapping
from pathlib import Path

from ..config import PRESET, SETTINGS, Config, Setting, Value
from ..errors import InputError
from .cameras import parse_camera_topics

SUBSCRIBED_MESSAGE = "Listening on"
"""The start of the node's log message for a new subscription. Bag playback waits for it."""

_ALL_SETTINGS = {"preset": PRESET} | SETTINGS
_SECTIONS = {name.split(".")[0] for name in SETTINGS}
_BOOLEANS = {"1": "true", "0": "false"}

ARGUMENTS = {
    "image_topic": ("/camera/image_raw", "The camera's base topic, without /compressed."),
    "camera_topics": (
        "",
        "Several cameras in one process, as NAMESPACE=TOPIC,... It replaces image_topic.",
    ),
    "params_file": ("", "A parameter file. Empty selects config/detector.yaml."),
    "namespace": ("", "The node's namespace."),
    "bag": ("", "A bag to play once the node has subscribed."),
    "rviz": ("false", "Show the overlay and the located signs in rviz2."),
    "use_sim_time": ("false", "Use /clock, which the bag player then publishes."),
} | {
    name: ("", f"{setting.description} Takes {setting.expected}.")
    for name, setting in _ALL_SETTINGS.items()
}
"""The default value and description of each launch argument."""


def parse_flag(arguments: Mapping[str, str], name: str) -> bool:
    text = arguments[name] or "false"
    return bool(Setting(name, False, "", ()).parse(_BOOLEANS.get(text, text)))


def parse_settings(arguments: Mapping[str, str]) -> dict[str, Value]:
    """Return the typed values of the settings among `arguments`. Empty values are unset.

    Raises InputError for an invalid value or a misspelt name.
    """
    unknown_names = [name for name in arguments if name not in ARGUMENTS]
    Config().updated({name: arguments[name] for name in unknown_names if _resembles_setting(name)})
    return {
        name: setting.parse(arguments[name])
        for name, setting in _ALL_SETTINGS.items()
        if arguments.get(name)
    }


def _resembles_setting(name: str) -> bool:
    """An including launch file passes on its own arguments, so not every unknown name is a typo."""
    section, separator, key = name.lower().partition(".")
    if not separator:
        return False
    sections_with_key = [known for known in _SECTIONS if f"{known}.{key}" in SETTINGS]
    similar_sections = difflib.get_close_matches(section, sections_with_key, cutoff=0.75)
    return section in _SECTIONS or bool(similar_sections)


def list_node_namespaces(arguments: Mapping[str, str]) -> list[str]:
    """Return the namespace of each camera's node. Raises InputError for invalid `camera_topics`."""
    parent, names = arguments["namespace"], parse_camera_topics(arguments["camera_topics"])
    return [posixpath.join(parent, name) for name in names] or [parent]


def get_parameter_file(arguments: Mapping[str, str], default_path: Path) -> Path:
    path = Path(arguments["params_file"] or default_path).expanduser()
    if not path.is_file():
        raise InputError(f"params_file: {path} does not exist")
    return path


def make_playback_command(arguments: Mapping[str, str]) -> list[str]:
    path = Path(arguments["bag"]).expanduser()
    if not path.exists():
        raise InputError(f"bag: {path} does not exist")
    clock_options = ["--clock"] if parse_flag(arguments, "use_sim_time") else []
    return ["ros2", "bag", "play", str(path.absolute()), "--delay", "2", *clock_options]
