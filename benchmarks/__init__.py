"""Measurements for `docs/`. Run each from the checkout, as `python -m benchmarks.NAME DATA`."""

import sys
from pathlib import Path

from road_text_detector.process import configure_process

configure_process()
# Scenes, recordings and the ROS probe are shared with the tests.
sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))
