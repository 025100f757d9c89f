"""Training samples for the recogniser: rendered lines, real lines and real non-text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...geometry import Box
from ...recognition.alphabet import CLASS_INDICES, UPSIDE_DOWN
from ...recognition.network_layout import INPUT_HEIGHT, STEP_WIDTH, resample_box
from ...synthetic.lines.capture import (
    LineImage,
    capture_line,
    degrade_line,
    perturb_box,
    render_plain_surface,
)
from ...synthetic.lines.font_set import FontSet
from ...synthetic.lines.layout import LineComposer
from ...synthetic.lines.texts import TextGenerator, WordList

WIDTHS = np.array([24, 32, 40, 48, 56, 68, 80, 96, 116, 140, 168, 200, 240, 288, 348])
"""A sample is stretched to the nearest of these widths, so that batches need no padding."""
MAX_LABEL_LENGTH = 32
_WEIGHTS = {"rendered": 92, "real": 3, "texture": 3.5, "surface": 1.5}


class RealLine(NamedTuple):
    pixels: np.ndarray
    """Grey uint8: the rectified line with its surroundings."""
    box: Box
    label: str


class SampleGroup(NamedTuple):
    """Samples of one width."""

    images: np.ndarray  # uint8 of shape (count, INPUT_HEIGHT, width)
    labels: np.ndarray  # int16 class indices of shape (count, MAX_LABEL_LENGTH), padded with 0


@dataclass(frozen=True)
class SampleSources:
    places: Sequence[WordList]
    words: Sequence[WordList]
    font_weights: dict[Path, float]
    real_lines: Sequence[RealLine]
    textures: Sequence[np.ndarray]
    """Grey parts of road scenes without text."""


class SampleGenerator:
    def __init__(self, sources: SampleSources) -> None:
        self._sources = sources
        texts = TextGenerator(sources.places, sources.words)
        self._composer = LineComposer(texts, FontSet(sources.font_weights))

    def generate_shard(self, seed: int, sample_count: int) -> dict[int, SampleGroup]:
        """`sample_count` samples by width. They depend only on `seed` and the sources."""
        return collect_samples(self._generate_line, sample_count, Random(seed))

    def _generate_line(self, random: Random) -> LineImage:
        (kind,) = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        textures = self._sources.textures
        if kind == "real":
            return augment_line(random.choice(self._sources.real_lines), random)
        if kind == "texture":
            return augment_line(_cut_non_text(random.choice(textures), random), random)
        if kind == "surface":
            return render_plain_surface(random)
        return capture_line(self._composer.compose_line(random), textures, random)


def collect_samples(
    generate_line: Callable[[Random], LineImage], sample_count: int, random: Random
) -> dict[int, SampleGroup]:
    """The first `sample_count` lines whose labels fit their widths, by width."""
    samples = defaultdict(list)
    while sample_count:
        pixels, box, label = generate_line(random)
        length, height = np.hypot(*(box[1] - box[0])), np.hypot(*(box[3] - box[0]))
        natural_width = INPUT_HEIGHT * length / height
        width = int(WIDTHS[np.abs(np.log(WIDTHS / natural_width)).argmin()])
        indices = [CLASS_INDICES[character] for character in label]
        min_step_count = len(indices) + sum(map(int.__eq__, indices, indices[1:]))
        fits = min_step_count <= width // STEP_WIDTH and len(indices) <= MAX_LABEL_LENGTH
        if fits and natural_width < 1.2 * WIDTHS[-1]:
            image = resample_box(pixels, box, (width, INPUT_HEIGHT))
            samples[width].append((image, indices + [0] * (MAX_LABEL_LENGTH - len(indices))))
            sample_count -= 1
    return {
        width: SampleGroup(
            np.array([image for image, _ in group]),
            np.array([label for _, label in group], np.int16),
        )
        for width, group in samples.items()
    }


def _cut_non_text(texture: np.ndarray, random: Random) -> RealLine:
    """The box with the most vertical edges, among a few random ones."""
    height = random.randint(8, min(28, len(texture) // 2))
    width = min(round(height * 2 ** random.uniform(-0.3, 3)), texture.shape[1] - 1)
    patches = []
    for _ in range(4):
        left = random.randrange(texture.shape[1] - width)
        top = random.randrange(len(texture) - 2 * height + 1)
        patches.append(texture[top : top + 2 * height, left : left + width])
    patch = max(patches, key=lambda p: cv2.norm(p[:, 1:], p[:, :-1], cv2.NORM_L1))
    return RealLine(patch, Box(0.3 * height, 0.5 * height, width - 0.3 * height, 1.5 * height), "")


def augment_line(line: RealLine, random: Random) -> LineImage:
    pixels, corners, label = line.pixels, perturb_box(line.box, random), line.label
    if random.random() < 0.6:
        height = min(random.uniform(9, 30), line.box.height)
        scale = height / line.box.height
        size = [max(round(side * scale), 1) for side in pixels.shape[::-1]]
        corners = corners * size / pixels.shape[::-1]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        pixels = degrade_line(pixels, 0.6 * height, random)
    corners[:2, 0] += (shear := random.gauss(0, 0.05) * (corners[3, 1] - corners[0, 1]))
    corners[2:, 0] -= shear
    if label.isascii() and len(label) > 2 and random.random() < 0.02:
        corners, label = np.roll(corners, 2, axis=0), " ".join(UPSIDE_DOWN * len(label.split()))
    return LineImage(~pixels if random.random() < 0.3 else pixels, corners, label)
