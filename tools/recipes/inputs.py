"""What a recipe reads, and where it keeps its intermediate results."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.cache import TrainingCache

from .fonts import load_scene_fonts

ROAD_SETS = ("motorway-es", "streets-de", "streets-world")


@dataclass
class RecipeInputs:
    data_directory: Path
    font_directory: Path
    cache: TrainingCache
    job_count: int = 1

    @cached_property
    def fonts(self) -> Fonts:
        return load_scene_fonts(self.font_directory)

    def get_train_directory(self, set_name: str) -> Path:
        return self.data_directory / set_name / "train"
