"""The recipe of `arrows.npz`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from road_text_detector.frame import convert_to_bgr
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import LabelledImage, read_labelled_directory
from road_text_detector.io.labels.signs import find_sign_labels
from road_text_detector.nn.model import Model
from road_text_detector.signs.arrows import MODEL_NAME
from road_text_detector.training.fitting import Samples
from road_text_detector.training.signs import arrows

from .inputs import ROAD_SETS, RecipeInputs


@dataclass(frozen=True)
class ArrowRecipe:
    train_splits: tuple[str, ...] = (*ROAD_SETS, "msra-td500")
    """They give letters and clutter, and arrows where they have labelled panels."""
    rendered_count: int = 100_000
    seed: int = 0

    def build_model(self, inputs: RecipeInputs) -> Model:
        directories = list(map(inputs.get_train_directory, self.train_splits))
        frames = {x.path: x for path in directories for x in read_labelled_directory(path)}

        def generate_samples() -> Iterator[Samples]:
            random = Random(self.seed)
            yield arrows.render_samples(self.rendered_count, inputs.fonts, random)
            for path, frame in frames.items():
                image = convert_to_bgr(read_image(path))
                yield arrows.extract_negative_samples(image, _get_line_boxes(frame), random)

        panels = []
        for directory in directories:
            for path, labels in find_sign_labels(directory).panels.items():
                image, boxes = convert_to_bgr(read_image(path)), _get_line_boxes(frames[path])
                centres = boxes.mean(axis=1)
                for polygon, directions in (x for x in labels if x.arrows is not None):
                    is_inside = ((centres > polygon[0]) & (centres < polygon[2])).all(axis=1)
                    panels.append(
                        arrows.extract_panel_symbols(image, boxes[is_inside], [*(directions or ())])
                    )
        samples = Samples(*inputs.cache.load_arrays("samples", generate_samples))
        return Model(
            MODEL_NAME, {MODEL_NAME: arrows.train_arrow_network(samples, panels, self.seed)}
        )


def _get_line_boxes(frame: LabelledImage) -> np.ndarray:
    polygons = [label.polygon for label in frame.labels if not label.ignored]
    return np.array(polygons, np.float64).reshape(-1, 4, 2)
