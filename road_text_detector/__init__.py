"""Find road signs and their text, live, on one CPU core."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .config import Config
from .errors import InputError

if TYPE_CHECKING:
    from .detection.detector import Detector
    from .location.camera import CameraModel
    from .location.poses import Pose, PoseBuffer
    from .pipeline import Pipeline
    from .results import (
        FrameResult,
        GeoPosition,
        MapPoint,
        Position,
        Sign,
        SignEvent,
        SpeedLimit,
        TextLine,
    )
    from .tracking.lines.tracker import Tracker

__version__ = "0.1.0"
__all__ = [
    "CameraModel",
    "Config",
    "Detector",
    "FrameResult",
    "GeoPosition",
    "InputError",
    "MapPoint",
    "Pipeline",
    "Pose",
    "PoseBuffer",
    "Position",
    "Sign",
    "SignEvent",
    "SpeedLimit",
    "TextLine",
    "Tracker",
]

_MODULES = {
    "CameraModel": "location.camera",
    "Detector": "detection.detector",
    "Pipeline": "pipeline",
    "Pose": "location.poses",
    "PoseBuffer": "location.poses",
    "Tracker": "tracking.lines.tracker",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and launch files do not wait for numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES.get(name, 'results')}", __name__), name)
