"""Fine-tunes the recogniser and the category model on a user's texts and categories."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ..frame import convert_to_bgr
from ..io.images.files import read_image
from ..io.labels import Label, LabelledImage
from ..io.labels.signs import SignLabels
from ..nn.model import Model, load_model
from ..recognition.crops import extract_crop
from ..recognition.line_reader import LineReader
from ..recognition.recogniser import BuiltInRecogniser
from ..results import TextLine
from ..signs.category.classifier import CategoryClassifier
from ..synthetic.fonts import Fonts
from ..texts import normalize_text
from .recogniser.fine_tuning import fine_tune_recogniser
from .recogniser.real_lines import cut_line
from .signs.category import fit_category_model
from .signs.category_samples import (
    concatenate_patch_samples,
    list_categorized_frames,
    sample_labelled_frame,
    sample_rendered_scene,
)

MIN_LINE_COUNT = 10
"""A model is fine-tuned from this many labelled lines in the training frames."""
_MAX_SCENE_COUNT, _SCENES_PER_LINE, _STEPS_PER_LINE, _MAX_STEP_COUNT = 3000, 8, 4, 600


class PartResult(NamedTuple):
    model: Model
    before: float
    after: float
    """The fraction of the validation lines that are right."""

    @property
    def is_better(self) -> bool:
        return self.after > self.before


class SignModelTrainer(NamedTuple):
    training: Sequence[LabelledImage]
    validation: Sequence[LabelledImage]
    labels: SignLabels
    fonts: Fonts
    seed: int

    def fine_tune_models(self, initial: Model) -> Iterator[PartResult]:
        """A result for each model that has enough labels. `initial` is the detector's model."""
        stages: list[tuple[str, Callable[[Model], Model | None], Callable[[Model], list[bool]]]] = [
            ("recogniser", self._train_recogniser, self._test_recogniser),
            ("category", self._train_category_model, self._test_category_model),
        ]
        for name, train_model, test_model in stages:
            start = initial.load_part(name) or load_model("", name)
            if (before := test_model(start)) and (model := train_model(start)):
                yield PartResult(model, float(np.mean(before)), float(np.mean(test_model(model))))

    def _iterate_texts(self, frames: Sequence[LabelledImage]) -> Iterator[tuple[np.ndarray, Label]]:
        """Each transcribed line with its grey frame. `lines.csv` has priority."""
        for frame in frames:
            rows = self.labels.lines.get(frame.path)
            labels = [Label(x.polygon, x.text) for x in rows] if rows else frame.labels
            if labels := [label for label in labels if normalize_text(label.text)]:
                grey = cv2.cvtColor(_read_bgr_image(frame.path), cv2.COLOR_BGR2GRAY)
                yield from ((grey, label) for label in labels)

    def _train_recogniser(self, initial: Model) -> Model | None:
        texts = self._iterate_texts(self.training)
        lines = [line for grey, x in texts if (line := cut_line(grey, x.polygon, x.text))]
        if len(lines) < MIN_LINE_COUNT:
            return None
        return fine_tune_recogniser(initial, lines, self.fonts, self.seed)

    def _test_recogniser(self, model: Model) -> list[bool]:
        reader, results = LineReader(BuiltInRecogniser(model)), []
        for grey, label in self._iterate_texts(self.validation):
            crop = extract_crop(grey[..., None], TextLine(label.polygon, 1.0, polarity="dark"))
            probabilities = reader.read_crop(crop).probabilities
            text = max(probabilities, key=probabilities.__getitem__, default="")
            results.append(normalize_text(text) == normalize_text(label.text))
        return results

    def _train_category_model(self, initial: Model) -> Model | None:
        paths, random = {frame.path for frame in self.training}, Random(self.seed)
        frames = [frame for frame in list_categorized_frames(self.labels) if frame.path in paths]
        if (line_count := sum(len(frame.labels) for frame in frames)) < MIN_LINE_COUNT:
            return None
        scene_count = min(_SCENES_PER_LINE * line_count, _MAX_SCENE_COUNT) // len(frames) + 1
        real, rendered = [], []
        for frame in frames:
            image = _read_bgr_image(frame.path)
            real.append(sample_labelled_frame(frame, image, 2, random))
            rendered += [
                sample_rendered_scene(image, self.fonts, random) for _ in range(scene_count)
            ]
        counts = [sum(len(x.labels) for x in parts) for parts in (real, rendered)]
        samples, weights = concatenate_patch_samples(real + rendered), 1 / np.repeat(counts, counts)
        step_count = min(_STEPS_PER_LINE * line_count, _MAX_STEP_COUNT)
        return fit_category_model(samples, weights, step_count, self.seed, initial)

    def _test_category_model(self, model: Model) -> list[bool]:
        classifier, paths = CategoryClassifier(model), {frame.path for frame in self.validation}
        results: list[bool] = []
        for path, polygons, labels in list_categorized_frames(self.labels):
            if path in paths:
                lines = [TextLine(polygon, 1.0) for polygon in polygons]
                categories = classifier.classify_lines(_read_bgr_image(path), lines).categories
                results += (categories.argmax(axis=1) == labels[:, 0]).tolist()
        return results


def _read_bgr_image(path: Path) -> np.ndarray:
    return convert_to_bgr(read_image(path))
