"""Adds positions to the signs of a stream, and decides when to estimate them again."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from ..results import Sign, SignEvent
from ..tracking.clock import FrameInfo
from ..tracking.signs.snapshots import SignSnapshot, SnapshotEvent, TrackedSigns
from .camera import CameraModel
from .estimate import Estimate, estimate_position
from .failures import Failure
from .poses import Pose, PoseBuffer
from .rough import estimate_rough_position, has_frozen_fixes, is_followed
from .sign_map import MapFunction, SignMap
from .time_series import SECOND_NS
from .vehicles import MAX_STICKER_ELEVATION, find_speed_rows
from .views import MAX_SPAN_SECONDS, Rig

_MAX_CAMERA_COUNT = 256
# An estimate takes about 2 ms. Signs in view share a budget, however many there are: one estimate
# in this many frames or seconds. Each sign's final estimate is exempt.
_BUDGET_FRAMES, _BUDGET_SECONDS, _MAX_BUDGET = 22, 1.5, 3.0
_MIN_SIZE_CHANGE, _MAX_INTERVAL_SECONDS = math.log(1.25), 2.0
"""An estimate is due after this change of the sign's log size, or after this time."""
_POSE_DELAY_NS = SECOND_NS
"""The poses of the latest frame may not have arrived yet."""
_VEHICLE_FAILURES = Failure.MOVING, Failure.POSSIBLY_MOVING


@dataclass
class _SignState:
    attempt_time_s: float = 0.0
    attempt_log_size: float = 0.0
    result: Estimate | Failure = Failure.FEW_VIEWS
    is_in_speed_row: bool = False

    @property
    def estimate(self) -> Estimate | None:
        """The estimate to report while the sign is in view."""
        result = self.result
        return result if isinstance(result, Estimate) and not result.is_rough else None


class SignLocator:
    def __init__(self, add_to_map: MapFunction | None = None) -> None:
        """`add_to_map` receives each located sign that ends. The default is a new `SignMap`'s."""
        self._add_to_map = add_to_map or SignMap().add_sign
        self._states: dict[int, _SignState] = {}
        self._time_s = 0.0
        self.end_stream()

    def end_stream(self) -> None:
        """Forget the camera and its poses. The map stays."""
        self._cameras: deque[tuple[float, CameraModel]] = deque(maxlen=_MAX_CAMERA_COUNT)
        self._own_poses = PoseBuffer()
        self._poses: PoseBuffer | None = None
        self._budget = _MAX_BUDGET
        self._has_triangulated = False
        """Whether a sign has confirmed the camera's assumed direction and the poses' scale."""

    def start_frame(
        self, info: FrameInfo, camera: CameraModel | None, pose: Pose | PoseBuffer | None
    ) -> None:
        self._time_s = info.time_s
        increment = max(1 / _BUDGET_FRAMES, info.interval_s / _BUDGET_SECONDS)
        # Signs that have ended leave no debt, so each pass of a sign gets the same estimates.
        self._budget = min(self._budget + increment, _MAX_BUDGET) if self._states else _MAX_BUDGET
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

    def locate_signs(self, tracked: TrackedSigns) -> tuple[list[Sign], list[SignEvent]]:
        """The signs and the events of `tracked`, with positions."""
        if (self._poses and self._cameras) or self._states:
            snapshots = {snapshot.sign.id: snapshot for snapshot in tracked.signs}
            for sign_id in find_speed_rows([snapshot.sign for snapshot in tracked.signs]):
                self._get_state(snapshots[sign_id]).is_in_speed_row = True
            due = max(tracked.signs, key=self._compute_update_priority, default=None)
            if due and self._budget >= 1 and self._compute_update_priority(due) >= 1:
                self._budget -= 1
                self._update_estimate(due)
        signs = [self._add_position(snapshot.sign) for snapshot in tracked.signs]
        return signs, [self._locate_event(event) for event in tracked.events]

    def compute_vehicle_pose(self, info: FrameInfo) -> tuple[complex, complex] | None:
        """The camera's horizontal position and unit heading in the frame `info`, as x + yj."""
        if not (self._poses and self._cameras):
            return None
        stamps_ns = np.array([self._get_stamp_ns(info) - _POSE_DELAY_NS])
        trajectory = self._poses.compute_trajectory(self._cameras[-1][1].frame_id, stamps_ns)
        if not trajectory or not np.isfinite(pose := trajectory.poses[0]).all():
            return None
        return complex(*pose[:2, 3]), complex(np.exp(1j * np.angle(complex(*pose[:2, 2]))))

    def _compute_update_priority(self, track: SignSnapshot) -> float:
        """How much the sign's view has changed since its last estimate. From 1, another is due."""
        state = self._get_state(track)
        return max(
            abs(math.log(track.box.size) - state.attempt_log_size) / _MIN_SIZE_CHANGE,
            (self._time_s - state.attempt_time_s) / _MAX_INTERVAL_SECONDS,
        )

    def _get_state(self, track: SignSnapshot) -> _SignState:
        initial = _SignState(track.first.time_s, math.log(track.box.size))
        return self._states.setdefault(track.sign.id, initial)

    def _locate_event(self, event: SnapshotEvent) -> SignEvent:
        track, sign = event.snapshot, event.snapshot.sign
        if event.kind != "ended":
            return SignEvent(event.kind, self._add_position(sign))
        result = None if event.is_withdrawn else self._make_final_estimate(track)
        self._states.pop(sign.id, None)
        if isinstance(result, Estimate):
            sign = _apply_estimate(sign, result)
            if not result.geo_position and self._poses and self._poses.has_fixes:
                sign = replace(sign, position_failure=Failure.FIX_GAP.value)
            times_s = track.first.time_s, track.last.time_s
            sign = replace(sign, map_point=self._add_to_map(sign, result, times_s))
        elif result:
            sign = replace(sign, position_failure=result.value)
        if result is Failure.MOVING:
            sign = replace(sign, lines=[], score=0.0, kind=None, value=None, unit=None)
        return SignEvent("ended", sign, event.is_withdrawn or result is Failure.MOVING)

    def _add_position(self, sign: Sign) -> Sign:
        state = self._states.get(sign.id)
        return _apply_estimate(sign, state.estimate) if state and state.estimate else sign

    def _make_final_estimate(self, track: SignSnapshot) -> Estimate | Failure:
        self._update_estimate(track)
        state = self._get_state(track)
        rig, result = self._make_rig(track.last), state.result
        if isinstance(rig, Failure) or result is Failure.MOVING:
            return result
        if is_followed(track, rig):
            return Failure.MOVING
        if state.estimate:
            self._has_triangulated = True
            return result
        if isinstance(result, Estimate):
            return result if result.geo_position else Failure.UNCONSTRAINED
        if result in _VEHICLE_FAILURES or not rig.poses.has_fixes:
            return result
        if has_frozen_fixes(track, rig):
            return Failure.FROZEN_FIXES
        return estimate_rough_position(track, rig)

    def _update_estimate(self, track: SignSnapshot) -> None:
        state, rig = self._get_state(track), self._make_rig(track.last)
        if isinstance(rig, Failure):
            state.result = state.estimate or rig
            return
        state.attempt_time_s, state.attempt_log_size = self._time_s, math.log(track.box.size)
        result = estimate_position(track.lines, rig)
        if isinstance(result, Estimate):
            result = result._replace(aspect=track.layout.box.width / track.layout.box.height)
        # With a camera that looks backwards, or a time-lapse video, every sign appears to move.
        if result is Failure.MOVING and not (
            self._has_triangulated or rig.poses.has_mount(rig.frame_id)
        ):
            result = Failure.POSSIBLY_MOVING
        stamps_ns = self._get_stamp_ns(track.first), self._get_stamp_ns(track.last)
        result = _select_result(state.result, result, stamps_ns, rig)
        is_low = isinstance(result, Estimate) and result.elevation < MAX_STICKER_ELEVATION
        state.result = Failure.MOVING if is_low and state.is_in_speed_row else result

    def _make_rig(self, info: FrameInfo) -> Rig | Failure:
        if not self._cameras:
            return Failure.NO_CAMERA
        cameras = self._cameras[-1][1], self._get_camera(info)
        if not (camera := next((x for x in cameras if x.fits_image(info.size)), None)):
            return Failure.IMAGE_SIZE
        if not self._poses:
            return Failure.NO_POSES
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


