"""What the sign tracker emits. Nothing in it changes with a later frame."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from ...enumerations import Category, Direction
from ...geometry import Box
from ...results import Sign
from ..clock import FrameInfo
from .views import LineView


class LineSnapshot(NamedTuple):
    category: Category
    detection_count: int
    polygon: np.ndarray
    """In the sign's latest frame."""
    views: tuple[LineView, ...]


class ArrowSnapshot(NamedTuple):
    direction: Direction
    box: Box
    region_box: Box


class SignLayout(NamedTuple):
    """Geometry on the upright sign, if the camera is rotated."""

    box: Box
    line_boxes: list[Box]
    """Of `Sign.lines`."""
    arrows: list[ArrowSnapshot]


class SignSnapshot(NamedTuple):
    sign: Sign
    """Without meaning or position, until those stages replace it."""
    first: FrameInfo
    last: FrameInfo
    box: Box
    """Of the outline in the frame `last`."""
    lines: list[LineSnapshot]
    """Every line that has been detected on the sign, also a fragment or a repeat."""
    layout: SignLayout
    kinds: np.ndarray
    """The probability of each of `KINDS`, by the sign's appearance."""
    roles: list[np.ndarray]
    """For each of `Sign.lines`, the probability of each of `ROLES`, by its appearance."""
    plates: list[str]
    """The texts of the plates that are attached to it. An unread one is empty."""


class SnapshotEvent(NamedTuple):
    kind: Literal["confirmed", "ended"]
    snapshot: SignSnapshot
    is_withdrawn: bool = False


class TrackedSigns(NamedTuple):
    signs: list[SignSnapshot]
    """The confirmed signs that are detected in the frame."""
    events: list[SnapshotEvent]
