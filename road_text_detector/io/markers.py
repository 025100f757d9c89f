"""Located signs as `visualization_msgs/MarkerArray`, for the node and for bags."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..results import Position, Sign, SignEvent
from .messages import MessageTypes, make_pose

_SPHERE, _TEXT_VIEW_FACING = 2, 9
_ADD, _DELETE = 0, 2
_SPHERE_DIAMETER, _LETTER_HEIGHT = 0.6, 0.6
"""In metres."""


class _Label(NamedTuple):
    position: Position
    text: str


class MarkerUpdater:
    """Makes messages with only the changes, so their size does not grow with the map."""

    def __init__(self, types: MessageTypes) -> None:
        self._types = types
        self._open_labels: dict[int, _Label] = {}
        """Of the signs that have a marker and have not ended."""

    def make_update(self, stamp: Any, signs: Sequence[Sign], events: Sequence[SignEvent]) -> Any:
        """A `MarkerArray` for a frame's results, or None if no marker changes."""
        markers = []
        for sign in signs:
            label = _Label(sign.position, sign.text) if sign.position else None
            if label is None:
                markers += self._delete_markers(stamp, sign.id)
            elif label != self._open_labels.get(sign.id):
                self._open_labels[sign.id] = label
                markers += self._make_markers(stamp, sign.id, label, _ADD)
        for sign in (event.sign for event in events if event.kind == "ended"):
            point = sign.map_point
            if point and point.id == sign.id:
                self._open_labels.pop(sign.id, None)
            markers += self._delete_markers(stamp, sign.id)
            if point:
                label = _Label(point.position, point.text)
                markers += self._make_markers(stamp, point.id, label, _ADD)
        array_type = self._types["visualization_msgs/msg/MarkerArray"]
        return array_type(markers=markers) if markers else None

    def _delete_markers(self, stamp: Any, sign_id: int) -> list[Any]:
        label = self._open_labels.pop(sign_id, None)
        return self._make_markers(stamp, sign_id, label, _DELETE) if label else []

    def _make_markers(self, stamp: Any, marker_id: int, label: _Label, action: int) -> list[Any]:
        """A sphere at the sign's centre, and the text above it."""
        types, (position, text) = self._types, label
        text_offset = _SPHERE_DIAMETER + _LETTER_HEIGHT * (text.count("\n") + 1) / 2
        return [
            types["visualization_msgs/msg/Marker"](
                header=types["std_msgs/msg/Header"](stamp=stamp, frame_id=position.frame_id),
                ns=namespace,
                id=marker_id,
                type=shape,
                action=action,
                pose=make_pose(types, position.x, position.y, position.z + z_offset),
                scale=types["geometry_msgs/msg/Vector3"](x=size, y=size, z=size),
                color=types["std_msgs/msg/ColorRGBA"](r=1.0, g=0.86, b=0.0, a=1.0),
                frame_locked=True,
                text=content,
            )
            for namespace, shape, size, z_offset, content in (
                ("signs", _SPHERE, _SPHERE_DIAMETER, 0.0, ""),
                ("text", _TEXT_VIEW_FACING, _LETTER_HEIGHT, text_offset, text or f"#{marker_id}"),
            )
        ]
