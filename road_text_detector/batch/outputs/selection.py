"""The outputs that a run is asked for, and what each of them receives."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from ...io.frame_reader import Frame
from ...results import FrameResult, RoutePoint
from ...signs.observations import FrameObservation
from ..planning import SourcePlan
from ..worker import WorkerFrame


@dataclass(frozen=True)
class Outputs:
    results: Path | None = None
    """None is standard output."""
    overlay: Path | None = None
    bag: Path | None = None
    catalogue: Path | None = None
    stages: Path | None = None
    signs: Path | None = None
    geojson: Path | None = None

    @property
    def has_positions(self) -> bool:
        """Whether any output holds the positions of signs."""
        return any((self.signs, self.geojson, self.catalogue, self.bag))

    def list_paths(self) -> list[Path]:
        """Return the paths that the user named."""
        return [path for path in vars(self).values() if path]

    def list_run_files(self) -> list[Path]:
        """Return the files that hold the results of all sources."""
        catalogue = [self.catalogue, self.catalogue.with_suffix(".csv")] if self.catalogue else []
        return [*filter(None, [self.results, self.signs, self.geojson]), *catalogue]


class ProcessedFrame(NamedTuple):
    plan: SourcePlan
    index: int  # type: ignore[assignment]
    """The frame number within the source."""
    frame: WorkerFrame
    observation: FrameObservation
    result: FrameResult
    decoded: Frame | None
    """The frame with its image, if an output draws on it."""
    route_point: RoutePoint | None = None
    """Once a second, if there is a catalogue."""

    @property
    def source_path(self) -> Path:
        """The `source` of the frame's results: for a sequence, the frame's own file."""
        return self.plan.source.get_frame_path(self.frame.file_index)


class Sink(Protocol):
    def __call__(self, frame: ProcessedFrame, /) -> None: ...
