"""Trains on a user's labelled frames, and evaluates the result on a validation split."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from ..config import Config
from ..detection.detector import Detector
from ..errors import InputError
from ..evaluation.evaluate import evaluate_detector
from ..evaluation.matching import DetectionMetrics
from ..io.labels import LabelledImage
from ..nn.layers import Network
from ..nn.model import Model, load_model
from ..synthetic.fonts import Fonts
from .cache import TrainingCache
from .detector.rehearsal import evaluate_scenes, render_scenes
from .detector.scenes import AugmentationSpec, TrainingRun, make_augmentation_specs
from .detector.trainers import TRAINERS
from .parallel import parallel_map

_MAX_COPIES_PER_FRAME = 30
_FOLD_COUNT = 5
_REHEARSAL_RATIO = 0.4
"""Rehearsal scenes for each scene from the user's frames."""
_MAX_REFERENCE_SCENE_COUNT = 100
_BLEND_WEIGHTS = (0.8, 0.5, 0.25)
"""The fractions of the fine-tuning step that are tried, until one is acceptable."""
MAX_REFERENCE_LOSS = 0.015


class Evaluation(NamedTuple):
    validation: DetectionMetrics
    """On the user's held-out frames."""
    reference: DetectionMetrics
    """On rendered signs that are unlike the user's."""


class RetrainingResult(NamedTuple):
    model: Model
    before: Evaluation
    after: Evaluation
    kept_initial_model: bool
    """No trained model was acceptable, so `model` is the initial one. `after` is the last tried."""


def split_validation(
    frames: Sequence[LabelledImage],
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Split 4:1 in contiguous blocks, since neighbouring frames often show the same sign."""
    block_size = max(1, len(frames) // (2 * _FOLD_COUNT))
    training: list[LabelledImage] = []
    validation: list[LabelledImage] = []
    for index, frame in enumerate(frames):
        is_validation = index // block_size % _FOLD_COUNT == _FOLD_COUNT - 1
        (validation if is_validation else training).append(frame)
    for split in (training, validation):
        if all(label.ignored for frame in split for label in frame.labels):
            raise InputError(
                f"too few frames with text among these {len(frames)}: a fifth is held out for "
                "validation, and both splits need labelled text"
            )
    return training, validation


def retrain_model(
    frames: Sequence[LabelledImage],
    config: Config,
    fonts: Sequence[Path] = (),
    from_scratch: bool = False,
    seed: int = 0,
    job_count: int = 1,
) -> RetrainingResult:
    """Train `config`'s preset on `frames`, and compare it with the initial model."""
    trainer = TRAINERS[config.preset_name]
    if from_scratch and trainer.can_fine_tune and not fonts:
        raise InputError(
            "--scratch: needs at least one --font, to render the initial training text"
        )
    is_fine_tuning = trainer.can_fine_tune and not from_scratch
    initial_model = load_model(config.model.path, config.preset_name)
    training, validation = split_validation(frames)
    copy_count = min(-(-trainer.scene_count // len(training)), _MAX_COPIES_PER_FRAME)
    rendered_count = copy_count * (2 if from_scratch else 1) // 2 if fonts else 0
    specs = make_augmentation_specs(
        training, copy_count, rendered_count, Fonts(fonts) if fonts else None, Random(seed)
    )

    scenes = parallel_map(AugmentationSpec.make_scene, specs, "making scenes", job_count)
    random, reference_count = Random(seed), min(len(scenes), _MAX_REFERENCE_SCENE_COUNT)
    reference_scenes = render_scenes(validation, reference_count, random, job_count)
    if is_fine_tuning:
        rehearsal_count = math.ceil(_REHEARSAL_RATIO * len(scenes))
        scenes += render_scenes(training, rehearsal_count, random, job_count)

    def evaluate_model(model: Model) -> Evaluation:
        detector = Detector(config, model)
        return Evaluation(
            evaluate_detector(validation, detector), evaluate_scenes(reference_scenes, detector)
        )

    before = evaluate_model(initial_model)
    with TemporaryDirectory() as directory:
        start, cache = initial_model if is_fine_tuning else None, TrainingCache(Path(directory))
        trained = trainer.train(TrainingRun(scenes, config, start, seed, job_count, cache))
    for weight in _BLEND_WEIGHTS if is_fine_tuning else (1.0,):
        model = _blend_models(trained, initial_model, weight) if is_fine_tuning else trained
        after = evaluate_model(model)
        loss = before.reference.f_score - after.reference.f_score
        is_better = after.validation.f_score >= before.validation.f_score
        if from_scratch or (is_better and (loss <= MAX_REFERENCE_LOSS or not is_fine_tuning)):
            break
    else:
        return RetrainingResult(initial_model, before, after, kept_initial_model=True)
    model.provenance |= {
        "frames": len(training),
        "folders": sorted({frame.path.absolute().parent.name for frame in training}),
        "fonts": [font.name for font in fonts],
        "seed": seed,
        "settings": {key: value for key, value in config.values().items() if key != "model.path"},
        "started_from": initial_model.provenance if is_fine_tuning else None,
    }
    return RetrainingResult(model, before, after, kept_initial_model=False)


def _blend_models(fine_tuned: Model, initial: Model, weight: float) -> Model:
    """Interpolate the weights. That keeps most of the gain, and limits forgetting."""
    networks = {}
    for name, start in initial.networks.items():
        change = fine_tuned.networks[name].parameters - start.parameters
        networks[name] = Network(start.parameters + np.float32(weight) * change, start.sizes)
    return Model(initial.preset, networks)
