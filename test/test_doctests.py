"""Run the examples in the package's docstrings.

`--doctest-modules` is not used because it imports every module, including those that need ROS.
"""

import doctest
import importlib
from pathlib import Path

import pytest

import road_text_detector

PACKAGE_DIRECTORY = Path(road_text_detector.__file__).parent
MODULE_NAMES = [
    ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts)
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


def test_modules_with_examples_are_discovered():
    assert "road_text_detector.pipeline" in MODULE_NAMES


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_docstring_examples_pass(module_name):
    module = importlib.import_module(module_name.removesuffix(".__init__"))
    results = doctest.testmod(module, verbose=False)
    assert results.attempted > 0
    assert results.failed == 0
