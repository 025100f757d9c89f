"""Maps the frame numbers of a recording back to its sources."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from dataclasses import replace

from ..io.sensors.times import format_utc_time
from ..results import Sign
from .recordings import Recording


class FrameTable:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._frame_count = recording, 0
        self.utc_start_ns = recording.utc_start_ns
        self._part_indices: list[int] = []
        self._part_starts: list[int] = []
        """The number of the first frame of each of `_part_indices`."""
        self._numbers, self._stamps_ns = array("q"), array("q")
        """Of the frames that have a stamp, which is their source's own."""

    def add_frames(self, part_index: int, stamp_ns: int | None, frame_count: int) -> int:
        """Return the number of the first of these frames in the recording."""
        number, self._frame_count = self._frame_count, self._frame_count + frame_count
        if self._part_indices[-1:] != [part_index]:
            self._part_indices.append(part_index)
            self._part_starts.append(number)
        if stamp_ns is not None:
            self._numbers.append(number)
            self._stamps_ns.append(stamp_ns)
        return number

    def refer_to_source(self, sign: Sign) -> Sign:
        """Name the source of `sign.frame`, and limit the first and the last frame to it."""
        index = bisect_right(self._part_starts, sign.frame) - 1
        part, recording = self._recording.parts[self._part_indices[index]], self._recording
        start, stop, *_ = *self._part_starts[index : index + 2], self._frame_count
        first, last = max(sign.first_frame, start), min(sign.last_frame, stop - 1)
        utc_ns = part.geotag.utc_ns if part.geotag else None
        stamp_ns = self._get_stamp_ns(sign.frame)
        if stamp_ns is not None and self.utc_start_ns is not None:
            utc_ns = self.utc_start_ns + recording.convert_stamp(part, stamp_ns)
        return replace(
            sign,
            source=str(part.plan.source.path),
            frame=sign.frame - start,
            first_frame=first - start,
            last_frame=last - start,
            first_stamp_ns=self._get_stamp_ns(first, is_first=True),
            last_stamp_ns=self._get_stamp_ns(last),
            utc_time=None if utc_ns is None else format_utc_time(utc_ns),
        )

    def _get_stamp_ns(self, number: int, is_first: bool = False) -> int | None:
        """For a lost frame, that of the previous frame, or with `is_first` of the next."""
        index = bisect_right(self._numbers, number - is_first) - (not is_first)
        return self._stamps_ns[index] if self._stamps_ns else None
