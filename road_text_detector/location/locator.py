"""Adds positions to the signs of a stream, and decides when to estimate them again."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..results import Sign, SignEvent
from ..signs.observations import FrameInfo
from ..signs.sign_track import SignTrack
from .camera import CameraModel
from .estimate import Estimate, Failure, estimate_position
from .poses import Pose, PoseBuffer
from .sign_map import SignMap
from .time_series import SECOND_NS
from .views import Rig

_MAX_CAMERA_COUNT = 256
# An estimate takes about 2 ms. Signs in view share a budget, however many there are: one estimate
# in this many frames or seconds. Each sign's final estimate is exempt.
_BUDGET_FRAMES, _BUDGET_SECONDS, _MAX_BUDGET = 22, 1.5, 3.0
_MIN_SIZE_CHANGE, _MAX_INTERVAL_SECONDS = math.log(1.25), 2.0
"""An estimate is due after this change of the sign's log size, or after this time."""
_MAX_STD_GROWTH = 2.0


@dataclass
class _SignState:
    attempt_time_s: float
    attempt_log_size: float
    estimate: Estimate | None = None


class SignLocator:
    def __init__(self, get_track: Callable[[int], SignTrack]) -> None:
        """`get_track` gives the track of a sign that is in view or has just ended, by its id."""
        self._get_track = get_track
        self._map = SignMap()
        self._states: dict[int, _SignState] = {}
        self._time_s = 0.0
        self.end_stream()

    def end_stream(self) -> None:
        """Forget the camera and its poses. The map stays."""
        self._cameras: deque[tuple[float, CameraModel]] = deque(maxlen=_MAX_CAMERA_COUNT)
        self._own_poses = PoseBuffer()
        self._poses: PoseBuffer | None = None
        self._budget = _MAX_BUDGET

    def start_frame(
        self, info: FrameInfo, camera: CameraModel | None, pose: Pose | PoseBuffer | None
    ) -> None:
        self._time_s = info.time_s
        increment = max(1 / _BUDGET_FRAMES, info.interval_s / _BUDGET_SECONDS)
        self._budget = min(self._budget + increment, _MAX_BUDGET)
        if camera and not (self._cameras and self._cameras[-1][1] == camera):
            self._cameras.append((info.time_s, camera))
        if isinstance(pose, PoseBuffer):
            self._poses = None if info.stamp_ns is None else pose
            if info.stamp_ns is not None:
                pose.follow_image_stamp(info.stamp_ns)
        elif pose and self._cameras:
            self._poses, frame_id = self._own_poses, self._cameras[-1][1].frame_id
            self._own_poses.add_odometry(
                pose.frame_id, frame_id, self._get_stamp_ns(info), pose.position, pose.orientation
            )

    def locate_signs(
        self, signs: list[Sign], events: list[SignEvent]
    ) -> tuple[list[Sign], list[SignEvent]]:
        """`signs` and `events` with positions. A sign that gains or loses its own is `updated`."""
        if not (self._poses and self._cameras) and not self._states:
            return signs, events
        due_id = self._select_due_sign(signs)
        has_changed = due_id is not None and self._update_estimate(due_id)
        signs = [self._add_position(sign) for sign in signs]
        if has_changed and all(event.sign.id != due_id for event in events):
            events = [*events, *(SignEvent("updated", x) for x in signs if x.id == due_id)]
        return signs, [self._locate_event(event) for event in events]

    def _select_due_sign(self, signs: list[Sign]) -> int | None:
        """The id of the sign whose view has changed most since its last estimate, if any is due."""
        if self._budget < 1 or not signs:
            return None
        urgency, sign_id = max((self._compute_urgency(sign.id), sign.id) for sign in signs)
        self._budget -= urgency >= 1
        return sign_id if urgency >= 1 else None

    def _compute_urgency(self, sign_id: int) -> float:
        track = self._get_track(sign_id)
        log_size = math.log(track.box.size)
        state = self._states.setdefault(sign_id, _SignState(track.first.time_s, log_size))
        return max(
            abs(log_size - state.attempt_log_size) / _MIN_SIZE_CHANGE,
            (self._time_s - state.attempt_time_s) / _MAX_INTERVAL_SECONDS,
        )

    def _locate_event(self, event: SignEvent) -> SignEvent:
        if event.kind != "ended":
            return replace(event, sign=self._add_position(event.sign))
        if event.is_withdrawn:
            self._states.pop(event.sign.id, None)
            return event
        self._update_estimate(event.sign.id)
        sign, track = self._add_position(event.sign), self._get_track(event.sign.id)
        if (state := self._states.pop(sign.id, None)) and state.estimate:
            times_s = track.first.time_s, track.last.time_s
            sign = replace(sign, map_point=self._map.add_sign(sign, state.estimate, times_s))
        return replace(event, sign=sign)

    def _add_position(self, sign: Sign) -> Sign:
        if (state := self._states.get(sign.id)) and (estimate := state.estimate):
            return replace(sign, position=estimate.position, geo_position=estimate.geo_position)
        return sign

    def _update_estimate(self, sign_id: int) -> bool:
        """Estimate the position again. Returns whether it appeared or vanished."""
        track = self._get_track(sign_id)
        if not (rig := self._make_rig(track.last.size)):
            return False
        state = self._states.setdefault(sign_id, _SignState(0, 0))
        state.attempt_time_s, state.attempt_log_size = self._time_s, math.log(track.box.size)
        previous, result = state.estimate, estimate_position(track.accepted_histories, rig)
        if result is Failure.MOVING:
            state.estimate = None
        # After a long stop, the poses of the approach have expired.
        elif isinstance(result, Estimate) and not (
            previous and result.position.std > _MAX_STD_GROWTH * previous.position.std
        ):
            state.estimate = result
        return (previous is None) != (state.estimate is None)

    def _make_rig(self, image_size: tuple[int, int]) -> Rig | None:
        camera = self._cameras[-1][1] if self._cameras else None
        if not (self._poses and camera and camera.fits_image(image_size)):
            return None
        return Rig(
            self._poses,
            camera.frame_id,
            camera.focal_length_std,
            self._get_camera,
            self._get_stamp_ns,
        )

    def _get_camera(self, info: FrameInfo) -> CameraModel:
        """The first calibration also holds for the frames before it."""
        for start_time_s, camera in reversed(self._cameras):
            if start_time_s <= info.time_s:
                return camera
        return self._cameras[0][1]

    def _get_stamp_ns(self, info: FrameInfo) -> int:
        """A `Pose` belongs to its frame whatever the stamps are, so it uses the stream's time."""
        if self._poses is self._own_poses:
            return round(info.time_s * SECOND_NS)
        return info.stamp_ns or 0
