"""The unit of work of a run, and the reading of its frames."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from ..errors import InputError
from ..frame import convert_to_8_bit
from ..io.frame_reader import Frame, FrameRange, FrameReader, VideoRange
from ..io.images.files import read_image_pages
from .sources import SourceKind

OUT_OF_MEMORY = "out of memory"


class FileVersion(NamedTuple):
    """An input file, with the properties by which a checkpoint detects that it has changed."""

    path: Path
    """Absolute, since a worker may have another working directory."""
    size: int
    modification_time_ns: int


class FileRanges(NamedTuple):
    """A frame range that may span the files of a split bag."""

    ranges: tuple[FrameRange, ...]
    """One for each of the task's files."""


@dataclass(frozen=True)
class Task:
    """One image, consecutive images of a sequence, or one frame range of a video or a bag."""

    kind: SourceKind
    files: tuple[FileVersion, ...]
    topic: str = ""
    frame_range: Any = None
    first_file_index: int = 0
    """For a sequence, the index of `files[0]` among the source's files."""
    time_scale: float = 1.0
    """For a time-lapse, the real seconds in one second of its stamps."""


class TaskReader:
    """Keeps the last recording open, since the next task usually continues in it."""

    def __init__(self) -> None:
        self._open_file: tuple[FileVersion, FrameReader] | None = None

    def read_frames(self, task: Task) -> Iterator[Frame]:
        if task.kind in ("image", "sequence"):
            for file_index, file in enumerate(task.files, task.first_file_index):
                yield from _read_image_frames(file.path, file_index)
        elif isinstance(task.frame_range, FileRanges):
            for file, frame_range in zip(task.files, task.frame_range.ranges, strict=True):
                yield from self.open_recording(task.kind, file).read_frames(task.topic, frame_range)
        else:
            reader = self.open_recording(task.kind, task.files[0])
            yield from reader.read_frames(task.topic, task.frame_range)

    def open_recording(self, kind: SourceKind, file: FileVersion) -> FrameReader:
        if self._open_file is None or self._open_file[0] != file:
            self.close()
            self._open_file = file, _create_reader(kind, file.path)
        return self._open_file[1]

    def close(self) -> None:
        open_file, self._open_file = self._open_file, None
        if open_file:
            open_file[1].close()


def scale_stamp(stamp_ns: int, time_scale: float) -> int:
    """A bag's stamp is beyond the precision of a float, so a scale of 1 changes nothing."""
    return stamp_ns if time_scale == 1 else round(stamp_ns * time_scale)


def get_index_range(task: Task) -> range:
    """Return the indices that a task of a video or a bag reads, in the unit of its reader."""
    if isinstance(task.frame_range, VideoRange):
        _, (start, stop), estimated_stop = task.frame_range
        return range(start, stop or estimated_stop)
    start, stop = task.frame_range.ranges[0]  # it counts on beyond the end of its file
    return range(start, stop)


def is_out_of_memory(error: BaseException) -> bool:
    """OpenCV reports a failed allocation as `cv2.error`, with its own code or as `bad_alloc`."""
    if isinstance(error, cv2.error):
        return "Insufficient memory" in str(error) or "bad_alloc" in str(error)
    return isinstance(error, MemoryError)


def describe_input_error(error: Exception, path: Path) -> str:
    """Describe an error that affects only the input `path`, without its name. Re-raise others."""
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    if isinstance(error, InputError):
        return str(error).removeprefix(f"{path.absolute()}: ").removeprefix(f"{path}: ")
    if isinstance(error, OSError):
        return error.strerror or str(error)
    raise error


def _create_reader(kind: SourceKind, path: Path) -> FrameReader:
    # PyAV and rosbags are slow to import, and a run over images needs neither.
    if kind == "video":
        from ..io.video.reader import VideoReader

        return VideoReader(path)
    from ..io.bags.reader import BagReader

    return BagReader(path)


def _read_image_frames(path: Path, file_index: int) -> Iterator[Frame]:
    try:
        for page in read_image_pages(path):
            yield Frame(convert_to_8_bit(page), file_index=file_index)
    except Exception as error:
        yield Frame(None, describe_input_error(error, path), file_index=file_index)
