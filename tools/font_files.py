"""The search for installed fonts, which every recipe shares."""

from __future__ import annotations

from pathlib import Path

from road_text_detector.errors import InputError


def match_fonts(directory: Path, pattern: str) -> list[Path]:
    """One path for each file name under `directory` that matches `pattern`."""
    paths_by_name = {path.name: path for path in sorted(directory.rglob(pattern))}
    if not paths_by_name:
        raise InputError(f"{directory}: no font {pattern}; docs/training.md lists the packages")
    return list(paths_by_name.values())
