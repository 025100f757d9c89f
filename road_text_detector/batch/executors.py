"""Executes calls in this process, or in a pool of local processes."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakSet

from ..io.outputs.locked_directory import create_temporary_directory


class WorkerDiedError(Exception):
    def __init__(self) -> None:
        super().__init__("a worker process died, probably out of memory")


class Executor(Protocol):
    """Calls start in the order of their submission. The executor defines the type of a ticket."""

    has_workers: bool

    def count_workers(self) -> int:
        """Return the number of calls that can run at once, and at least 1."""

    def submit_call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return a ticket."""

    def is_done(self, ticket: Any) -> bool: ...

    def get_result(self, ticket: Any) -> Any:
        """Wait for a call, once. Raises `WorkerDiedError` if it kills each worker that tries it."""

    def close(self) -> None: ...


class InProcessExecutor:
    """A call runs when its result is requested."""

    has_workers = False

    def count_workers(self) -> int:
        return 1

    def submit_call(self, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        return partial(function, *arguments)

    def is_done(self, ticket: Callable[[], Any]) -> bool:
        return True

    def get_result(self, ticket: Callable[[], Any]) -> Any:
        return ticket()

    def close(self) -> None:
        pass


class ProcessExecutor:
    """A worker's death breaks the whole pool, so each unfinished call is then retried alone.

    Calls and results travel in files, and a ticket is a call's path. A worker that died in the
    middle of a long message would leave the pool waiting for the rest of it forever.
    """

    has_workers = True

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count
        self._pending: dict[Path, Future[Path]] = {}
        self._retried: WeakSet[Future[Path]] = WeakSet()
        self._directory = create_temporary_directory()
        self._pool = self._create_pool()

    def start_workers(self, module_name: str) -> None:
        """Let every worker import a module now, while this process prepares the run."""
        for _ in range(self._worker_count):
            self._pool.submit(_import_module, module_name)

    def count_workers(self) -> int:
        return self._worker_count

    def submit_call(self, function: Callable[..., Any], *arguments: Any) -> Path:
        path = self._directory.path / uuid.uuid4().hex
        path.write_bytes(pickle.dumps(partial(function, *arguments)))
        self._pending[path] = self._submit_to_pool(path)
        return path

    def is_done(self, ticket: Path) -> bool:
        return self._pending[ticket].done()

    def get_result(self, ticket: Path) -> Any:
        if self._needs_retry(self._pending[ticket]):
            self._restart_pool()
            self._pending = {
                path: self._retry_call(path) if self._needs_retry(future) else future
                for path, future in self._pending.items()
            }
        future = self._pending.pop(ticket)
        ticket.unlink()
        if _is_broken(future):
            raise WorkerDiedError
        result = pickle.loads(future.result().read_bytes())
        future.result().unlink()
        return result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._directory.cleanup()

    def _submit_to_pool(self, path: Path) -> Future[Path]:
        try:
            return self._pool.submit(_run_call_from_file, path)
        except BrokenExecutor as error:
            future: Future[Path] = Future()
            future.set_exception(error)
            return future

    def _needs_retry(self, future: Future[Path]) -> bool:
        return future not in self._retried and _is_broken(future)

    def _retry_call(self, path: Path) -> Future[Path]:
        future = self._submit_to_pool(path)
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


def run_pickled_call(call: bytes) -> bytes:
    return pickle.dumps(pickle.loads(call)())


def _import_module(name: str) -> None:
    import_module(name)  # a module cannot be returned to the parent


def _run_call_from_file(path: Path) -> Path:
    result_path = path.with_suffix(".result")
    result_path.write_bytes(run_pickled_call(path.read_bytes()))
    return result_path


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
