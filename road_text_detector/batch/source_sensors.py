"""The camera model and the poses of one video or bag, as its frames are processed in order."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from .. import config
from ..io.sensors.state import SensorState
from ..io.sensors.topics import Role, select_sensor_topics
from ..location.time_series import SECOND_NS
from ..results import RoutePoint
from ..signs.observations import FrameObservation
from .location_inputs import LocationInputs
from .planning import SourcePlan

if TYPE_CHECKING:
    from ..io.bags.sensors import BagSensorReader

_SAMPLE_INTERVAL_NS = SECOND_NS
_TRACK_LOOKAHEAD_NS = 50 * SECOND_NS
"""Some loggers write a point only when the course changes."""


class SourceSensors:
    def __init__(self, plan: SourcePlan, inputs: LocationInputs, settings: config.Location) -> None:
        self.state = SensorState(plan.topic)
        self._is_bag, self._inputs = plan.source.kind == "bag", inputs
        points, self._clock_std = inputs.align_track(plan)
        self._track, self._geometry = deque(points), settings.image_geometry
        self.state.poses.set_fix_clock_std(self._clock_std)
        self._reader: BagSensorReader | None = None
        self._image_size = 0, 0
        self._sample_stamp_ns: int | None = None
        self._is_sample_due = False
        self._problem: str | None = None
        """Empty once any frame has had a camera model and a pose."""
        if inputs.calibration:
            self.state.set_calibration(inputs.calibration)
        if self._is_bag:
            from ..io.bags.sensors import BagSensorReader  # rosbags is slow to import

            topics = self.state.topics = select_sensor_topics(
                plan.topic_types, plan.topic, settings
            )
            is_replaced: dict[Role, bool] = {
                "camera_info": inputs.has_camera,
                "gps": bool(inputs.track),
            }
            for role in filter(is_replaced.get, is_replaced):
                topics.names.pop(role, None)
                topics.problems.pop(role, None)
            self._reader = BagSensorReader(plan.source.files, plan.topic, self.state)

    @property
    def damaged_topics(self) -> list[str]:
        return sorted(self._reader.damaged_topics) if self._reader else []

    def advance_to_frame(
        self, observation: FrameObservation, log_time_ns: int | None, frame_id: str
    ) -> None:
        stamp_ns, size = observation.stamp_ns or 0, (observation.width, observation.height)
        self.state.set_image_properties(frame_id, self._geometry)
        if self._reader:
            self._reader.advance_to_frame(log_time_ns or 0)
        while self._track and self._track[0].stamp_ns <= stamp_ns + _TRACK_LOOKAHEAD_NS:
            self.state.poses.add_fix(*self._track.popleft())
        if size != self._image_size and (degrees := self._inputs.field_of_view_degrees):
            self.state.set_field_of_view(size, degrees)
        self._image_size, previous_ns = size, self._sample_stamp_ns
        self._is_sample_due = previous_ns is None or (
            abs(stamp_ns - previous_ns) >= _SAMPLE_INTERVAL_NS
        )
        if self._is_sample_due:
            self._sample_stamp_ns = stamp_ns
            if self._problem != "":
                self._problem = self.state.describe_problem(size, stamp_ns)

    def sample_route(self) -> RoutePoint | None:
        """The camera's position once a second. Call it after the pipeline has had the frame."""
        camera, poses, stamp_ns = self.state.camera, self.state.poses, self._sample_stamp_ns
        if not (self._is_sample_due and camera) or stamp_ns is None:
            return None
        position = poses.find_position(camera.frame_id, stamp_ns)
        return RoutePoint(stamp_ns, position, poses.find_fix(stamp_ns))

    def list_notices(self, needs_fixes: bool) -> list[str]:
        """What the source lacked. With `needs_fixes`, that includes latitude and longitude."""
        if self._problem:
            return [f"no positions: {self._problem if self._is_bag else self._describe_video()}"]
        notices = self.state.list_warnings()
        if self._clock_std:
            notices.append(
                f"without --gpx-offset, each std includes {self._clock_std:.1f} s of travel"
            )
        if needs_fixes and self._problem == "" and not (notices or self.state.poses.has_fixes):
            return ["no latitudes and longitudes: there is no valid GPS fix"]
        return notices

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def _describe_video(self) -> str:
        if not self._inputs.track:
            return "a video needs --gpx, and --calibration or --fov"
        return (
            self.state.describe_camera_problem(self._image_size)
            or self.state.describe_pose_fault()
            or "the track has no points around the video's time; check --gpx-offset"
        )
