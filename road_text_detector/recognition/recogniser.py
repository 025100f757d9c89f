"""A PP-OCR recognition model on ONNX Runtime, which is an optional extra."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..config import Reading
from ..errors import InputError, make_missing_extra_error
from .cleanup import UP_ARROW
from .crops import CROP_HEIGHT
from .ctc import TimeStep, decode_beam
from .model_files import find_model_files

_MIN_PROBABILITY = 1e-3
_MAX_CANDIDATES = 5
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff]")
_LEFT_TO_RIGHT_RUN = re.compile(r"[\dA-Za-z](?:[\dA-Za-z .,:/%+-]*[\dA-Za-z])?|.")


class Recogniser:
    """Runs on one thread. It opens no connection, except to download a model for a script."""

    def __init__(self, settings: Reading) -> None:
        onnxruntime = _import_onnxruntime()
        model_path, character_list_path = find_model_files(settings)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # crop widths vary
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                str(model_path), options, ["CPUExecutionProvider"]
            )
            class_count = self._run_model(np.zeros((CROP_HEIGHT, 96, 3), np.uint8)).shape[1]
            self._labels = _load_labels(self._session, character_list_path)
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            cause = "".join(str(error).strip().splitlines()[-1:])
            raise InputError(f"reading.weights: cannot use {model_path}: {cause}") from None
        if class_count != len(self._labels):
            raise InputError(
                f"reading.weights: {model_path} has {class_count - 2} characters, but its "
                f"list has {len(self._labels) - 2}; put the matching *dict*.txt beside it"
            )

    def recognise_text(self, image: np.ndarray) -> dict[str, float]:
        """The likely texts of a BGR image that is `CROP_HEIGHT` pixels high, with probabilities."""
        time_steps = [self._select_candidates(row) for row in self._run_model(image)]
        texts: dict[str, float] = defaultdict(float)
        for text, probability in decode_beam(time_steps).items():
            texts[convert_to_logical_order(text)] += probability
        return dict(texts)

    def _run_model(self, image: np.ndarray) -> np.ndarray:
        """Class probabilities of shape (time steps, classes). A time step is 8 pixels wide."""
        width = image.shape[1]
        batch = np.zeros((1, 3, CROP_HEIGHT, max(width + -width % 8, CROP_HEIGHT)), np.float32)
        batch[0, :, :, :width] = image.transpose(2, 0, 1) / 127.5 - 1
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})[0][0]

    def _select_candidates(self, probabilities: np.ndarray) -> TimeStep:
        candidates: dict[str, float] = defaultdict(float)
        for index in np.flatnonzero(probabilities > _MIN_PROBABILITY).tolist():
            candidates[self._labels[index]] += float(probabilities[index])
        return sorted(candidates.items(), key=lambda item: -item[1])[:_MAX_CANDIDATES]


def is_reading_installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def convert_to_logical_order(text: str) -> str:
    """The model emits characters from left to right, which reverses a right-to-left script."""
    if not _RIGHT_TO_LEFT.search(text):
        return text
    return "".join(reversed(_LEFT_TO_RIGHT_RUN.findall(text)))


def _import_onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library is loaded
    try:
        import onnxruntime
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "onnxruntime":
            raise make_missing_extra_error("reading text", "read") from None
        raise InputError(
            f"reading text: onnxruntime is installed but fails to import: {error}"
        ) from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _load_labels(session: Any, character_list_path: Path | None) -> list[str]:
    """The label of each output class. Pictograms other than the up arrow become the blank."""
    characters = session.get_modelmeta().custom_metadata_map.get("character", "")
    if not characters and character_list_path:
        characters = character_list_path.read_text("utf-8-sig")
    labels = ["", *filter(None, characters.split("\n")), " "]
    return [
        "" if _is_pictogram(label) else unicodedata.normalize("NFKC", label) for label in labels
    ]


def _is_pictogram(label: str) -> bool:
    return label != UP_ARROW and label >= "\u2190" and unicodedata.category(label[0])[0] == "S"
