"""Rebuild the models in `models/` from the public sets' `train` splits. `make models` runs it."""

from __future__ import annotations

import argparse
import os
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

from road_text_detector.config import PRESETS, SETTINGS, Config
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.outputs.atomic import write_atomically
from road_text_detector.nn.model import Model
from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.detector.scenes import AugmentationSpec, make_augmentation_specs
from road_text_detector.training.detector.trainers import TRAINERS
from road_text_detector.training.parallel import parallel_map

from .font_files import match_fonts


class ModelSpec(NamedTuple):
    datasets: dict[str, tuple[int, int]]
    """Per frame of each dataset: the number of augmented copies, and of copies with panels."""
    variant_settings: tuple[str, ...] = ()
    """The model holds networks for every combination of these settings' values."""


MODEL_SPECS = {
    "road": ModelSpec(
        {
            "motorway-es": (12, 4),
            "streets-de": (10, 9),
            "streets-world": (9, 8),
            "msra-td500": (3, 2),
            "icdar2003": (4, 0),
            "au-mstr": (6, 0),
        }
    ),
    "hsw": ModelSpec(
        {"motorway-es": (0, 0), "streets-de": (0, 0)},
        variant_settings=("characters.strokes", "characters.normalise"),
    ),
    "characterness": ModelSpec({"icdar2003": (3, 0)}),
}

_FONT_WEIGHTS = {
    "RG2014*.ttf": 3,  # fonts-roadgeek
    "OSP-DIN.ttf": 8,  # fonts-opendin
    "ipa[gm].ttf": 1,  # fonts-ipafont
    "NotoSansCJK-*.ttc": 2,  # fonts-noto-cjk
    "NotoSerifCJK-Bold.ttc": 1,
    "NotoS*[sf]-*.ttf": 1,  # fonts-noto-core
    "NotoS*Bengali-*.ttf": 1,
    "NotoS*Devanagari-*.ttf": 1,
    "Noto*Arabic-*.ttf": 1,
    "NotoS*Thai-*.ttf": 1,
    "LiberationSans-*.ttf": 2,  # fonts-liberation2
    "DejaVuSans.ttf": 1,  # fonts-dejavu-core
    "DejaVuSans-Bold.ttf": 3,
    "DejaVuSansMono.ttf": 2,
    "NotoSansHebrew-*.ttf": 1,
    "NotoSansTamil-*.ttf": 1,
    "NotoSansKannada-*.ttf": 1,
    "Nanum*B*.ttf": 1,  # fonts-nanum
    "Roboto-Black*.ttf": 1,  # fonts-roboto-unhinted
    "RobotoCondensed-[BMR]*.ttf": 1,
    "URW*-Demi*.otf": 1,  # fonts-urw-base35
    "NimbusSansNarrow-*.otf": 1,
    "lobster.otf": 1,  # fonts-lobster
    "KaushanScript-Regular.otf": 1,  # fonts-kaushanscript
}


def find_fonts(directory: Path, patterns: dict[str, int] = _FONT_WEIGHTS) -> list[Path]:
    paths = []
    for pattern, weight in patterns.items():
        paths += weight * match_fonts(directory, pattern)
    return paths


def list_augmentation_specs(
    datasets: dict[str, tuple[int, int]], data_directory: Path, font_directory: Path
) -> list[AugmentationSpec]:
    needs_fonts = any(rendered_count for _, rendered_count in datasets.values())
    fonts, random = Fonts(find_fonts(font_directory)) if needs_fonts else None, Random(0)
    return [
        spec
        for name, counts in datasets.items()
        for spec in make_augmentation_specs(
            read_labelled_directory(data_directory / name / "train"), *counts, fonts, random
        )
    ]


def build_model(preset: str, data_directory: Path, font_directory: Path, job_count: int) -> Model:
    datasets, setting_names = MODEL_SPECS[preset]
    specs = list_augmentation_specs(datasets, data_directory, font_directory)
    scenes = parallel_map(AugmentationSpec.make_scene, specs, "making scenes", job_count)
    model = Model(preset, provenance={"train splits": list(datasets), "scenes": len(scenes)})
    for values in product(*(SETTINGS[name].allowed for name in setting_names)):
        config = Config.preset(preset).updated(dict(zip(setting_names, values, strict=True)))
        variant = TRAINERS[preset].train(scenes, config, None, 0, job_count)
        model.networks |= variant.networks
        model.provenance |= variant.provenance
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the datasets")
    parser.add_argument("models", type=Path, help="the output directory")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    arguments = parser.parse_args()
    for preset in arguments.presets:
        model = build_model(preset, arguments.data, arguments.fonts, os.cpu_count() or 1)
        write_atomically(arguments.models / f"{preset}.npz", model.to_bytes())


if __name__ == "__main__":
    main()
