"""A PP-OCR recognition model on ONNX Runtime, which is an optional extra."""

from __future__ import annotations

import math
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Reading
from ..errors import InputError, make_missing_extra_error
from ..nn.sharing import share_by_path
from .ctc import Lattice, build_lattice
from .ppocr_files import find_model_files

_MIN_SUSPECT_PROBABILITY = 0.85
_REPEATED_CHARACTER = re.compile(r"(\D)\1{3}|^000")
_SUSPECT_TEXT = re.compile(
    r"[\u3040-\u9fff]"  # Hangul is read as Chinese or Japanese characters
    r"|^(?=.*[A-Z]{3})[ABCEHKMNOPRTUXY346 ]+$"  # Cyrillic is read as the capitals that it resembles
    r"|^\d{5,}$"  # a long number has many chances of a wrong digit
    r"|^\W*(?:\w|[^\W\d]{2})\W*$"  # a symbol is read as one or two letters
)


class PpocrRecogniser:
    """Runs on one thread. It opens no connection, except to download a model for a script."""

    INPUT_HEIGHT = 48
    marks_rotation = False

    def __init__(self, settings: Reading) -> None:
        onnxruntime = _import_onnxruntime()
        model_path, character_list_path = find_model_files(settings)
        try:
            self._session = _create_session(model_path, onnxruntime)
            class_count = self._run_model(np.zeros((self.INPUT_HEIGHT, 96), np.uint8)).shape[1]
            characters = _load_characters(self._session, character_list_path)
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            cause = "".join(str(error).strip().splitlines()[-1:])
            raise InputError(f"reading.weights: cannot use {model_path}: {cause}") from None
        if class_count != len(characters):
            raise InputError(
                f"reading.weights: {model_path} has {class_count - 2} characters, but its "
                f"list has {len(characters) - 2}; put the matching *dict*.txt beside it"
            )
        self.code_points = np.array([[ord(character)] for character in characters], np.int64)
        self._pictograms = np.flatnonzero(list(map(_is_pictogram, characters)))

    def compute_lattice(self, image: np.ndarray) -> Lattice:
        probabilities = self._run_model(image)
        probabilities[:, 0] += probabilities[:, self._pictograms].sum(axis=1)
        probabilities[:, self._pictograms] = 0
        return build_lattice(np.log(probabilities + np.float32(1e-30)))

    def get_min_probability(self, text: str) -> float:
        """It is high for the kinds of text that a model produces from a script that it lacks."""
        if _REPEATED_CHARACTER.search(text):
            return math.inf
        return _MIN_SUSPECT_PROBABILITY if _SUSPECT_TEXT.search(text) else 0.0

    def _run_model(self, image: np.ndarray) -> np.ndarray:
        """Class probabilities of shape (time steps, classes). A time step is 8 pixels wide."""
        height, width = image.shape
        low, high = int(image.min()), int(image.max())
        batch = np.zeros((1, 3, height, max(width + -width % 8, height)), np.float32)
        batch[0, :, :, :width] = (image - (low + high) / 2) * 1.6 / max(high - low, 8)
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})[0][0]


def convert_to_logical_order(text: str) -> str:
    """A model emits characters from left to right, which reverses a right-to-left script."""
    if text.isascii() or not any(
        unicodedata.bidirectional(character) in ("R", "AL") for character in text
    ):
        return text
    from bidi import get_display

    return get_display(text, base_dir="R")  # the reordering of a line is its own inverse


def _import_onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library is loaded
    try:
        import onnxruntime
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "onnxruntime":
            raise make_missing_extra_error("PP-OCR", "read") from None
        raise InputError(f"PP-OCR: onnxruntime is installed but fails to import: {error}") from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


@share_by_path
def _create_session(model_path: Path, onnxruntime: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # crop widths vary
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(model_path), options, ["CPUExecutionProvider"])


def _load_characters(session: Any, character_list_path: Path | None) -> list[str]:
    """The character of each output class, of which the first is the blank."""
    characters = session.get_modelmeta().custom_metadata_map.get("character", "")
    if not characters and character_list_path:
        characters = character_list_path.read_text("utf-8-sig")
    return ["\0", *(fold_character(row[0]) for row in characters.split("\n") if row), " "]


def fold_character(character: str) -> str:
    """The plain form of a full-width or joined variant. Fractions and Thai's SARA AM stay."""
    folded = unicodedata.normalize("NFKC", character)
    return folded if len(folded) == 1 else character


def _is_pictogram(character: str) -> bool:
    is_symbol = character >= "\u2190" and unicodedata.category(character)[0] == "S"
    return is_symbol or character in "[]{}|_"
