"""Decides which process observes each task, and which runs each recording's ordered stages."""

from __future__ import annotations

import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ..pipeline import Pipeline
from .checkpoint import Checkpoint, run_stored_task
from .executors import Executor, WorkerDiedError
from .outputs.base import Requirement
from .planning import SourcePlan
from .recording_processor import (
    ObservedTask,
    RecordingEnd,
    RecordingProcessor,
    TaskOutput,
    run_recording_task,
)
from .recordings import Recording
from .worker import Job, TaskResult

MAX_WORKER_FRAME_COUNT = 12_000
"""A worker receives a recording's observations at once, so a longer one is streamed here."""
_MAX_BUFFERED_OUTPUT_COUNT = 128

Output = TaskOutput | RecordingEnd


class _Entry(NamedTuple):
    """An output of this process, or the ticket of a worker's outputs."""

    recording: Recording
    output: Output | None
    ticket: Any = None


class Scheduler:
    def __init__(
        self,
        job: Job,
        requirements: Requirement,
        pipeline: Pipeline,
        executor: Executor,
        checkpoint: Checkpoint,
        count_frames: Callable[[int], object],
    ) -> None:
        """`count_frames` receives the number of frames of each task that has been observed."""
        self._job, self._requirements, self._pipeline = job, requirements, pipeline
        self._executor, self._checkpoint, self._count_frames = executor, checkpoint, count_frames
        self._run_id = uuid.uuid4().hex
        self._aborted_plans: set[SourcePlan] = set()
        self._queue: deque[_Entry] = deque()
        self._ticket_count = 0

    def process_recordings(
        self, recordings: Sequence[Recording]
    ) -> Iterator[tuple[Recording, Output]]:
        """Yield the outputs in input order.

        The last recording's ordered stages run here while it is observed. In a worker, they would
        start only when all other workers are idle.
        """
        for recording, items in groupby(self._observe_tasks(recordings), lambda item: item[0]):
            tasks = (task for _, task in items)
            is_long = sum(x.plan.frame_count for x in recording.parts) > MAX_WORKER_FRAME_COUNT
            if self._executor.has_workers and not is_long and recording is not recordings[-1]:
                yield from self._process_in_worker(recording, tasks)
                continue
            processor = RecordingProcessor(self._pipeline, recording, self._requirements)
            for output in processor.process_tasks(tasks):
                self._queue.append(_Entry(recording, output))
                yield from self._pop_outputs()
        yield from self._pop_outputs(waits=True)

    def _process_in_worker(
        self, recording: Recording, tasks: Iterable[ObservedTask]
    ) -> Iterator[tuple[Recording, Output]]:
        pickled_tasks = []
        for task in tasks:
            pickled_tasks.append(pickle.dumps(task))
            yield from self._pop_outputs()
        arguments = self._run_id, self._job.config, self._requirements, recording, pickled_tasks
        ticket = self._executor.submit_call(run_recording_task, *arguments)
        self._queue.append(_Entry(recording, None, ticket))
        self._ticket_count += 1

    def _pop_outputs(self, waits: bool = False) -> Iterator[tuple[Recording, Output]]:
        """Yield the outputs that are due. Wait for a worker only to bound the queue."""
        while self._queue:
            recording, output, ticket = self._queue[0]
            if output:
                yield recording, output
            elif waits or self._is_queue_full() or self._executor.is_done(ticket):
                self._ticket_count -= 1
                try:
                    outputs = self._executor.get_result(ticket)
                except WorkerDiedError as error:
                    outputs = [RecordingEnd(errors=[str(error)])]
                yield from ((recording, item) for item in outputs)
            else:
                return
            self._queue.popleft()

    def _is_queue_full(self) -> bool:
        return (
            self._ticket_count > self._executor.get_capacity()
            or len(self._queue) - self._ticket_count > _MAX_BUFFERED_OUTPUT_COUNT
        )

    def _observe_tasks(
        self, recordings: Iterable[Recording]
    ) -> Iterator[tuple[Recording, ObservedTask]]:
        """Yield the results in task order, with a bounded number of tasks pending."""
        pending: deque[tuple[Recording, int, int, TaskResult | None, Any]] = deque()
        for recording in recordings:
            for part_index, part in enumerate(recording.parts):
                for task_index, task in enumerate(part.plan.tasks):
                    if part.plan in self._aborted_plans:
                        break
                    result, ticket = self._checkpoint.load_result(task), None
                    if result is None:
                        arguments = self._job, task, self._checkpoint.is_enabled
                        ticket = self._executor.submit_call(run_stored_task, *arguments)
                    pending.append((recording, part_index, task_index, result, ticket))
                    while len(pending) >= self._executor.get_capacity():
                        yield self._finish_task(*pending.popleft())
        while pending:
            yield self._finish_task(*pending.popleft())

    def _finish_task(
        self,
        recording: Recording,
        part_index: int,
        task_index: int,
        result: TaskResult | None,
        ticket: Any,
    ) -> tuple[Recording, ObservedTask]:
        plan = recording.parts[part_index].plan
        if result is None:
            try:
                result, text = self._executor.get_result(ticket)
            except WorkerDiedError as error:
                result, text = TaskResult(error=str(error), aborts_source=True), ""
            self._checkpoint.store_text(plan.tasks[task_index], text)
        if result.aborts_source:
            self._aborted_plans.add(plan)
        self._count_frames(sum(frame.frame_count for frame in result.frames))
        return recording, ObservedTask(part_index, task_index, result)
