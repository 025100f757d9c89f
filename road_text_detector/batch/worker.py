"""The part of a run that any process can execute: observing the frames of a task.

Each task starts with a whole search, so its result does not depend on where the previous one ran.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache

import cv2

from ..config import Config
from ..io.frame_reader import Frame
from ..observer import FrameObserver
from ..signs.observations import FrameObservation
from ..tracking.frames.stream_state import StreamState
from .tasks import (
    OUT_OF_MEMORY,
    Task,
    TaskReader,
    describe_input_error,
    is_out_of_memory,
    scale_stamp,
)

_THREAD_STATE = threading.local()


@dataclass(frozen=True)
class Job:
    """The parameters that all tasks of a run share."""

    config: Config
    model_digest: str
    with_images: bool


@dataclass
class WorkerFrame:
    """A `Frame` whose image is replaced by its observation."""

    observation: FrameObservation | None
    error: str = ""
    log_time_ns: int | None = None
    frame_id: str = ""
    frame_count: int = 1
    file_index: int = 0


@dataclass
class TaskResult:
    frames: list[WorkerFrame] = field(default_factory=list)
    error: str = ""
    """Why the task ended early, without the file name."""
    aborts_source: bool = False
    """Whether the source's later tasks are skipped, since their frame numbers would be wrong."""


def run_task(job: Job, task: Task) -> TaskResult:
    observer, task_reader, result = _get_observer(job), get_thread_reader(), TaskResult()
    stream = observer.start_stream() if task.kind in ("video", "bag") else None
    try:
        for frame in task_reader.read_frames(task):
            result.frames.append(_observe_frame(observer, frame, stream, task.time_scale))
    except Exception as error:
        result.error = describe_input_error(error, task.files[0].path)
        result.aborts_source = task.kind == "video" or is_out_of_memory(error)
        task_reader.close()
    return result


def get_thread_reader() -> TaskReader:
    """Return the calling thread's reader. A Dask worker may run tasks in several threads."""
    if not hasattr(_THREAD_STATE, "reader"):
        _THREAD_STATE.reader = TaskReader()
    return _THREAD_STATE.reader


@lru_cache(maxsize=1)
def _get_observer(job: Job) -> FrameObserver:
    cv2.setNumThreads(job.config.runtime.threads)  # a process that runs tasks runs nothing else
    return FrameObserver(job.config, with_images=job.with_images)


def _observe_frame(
    observer: FrameObserver, frame: Frame, stream: StreamState | None, time_scale: float
) -> WorkerFrame:
    result = WorkerFrame(
        None, frame.error, frame.log_time_ns, frame.frame_id, frame.frame_count, frame.file_index
    )
    if frame.image is not None:
        try:
            stamp_ns = frame.stamp_ns and scale_stamp(frame.stamp_ns, time_scale)
            observation = observer.observe_frame(frame.image, stamp_ns, stream)
            result.observation = replace(observation, stamp_ns=frame.stamp_ns)
        except (MemoryError, cv2.error) as error:
            if not is_out_of_memory(error):
                raise
            result.error = OUT_OF_MEMORY
    return result
