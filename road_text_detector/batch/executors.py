"""Executes tasks in this process, or in a pool of local processes."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Protocol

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
    """A worker's death breaks the whole pool, so each unfinished task is then retried alone."""

    def __init__(self, job: Job, worker_count: int) -> None:
        self._job, self._worker_count = job, worker_count
        self._pending: deque[tuple[Task, Future[TaskResult]]] = deque()
        self._pool = self._create_pool()

    def get_capacity(self) -> int:
        return PENDING_TASKS_PER_WORKER * self._worker_count

    def submit_task(self, task: Task) -> None:
        self._pending.append((task, self._submit_to_pool(task)))

    def pop_result(self) -> TaskResult:
        if _is_broken(self._pending[0][1]):
            self._restart_pool()
            self._pending = deque(
                (task, self._retry_task(task) if _is_broken(future) else future)
                for task, future in self._pending
            )
        return self._pending.popleft()[1].result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _submit_to_pool(self, task: Task) -> Future[TaskResult]:
        try:
            return self._pool.submit(run_task, self._job, task)
        except BrokenExecutor as error:
            future: Future[TaskResult] = Future()
            future.set_exception(error)
            return future

    def _retry_task(self, task: Task) -> Future[TaskResult]:
        future = self._submit_to_pool(task)
        if _is_broken(future):
            self._restart_pool()
            future = Future()
            future.set_result(make_killed_worker_result())
        return future

    def _create_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(self._worker_count, context, initializer=_initialize_worker)

    def _restart_pool(self) -> None:
        self._pool.shutdown()
        self._pool = self._create_pool()


def _is_broken(future: Future[TaskResult]) -> bool:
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
