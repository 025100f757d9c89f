"""Groups the tasks that one worker should run in a row, since they start at one key frame."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..io.frame_reader import VideoRange
from .planning import SourcePlan

_MAX_GROUP_SIZE = 36
"""In tasks. A group's results arrive at once."""
_MAX_LOAD_RATIO = 1.15


def group_tasks(plans: Sequence[SourcePlan], worker_count: int) -> list[list[range]]:
    """For each plan, a partition of its task indices.

    Each worker that shares a segment decodes it from its start. So a segment is shared only if it
    would keep one worker busy for much longer than the others.
    """
    max_load = _MAX_LOAD_RATIO * sum(len(plan.tasks) for plan in plans) / worker_count
    loads, partitions = [0] * worker_count, []
    for plan in plans:
        groups: list[range] = []
        for segment in _list_segments(plan):
            is_whole = worker_count > 1 and loads[0] + len(segment) <= max_load
            size = _MAX_GROUP_SIZE if is_whole else 1
            for start in range(0, len(segment), size):
                groups.append(segment[start : start + size])
                heapq.heapreplace(loads, loads[0] + len(groups[-1]))
        partitions.append(groups)
    return partitions


def _list_segments(plan: SourcePlan) -> Iterator[range]:
    keys = (
        task.frame_range.segment if isinstance(task.frame_range, VideoRange) else index
        for index, task in enumerate(plan.tasks)
    )
    stop = 0
    for _, items in groupby(keys):
        start, stop = stop, stop + len(list(items))
        yield range(start, stop)
