"""The interface of a recogniser, the built-in one, and the choice between it and PP-OCR."""

from __future__ import annotations

from functools import cache
from typing import Protocol

import numpy as np

from ..config import Reading
from ..nn.jit import log_compilation
from ..nn.model import Model, load_model
from .alphabet import CLASS_INDICES, GLYPHS
from .ctc import Lattice, build_lattice, decode_lattice
from .language_model import LanguageModel
from .network import RecogniserNetwork
from .network_layout import INPUT_HEIGHT, MODEL_NAME
from .ppocr import PpocrRecogniser


class Recogniser(Protocol):
    code_points: np.ndarray
    """int64 with a row for each class: the characters that it stands for, padded with zeros."""
    marks_rotation: bool
    """Whether it emits UPSIDE_DOWN for such text. Otherwise both orientations must be tried."""

    def compute_lattice(self, image: np.ndarray) -> Lattice:
        """`image` is a `LineCrop.image` of `get_crop_height` rows."""

    def get_min_probability(self, text: str) -> float:
        """The probability below which a reading of `text` is more likely an artefact."""


class BuiltInRecogniser:
    """It has no mutable state, so threads may share it."""

    marks_rotation = True

    def __init__(self, model: Model) -> None:
        self.code_points = np.zeros((len(GLYPHS), 3), np.int64)
        for character, index in CLASS_INDICES.items():
            self.code_points[index, np.count_nonzero(self.code_points[index])] = ord(character)
        with log_compilation():
            self._network = RecogniserNetwork(model)
            self.language_model = LanguageModel.from_tables(model.tables)
            # This compiles the kernels now, and not at the first frame that has text.
            lattice = self.compute_lattice(np.zeros((INPUT_HEIGHT, 8), np.uint8))
            decode_lattice(lattice, self.code_points, self.language_model)

    def compute_lattice(self, image: np.ndarray) -> Lattice:
        return build_lattice(self._network.compute_logits(image))

    def get_min_probability(self, text: str) -> float:
        return 0.0


@cache
def _load_shipped_recogniser() -> BuiltInRecogniser:
    return BuiltInRecogniser(load_model("", MODEL_NAME))


def load_built_in_recogniser(model: Model | None = None) -> BuiltInRecogniser:
    """The shipped recogniser, unless the detector's `model` holds a fine-tuned one."""
    part = model and model.load_part(MODEL_NAME)
    return BuiltInRecogniser(part) if part else _load_shipped_recogniser()


def create_recogniser(settings: Reading, model: Model | None = None) -> Recogniser:
    return PpocrRecogniser(settings) if settings.uses_ppocr else load_built_in_recogniser(model)


def get_crop_height(settings: Reading) -> int:
    return PpocrRecogniser.INPUT_HEIGHT if settings.uses_ppocr else INPUT_HEIGHT
