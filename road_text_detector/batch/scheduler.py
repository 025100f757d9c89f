"""Decides which process observes each task, and which runs each recording's ordered stages."""

from __future__ import annotations

import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

from ..pipeline import Pipeline
from .checkpoint import Checkpoint, run_stored_tasks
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
from .task_groups import group_tasks
from .worker import Job, TaskResult

_MAX_WORKER_FRAME_COUNT, _MAX_WORKER_BYTES = 12_000, 256 << 20
"""A worker receives a recording's observations at once, so a larger one is streamed here."""
_MAX_BUFFERED_OUTPUT_COUNT = 128
_PENDING_CALLS_PER_WORKER = 4
"""Enough to keep a worker busy while an earlier call is slow, and few enough to bound memory."""

Output = TaskOutput | RecordingEnd


class _Entry(NamedTuple):
    """An output of this process, or the ticket of a worker's outputs."""

    recording: Recording
    output: Output | None
    ticket: Any = None


class _Call(NamedTuple):
    """A group of tasks that is being observed."""

    recording: Recording
    part_index: int
    stored_results: dict[int, TaskResult | None]
    """By task index. The call of `ticket` gives those that are None."""
    ticket: Any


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
            tasks: Iterator[ObservedTask] = (task for _, task in items)
            is_long = sum(x.plan.frame_count for x in recording.parts) > _MAX_WORKER_FRAME_COUNT
            if self._executor.has_workers and not is_long and recording is not recordings[-1]:
                pickled_tasks, byte_count = [], 0
                for task in tasks:
                    pickled_tasks.append(pickle.dumps(task))
                    yield from self._pop_outputs()
                    if (byte_count := byte_count + len(pickled_tasks[-1])) > _MAX_WORKER_BYTES:
                        break
                else:
                    self._submit_recording(recording, pickled_tasks)
                    continue
                tasks = chain(map(pickle.loads, pickled_tasks), tasks)
            processor = RecordingProcessor(self._pipeline, recording, self._requirements)
            for output in processor.process_tasks(tasks):
                self._queue.append(_Entry(recording, output))
                yield from self._pop_outputs()
        yield from self._pop_outputs(waits=True)

    def _submit_recording(self, recording: Recording, pickled_tasks: list[bytes]) -> None:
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
            self._ticket_count > self._get_capacity()
            or len(self._queue) - self._ticket_count > _MAX_BUFFERED_OUTPUT_COUNT
        )

    def _observe_tasks(
        self, recordings: Sequence[Recording]
    ) -> Iterator[tuple[Recording, ObservedTask]]:
        """Yield the results in task order, with a bounded number of calls pending."""
        parts = [(x, index, part.plan) for x in recordings for index, part in enumerate(x.parts)]
        partitions = group_tasks([plan for _, _, plan in parts], self._executor.count_workers())
        pending: deque[_Call] = deque()
        for (recording, part_index, plan), groups in zip(parts, partitions, strict=True):
            for indices in groups:
                if plan in self._aborted_plans:
                    break
                stored = {i: self._checkpoint.load_result(plan.tasks[i]) for i in indices}
                ticket = None
                if tasks := [plan.tasks[i] for i, result in stored.items() if result is None]:
                    arguments = self._job, tasks, self._checkpoint.is_enabled
                    ticket = self._executor.submit_call(run_stored_tasks, *arguments)
                pending.append(_Call(recording, part_index, stored, ticket))
                while len(pending) >= self._get_capacity():
                    yield from self._finish_call(pending.popleft())
        while pending:
            yield from self._finish_call(pending.popleft())

    def _finish_call(self, call: _Call) -> Iterator[tuple[Recording, ObservedTask]]:
        plan = call.recording.parts[call.part_index].plan
        try:
            results = deque(self._executor.get_result(call.ticket) if call.ticket else ())
        except WorkerDiedError as error:
            results = deque([(TaskResult(error=str(error), aborts_source=True), "")])
        for task_index, result in call.stored_results.items():
            if plan in self._aborted_plans:
                return
            if result is None:
                result, text = results.popleft()
                self._checkpoint.store_text(plan.tasks[task_index], text)
            if result.aborts_source:
                self._aborted_plans.add(plan)
            self._count_frames(sum(frame.frame_count for frame in result.frames))
            yield call.recording, ObservedTask(call.part_index, task_index, result)

    def _get_capacity(self) -> int:
        """The maximum number of pending calls of one kind."""
        executor = self._executor
        return _PENDING_CALLS_PER_WORKER * executor.count_workers() if executor.has_workers else 1
