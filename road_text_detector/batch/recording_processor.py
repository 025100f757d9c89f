"""The ordered stages of one recording, which any process can execute.

Its ids count from 1 and it has no map, so its results do not depend on other recordings.
"""

from __future__ import annotations

import pickle
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from ..config import Config
from ..errors import InputError
from ..location.estimate import Estimate
from ..location.failures import Failure
from ..location.photos.poses import PhotoPoses
from ..pipeline import Pipeline
from ..results import FrameResult, RoutePoint, Sign, SignEvent
from ..signs.observations import FrameObservation
from .frame_table import FrameTable
from .outputs.base import Requirement
from .recordings import Recording
from .source_sensors import SourceSensors
from .tasks import describe_input_error
from .worker import TaskResult, WorkerFrame

_THREAD_STATE = threading.local()
_NO_THUMBNAIL = np.zeros((0, 0), np.uint8)


class ObservedTask(NamedTuple):
    part_index: int
    task_index: int
    result: TaskResult


class FrameOutput(NamedTuple):
    frame: WorkerFrame
    """Its observation has only the size and the stamp."""
    result: FrameResult | None = None
    route_point: RoutePoint | None = None


class SignPass(NamedTuple):
    """What `SignMap.add_sign` needs besides the sign."""

    estimate: Estimate
    times_s: tuple[float, float]


@dataclass
class TaskOutput:
    part_index: int
    task_index: int
    frames: list[FrameOutput] = field(default_factory=list)
    passes: dict[int, SignPass] = field(default_factory=dict)
    """Of the located signs that end in `frames`, by id."""
    error: str = ""
    aborts_source: bool = False
    missing_position_cause: str = ""
    """Why positions were not attempted."""


@dataclass
class RecordingEnd:
    events: list[SignEvent] = field(default_factory=list)
    passes: dict[int, SignPass] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    missing_position_cause: str = ""


def run_recording_task(
    run_id: str,
    config: Config,
    requirements: Requirement,
    recording: Recording,
    pickled_tasks: Sequence[bytes],
) -> list[TaskOutput | RecordingEnd]:
    """Process a whole recording in a worker. Each thread loads one pipeline for each run."""
    if getattr(_THREAD_STATE, "run_id", None) != run_id:
        _THREAD_STATE.pipeline, _THREAD_STATE.run_id = Pipeline(config), run_id
    processor = RecordingProcessor(_THREAD_STATE.pipeline, recording, requirements)
    return list(processor.process_tasks(map(pickle.loads, pickled_tasks)))


class RecordingProcessor:
    def __init__(self, pipeline: Pipeline, recording: Recording, requirements: Requirement) -> None:
        self._pipeline, self._recording, self._requirements = pipeline, recording, requirements
        self._frames, self._passes = FrameTable(recording), dict[int, SignPass]()
        self._sensors: SourceSensors | None = None
        self._aborted_parts: set[int] = set()

    def process_tasks(self, tasks: Iterable[ObservedTask]) -> Iterator[TaskOutput | RecordingEnd]:
        """Poses are read only if an output needs them."""
        self._pipeline.restart(self._keep_pass)
        has_poses = self._recording.kind in ("video", "bag", "photos")
        if has_poses and Requirement.POSITIONS in self._requirements:
            self._sensors = SourceSensors(self._recording, self._pipeline.config.location)
        try:
            for task in tasks:
                if task.part_index not in self._aborted_parts:
                    yield self._process_task(task)
        finally:
            if self._sensors:
                self._sensors.close()
        yield self._end_recording()

    def _keep_pass(self, sign: Sign, estimate: Estimate, times_s: tuple[float, float]) -> None:
        self._passes[sign.id] = SignPass(estimate, times_s)

    def _pop_passes(self) -> dict[int, SignPass]:
        passes, self._passes = self._passes, {}
        return passes

    def _process_task(self, task: ObservedTask) -> TaskOutput:
        output = TaskOutput(task.part_index, task.task_index)
        output.error, output.aborts_source = task.result.error, task.result.aborts_source
        try:
            for frame in task.result.frames:
                output.frames.append(self._process_frame(task.part_index, frame))
        except (InputError, MemoryError, cv2.error) as error:
            path = self._recording.parts[task.part_index].plan.source.path
            output.error, output.aborts_source = describe_input_error(error, path), True
        if output.aborts_source:
            self._aborted_parts.add(task.part_index)
        output.passes, output.missing_position_cause = self._pop_passes(), self._get_cause()
        return output

    def _process_frame(self, part_index: int, frame: WorkerFrame) -> FrameOutput:
        observation = frame.observation
        stamp_ns = observation.stamp_ns if observation else None
        index = self._frames.add_frames(part_index, stamp_ns, frame.frame_count)
        if not observation:
            return FrameOutput(frame)
        result, route_point = self._run_stages(part_index, index, frame, observation)
        result = replace(
            result,
            signs=list(map(self._frames.refer_to_source, result.signs)),
            events=self._refer_to_sources(result.events),
        )
        header = FrameObservation(
            observation.width, observation.height, stamp_ns, _NO_THUMBNAIL, [], [], []
        )
        return FrameOutput(replace(frame, observation=header), result, route_point)

    def _run_stages(
        self, part_index: int, index: int, frame: WorkerFrame, observation: FrameObservation
    ) -> tuple[FrameResult, RoutePoint | None]:
        pipeline, sensors, recording = self._pipeline, self._sensors, self._recording
        if observation.stamp_ns is not None:
            stamp_ns = recording.convert_stamp(recording.parts[part_index], observation.stamp_ns)
            observation = replace(observation, stamp_ns=stamp_ns)
        if sensors is None:
            return pipeline.process_observation(observation, recording.kind == "image", index), None
        sensors.advance_to_frame(part_index, observation, frame.log_time_ns, frame.frame_id)
        if sensors.contradiction:  # the track's time may be what is wrong
            self._frames.utc_start_ns = None
        camera, poses = sensors.state.camera, sensors.state.poses
        if isinstance(poses, PhotoPoses):
            result = pipeline.process_photo(observation, index, part_index, camera, poses)
        else:
            result = pipeline.process_observation(
                observation,
                frame=index,
                camera=camera,
                pose=None if sensors.contradiction else poses,
            )
        return result, sensors.sample_route() if Requirement.ROUTE in self._requirements else None

    def _refer_to_sources(self, events: Iterable[SignEvent]) -> list[SignEvent]:
        return [replace(x, sign=self._frames.refer_to_source(x.sign)) for x in events]

    def _get_cause(self) -> str:
        if self._sensors:
            return Failure.CONTRADICTION.value if self._sensors.contradiction else ""
        if Requirement.POSITIONS in self._requirements:
            return "not in a video, a bag or a geotagged photo"
        return "no output holds positions"

    def _end_recording(self) -> RecordingEnd:
        events = self._refer_to_sources(self._pipeline.end_stream())
        end = RecordingEnd(events, self._pop_passes(), missing_position_cause=self._get_cause())
        needs_fixes = Requirement.GPS_FIXES in self._requirements
        if sensors := self._sensors:
            end.errors = [f"{x} has messages that cannot be read" for x in sensors.damaged_topics]
            end.notices = sensors.list_notices(needs_fixes)
        elif needs_fixes:
            problem = "they need a video, a bag, or geotagged photos without --sequence"
            end.notices = [f"no positions: {self._recording.problem or problem}"]
        return end
