"""Camera models from `sensor_msgs/CameraInfo` and from calibration files."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from ...errors import InputError
from ...location.camera import IDENTITY, CameraModel
from ..text import read_text

MAX_BYTES = 1 << 20
_MATRIX_KEYS = (
    "camera_matrix",
    "distortion_coefficients",
    "rectification_matrix",
    "projection_matrix",
)
_INI_KEYS = dict(
    zip(("camera matrix", "distortion", "rectification", "projection"), _MATRIX_KEYS, strict=True)
)
_KALIBR_MODELS = {"radtan": "plumb_bob", "none": "plumb_bob", "equi": "equidistant"}
_RATIONAL_COEFFICIENT_COUNT = 8


class Calibration(NamedTuple):
    """The fields of a `CameraInfo`, as plain values that can be compared."""

    width: int
    height: int
    k: list[float]
    d: list[float]
    r: list[float]
    p: list[float]
    distortion_model: str
    frame_id: str = ""
    binning: tuple[int, int] = (1, 1)
    roi: tuple[int, int, int, int] | None = None
    is_roi_rectified: bool = False


def parse_camera_info(message: Any) -> Calibration:
    """`message` is from rclpy or from rosbags. ROS 1 names the matrices in capitals."""
    k, d, r, p = (
        np.asarray(getattr(message, name)).tolist()
        for name in ("kdrp" if hasattr(message, "k") else "KDRP")
    )
    roi = message.roi
    return Calibration(
        message.width, message.height, k, d, r, p, message.distortion_model,
        message.header.frame_id, (message.binning_x or 1, message.binning_y or 1),
        (roi.x_offset, roi.y_offset, roi.width, roi.height) if roi.width and roi.height else None,
        roi.do_rectify,
    )  # fmt: skip


def make_camera_model(calibration: Calibration, is_rectified: bool) -> CameraModel:
    """The model of the raw images, or of the rectified ones. Raises `InputError` if invalid."""
    raw = CameraModel(
        calibration.width,
        calibration.height,
        calibration.k,
        calibration.d,
        calibration.distortion_model.strip().lower() or "plumb_bob",
        calibration.frame_id or "camera",
        roi=calibration.roi,
        binning=calibration.binning,
    )
    if not is_rectified:
        return raw
    has_projection = len(calibration.p) == 12 and any(calibration.p)
    rectified = replace(
        raw,
        matrix=np.reshape(calibration.p, (3, 4))[:, :3].tolist() if has_projection else raw.matrix,
        distortion=(),
        distortion_model="plumb_bob",
        rectification=calibration.r if any(calibration.r) else IDENTITY,
    )
    if calibration.roi and calibration.is_roi_rectified:
        return replace(rectified, roi=_rectify_window(raw, rectified))
    return rectified


def _rectify_window(raw: CameraModel, rectified: CameraModel) -> tuple[int, int, int, int]:
    """The bounding box in the rectified image of the corners of the raw image's window."""
    size = raw.window[2:]
    rays = raw.compute_rays(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size + 0.5, size)
    projection = np.reshape(rectified.matrix, (3, 3)) @ np.reshape(rectified.rectification, (3, 3))
    points = rays @ projection.T
    pixels = points[:, :2] / points[:, 2:]
    if not np.isfinite(pixels).all():
        raise InputError("the distortion cannot be inverted at the corners of the ROI")
    left, top, right, bottom = map(round, (*pixels.min(axis=0), *pixels.max(axis=0)))
    return left, top, right - left, bottom - top


def read_calibration(path: Path) -> Calibration:
    """Read ROS's YAML or INI, the YAML of OpenCV's calibration sample, or Kalibr's camchain."""
    text = read_text(path, MAX_BYTES)
    is_ini = re.search(r"(?im)^[ \t]*\[image\]", text)
    fields = {} if is_ini else _load_yaml(path, text)
    try:
        calibration = _parse_document(_convert_ini(text) if is_ini else _convert_kalibr(fields))
        make_camera_model(calibration, is_rectified=False)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return calibration


