"""Sign labels for videos: NAME.json lists each sign's frame range and text."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...enumerations import DIRECTIONS, KINDS
from .parsing import locate_errors, parse_keyword, parse_number, read_json, search_file


class ClipSignLabel(NamedTuple):
    first_frame: int
    last_frame: int
    lines: list[str]
    optional_lines: list[str]  # too small to require
    kind: str = ""
    value: float | None = None
    arrows: Sequence[tuple[str, str]] = ()
    """Destinations, each with its direction or `none`."""


def is_clip_file(path: Path) -> bool:
    """An empty file also qualifies, so that a failed export is reported."""
    return search_file(path, rb"""["']signs["']\s*:|\A\s*\Z""")


def read_clip(path: Path) -> list[ClipSignLabel]:
    signs = []
    with locate_errors(str(path)):
        for number, entry in enumerate(_normalize_keys(read_json(path))["signs"], 1):
            with locate_errors(f"{path}: sign {number}"):
                signs.append(_parse_sign(_normalize_keys(entry)))
    return signs


def _normalize_keys(entry: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().casefold(): value for key, value in entry.items()}


def _parse_sign(entry: dict[str, Any]) -> ClipSignLabel:
    frames = [float(value) for value in entry["frames"]] if type(entry["frames"]) is list else []
    if len(frames) != 2 or not 0 <= frames[0] <= frames[1]:
        raise ValueError(f"frames: expected [first, last], got {entry['frames']!r}")
    lines, optional_lines = entry["lines"], entry.get("optional_lines")
    kind, value = entry.get("kind"), entry.get("value")
    arrows = [
        (text, parse_keyword(arrow, "arrows", (*DIRECTIONS, "none")))
        for text, arrow in dict(entry.get("arrows") or {}).items()
        if arrow != "?"
    ]
    return ClipSignLabel(
        int(frames[0]),
        int(frames[1]),
        _parse_lines(lines),
        _parse_lines(optional_lines),
        parse_keyword(kind, "kind", KINDS) if kind else "",
        parse_number(str(value)) if value else None,
        tuple(arrows),
    )


def _parse_lines(value: Any) -> list[str]:
    """Parse a list of strings or integers. A single one is a list of one, and null is empty."""
    lines = value if isinstance(value, list) else [] if value is None else [value]
    if not all(type(line) in (str, int) for line in lines):
        raise ValueError(f"expected a list of strings, got {value!r}")
    return [str(line) for line in lines]
