"""Selects every image and evenly spaced frames of videos and bags, and names them uniquely."""

from __future__ import annotations

import os
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..io.frame_reader import FrameRange, VideoRange
from ..io.labels.file_index import normalize_name
from .planning import SourcePlan, plan_source
from .sources import Source, find_sources
from .tasks import Task, TaskReader, describe_input_error, get_index_range

_MAX_STEM_LENGTH = 50  # Label Studio truncates the path of an upload to 100 characters


class Sample(NamedTuple):
    """An image file, or one frame of a video or a bag."""

    stem: str
    source: Source
    task: Task
    frame_index: int | None
    """None for an image file."""


class FrameSampler:
    """An unreadable input or frame is skipped, and described in `errors`."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self._reader = TaskReader()
        self._stem_counts: Counter[str] = Counter()

    def select_samples(
        self, inputs: Sequence[Path], topic: str | None, frame_count: int
    ) -> list[Sample]:
        """`frame_count` is the total for all videos and bags."""
        plans = self._plan_inputs(inputs, topic)
        recordings = [plan for plan in plans if plan.source.kind != "image"]
        counts = _divide_evenly(frame_count, [plan.frame_count for plan in recordings])
        count_by_plan = dict(zip(recordings, counts, strict=True))
        samples: list[Sample] = []
        for plan, stem in zip(plans, _make_stems([plan.source for plan in plans]), strict=True):
            if plan in count_by_plan:
                samples += self._sample_recording(plan, stem, count_by_plan[plan])
            else:
                samples.append(Sample(stem, plan.source, plan.tasks[0], None))
        return samples

    def read_images(self, sample: Sample) -> Iterator[tuple[str, np.ndarray]]:
        """Yield a unique stem and the image. A multi-page file has several."""
        path = sample.source.path
        location = path if sample.frame_index is None else f"{path}: frame {sample.frame_index}"
        try:
            for frame in self._reader.read_frames(sample.task):
                if frame.image is None or frame.error:
                    self.errors.append(f"{location}: {frame.error}")
                else:
                    yield self._reserve_stem(sample.stem), frame.image
        except Exception as error:
            cause = describe_input_error(error, sample.task.files[0].path)
            self.errors.append(f"{location}: {cause}")
            self._reader.close()

    def close(self) -> None:
        self._reader.close()

    def _plan_inputs(self, inputs: Sequence[Path], topic: str | None) -> list[SourcePlan]:
        sources: dict[str, Source] = {}
        for path in inputs:
            try:
                sources |= {os.path.abspath(x.path): x for x in find_sources(path)}
            except InputError as error:
                self.errors.append(str(error))
        plans = [plan_source(source, topic, self._reader) for source in sources.values()]
        self.errors += [error for plan in plans for error in plan.errors]
        return [plan for plan in plans if plan.tasks]

    def _sample_recording(self, plan: SourcePlan, stem: str, sample_count: int) -> Iterator[Sample]:
        """Select the middle frame of each of `sample_count` equal intervals."""
        ranges = [get_index_range(task) for task in plan.tasks]
        *offsets, total = accumulate(map(len, ranges), initial=0)
        sample_count = min(sample_count, total)
        for interval in range(sample_count):
            index = (2 * interval + 1) * total // (2 * sample_count)
            task_index = bisect_right(offsets, index) - 1
            local_index = ranges[task_index][index - offsets[task_index]]
            task = _restrict_task(plan.tasks[task_index], local_index)
            yield Sample(f"{stem}_{index:06d}", plan.source, task, index)

    def _reserve_stem(self, stem: str) -> str:
        """Append .2, .3, ... to a repeated stem. `_make_stems` returns none with a dot."""
        self._stem_counts[key := normalize_name(stem)] += 1
        return stem if (count := self._stem_counts[key]) == 1 else f"{stem}.{count}"


def _restrict_task(task: Task, index: int) -> Task:
    if isinstance(video_range := task.frame_range, VideoRange):
        return replace(task, frame_range=video_range._replace(frames=FrameRange(index, index + 1)))
    stops = [stop for _, stop in task.frame_range.ranges]
    file_starts = [stops[0] - stop for stop in stops]
    file_index = bisect_right(file_starts, index) - 1
    start = index - file_starts[file_index]
    return replace(task, files=(task.files[file_index],), frame_range=FrameRange(start, start + 1))


def _divide_evenly(total: int, limits: Sequence[int]) -> list[int]:
    """Split `total` into counts that are as equal as `limits` allow.

    >>> _divide_evenly(40, [9000, 4, 300])
    [18, 4, 18]
    """
    counts = [0] * len(limits)
    for position, index in enumerate(sorted(range(len(limits)), key=limits.__getitem__)):
        counts[index] = min(limits[index], total // (len(limits) - position))
        total -= counts[index]
    return counts


def _make_stems(sources: Sequence[Source]) -> list[str]:
    """Join each path below the common parent, so that a directory's frames stay consecutive."""
    paths = [Path(os.path.abspath(source.path)) for source in sources]
    common_parent = os.path.commonpath([path.parent for path in paths]) if paths else ""
    stems = []
    for path in paths:
        name = (path if path.is_dir() else path.with_suffix("")).relative_to(common_parent)
        stem = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", str(name)))
        stems.append(stem[-_MAX_STEM_LENGTH:])
    return stems
