"""A pool for the parts of one frame. With `thread_count` 1, it starts no thread."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class ThreadPool:
    def __init__(self, thread_count: int) -> None:
        self.thread_count = thread_count
        self._executor = ThreadPoolExecutor(thread_count, "road_text")  # threads start on demand

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return `function` of each item, in order. The calling thread is one of the workers."""
        if self.thread_count == 1 or len(items) < 2:
            return [function(item) for item in items]
        results: dict[int, Result] = {}
        pending = enumerate(items)

        def process_pending() -> None:
            for index, item in pending:
                results[index] = function(item)

        futures = [
            self._executor.submit(process_pending)
            for _ in range(min(self.thread_count, len(items)) - 1)
        ]
        try:
            process_pending()
        finally:
            for future in futures:
                if not future.cancel():
                    future.result()
        return [results[index] for index in range(len(items))]


SERIAL = ThreadPool(1)
