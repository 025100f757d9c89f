"""Results as JSON lines: one object for each frame, or one for each sign."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ...errors import InputError
from ...results import Sign, TextLine

DEGREE_DIGITS = 7
"""About a centimetre."""
_Row = TypeVar("_Row")


def _serialize_polygon(polygon: np.ndarray) -> list[list[float]]:
    return polygon.astype(np.float64).round(1).tolist()


def _serialize_text(line: TextLine) -> dict[str, Any]:
    fields = {"polygon": _serialize_polygon(line.polygon), "score": round(line.score, 4)}
    return fields | (
        {"text": line.text, "text_score": round(line.text_score, 4)} if line.text else {}
    )


def serialize_line(line: TextLine) -> dict[str, Any]:
    """A detection of a frame's row. Unknown fields are omitted."""
    ids = {"track": line.track, "category": line.category, "sign": line.sign}
    return _serialize_text(line) | {key: value for key, value in ids.items() if value is not None}


def serialize_sign(source: str, sign: Sign) -> dict[str, Any]:
    """A row of `--signs`. Unknown fields are omitted."""
    fields: dict[str, Any] = {
        "source": source,
        "id": sign.id,
        "first_frame": sign.first_frame,
        "last_frame": sign.last_frame,
        "first_stamp_ns": sign.first_stamp_ns,
        "last_stamp_ns": sign.last_stamp_ns,
        "frame": sign.frame,
        "polygon": _serialize_polygon(sign.polygon),
        "score": round(sign.score, 4),
        "lines": [
            _serialize_text(x) | {k: v for k in ("role", "arrow") if (v := getattr(x, k))}
            for x in sign.lines
        ],
        "arrows": sign.arrows,
        "is_complete": sign.is_complete,
    }
    fields |= {
        k: getattr(sign, k)
        for k in ["kind", "value", "unit", "conditions", "exit", "distance_m", "facing"]
    }
    fields |= _serialize_location(sign)
    return {key: value for key, value in fields.items() if value is not None}


def _serialize_location(sign: Sign) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if position := sign.position:
        metres = {key: round(getattr(position, key), 2) for key in ("x", "y", "z", "std")}
        fields["position"] = {"frame_id": position.frame_id} | metres
    if geo_position := sign.geo_position:
        fields["latitude"] = round(geo_position.latitude, DEGREE_DIGITS)
        fields["longitude"] = round(geo_position.longitude, DEGREE_DIGITS)
        fields["geo_std"] = round(geo_position.std, 2)
    if sign.map_point:
        fields["map_point"] = sign.map_point.id
    return fields


def format_frame_row(fields: dict[str, Any], lines: Sequence[TextLine]) -> str:
    return json.dumps(fields | {"detections": [serialize_line(line) for line in lines]}) + "\n"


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
