"""The camera model and the poses of one recording, as its frames are processed in order."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from .. import config
from ..io.images.geotags import Geotag
from ..io.sensors.state import SensorState
from ..io.sensors.topics import Role, select_sensor_topics
from ..location.camera import CameraModel
from ..location.failures import Failure
from ..location.photos.poses import PhotoFix, PhotoPoses
from ..location.poses import PoseBuffer
from ..location.time_series import SECOND_NS
from ..results import RoutePoint
from ..signs.observations import FrameObservation
from .motion_sampling import check_video_motion
from .recordings import Recording

if TYPE_CHECKING:
    from ..io.bags.sensors import BagSensorReader

_SAMPLE_INTERVAL_NS = SECOND_NS
_TRACK_LOOKAHEAD_NS = 50 * SECOND_NS
"""Some loggers write a point only when the course changes."""
_ASSUMED_DEGREES = {"video": 110.0, "photos": 70.0}
"""The horizontal field of view of a dashcam, and of a phone."""
_ASSUMED_FOCAL_LENGTH_STD = 0.35


class SourceSensors:
    def __init__(self, recording: Recording, settings: config.Location) -> None:
        self._recording, plan = recording, recording.parts[0].plan
        self.state = SensorState(plan.topic, _create_poses(recording))
        self.contradiction = ""
        """How the motion in the images contradicts the track. The poses are then wrong."""
        self._track, self._geometry = deque(recording.track), settings.image_geometry
        self._needs_motion_check = recording.kind == "video" and bool(recording.track)
        self.state.poses.set_fix_clock_std(recording.clock_std)
        self._reader: BagSensorReader | None = None
        self._image_size = 0, 0
        self._sample_stamp_ns: int | None = None
        self._is_sample_due = self._is_lens_assumed = False
        self._problem: str | None = None
        """Empty once any frame has had a camera model and a pose."""
        if recording.camera.calibration:
            self.state.set_calibration(recording.camera.calibration)
        if recording.kind == "bag":
            from ..io.bags.sensors import BagSensorReader  # rosbags is slow to import

            topics = self.state.topics = select_sensor_topics(
                plan.topic_types, plan.topic, settings
            )
            is_replaced: dict[Role, bool] = {
                "camera_info": recording.camera.has_lens,
                "gps": bool(recording.track),
            }
            for role in filter(is_replaced.get, is_replaced):
                topics.names.pop(role, None)
                topics.problems.pop(role, None)
            self._reader = BagSensorReader(plan.source.files, plan.topic, self.state)

    @property
    def damaged_topics(self) -> list[str]:
        return sorted(self._reader.damaged_topics) if self._reader else []

    def advance_to_frame(
        self, part_index: int, observation: FrameObservation, log_time_ns: int | None, frame_id: str
    ) -> None:
        """The stamp of `observation` is on the recording's clock."""
        part, size = self._recording.parts[part_index], (observation.width, observation.height)
        stamp_ns = part.start_ns if part.geotag else observation.stamp_ns or 0
        self.state.set_image_properties(frame_id, self._geometry)
        if self._reader:
            self._reader.advance_to_frame(log_time_ns or 0)
        while self._track and self._track[0].stamp_ns <= stamp_ns + _TRACK_LOOKAHEAD_NS:
            self.state.poses.add_fix(*self._track.popleft())
        if size != self._image_size or part.geotag:
            self._update_camera(size, part.geotag)
        if self._needs_motion_check and (camera := self.state.camera) and camera.fits_image(size):
            self._needs_motion_check = False
            self.contradiction = check_video_motion(self._recording, camera)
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
        if self.contradiction:
            return [f"no positions: {Failure.CONTRADICTION.value}: {self.contradiction}"]
        if self._problem:
            is_video = self._recording.kind == "video"
            return [f"no positions: {self._describe_video() if is_video else self._problem}"]
        notices = self.state.list_warnings() + self._recording.notices
        if self._is_lens_assumed:
            notices.append(
                f"the field of view is taken as {_ASSUMED_DEGREES[self._recording.kind]:.0f}°, "
                "which increases the std; set --fov or --calibration"
            )
        if needs_fixes and self._problem == "" and not (notices or self.state.poses.has_fixes):
            return ["no latitudes and longitudes: there is no valid GPS fix"]
        return notices

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def _update_camera(self, size: tuple[int, int], geotag: Geotag | None) -> None:
        """Without a calibration, make an approximate model, if the recording has a use for one."""
        options, kind = self._recording.camera, self._recording.kind
        if options.calibration:
            return
        if options.field_of_view_degrees:
            camera = CameraModel.from_field_of_view(*size, options.field_of_view_degrees)
        elif geotag and geotag.focal_length:
            camera = CameraModel.from_focal_length(*size, geotag.focal_length * max(size))
        elif geotag or (kind == "video" and self._recording.track):
            degrees, self._is_lens_assumed = _ASSUMED_DEGREES[kind], True
            camera = CameraModel.from_field_of_view(*size, degrees, _ASSUMED_FOCAL_LENGTH_STD)
        else:
            return
        self.state.set_approximate_camera(camera)

    def _describe_video(self) -> str:
        return (
            self._recording.problem
            or self.state.describe_camera_problem(self._image_size)
            or self.state.describe_pose_fault()
            or "the track has no points around the video's time; check --gpx-offset"
        )


def _create_poses(recording: Recording) -> PoseBuffer:
    fixes = [
        PhotoFix(start_ns, tag.latitude, tag.longitude, tag.std, tag.bearing, tag.is_magnetic)
        for _, start_ns, tag in recording.parts
        if tag
    ]
    direction = recording.camera.direction_degrees
    return PhotoPoses(fixes, direction) if fixes else PoseBuffer(direction)
