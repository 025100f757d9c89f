"""Test prerequisites. A missing one skips the test, or fails it if `CI` is set."""

import importlib.util
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def require_dependency(is_available, description):
    if not is_available:
        if os.environ.get("CI"):
            pytest.fail(f"CI requires {description}", pytrace=False)
        pytest.skip(f"requires {description}", allow_module_level=True)


def require_module(name):
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError:  # raised if a dotted name's parent package is missing
        spec = None
    require_dependency(spec, name)


def get_shared_path(relative_path):
    path = SHARED / relative_path
    require_dependency(path.exists(), f"../shared/{relative_path}")
    return path


def get_test_font():
    font_paths = sorted(Path("/usr/share/fonts").rglob("DejaVuSans-Bold.ttf"))
    require_dependency(font_paths, "the font DejaVu Sans Bold")
    return font_paths[0]
