"""The current speed limit, from the signs that the vehicle passes."""

from __future__ import annotations

import cmath
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from ..enumerations import KINDS
from ..geometry import Box
from ..results import SignEvent, SpeedLimit
from ..tracking.clock import FrameInfo
from ..tracking.lines.line_tracker import TrackedFrame
from ..tracking.signs.snapshots import SignSnapshot, TrackedSigns

PoseFunction = Callable[[FrameInfo], "tuple[complex, complex] | None"]
"""The vehicle's position in metres and its unit heading in a frame, as x + yj."""

_MIN_UNREAD_PROBABILITY = 0.6
_MIN_GROWTH = 1.2
"""A sign that has grown less was not approached, or is on a vehicle."""
_MAX_LATERAL_OFFSET = 20.0
"""From the line of travel, in heights of the sign: about 15 m."""
_MIN_FACING_ASPECT, _MIN_FACING_PLATE_ASPECT = 0.7, 0.5
"""Width over height, of a disc and of an upright plate. A side street's sign is foreshortened."""
_MAX_SIMULTANEOUS_SECONDS = 1.0
_POSE_PERIOD_S = 0.5
_MIN_TURN, _MAX_TURN_LENGTH = math.radians(60), 40.0
"""A turn into another road changes the heading by this much within this many metres."""


class SpeedLimitTracker:
    def __init__(self) -> None:
        self._limit: SpeedLimit | None = None
        self._pose_time_s = self._passing_time_s = -math.inf
        self._passed_values: set[float | None] = set()
        """Of the signs that were passed last, and None for one that gave no limit."""
        self._poses: deque[tuple[complex, complex]] = deque(maxlen=64)

    def update_limit(
        self,
        frame: TrackedFrame,
        tracked: TrackedSigns,
        events: Sequence[SignEvent],
        compute_pose: PoseFunction,
    ) -> SpeedLimit | None:
        """A sign takes effect as it ends. `events` are those of `tracked` after location."""
        ended = {x.sign.id for x in events if x.kind == "ended" and not x.is_withdrawn}
        for kind, snapshot, _ in tracked.events:
            if kind == "ended" and snapshot.sign.id in ended:
                self._pass_sign(snapshot)
        if not frame.is_continuous or (self._limit and self._has_turned(frame.info, compute_pose)):
            self._limit = None
        if not self._limit:
            self._poses.clear()
        return self._limit

    def _pass_sign(self, snapshot: SignSnapshot) -> None:
        sign, kinds = snapshot.sign, snapshot.kinds
        is_unread = (
            sign.kind is None
            and kinds[: KINDS.index("minimum_speed")].sum() >= _MIN_UNREAD_PROBABILITY
        )
        if not (is_unread or sign.kind in ("speed_limit", "speed_limit_end")):
            return
        if (road := _find_road(snapshot)) == "other":
            return
        limit = None
        if road == "own" and sign.kind == "speed_limit" and sign.value and not sign.conditions:
            limit = SpeedLimit(sign.value, sign.unit, sign.id)
        # Signs on both sides of the road, or over its lanes, are passed together.
        is_simultaneous = snapshot.last.time_s - self._passing_time_s < _MAX_SIMULTANEOUS_SECONDS
        is_repeated = self._limit and sign.kind == "speed_limit" and sign.value == self._limit.value
        if is_simultaneous and (is_repeated or is_unread) and not sign.conditions:
            return
        is_contradicted = is_simultaneous and self._passed_values - {sign.value}
        self._passed_values = self._passed_values if is_simultaneous else set()
        self._passed_values |= set() if is_unread else {None if sign.conditions else sign.value}
        self._limit, self._passing_time_s = None if is_contradicted else limit, snapshot.last.time_s
        self._poses.clear()

    def _has_turned(self, info: FrameInfo, compute_pose: PoseFunction) -> bool:
        if info.time_s - self._pose_time_s < _POSE_PERIOD_S:
            return False
        self._pose_time_s = info.time_s
        if not (pose := compute_pose(info)):
            return False
        position, heading = pose
        if not self._poses or abs(position - self._poses[-1][0]) > 1:
            self._poses.append(pose)
        return any(
            abs(position - start) < _MAX_TURN_LENGTH
            and abs(cmath.phase(heading / initial)) > _MIN_TURN
            for start, initial in self._poses
        )


def _find_road(snapshot: SignSnapshot) -> Literal["own", "other", "unknown"]:
    """Which road the sign stands beside or over, from its shape and its motion in the image.

    On a straight approach, the sign's horizontal position is linear in its size, and the slope is
    its lateral offset in units of that size. This needs no calibration.
    """
    is_disc = len(snapshot.sign.polygon) > 4
    box = snapshot.layout.box
    if box.width < (_MIN_FACING_ASPECT if is_disc else _MIN_FACING_PLATE_ASPECT) * box.height:
        return "other" if is_disc else "unknown"
    line = max(snapshot.lines, key=lambda line: len(line.views))
    boxes = [Box.enclose_polygon(view.polygon) for view in line.views]
    sizes = np.array([box.height for box in boxes])
    if (
        len(boxes) < 2
        or sizes[len(sizes) // 2 :].max() < _MIN_GROWTH * sizes[: len(sizes) // 2].min()
    ):
        return "unknown"
    columns = np.array([box.centre.real for box in boxes])
    slope = (
        columns.std() / sizes.std() * Box.enclose_polygon(line.polygon).height / snapshot.box.height
    )
    return "own" if slope <= _MAX_LATERAL_OFFSET else "unknown"
