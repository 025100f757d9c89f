"""A sign as the data of the catalogue's script."""

from __future__ import annotations

import hashlib
from datetime import datetime, timedelta, timezone
from pathlib import PurePath
from typing import Any

import numpy as np

from ..geometry import Box
from ..results import Sign, SignImages
from ..survey.features import list_sign_properties
from ..survey.table import get_text_score
from .position_notice import get_position_failure

_MIN_EPOCH_STAMP_NS = 10**18
"""A stamp before September 2001 counts from the start of a recording, not from 1970."""
_UNREAD_TEXT_SCORE = 0.5
"""A reading is omitted below this score."""


def make_entry(source: str, sign: Sign) -> dict[str, Any]:
    """`reading` holds what a user can correct."""
    reading = {
        "kind": sign.kind,
        "value": sign.value,
        "unit": sign.unit,
        "conditions": sign.conditions or [],
        "exit": sign.exit,
        "distance_m": sign.distance_m,
        "arrows": sign.arrows,
        "texts": [line.text or "" for line in sign.lines],
    }
    point = sign.map_point
    entry = {
        "id": sign.id,
        "key": _compute_review_key(source, sign),
        "source": source,
        "reading": reading,
        "isComplete": sign.is_complete,
        "confidence": round(compute_confidence(sign), 6),
        "score": round(sign.score, 2),
        "textScore": get_text_score(sign),
        "seconds": (sign.first_stamp_ns or 0) / 1e9,
        "time": format_time(sign),
        "frames": [sign.first_frame, sign.last_frame],
        "facing": sign.facing,
        "size": sign.width_m and sign.height_m and f"{sign.width_m:.1f} × {sign.height_m:.1f} m",
        "position": _format_position(sign),
        "failure": get_position_failure(sign),
        "view": sign.images and _make_view(sign.images),
    }
    if point:
        entry |= {"point": point.id, "bestPass": point.sign.id}
        entry |= {"properties": list_sign_properties(sign)} if point.geo_position else {}
    return entry


def compute_confidence(sign: Sign) -> float:
    """The confidence that it is a sign, times that of its least certain line."""
    text_score = get_text_score(sign) or 1.0
    is_partly_read = sign.is_complete is False
    return sign.score * (min(text_score, _UNREAD_TEXT_SCORE) if is_partly_read else text_score)


def format_time(sign: Sign) -> str:
    """The time at which the sign appears in its recording, and its UTC time if that is known."""
    parts, stamp_ns = [], sign.first_stamp_ns
    time = sign.utc_time and datetime.fromisoformat(sign.utc_time.removesuffix("Z"))
    if stamp_ns is not None and stamp_ns < _MIN_EPOCH_STAMP_NS:
        minutes, seconds = divmod(max(stamp_ns, 0) // 10**9, 60)
        prefix = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
        parts.append(f"{prefix}:{seconds:02}")
    elif stamp_ns is not None and not time:
        time = datetime.fromtimestamp(0, timezone.utc) + timedelta(seconds=stamp_ns // 10**9)
    return ", ".join(parts + ([f"{time:%Y-%m-%d %H:%M:%S} UTC"] if time else []))


def _compute_review_key(source: str, sign: Sign) -> str:
    """Equal in another run only for the same reading of the same image, whatever the sign's id."""
    texts = [line.text for line in sign.lines]
    identity = PurePath(source).name, sign.frame, texts, sign.kind, sign.value, sign.conditions
    pixels = sign.images.sign_jpeg if sign.images else b""
    data = ascii(identity).encode() + sign.polygon.tobytes() + pixels
    return hashlib.sha256(data).hexdigest()[:20]


def _format_position(sign: Sign) -> dict[str, str] | None:
    if geo := sign.geo_position:
        coordinates = f"{geo.latitude:.6f}, {geo.longitude:.6f}"
        return {"coordinates": coordinates, "note": f"± {geo.std:.1f} m"}
    if local := sign.position:
        coordinates = f"{local.x:.1f}, {local.y:.1f}"
        return {"coordinates": coordinates, "note": f"± {local.std:.1f} m in {local.frame_id}"}
    return None


def _make_view(images: SignImages) -> dict[str, Any]:
    """`otherBoxes` are the frame's other panels, which must not be learned as background."""
    lines = [Box.enclose_polygon(x) for x in images.line_polygons if x is not None]
    other_boxes = [
        box
        for box in images.panel_boxes.round().astype(int).tolist()
        if not any(line.compute_intersection(Box(*box)) > line.area / 2 for line in lines)
    ]
    return {
        "frame": images.frame,
        "frameSize": images.frame_size,
        "cropBox": images.crop_box,
        "outline": _list_coordinates(images.outline),
        "lines": list(map(_list_coordinates, images.line_polygons)),
        "otherBoxes": other_boxes,
    }


def _list_coordinates(polygon: np.ndarray | None) -> list[int] | None:
    return None if polygon is None else polygon.round().astype(int).ravel().tolist()
