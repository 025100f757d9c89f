"""The counts and errors of a run."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

_MAX_LISTED_RANGES = 8


@dataclass
class Summary:
    frame_count: int = 0
    line_count: int = 0
    sign_count: int = 0
    resumed_frame_count: int = 0
    _frame_ranges: dict[str, list[range]] = field(default_factory=dict)
    """For each distinct error, the frames that it affects."""
    _notice_paths: dict[str, list[Path]] = field(default_factory=dict)

    def add_notice(self, path: Path, message: str) -> None:
        """Add a message about an input that is no error."""
        self._notice_paths.setdefault(message, []).append(path)

    def add_error(self, message: str) -> None:
        self._frame_ranges.setdefault(message, [])

    def add_frame_error(self, path: Path, error: str, frames: range) -> None:
        ranges = self._frame_ranges.setdefault(f"{path}: {error}", [])
        if ranges and ranges[-1].stop == frames.start:
            ranges[-1] = range(ranges[-1].start, frames.stop)
        elif frames:
            ranges.append(frames)

    @property
    def notices(self) -> list[str]:
        """One line for each distinct notice, however many inputs it concerns."""
        return [
            f"{first} and {len(others)} more: {message}" if others else f"{first}: {message}"
            for message, (first, *others) in self._notice_paths.items()
        ]

    @property
    def errors(self) -> list[str]:
        """One line for each distinct error."""
        return [
            f"{message} ({_format_ranges(ranges)})" if ranges else message
            for message, ranges in self._frame_ranges.items()
        ]


def _format_ranges(ranges: list[range]) -> str:
    frame_count = sum(map(len, ranges))
    if frame_count == 1:
        return f"frame {ranges[0].start}"
    labels = [
        f"{frames[0]}-{frames[-1]}" if len(frames) > 1 else str(frames[0])
        for frames in ranges[:_MAX_LISTED_RANGES]
    ]
    ellipsis = ["..."] if len(ranges) > _MAX_LISTED_RANGES else []
    return f"{frame_count} frames: {', '.join(labels + ellipsis)}"
