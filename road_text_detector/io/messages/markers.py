"""Located signs as `visualization_msgs/MarkerArray`, for the node and for bags."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from anyascii import anyascii

from ...descriptions import describe_sign
from ...results import Position, Sign, SignEvent
from .results import MessageTypes, make_pose

_CUBE, _SPHERE, _CYLINDER, _TEXT_VIEW_FACING = 1, 2, 3, 9
_ADD, _DELETE = 0, 2
_SPHERE_DIAMETER, _LETTER_HEIGHT, _THICKNESS = 0.6, 0.6, 0.05
"""In metres."""
_UNCERTAINTY_ALPHA = 0.2
# rviz2 takes x as the width of a space, and halves it. This gives about the font's own width.
_TEXT_SCALE = _LETTER_HEIGHT / 2, _LETTER_HEIGHT, _LETTER_HEIGHT
_POINTS_PER_REFRESH = 20


class _Label(NamedTuple):
    position: Position
    text: str
    width: float | None
    height: float | None


def _make_label(sign: Sign, position: Position) -> _Label:
    return _Label(position, describe_sign(sign), sign.width_m, sign.height_m)


class MarkerUpdater:
    """Makes messages whose size does not grow with the map."""

    def __init__(self, types: MessageTypes) -> None:
        self._types = types
        self._open_labels: dict[int, _Label] = {}
        """Of the signs that have a marker and have not ended."""
        self._point_labels: OrderedDict[int, _Label] = OrderedDict()
        """Of the map points, in the order in which `make_refresh` repeats them."""

    def make_update(self, stamp: Any, signs: Sequence[Sign], events: Sequence[SignEvent]) -> Any:
        """A `MarkerArray` for a frame's results, or None if no marker changes."""
        markers = []
        for sign in signs:
            label = _make_label(sign, sign.position) if sign.position else None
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
                label = self._point_labels[point.id] = _make_label(point.sign, point.position)
                markers += self._make_markers(stamp, point.id, label, _ADD)
        return self._make_array(markers)

    def make_refresh(self, stamp: Any) -> Any:
        """A `MarkerArray` that repeats the next map points in rotation, or None if there are none.

        rviz2 clears its markers when its fixed frame changes, and does not subscribe again, so
        no durability policy restores them.
        """
        markers = []
        for point_id, label in list(islice(self._point_labels.items(), _POINTS_PER_REFRESH)):
            self._point_labels.move_to_end(point_id)
            markers += self._make_markers(stamp, point_id, label, _ADD)
        return self._make_array(markers)

    def _make_array(self, markers: list[Any]) -> Any:
        type_name = "visualization_msgs/msg/MarkerArray"
        return self._types[type_name](markers=markers) if markers else None

    def _delete_markers(self, stamp: Any, sign_id: int) -> list[Any]:
        label = self._open_labels.pop(sign_id, None)
        return self._make_markers(stamp, sign_id, label, _DELETE) if label else []

    def _make_markers(self, stamp: Any, marker_id: int, label: _Label, action: int) -> list[Any]:
        """The sign, a horizontal disc with a radius of 2 `std`, and the text above them."""
        types, (position, text, width, height) = self._types, label
        sign_shape, sign_scale = _SPHERE, (_SPHERE_DIAMETER,) * 3
        if width and height and position.yaw is not None:
            sign_shape, sign_scale = _CUBE, (_THICKNESS, width, height)
        disc_scale = 4 * position.std, 4 * position.std, _THICKNESS
        text = _convert_to_ascii(text).strip() or f"#{marker_id}"
        text_offset = sign_scale[2] / 2 + _LETTER_HEIGHT * (text.count("\n") + 2) / 2
        return [
            types["visualization_msgs/msg/Marker"](
                header=types["std_msgs/msg/Header"](stamp=stamp, frame_id=position.frame_id),
                ns=namespace,
                id=marker_id,
                type=shape,
                action=action,
                pose=make_pose(
                    types, position.x, position.y, position.z + z_offset, position.yaw or 0.0
                ),
                scale=types["geometry_msgs/msg/Vector3"](x=float(x), y=float(y), z=float(z)),
                color=types["std_msgs/msg/ColorRGBA"](r=1.0, g=0.86, b=0.0, a=alpha),
                frame_locked=True,
                text=content,
            )
            for namespace, shape, (x, y, z), z_offset, alpha, content in (
                ("signs", sign_shape, sign_scale, 0.0, 1.0, ""),
                ("text", _TEXT_VIEW_FACING, _TEXT_SCALE, text_offset, 1.0, text),
                ("uncertainty", _CYLINDER, disc_scale, 0.0, _UNCERTAINTY_ALPHA, ""),
            )
        ]


def _convert_to_ascii(text: str) -> str:
    """rviz2 looks up one glyph for each byte, in a font that has only ASCII."""
    return anyascii(re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text))  # 1½ must not become 11/2
