"""The stateful part of a run: passes task results in order through the pipeline to the outputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import repeat

import cv2
from tqdm import tqdm

from ..errors import InputError
from ..io.frame_reader import Frame
from ..pipeline import Pipeline
from ..results import FrameResult, RoutePoint, SignEvent
from ..signs.observations import FrameObservation
from .location_inputs import LocationInputs
from .outputs.base import ProcessedFrame, Requirement
from .outputs.group import OutputGroup
from .outputs.summary import Summary
from .planning import SourcePlan
from .source_sensors import SourceSensors
from .tasks import Task, TaskReader, describe_input_error
from .worker import TaskResult, WorkerFrame


class ResultProcessor:
    def __init__(
        self,
        pipeline: Pipeline,
        outputs: OutputGroup,
        image_reader: TaskReader,
        summary: Summary,
        progress_bar: tqdm,
        location_inputs: LocationInputs,
    ) -> None:
        """`image_reader` decodes each frame again, for the outputs that draw on it."""
        self._pipeline, self._outputs, self._image_reader = pipeline, outputs, image_reader
        self._summary, self._progress_bar = summary, progress_bar
        self._requirements, self._location_inputs = outputs.requirements, location_inputs
        self._sensors: SourceSensors | None = None
        self._aborted_plans: set[SourcePlan] = set()
        self._next_frame_index = 0

    def iterate_tasks(self, plans: Iterable[SourcePlan]) -> Iterator[tuple[SourcePlan, Task]]:
        """Yield the tasks lazily, without the remaining tasks of a source that was aborted."""
        for plan in plans:
            yield from ((plan, task) for task in plan.tasks if plan not in self._aborted_plans)

    def process_source(self, plan: SourcePlan, results: Iterable[tuple[Task, TaskResult]]) -> None:
        self._next_frame_index = 0
        with self._open_sensors(plan):
            self._process_results(plan, results)
        self._outputs.end_source(events := self._pipeline.end_stream())
        self._count_signs(plan, events)

    def _count_signs(self, plan: SourcePlan, events: Iterable[SignEvent]) -> None:
        cause = ""
        if plan.source.kind not in ("video", "bag"):
            cause = "not in a video or a bag"
        elif Requirement.POSITIONS not in self._requirements:
            cause = "no output holds positions"
        self._summary.signs.add_events(events, cause)

    @contextmanager
    def _open_sensors(self, plan: SourcePlan) -> Iterator[None]:
        """Poses are read only if an output needs them. Afterwards, report what was missing."""
        self._sensors, path = None, plan.source.path
        needs_fixes = Requirement.GPS_FIXES in self._requirements
        if not (
            Requirement.POSITIONS in self._requirements and plan.source.kind in ("video", "bag")
        ):
            if needs_fixes:
                self._summary.add_notice(path, "no positions: they need a video or a bag")
            yield
            return
        settings = self._pipeline.config.location
        with closing(SourceSensors(plan, self._location_inputs, settings)) as self._sensors:
            yield
        for topic in self._sensors.damaged_topics:
            self._summary.add_error(f"{path}: {topic} has messages that cannot be read")
        for notice in self._sensors.list_notices(needs_fixes):
            self._summary.add_notice(path, notice)

    def _process_results(
        self, plan: SourcePlan, results: Iterable[tuple[Task, TaskResult]]
    ) -> None:
        for task, result in results:
            if plan in self._aborted_plans:
                continue
            try:
                self._process_result(plan, task, result)
            except (InputError, MemoryError, cv2.error) as error:
                self._abort_source(plan, describe_input_error(error, plan.source.path))
                continue
            if result.aborts_source:
                self._abort_source(plan, result.error)
            elif result.error:
                self._summary.add_error(f"{task.files[0].path}: {result.error}")

    def _process_result(self, plan: SourcePlan, task: Task, result: TaskResult) -> None:
        is_still = plan.source.kind == "image"
        decoded_frames: Iterable[Frame | None] = repeat(None)
        if Requirement.FRAME_IMAGES in self._requirements:
            decoded_frames = self._image_reader.read_frames(task)
        for frame, decoded in zip(result.frames, decoded_frames, strict=False):
            index = self._next_frame_index
            if frame.error:
                frames = range(0) if is_still else range(index, index + frame.frame_count)
                path = plan.source.get_frame_path(frame.file_index)
                self._summary.add_frame_error(path, frame.error, frames)
            if observation := frame.observation:
                if decoded and decoded.image is None:
                    raise InputError(decoded.error)
                frame_result, route_point = self._process_frame(frame, observation, is_still)
                self._outputs.write_frame(
                    ProcessedFrame(
                        plan, index, frame, observation, frame_result, decoded, route_point
                    )
                )
                self._count_signs(plan, frame_result.events)
                self._summary.frame_count += 1
                self._summary.line_count += len(frame_result.lines)
            self._next_frame_index += frame.frame_count
            self._progress_bar.update(frame.frame_count)

    def _process_frame(
        self, frame: WorkerFrame, observation: FrameObservation, is_still: bool
    ) -> tuple[FrameResult, RoutePoint | None]:
        index, sensors = self._next_frame_index, self._sensors
        if sensors is None:
            return self._pipeline.process_observation(observation, is_still, index), None
        sensors.advance_to_frame(observation, frame.log_time_ns, frame.frame_id)
        result = self._pipeline.process_observation(
            observation, frame=index, camera=sensors.state.camera, pose=sensors.state.poses
        )
        return result, sensors.sample_route() if Requirement.ROUTE in self._requirements else None

    def _abort_source(self, plan: SourcePlan, error: str) -> None:
        self._aborted_plans.add(plan)
        if plan.source.kind != "image":
            error += f"; stopped at frame {self._next_frame_index}"
        self._summary.add_error(f"{plan.source.path}: {error}")
