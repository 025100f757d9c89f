"""Builds the `Config` from --config, --preset and --set, in increasing order of precedence."""

from __future__ import annotations

from argparse import Namespace

from ..config import Config
from ..errors import InputError
from ..io.settings import read_settings


def build_config(arguments: Namespace) -> Config:
    config = Config().updated(read_settings(arguments.config) if arguments.config else {})
    values = {"preset": arguments.preset} if arguments.preset else {}
    for assignment in arguments.set:
        key, separator, value = assignment.partition("=")
        if not separator:
            raise InputError(f"--set {assignment}: expected section.key=value")
        values[key.strip().removesuffix(":").lower()] = value
    return config.updated(values)