def _apply_estimate(sign: Sign, estimate: Estimate) -> Sign:
    """A sign is taken to face the farthest position from which it was seen."""
    front = -estimate.geo_direction if estimate.geo_position else 0j
    facing = round(math.degrees(math.atan2(front.real, front.imag))) % 360 if front else None
    if math.isfinite(width := estimate.size * math.sqrt(estimate.aspect)):
        sign = replace(sign, width_m=width, height_m=width / estimate.aspect)
    return replace(
        sign, position=estimate.position, geo_position=estimate.geo_position, facing=facing
    )


def _select_result(
    previous: Estimate | Failure, result: Estimate | Failure, stamps_ns: tuple[int, int], rig: Rig
) -> Estimate | Failure:
    """Which of two successive results holds for a sign that has been in view during `stamps_ns`."""
    first_ns, last_ns = stamps_ns
    first_ns = previous.first_stamp_ns if isinstance(previous, Estimate) else first_ns
    # After a long stop, `result` lacks the views of the approach.
    has_expired = last_ns - first_ns > MAX_SPAN_SECONDS * SECOND_NS
    if isinstance(previous, Failure):
        is_weaker = result in (Failure.UNCONSTRAINED, Failure.INCONSISTENT) or (
            has_expired and isinstance(result, Failure)
        )
        is_kept = is_weaker and previous in _VEHICLE_FAILURES
    elif has_expired:
        is_kept = isinstance(result, Failure) or result.position.std > previous.position.std
    elif isinstance(result, Estimate):
        is_kept = result.is_rough and not previous.is_rough
    else:
        is_kept = result not in (*_VEHICLE_FAILURES, Failure.INCONSISTENT)
    if is_kept and not has_expired:
        # Later fixes may have revealed a fault in those that `previous` used.
        trajectory = rig.poses.compute_gps_trajectory(np.array([first_ns, last_ns]))
        is_kept = not (trajectory and trajectory.has_fault)
    return previous if is_kept else result
