"""Executes tasks in this process, or in a pool of local processes."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import uuid
from collections import deque
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Protocol
from weakref import WeakSet

from ..io.outputs.locked_directory import create_temporary_directory
from .tasks import Task
from .worker import Job, TaskResult, run_task

PENDING_TASKS_PER_WORKER = 4
"""Enough to keep a worker busy while an earlier task is slow, and few enough to bound memory."""


class Executor(Protocol):
    """A first-in, first-out queue of tasks."""

    def get_capacity(self) -> int:
        """Return the maximum number of pending tasks."""

    def submit_task(self, task: Task) -> None: ...

    def pop_result(self) -> TaskResult:
        """Wait for the oldest pending task."""

    def close(self) -> None: ...


def make_killed_worker_result() -> TaskResult:
    return TaskResult(error="a worker process died, probably out of memory", aborts_source=True)


class InProcessExecutor:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._tasks: deque[Task] = deque()

    def get_capacity(self) -> int:
        return 1

    def submit_task(self, task: Task) -> None:
        self._tasks.append(task)

    def pop_result(self) -> TaskResult:
        return run_task(self._job, self._tasks.popleft())

    def close(self) -> None:
        self._tasks.clear()


class ProcessExecutor:
    """A worker's death breaks the whole pool, so each unfinished task is then retried alone.

    Results travel in files. A worker that died in the middle of a long message would leave the
    pool waiting for the rest of it forever.
    """

    def __init__(self, job: Job, worker_count: int) -> None:
        self._job, self._worker_count = job, worker_count
        self._pending: deque[tuple[Task, Future[Path]]] = deque()
        self._retried: WeakSet[Future[Path]] = WeakSet()
        self._directory = create_temporary_directory()
        self._pool = self._create_pool()

    def get_capacity(self) -> int:
        return PENDING_TASKS_PER_WORKER * self._worker_count

    def submit_task(self, task: Task) -> None:
        self._pending.append((task, self._submit_to_pool(task)))

    def pop_result(self) -> TaskResult:
        if self._needs_retry(self._pending[0][1]):
            self._restart_pool()
            self._pending = deque(
                (task, self._retry_task(task) if self._needs_retry(future) else future)
                for task, future in self._pending
            )
        future = self._pending.popleft()[1]
        if _is_broken(future):
            return make_killed_worker_result()
        result = pickle.loads(future.result().read_bytes())
        future.result().unlink()
        return result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._directory.cleanup()

    def _submit_to_pool(self, task: Task) -> Future[Path]:
        try:
            return self._pool.submit(_run_task_to_file, self._job, task, self._directory.path)
        except BrokenExecutor as error:
            future: Future[Path] = Future()
            future.set_exception(error)
            return future

    def _needs_retry(self, future: Future[Path]) -> bool:
        return future not in self._retried and _is_broken(future)

    def _retry_task(self, task: Task) -> Future[Path]:
        future = self._submit_to_pool(task)
        if _is_broken(future):
            self._restart_pool()
            self._retried.add(future)
        return future

    def _create_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(self._worker_count, context, initializer=_initialize_worker)

    def _restart_pool(self) -> None:
        self._pool.shutdown()
        self._pool = self._create_pool()


def _run_task_to_file(job: Job, task: Task, directory: Path) -> Path:
    path = directory / uuid.uuid4().hex
    path.write_bytes(pickle.dumps(run_task(job, task)))
    return path


def _is_broken(future: Future[Path]) -> bool:
    """Wait for `future`, and return whether its pool broke first."""
    return isinstance(future.exception(), BrokenExecutor)


def _initialize_worker() -> None:
    """Leave SIGINT to the parent process, and exit if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
