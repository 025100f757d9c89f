"""Train the category model on labelled frames and rendered scenes."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...io.images.files import read_image
from ...io.progress import show_progress
from ...nn.layers import Network
from ...nn.model import Model
from ...signs.category.classifier import COLOUR_NETWORK_NAME, MODEL_NAME
from ...signs.category.colours import compute_colour_features
from ...signs.category.features import CENTRE_X, CENTRE_Y, IS_VERTICAL, normalize_patches
from ...synthetic.fonts import Fonts
from ..layers import compute_learning_rate
from .category_network import TrainableCnn, TrainableMlp
from .category_samples import (
    CategorizedFrame,
    PatchSamples,
    concatenate_patch_samples,
    sample_labelled_frame,
    sample_rendered_scene,
)

_CNN_BATCH_SIZE, _MLP_BATCH_SIZE = 64, 512
_CNN_STEPS_PER_MLP_STEP = 3
_LEARNING_RATE = 0.02
_RENDERED_FRACTION = 0.5
_LOGIT_GAIN = 0.5  # of each of the two networks, so that the ensemble takes the mean
_LOGIT_OFFSETS = np.array([-0.2, 0.4, 0.0])
"""Signs are more frequent in the training samples than in a street, and a missed plate exposes
personal data."""
_LUMA_WEIGHTS = np.array([0.114, 0.587, 0.299])


class TrainingSet(NamedTuple):
    samples: PatchSamples
    frame_indices: np.ndarray  # for each sample, the frame that is its source or its background
    is_rendered: np.ndarray


def generate_training_set(
    frames: Sequence[CategorizedFrame], fonts: Fonts, copy_count: int, scene_count: int, seed: int
) -> TrainingSet:
    """Sample each frame, `copy_count` degraded copies of it, and `scene_count` scenes on it."""
    random = Random(seed)
    parts, frame_indices, is_rendered = [], [], []
    for index in show_progress(range(len(frames)), "sampling", "frame"):
        image = read_image(frames[index].path)
        labelled = sample_labelled_frame(frames[index], image, copy_count, random)
        scenes = [sample_rendered_scene(image, fonts, random) for _ in range(scene_count)]
        parts.append(concatenate_patch_samples([labelled, *scenes]))
        frame_indices.append(np.full(len(parts[-1].labels), index))
        is_rendered.append(np.arange(len(parts[-1].labels)) >= len(labelled.labels))
    return TrainingSet(
        concatenate_patch_samples(parts), np.concatenate(frame_indices), np.concatenate(is_rendered)
    )


def fit_category_model(
    training_set: TrainingSet, frame_weights: np.ndarray, step_count: int, seed: int
) -> Model:
    """Train both networks from scratch, the CNN for `step_count` steps.

    `frame_weights` is the relative frequency of each frame's labelled samples. A frame of
    weight 0 is not used at all, even as a background.
    """
    samples, frame_indices, is_rendered = training_set
    labelled = frame_weights[frame_indices] * ~is_rendered
    rendered = (frame_weights[frame_indices] > 0) & is_rendered
    probabilities = (1 - _RENDERED_FRACTION) * labelled / labelled.sum()
    probabilities += _RENDERED_FRACTION * rendered / rendered.sum()
    generator = np.random.default_rng(seed)
    networks = _fit_cnn(samples, probabilities, step_count, generator)
    mlp_step_count = step_count // _CNN_STEPS_PER_MLP_STEP
    networks[COLOUR_NETWORK_NAME] = _fit_colour_mlp(
        samples, probabilities, mlp_step_count, generator
    )
    return Model(MODEL_NAME, networks)


def _select_rows(samples: PatchSamples, rows: np.ndarray) -> PatchSamples:
    """A copy of `rows` of `samples`."""
    return PatchSamples(*(array[rows] for array in samples))


def _fit_cnn(
    samples: PatchSamples,
    probabilities: np.ndarray,
    step_count: int,
    generator: np.random.Generator,
) -> dict[str, Network]:
    network = TrainableCnn(generator)
    rows = generator.choice(len(probabilities), (step_count, _CNN_BATCH_SIZE), p=probabilities)
    for step in show_progress(range(step_count), "fitting the CNN", "step"):
        batch = _select_rows(samples, rows[step])
        _augment_batch(batch, generator)
        views, statistics = normalize_patches(batch.patches)
        scalars = np.hstack([statistics, batch.geometry])
        network.train_batch(
            views, scalars, batch.labels, compute_learning_rate(_LEARNING_RATE, step, step_count)
        )
    return network.export_networks(_LOGIT_GAIN)


def _fit_colour_mlp(
    samples: PatchSamples,
    probabilities: np.ndarray,
    step_count: int,
    generator: np.random.Generator,
) -> Network:
    """Train on a fixed pool of features, of which half come from augmented patches."""
    feature_parts, label_parts = [], []
    pool_shape = (step_count // 3 + 2, _MLP_BATCH_SIZE)  # the steps make about 3 passes over it
    for index, rows in enumerate(generator.choice(len(probabilities), pool_shape, p=probabilities)):
        batch = _select_rows(samples, rows)
        if index % 2:
            _augment_batch(batch, generator)
        feature_parts.append(np.hstack([compute_colour_features(batch.patches), batch.geometry]))
        label_parts.append(batch.labels)
    features, labels = np.vstack(feature_parts), np.concatenate(label_parts)
    network = TrainableMlp(features, generator)
    for step in range(step_count):
        rows = generator.integers(len(labels), size=_MLP_BATCH_SIZE)
        network.train_batch(
            features[rows], labels[rows], compute_learning_rate(_LEARNING_RATE, step, step_count)
        )
    return network.export_network(_LOGIT_GAIN, _LOGIT_OFFSETS)


def _augment_batch(samples: PatchSamples, generator: np.random.Generator) -> None:
    """Randomise colour, exposure, orientation and position in the frame, in place."""
    patches, geometry, _ = samples
    count = len(patches)
    saturations = 2 ** generator.normal(-0.1, 0.4, (count, 1, 1))
    saturations[generator.random(count) < 0.08] = 0
    mixing = np.eye(3) + generator.normal(0, 0.08, (count, 3, 3))
    matrices = saturations * (mixing @ (np.eye(3) - _LUMA_WEIGHTS)) + _LUMA_WEIGHTS
    matrices *= 2 ** generator.normal(0, 0.25, (count, 1, 1))
    matrices *= 2 ** (generator.normal(0, 0.12, (count, 3, 1)) * (saturations > 0))
    gammas = 2 ** generator.normal(0, 0.3, (count, 1))
    tables = (255.5 * np.linspace(0, 1, 256) ** gammas).astype(np.uint8)
    is_mirrored, is_inverted, is_turned = generator.random((3, count)) < [[0.5], [0.03], [0.01]]
    for index, views in enumerate(patches):
        pixels = views.reshape(-1, *views.shape[2:])
        pixels = cv2.LUT(cv2.transform(pixels, matrices[index]), tables[index])
        pixels = (cv2.flip(pixels, 1) if is_mirrored[index] else pixels).reshape(views.shape)
        views[:] = pixels[:, ::-1] if is_inverted[index] else pixels
    geometry[is_inverted, CENTRE_Y] *= -1
    geometry[is_turned, IS_VERTICAL] = 1
    geometry[:, CENTRE_Y] += generator.normal(0, 0.12, count)
    is_moved = is_turned | (generator.random(count) < 0.2)
    geometry[is_moved, CENTRE_X] = generator.uniform(0, 1, is_moved.sum())
    geometry[is_moved, CENTRE_Y] = generator.uniform(-0.8, 0.8, is_moved.sum())
