"""Rebuild `category.npz` from the road datasets' `train` splits and from rendered scenes."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from road_text_detector.io.outputs.atomic import write_atomically
from road_text_detector.nn.model import Model
from road_text_detector.signs.category.classifier import MODEL_NAME
from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.signs.category import (
    TrainingSet,
    fit_category_model,
    generate_training_set,
)
from road_text_detector.training.signs.category_samples import (
    CategorizedFrame,
    read_categorized_frames,
)

from .build_models import find_fonts

DATASET_WEIGHTS = {"motorway-es": 0.3, "streets-de": 1.0, "streets-world": 1.0}
"""The sampling weight of a dataset's lines. Those of motorway-es are many and similar."""
STEP_COUNT = 6000
FONT_DIRECTORY = Path("/usr/share/fonts")
_COPY_COUNT, _SCENE_COUNT = 5, 48  # for each frame
_SEED = 0


def load_training_data(
    data_directory: Path, font_directory: Path
) -> tuple[list[CategorizedFrame], TrainingSet]:
    fonts = Fonts(find_fonts(font_directory))
    frames = [
        frame
        for name in DATASET_WEIGHTS
        for frame in read_categorized_frames(data_directory / name / "train")
    ]
    return frames, generate_training_set(frames, fonts, _COPY_COUNT, _SCENE_COUNT, _SEED)


def get_frame_weights(frames: Sequence[CategorizedFrame]) -> np.ndarray:
    return np.array([DATASET_WEIGHTS[frame.path.parent.parent.name] for frame in frames])


def build_model(frames: Sequence[CategorizedFrame], training_set: TrainingSet) -> Model:
    model = fit_category_model(training_set, get_frame_weights(frames), STEP_COUNT, _SEED)
    model.provenance = {
        "train splits": list(DATASET_WEIGHTS),
        "labelled lines": sum(len(frame.labels) for frame in frames),
        "rendered scenes": len(frames) * _SCENE_COUNT,
    }
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the datasets")
    parser.add_argument("models", type=Path, help="the output directory")
    parser.add_argument("--fonts", type=Path, default=FONT_DIRECTORY)
    arguments = parser.parse_args()
    model = build_model(*load_training_data(arguments.data, arguments.fonts))
    write_atomically(arguments.models / f"{MODEL_NAME}.npz", model.to_bytes())


if __name__ == "__main__":
    main()
