"""The interface that video and bag readers share: frames, read in independent ranges."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

FRAMES_PER_RANGE = 100
MIN_FRAMES_PER_RANGE = FRAMES_PER_RANGE * 3 // 4
"""A range of a video ends at the first key frame after this many frames."""
Item = TypeVar("Item")


class Frame(NamedTuple):
    """A decoded frame or, without an image, a report of lost frames or of a damaged file."""

    image: np.ndarray | None
    error: str = ""
    """What is wrong, without the file name. Required if `image` is None. The run exits with 1."""
    stamp_ns: int | None = None
    log_time_ns: int | None = None
    """The time at which a bag's recorder received the message."""
    frame_id: str = ""
    frame_count: int = 1
    """The frame numbers that this entry consumes: 1 with an image, else the number of lost frames.

    It is 0 for an error that cannot be attributed to a known number of frames.
    """
    pixel_aspect_ratio: float = 1.0
    """A pixel's displayed width divided by its displayed height."""
    file_index: int = 0
    """The index of the frame's file in a task of several image files."""


class FrameReader(Protocol):
    """One open recording file. Its constructor raises `InputError` if the file is unreadable."""

    @property
    def frame_counts(self) -> dict[str, int]:
        """The approximate frame count of each image topic. A video has the single topic ""."""

    @property
    def frame_rate(self) -> float:
        """The approximate frame rate in Hz of the topic with the most frames; 0 if unknown."""

    @property
    def errors(self) -> list[str]:
        """Damage found while indexing the file, without its name. It is reported once a run."""

    def split_ranges(self, topic: str) -> Sequence[Any]:
        """Partition `topic` into consecutive ranges of about `FRAMES_PER_RANGE` frames.

        The reader defines the range type. It must be picklable and hashable, with a stable `repr`.
        """

    def read_frames(self, topic: str, frame_range: Any) -> Iterator[Frame]:
        """Yield the frames of a range from any reader of the same file, in any order of ranges.

        This may raise `InputError`, with the file name; the frames yielded until then are kept.
        """

    def close(self) -> None: ...


class FrameRange(NamedTuple):
    """The interval [start, stop), in a unit that the reader defines. `stop` None is unbounded."""

    start: int
    stop: int | None


class VideoProperties(NamedTuple):
    """What shows two video files to be consecutive."""

    size: tuple[int, int] = (0, 0)
    """The stored width and height."""
    duration_ns: int = 0
    creation_ns: int | None = None
    """Since 1970, by the camera's clock."""


class VideoRange(NamedTuple):
    """Frames of a video file or a video topic, which are decoded from a preceding key frame."""

    segment: Any
    """Where decoding starts, in a type that the reader defines."""
    frames: FrameRange
    """Indices in presentation order, counted from the start of `segment`."""
    estimated_stop: int = 0
    """The segment's frame count according to the index, if `frames` is unbounded."""


def split_range(start: int, stop: int, frame_count: int) -> list[FrameRange]:
    """Split [start, stop) evenly. The last range is unbounded, since an index can be wrong."""
    range_count = max(1, -(-frame_count // FRAMES_PER_RANGE))
    starts = sorted({start + (stop - start) * i // range_count for i in range(range_count)})
    return [FrameRange(*bounds) for bounds in zip(starts, [*starts[1:], None], strict=True)]


class SequentialCursor(Generic[Item]):
    """Index ranges of an iterator that cannot seek. Ascending ranges cost one pass in total."""

    def __init__(self, create_iterator: Callable[..., Iterator[Item]]) -> None:
        self._create_iterator = create_iterator
        self._items: Iterator[Item] | None = None
        self._arguments: tuple[Any, ...] = ()
        self.position = 0

    def close(self) -> None:
        if isinstance(self._items, Generator):
            self._items.close()
        self._items = None

    def read_range(self, index_range: FrameRange, *arguments: Any) -> Iterator[Item]:
        """Yield a range of the items of `create_iterator(*arguments)`."""
        if self._items is None or arguments != self._arguments or index_range.start < self.position:
            self.close()
            self._items = self._create_iterator(*arguments)
            self._arguments, self.position = arguments, 0
        item_count = None if index_range.stop is None else index_range.stop - self.position
        for item in islice(self._items, item_count):
            self.position += 1
            if self.position > index_range.start:
                yield item
