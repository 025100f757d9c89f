"""Task results as lossless JSON, for checkpoints. Unlike pickle, parsing it executes no code."""

from __future__ import annotations

import base64
import json
import zlib
from typing import Any

import numpy as np

from ..recognition.crops import LineCrop
from ..results import SignImages, TextLine
from ..signs.arrows import Arrow
from ..signs.observations import FrameObservation, LineObservation
from ..signs.panels.finder import Panel
from .worker import TaskResult, WorkerFrame

_DATACLASSES = {
    dataclass.__name__: dataclass
    for dataclass in (
        TaskResult,
        WorkerFrame,
        FrameObservation,
        LineObservation,
        TextLine,
        LineCrop,
        Panel,
        Arrow,
        SignImages,
    )
}


def format_task_result(result: TaskResult) -> str:
    return json.dumps(result, default=_encode_object)


def parse_task_result(text: str) -> TaskResult:
    """Raises ValueError if `text` is truncated, or was written for other dataclass fields."""
    try:
        return json.loads(text, object_hook=_decode_object)
    except (KeyError, TypeError, zlib.error) as error:
        raise ValueError(f"not a task result: {error}") from None


def _encode_object(value: Any) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        data = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
        return {"$type": "ndarray", "dtype": value.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, bytes):
        return {"$type": "bytes", "data": base64.b64encode(value).decode()}
    return {"$type": type(value).__name__} | vars(value)


def _decode_object(fields: dict[str, Any]) -> Any:
    type_name = fields.pop("$type", None)
    if type_name == "ndarray":
        data = bytearray(zlib.decompress(base64.b64decode(fields["data"])))
        return np.frombuffer(data, fields["dtype"]).reshape(fields["shape"])
    if type_name == "bytes":
        return base64.b64decode(fields["data"])
    return _DATACLASSES[type_name](**fields) if type_name else fields
