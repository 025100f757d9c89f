"""Results as JSON lines: one object for each frame, or one for each sign."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ...errors import InputError
from ...results import FrameResult, Sign, TextLine
from ...serialization import serialize_result

_Row = TypeVar("_Row")


def serialize_line(line: TextLine) -> dict[str, Any]:
    """A detection of a frame's row."""
    return serialize_result(line, "frame")


def serialize_sign(source: str, sign: Sign) -> dict[str, Any]:
    """A row of `--signs`."""
    return {"source": source} | serialize_result(sign, "record")


def format_frame_row(fields: dict[str, Any], result: FrameResult) -> str:
    return json.dumps(fields | serialize_result(result, "frame")) + "\n"


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """The object of each non-blank row."""
    return _read_rows(path, lambda record: record)


def read_results(path: Path) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Each frame's source and polygons, from this or any other detector."""
    return _read_rows(path, _parse_frame)


def _read_rows(path: Path, parse_record: Callable[[dict[str, Any]], _Row]) -> Iterator[_Row]:
    location = str(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line_number, row in enumerate(file, 1):
                location = f"{path}:{line_number}"
                if row.strip():
                    yield parse_record({**json.loads(row)})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except KeyError as error:
        raise InputError(f"{location}: the field {error} is missing") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{location}: not a row of results: {error}") from None


def _parse_frame(record: dict[str, Any]) -> tuple[str, list[np.ndarray]]:
    polygons = [np.array(d["polygon"], np.float32).reshape(-1, 2) for d in record["detections"]]
    if not all(len(polygon) >= 3 and np.isfinite(polygon).all() for polygon in polygons):
        raise ValueError("a polygon needs three or more finite points")
    return str(record["source"]), polygons