def _load_yaml(path: Path, text: str) -> dict[str, Any]:
    text = re.sub(r"\A%YAML:.*", "", text)  # OpenCV's invalid directive
    try:
        return _lower_keys(yaml.load(text, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: invalid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        return {}


def _convert_ini(text: str) -> dict[str, Any]:
    """The fields of ROS's YAML from its INI, in which a key's line precedes those of its values."""
    values: dict[str, list[str]] = {}
    key = ""
    for line in re.sub(r"[#;].*", "", text).lower().splitlines():
        words = line.split()
        if words and words[0][0] in "+-.0123456789":
            values.setdefault(key, []).extend(words)
        elif words and (key := " ".join(words)) in values:
            raise InputError(f"{key!r:.40} occurs twice; keep only the camera that took the images")
    for key in ("width", "height", "camera matrix", "distortion"):
        if key not in values:
            raise InputError(f"the key {key} is missing; expected ROS's INI calibration")
    is_rational = len(values["distortion"]) == _RATIONAL_COEFFICIENT_COUNT
    return {
        "image_width": " ".join(values["width"]),
        "image_height": " ".join(values["height"]),
        "distortion_model": "rational_polynomial" if is_rational else "plumb_bob",
        **{name: values[key] for key, name in _INI_KEYS.items() if key in values},
    }


def _convert_kalibr(document: dict[str, Any]) -> dict[str, Any]:
    """The fields of ROS's YAML from a camchain. Any other `document` is returned as it is."""
    cameras = {name: _lower_keys(value) for name, value in document.items()}
    names = [name for name, fields in cameras.items() if "intrinsics" in fields]
    if not names:
        return document
    if len(names) > 1:
        raise InputError(
            f"it has the cameras {', '.join(names):.100}; keep only the one that took the images"
        )
    fields = cameras[names[0]]
    if (camera_model := str(fields.get("camera_model", "pinhole")).lower()) != "pinhole":
        raise InputError(f"camera_model is {camera_model!r:.40}, expected pinhole")
    for key, count in (("intrinsics", 4), ("resolution", 2)):
        if not (isinstance(fields.get(key), list) and len(fields[key]) == count):
            raise InputError(f"{key}: expected a list of {count} numbers")
    model = str(fields.get("distortion_model", "")).lower()
    if not model or (model != "none" and "distortion_coeffs" not in fields):
        raise InputError("expected the keys distortion_model and distortion_coeffs")
    fx, fy, cx, cy = fields["intrinsics"]
    return {
        "image_width": fields["resolution"][0],
        "image_height": fields["resolution"][1],
        "camera_matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
        "distortion_model": _KALIBR_MODELS.get(model, model),
        "distortion_coefficients": fields.get("distortion_coeffs", []),
    }


def _lower_keys(mapping: Any) -> dict[str, Any]:
    return {k.lower(): value for k, value in mapping.items()} if isinstance(mapping, dict) else {}


def _parse_document(fields: dict[str, Any]) -> Calibration:
    # Without distortion coefficients, a misspelt key would pass for an ideal lens.
    for key in ("image_width", "image_height", *_MATRIX_KEYS[:2]):
        if key not in fields:
            raise InputError(f"the key {key} is missing; expected a camera calibration")
    width, height = (_parse_size(key, fields[key]) for key in ("image_width", "image_height"))
    k, d, r, p = (_parse_matrix(key, fields.get(key, [])) for key in _MATRIX_KEYS)
    default_model = "fisheye" if fields.get("fisheye_model") == "1" else "plumb_bob"
    model = fields.get("distortion_model", default_model)
    if not isinstance(model, str):
        raise InputError("distortion_model: expected a name")
    return Calibration(width, height, k, d, r, p, model)


def _parse_size(key: str, value: Any) -> int:
    if not (isinstance(value, str) and re.fullmatch(r"\d{1,9}", value.strip())):
        raise InputError(f"{key}: expected a whole number of pixels")
    return int(value)


def _parse_matrix(key: str, value: Any) -> list[float]:
    items = _lower_keys(value).get("data", value)
    try:
        if isinstance(items, list):
            return [float(item) for item in items]
    except (TypeError, ValueError):
        pass
    raise InputError(f"{key}: expected `data:` with a flat list of numbers")
