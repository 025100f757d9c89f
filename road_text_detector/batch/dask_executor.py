"""Executes tasks on a Dask cluster."""

from __future__ import annotations

import asyncio
import errno
import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ..errors import InputError, make_missing_extra_error
from ..process import log_error
from .executors import WorkerDiedError, run_pickled_call

_CONNECT_TIMEOUT_SECONDS = 10
_REPLY_TIMEOUT_SECONDS = 30
_POLL_SECONDS = 1.0
_TIMEOUT_ERRORS = (TimeoutError, asyncio.TimeoutError)  # distinct before Python 3.11


class DaskExecutor:
    """Raises OSError if the scheduler is lost, or has no worker for `worker_timeout` seconds."""

    has_workers = True

    def __init__(self, address: str, worker_timeout: float) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise make_missing_extra_error("--scheduler", "cluster") from None
        # The client logs a traceback for each failed connection, in addition to raising.
        for logger_name in ("distributed", "distributed.client", "tornado"):
            logging.getLogger(logger_name).setLevel(logging.CRITICAL + 1)
        self._worker_timeout = worker_timeout
        self._option = f"--scheduler {address}"
        try:
            self._client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{self._option}: cannot connect: {error}") from None
        self._submitted_count = self._thread_count = 0
        self._next_poll_time = 0.0
        self._worker_deadline: float | None = None

    def count_workers(self) -> int:
        self._poll_workers()
        return max(self._thread_count, 1)

    def submit_call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # The priority keeps tasks in order, in which a worker continues without a seek.
        self._submitted_count += 1
        with self._convert_connection_errors(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a recording's observations
            return self._client.submit(
                run_pickled_call,
                pickle.dumps(partial(function, *arguments)),  # Dask would rebuild each container
                pure=False,
                priority=-self._submitted_count,
            )

    def is_done(self, ticket: Any) -> bool:
        return bool(ticket.done())

    def get_result(self, ticket: Any) -> Any:
        from distributed import KilledWorker

        while True:
            with self._convert_connection_errors(), suppress(*_TIMEOUT_ERRORS):
                try:
                    return pickle.loads(ticket.result(timeout=_POLL_SECONDS))
                except KilledWorker:  # the scheduler has retried the call on several workers
                    break
            self._poll_workers()
        raise WorkerDiedError

    def close(self) -> None:
        with suppress(OSError, *_TIMEOUT_ERRORS):
            self._client.close(timeout=_CONNECT_TIMEOUT_SECONDS)

    def _poll_workers(self) -> None:
        """Update the thread count, at most once every `_POLL_SECONDS`."""
        if time.monotonic() < self._next_poll_time:
            return
        with self._convert_connection_errors():
            thread_counts = self._client.nthreads(callback_timeout=_REPLY_TIMEOUT_SECONDS)
        now = time.monotonic()
        self._thread_count, self._next_poll_time = sum(thread_counts.values()), now + _POLL_SECONDS
        if self._thread_count:
            self._worker_deadline = None
        elif self._worker_deadline is None:
            self._worker_deadline = now + self._worker_timeout
            log_error(f"{self._option}: no worker is connected; waiting {self._worker_timeout:g} s")
        elif now > self._worker_deadline:
            raise OSError(
                errno.ETIMEDOUT,
                f"no worker connected within {self._worker_timeout:g} s; "
                "start one with `dask worker`, or raise --worker-timeout",
                self._option,
            )

    @contextmanager
    def _convert_connection_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, asyncio.CancelledError) as error:
            # A client that is reconnecting or closed raises exceptions of many types.
            connection_errors = (OSError, CancelledError, asyncio.CancelledError, *_TIMEOUT_ERRORS)
            if self._client.status == "running" and not isinstance(error, connection_errors):
                raise
            raise OSError(
                errno.ECONNRESET,
                "the connection to the scheduler was lost; run the command again to resume",
                self._option,
            ) from None
