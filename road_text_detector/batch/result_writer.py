"""What depends on all recordings of a run: unique ids, the map, the outputs and the summary."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import repeat

import cv2

from ..errors import InputError
from ..io.frame_reader import Frame
from ..results import SignEvent
from .outputs.base import ProcessedFrame, Requirement
from .outputs.group import OutputGroup
from .outputs.summary import Summary
from .planning import SourcePlan
from .recording_processor import FrameOutput, RecordingEnd, TaskOutput
from .recordings import Recording
from .result_merger import ResultMerger
from .tasks import TaskReader, describe_input_error


class ResultWriter:
    def __init__(self, outputs: OutputGroup, image_reader: TaskReader, summary: Summary) -> None:
        """`image_reader` decodes each frame again, for the outputs that draw on it."""
        self._outputs, self._image_reader, self._summary = outputs, image_reader, summary
        self._merger = ResultMerger()
        self._plan: SourcePlan | None = None
        self._next_frame_index, self._is_aborted = 0, False
        self._open_plan: SourcePlan | None = None
        """The last source that had a frame. It stays open for the recording's last events."""
        self._unwritten_events: list[SignEvent] = []
        """Of the frames that were skipped after an output had failed."""

    def write_task(self, recording: Recording, output: TaskOutput) -> None:
        plan = recording.parts[output.part_index].plan
        if plan is not self._plan:
            self._plan, self._next_frame_index, self._is_aborted = plan, 0, False
        task, merger = plan.tasks[output.task_index], self._merger
        decoded_frames: Iterable[Frame | None] = repeat(None)
        if Requirement.FRAME_IMAGES in self._outputs.requirements and not self._is_aborted:
            decoded_frames = self._image_reader.read_frames(task)
        frames = [
            x._replace(result=merger.merge_frame(x.result, output.passes)) if x.result else x
            for x in output.frames
        ]
        written_count = 0
        try:
            for frame, decoded in zip(
                () if self._is_aborted else frames, decoded_frames, strict=False
            ):
                self._write_frame(plan, frame, decoded, output.missing_position_cause)
                written_count += 1
        except (InputError, MemoryError, cv2.error) as error:
            self._abort_source(plan, describe_input_error(error, plan.source.path))
            written_count += 1  # its events are written before its image
        self._unwritten_events += [
            event for x in frames[written_count:] if x.result for event in x.result.events
        ]
        if output.aborts_source:
            self._abort_source(plan, output.error)
        elif output.error:
            self._summary.add_error(f"{task.files[0].path}: {output.error}")

    def end_recording(self, recording: Recording, end: RecordingEnd) -> None:
        events = self._unwritten_events + self._merger.merge_events(end.events, end.passes)
        self._merger.end_recording()
        self._outputs.end_source(events)
        self._summary.signs.add_events(events, end.missing_position_cause)
        self._open_plan, self._unwritten_events = None, []
        for error in end.errors:
            self._summary.add_error(f"{recording.parts[0].plan.source.path}: {error}")
        for notice in end.notices:
            for part in recording.parts:
                self._summary.add_notice(part.plan.source.path, notice)

    def _write_frame(
        self, plan: SourcePlan, output: FrameOutput, decoded: Frame | None, cause: str
    ) -> None:
        (frame, result, route_point), index = output, self._next_frame_index
        if frame.error:
            is_still = plan.source.kind == "image"
            frames = range(0) if is_still else range(index, index + frame.frame_count)
            path = plan.source.get_frame_path(frame.file_index)
            self._summary.add_frame_error(path, frame.error, frames)
        if result and frame.observation:
            if decoded and decoded.image is None:
                raise InputError(decoded.error)
            if self._open_plan not in (None, plan):
                self._outputs.end_source([])
            self._open_plan = plan
            self._outputs.write_frame(
                ProcessedFrame(plan, index, frame, frame.observation, result, decoded, route_point)
            )
            self._summary.signs.add_events(result.events, cause)
            self._summary.frame_count += 1
            self._summary.line_count += len(result.lines)
        self._next_frame_index += frame.frame_count

    def _abort_source(self, plan: SourcePlan, error: str) -> None:
        if plan.source.kind != "image":
            error += f"; stopped at frame {self._next_frame_index}"
        if not self._is_aborted:
            self._summary.add_error(f"{plan.source.path}: {error}")
        self._is_aborted = True
