"""The recipes of the presets' models."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from random import Random

from road_text_detector.config import SETTINGS, Config
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.nn.model import Model
from road_text_detector.training.detector.scenes import (
    TrainingRun,
    load_scenes,
    make_augmentation_specs,
)
from road_text_detector.training.detector.trainers import TRAINERS

from .inputs import RecipeInputs


@dataclass(frozen=True)
class DetectorRecipe:
    preset: str
    train_splits: dict[str, tuple[int, int]]
    """Per frame of each set: the number of augmented copies, and of copies with panels."""
    variant_settings: tuple[str, ...] = ()
    """The model holds networks for every combination of these settings' values."""
    seed: int = 0

    def build_model(self, inputs: RecipeInputs) -> Model:
        specs, random = [], Random(self.seed)
        for name, (copy_count, rendered_count) in self.train_splits.items():
            frames = read_labelled_directory(inputs.get_train_directory(name))
            fonts = inputs.fonts if rendered_count else None
            specs += make_augmentation_specs(frames, copy_count, rendered_count, fonts, random)
        scenes = load_scenes(specs, inputs.cache, inputs.job_count)
        model, names = Model(self.preset, provenance={"scenes": len(scenes)}), self.variant_settings
        for values in product(*(SETTINGS[name].allowed for name in names)):
            config = Config.preset(self.preset).updated(dict(zip(names, values, strict=True)))
            run = TrainingRun(scenes, config, None, self.seed, inputs.job_count, inputs.cache)
            variant = TRAINERS[self.preset].train(run)
            model.networks |= variant.networks
            model.provenance |= variant.provenance
        return model


ROAD = DetectorRecipe(
    "road",
    {
        "motorway-es": (10, 4),
        "streets-de": (10, 9),
        "streets-world": (9, 8),
        "msra-td500": (3, 2),
        "icdar2003": (4, 0),
        "au-mstr": (6, 0),
    },
)
HSW = DetectorRecipe(
    "hsw",
    {"motorway-es": (0, 0), "streets-de": (0, 0)},
    ("characters.strokes", "characters.normalise"),
)
CHARACTERNESS = DetectorRecipe("characterness", {"icdar2003": (3, 0)})
