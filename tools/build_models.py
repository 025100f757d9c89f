"""Rebuild the shipped models from the public sets' `train` splits and from rendered samples."""

from __future__ import annotations

import argparse
import logging
import os
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import Any

from road_text_detector.io.outputs.atomic import write_atomically
from road_text_detector.nn.model import Model
from road_text_detector.training.cache import TrainingCache

from .recipes import arrows, category, detectors, recogniser
from .recipes.inputs import RecipeInputs

RECIPES: dict[str, Any] = {
    "road": detectors.ROAD,
    "hsw": detectors.HSW,
    "characterness": detectors.CHARACTERNESS,
    "category": category.CategoryRecipe(),
    "arrows": arrows.ArrowRecipe(),
    "recogniser": recogniser.RecogniserRecipe(),
}
"""Dataclasses with a method `build_model`. The other presets need the model of `road`."""


def build_model(recipe: Any, inputs: RecipeInputs, commit: str) -> Model:
    model = recipe.build_model(inputs)
    model.provenance |= {"commit": commit, "recipe": asdict(recipe)}
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the sets")
    parser.add_argument("models", type=Path, help="the output directory")
    parser.add_argument("--names", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--cache", type=Path, default=Path(".cache/models"))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], text=True).strip()
    for name in arguments.names:
        cache = TrainingCache(arguments.cache / f"{name}-{commit}")
        inputs = RecipeInputs(arguments.data, arguments.fonts, cache, arguments.jobs)
        model = build_model(RECIPES[name], inputs, commit)
        write_atomically(arguments.models / f"{name}.npz", model.to_bytes())


if __name__ == "__main__":
    main()
