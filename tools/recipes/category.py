"""The recipe of `category.npz`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np

from road_text_detector.enumerations import LIMIT_KIND_COUNT
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels.signs import find_sign_labels
from road_text_detector.nn.model import Model
from road_text_detector.training.parallel import iterate_parallel
from road_text_detector.training.signs.category import fit_category_model
from road_text_detector.training.signs.category_samples import (
    UNKNOWN,
    PatchSamples,
    add_false_discs,
    concatenate_patch_samples,
    list_categorized_frames,
    sample_labelled_frame,
    sample_rendered_scene,
)

from .inputs import ROAD_SETS, RecipeInputs

_SET_WEIGHTS = {"motorway-es": 0.3, "streets-de": 1.0, "streets-world": 1.0, "speed-signs": 0.5}


@dataclass(frozen=True)
class CategoryRecipe:
    train_splits: dict[str, float] = field(default_factory=_SET_WEIGHTS.copy)
    """The sampling weight of a set's lines. Those of motorway-es are many and similar."""
    copy_count: int = 4
    scene_count: int = 48
    """The degraded copies of each frame, and the scenes that are rendered over each road frame."""
    rendered_fractions: tuple[float, float] = (0.65, 0.35)
    """Of the samples of the CNN, and of the colour network."""
    limit_weight: float = 1.6
    false_disc_weight: float = 0.4
    """Factors for the samples of a limit or its end, and for clutter that the disc search finds."""
    step_count: int = 4000
    seed: int = 0

    def build_model(
        self, inputs: RecipeInputs, is_used: Callable[[Path], bool] = lambda _: True
    ) -> Model:
        """A frame for which `is_used` is false gives no sample, even as a background."""
        frames = [
            (name, frame)
            for name in self.train_splits
            for frame in list_categorized_frames(find_sign_labels(inputs.get_train_directory(name)))
        ]

        def sample_frame(index: int) -> tuple[np.ndarray, ...]:
            (name, frame), random = frames[index], Random(self.seed << 32 | index)
            image, scene_count = read_image(frame.path), self.scene_count * (name in ROAD_SETS)
            real = sample_labelled_frame(
                add_false_discs(frame, image), image, self.copy_count, random
            )
            scenes = [
                sample_rendered_scene(image, inputs.fonts, random) for _ in range(scene_count)
            ]
            samples = concatenate_patch_samples([real, *scenes])
            rows = np.arange(len(samples.labels))
            return *samples, np.full(len(rows), index), rows >= len(real.labels)

        def generate_parts() -> Iterator[tuple[np.ndarray, ...]]:
            return iterate_parallel(sample_frame, range(len(frames)), "samples", inputs.job_count)

        *arrays, indices, is_rendered = inputs.cache.load_arrays("samples", generate_parts)
        weights = np.array([self.train_splits[name] * is_used(x.path) for name, x in frames])[
            indices
        ]
        categories, kinds, _ = arrays[2].T
        factors = np.where(np.isin(kinds, range(LIMIT_KIND_COUNT)), self.limit_weight, 1)
        factors = np.where(categories == UNKNOWN, self.false_disc_weight, factors)
        real, rendered = factors * weights * ~is_rendered, factors * ((weights > 0) & is_rendered)
        fractions = np.array(self.rendered_fractions)[:, None]
        weights = (1 - fractions) * real / real.sum() + fractions * rendered / rendered.sum()
        return fit_category_model(PatchSamples(*arrays), weights, self.step_count, self.seed)
