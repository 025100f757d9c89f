"""A parallel map over training scenes, with a progress bar."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..io.progress import show_progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def iterate_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, job_count: int
) -> Iterator[Result]:
    """Map on `job_count` threads, which scale because the kernels and OpenCV release the GIL."""
    with ThreadPoolExecutor(job_count) as pool:
        try:
            yield from show_progress(pool.map(function, items), description, "item", len(items))
        finally:
            pool.shutdown(cancel_futures=True)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, job_count: int
) -> list[Result]:
    return list(iterate_parallel(function, items, description, job_count))
