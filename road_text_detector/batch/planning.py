"""Splits a source into tasks. The split does not depend on the number of workers."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from ..errors import InputError
from ..io.frame_reader import (
    FRAMES_PER_RANGE,
    FrameRange,
    FrameReader,
    VideoProperties,
    split_range,
)
from .sources import Source
from .tasks import FileRanges, FileVersion, Task, TaskReader, describe_input_error


@dataclass(eq=False)
class SourcePlan:
    source: Source
    tasks: list[Task] = field(default_factory=list)
    """Empty if nothing of the source can be read."""
    frame_count: int = 0
    """An estimate."""
    topic: str = ""
    frame_rate: float = 0.0
    """In Hz; 0 if unknown."""
    errors: list[str] = field(default_factory=list)
    topic_types: dict[str, str] = field(default_factory=dict)
    """The message type of each of a bag's topics."""
    video: VideoProperties = VideoProperties()


def plan_source(source: Source, topic: str | None, task_reader: TaskReader) -> SourcePlan:
    if source.kind in ("image", "sequence"):
        return _plan_images(source)
    plan = SourcePlan(source)
    plan.errors += [f"{source.path}: the part {name} is missing" for name in source.missing_files]
    frame_counts: Counter[str] = Counter()
    tasks: list[Task] = []
    video_topic_files: dict[str, list[FileVersion]] = {}
    image_topic_files: dict[str, list[tuple[FileVersion, int]]] = {}
    for path in source.files:
        try:
            file = _get_file_version(path)
            reader = task_reader.open_recording(source.kind, file)
            for name, frame_count in reader.frame_counts.items():
                if name in video_topic_files or _is_video_topic(reader, name):
                    video_topic_files.setdefault(name, []).append(file)
                elif source.kind == "bag":
                    image_topic_files.setdefault(name, []).append((file, frame_count))
                else:
                    tasks += [
                        Task(source.kind, (file,), name, r) for r in reader.split_ranges(name)
                    ]
            frame_counts.update(reader.frame_counts)
            plan.topic_types |= getattr(reader, "topic_types", {})
            plan.video = getattr(reader, "properties", plan.video)
            plan.frame_rate = plan.frame_rate or reader.frame_rate
            plan.errors += [f"{path}: {error}" for error in reader.errors]
        except Exception as error:
            plan.errors.append(f"{path}: {describe_input_error(error, path)}")
    if plan.errors and not frame_counts:
        return plan
    try:
        plan.topic = _select_topic(sorted(frame_counts), topic) if source.kind == "bag" else ""
    except InputError as error:
        plan.errors.append(f"{source.path}: {error}")
        return plan
    plan.tasks = tasks + _plan_image_topic(image_topic_files.get(plan.topic, []), plan.topic)
    if files := video_topic_files.get(plan.topic):
        try:
            plan.tasks += _plan_video_topic(files, plan.topic)
        except Exception as error:
            plan.errors.append(f"{source.path}: {describe_input_error(error, source.path)}")
    plan.frame_count = frame_counts[plan.topic]
    plan.frame_rate *= plan.frame_count / max(*frame_counts.values(), 1)
    return plan


def _is_video_topic(reader: FrameReader, topic: str) -> bool:
    return hasattr(reader, "is_video_topic") and reader.is_video_topic(topic)


def _plan_image_topic(files: list[tuple[FileVersion, int]], topic: str) -> list[Task]:
    """`files` has each file's frame count. The tasks do not depend on how the bag is split."""
    starts = [0, *accumulate(count for _, count in files)]
    tasks = []
    for start, stop in split_range(0, starts[-1], starts[-1]) if starts[-1] else ():
        stop = stop or starts[-1]
        indices = range(bisect_right(starts, start) - 1, bisect_left(starts, stop))
        ranges = tuple(FrameRange(max(start - starts[i], 0), stop - starts[i]) for i in indices)
        tasks.append(Task("bag", tuple(files[i][0] for i in indices), topic, FileRanges(ranges)))
    return tasks


def _plan_video_topic(files: list[FileVersion], topic: str) -> list[Task]:
    """A GOP can span the files of a split bag, so they are planned as one stream."""
    from ..io.bags.video import split_video_ranges

    return [
        Task("bag", tuple(files[-len(video_range.segment.paths) :]), topic, video_range)
        for video_range in split_video_ranges([file.path for file in files], topic)
    ]


def _plan_images(source: Source) -> SourcePlan:
    files = [_get_file_version(path) for path in source.files]
    tasks = [
        Task(source.kind, tuple(files[start : start + FRAMES_PER_RANGE]), first_file_index=start)
        for start in range(0, len(files), FRAMES_PER_RANGE)
    ]
    return SourcePlan(source, tasks, len(files))


def _get_file_version(path: Path) -> FileVersion:
    try:
        status = path.stat()
    except OSError:  # reading the file reports the cause
        return FileVersion(path.absolute(), 0, 0)
    return FileVersion(path.absolute(), status.st_size, status.st_mtime_ns)


def _select_topic(topics: list[str], requested_topic: str | None) -> str:
    if not topics:
        raise InputError("the bag has no image topic")
    if requested_topic is None and len(topics) == 1:
        return topics[0]
    if requested_topic is None:
        raise InputError(f"choose an image topic with --topic: {', '.join(topics)}")
    for suffix in ("", "/compressed"):
        for topic in topics:
            if topic.strip("/") == requested_topic.strip("/") + suffix:
                return topic
    raise InputError(f"no image topic {requested_topic}; it has {', '.join(topics)}")
