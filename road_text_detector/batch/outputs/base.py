"""The base class of the outputs of a run, and what each of them receives."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from enum import Flag, auto
from pathlib import Path
from typing import NamedTuple, TextIO

from ...detection.detector import Detector
from ...io.frame_reader import Frame
from ...io.outputs.atomic import replace_atomically
from ...results import FrameResult, RoutePoint, Sign, SignEvent
from ...signs.observations import FrameObservation
from ..planning import SourcePlan
from ..sources import Source
from ..worker import WorkerFrame


class Requirement(Flag):
    """What a run computes or reports only if an output requires it."""

    NONE = 0
    POSITIONS = auto()
    GPS_FIXES = auto()
    ROUTE = auto()
    FRAME_IMAGES = auto()
    SIGN_IMAGES = auto()


class ProcessedFrame(NamedTuple):
    plan: SourcePlan
    index: int  # type: ignore[assignment]
    """The frame number within the source."""
    frame: WorkerFrame
    observation: FrameObservation
    result: FrameResult
    decoded: Frame | None
    """The frame with its image, for `Requirement.FRAME_IMAGES`."""
    route_point: RoutePoint | None = None
    """Once a second, for `Requirement.ROUTE`."""


class Output:
    """Override the methods that apply, and register the subclass in `Outputs`."""

    requirements = Requirement.NONE
    detector: Detector
    source_paths: dict[Source, Path]
    """The result of `assign_paths`."""
    reserved_paths: list[Path]
    """Every input and output of the run."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def list_run_files(self) -> list[Path]:
        """Return the files that hold the results of all sources."""
        return [self.path]

    def assign_paths(self, sources: Sequence[Source]) -> dict[Source, Path]:
        """Return the path of each source that has its own. May raise InputError."""
        return {}

    def open_run(self, stack: ExitStack) -> None:
        """Called before the run's first frame. `stack` is closed after its last."""

    def open_source(self, plan: SourcePlan, stack: ExitStack) -> None:
        """Called before a source's first frame. `stack` is closed after its last."""

    def write_events(self, frame: ProcessedFrame, events: Sequence[SignEvent]) -> None:
        """Called before `write_frame`, and again with a source's last frame at its end."""
        for event in events:
            if event.kind == "ended" and not event.is_withdrawn:
                self.write_sign(event.sign.source or str(frame.plan.source.path), event.sign)

    def write_sign(self, source: str, sign: Sign) -> None:
        """Called once for each sign, when it has ended."""

    def write_frame(self, frame: ProcessedFrame) -> None:
        pass

    def finish_source(self, last_frame: ProcessedFrame) -> None:
        """Called after a source's last events, before its `stack` is closed."""

    def finish_run(self) -> None:
        """Called before the run's `stack` is closed, unless the run failed."""


class PerSourceOutput(Output):
    """By default, the sources' paths below their common parent are mirrored under `path`."""

    def list_run_files(self) -> list[Path]:
        return []

    def assign_paths(self, sources: Sequence[Source]) -> dict[Source, Path]:
        paths = {source: Path(os.path.abspath(source.path)) for source in sources}
        parent = os.path.commonpath([path.parent for path in paths.values()]) if paths else ""
        return {source: self.path / path.relative_to(parent) for source, path in paths.items()}


def open_text_file(path: Path, stack: ExitStack) -> TextIO:
    """Open a file that replaces `path` if `stack` is closed without an exception."""
    temporary_path = stack.enter_context(replace_atomically(path))
    file = temporary_path.open("w", encoding="utf-8", errors="replace", newline="")
    return stack.enter_context(file)
