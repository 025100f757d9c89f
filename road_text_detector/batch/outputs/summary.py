"""The counts and errors of a run."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ...location.sign_counts import SignCounts, format_causes

_MAX_LISTED_RANGES = 8


@dataclass
class Summary:
    frame_count: int = 0
    line_count: int = 0
    signs: SignCounts = field(default_factory=SignCounts)
    resumed_frame_count: int = 0
    _frame_ranges: dict[str, list[range]] = field(default_factory=dict)
    """For each distinct error, the frames that it affects."""
    _notice_paths: dict[str, list[Path]] = field(default_factory=dict)

    @property
    def sign_count(self) -> int:
        return self.signs.sign_count

    def format_counts(self) -> str:
        """The last line of a run's log."""
        signs = self.signs
        parts = [
            f"frames {self.frame_count}",
            f"signs {signs.sign_count}",
            f"read {signs.read_count}",
            f"without a position {format_causes(signs.without_position)}",
        ]
        if signs.without_latitude:
            parts.append(f"without a latitude {format_causes(signs.without_latitude)}")
        if signs.vehicle_count:
            parts.append(f"withdrawn as on a vehicle {signs.vehicle_count}")
        return f"Summary: {', '.join(parts)}"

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
