"""Passes processed frames to the selected outputs."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields
from functools import reduce
from pathlib import Path
from pkgutil import resolve_name

from ...detection.detector import Detector
from ...errors import InputError
from ...io.outputs.atomic import check_outputs
from ...results import SignEvent
from ..sources import Source
from .base import Output, ProcessedFrame, Requirement
from .records import StandardOutput
from .selection import Outputs


class OutputGroup(ExitStack):
    """Opens the outputs at the first frame, so a run that reads no frame replaces none."""

    def __init__(self, selection: Outputs) -> None:
        super().__init__()
        self._outputs: list[Output] = [] if selection.results else [StandardOutput(Path())]
        for field in fields(selection):
            if path := getattr(selection, field.name):
                output_class = resolve_name(f"{__package__}.{field.metadata['class_path']}")
                self._outputs.append(output_class(path))
        self.requirements: Requirement = reduce(
            operator.or_, (output.requirements for output in self._outputs)
        )
        self.run_files = [path for output in self._outputs for path in output.list_run_files()]
        self._is_open = False
        self._source_stack = ExitStack()
        self._last_frame: ProcessedFrame | None = None
        """Of the current source."""

    def prepare_run(
        self, sources: Sequence[Source], inputs: Sequence[Path], detector: Detector
    ) -> None:
        """Raise InputError if an output would overwrite a source, an input or another output."""
        output_paths = list(self.run_files)
        for output in self._outputs:
            output.source_paths = output.assign_paths(sources)
            output_paths += output.source_paths.values()
        for path in self.run_files:
            if path.is_dir():
                raise InputError(f"{path}: expected a file name, got a directory")
        input_paths = [*inputs, *(path for source in sources for path in _list_paths(source))]
        check_outputs(output_paths, input_paths)
        for output in self._outputs:
            output.detector, output.reserved_paths = detector, output_paths + input_paths

    def write_frame(self, frame: ProcessedFrame) -> None:
        if not self._is_open:
            for output in self._outputs:
                output.open_run(self)
            self.enter_context(self._source_stack)
            self._is_open = True
        if self._last_frame is None:
            for output in self._outputs:
                output.open_source(frame.plan, self._source_stack)
        self._last_frame = frame
        self._write_events(frame.result.events)
        for output in self._outputs:
            output.write_frame(frame)

    def end_source(self, last_events: Sequence[SignEvent]) -> None:
        """Complete the outputs of the current source."""
        self._write_events(last_events)
        if self._last_frame:
            for output in self._outputs:
                output.finish_source(self._last_frame)
        self._last_frame = None
        self._source_stack.close()

    def finish_run(self) -> None:
        for output in self._outputs if self._is_open else ():
            output.finish_run()

    def _write_events(self, events: Sequence[SignEvent]) -> None:
        if events and self._last_frame:
            for output in self._outputs:
                output.write_events(self._last_frame, events)


def _list_paths(source: Source) -> list[Path]:
    is_bag_directory = source.kind == "bag" and source.path.is_dir()
    return [source.path, *(source.path.iterdir() if is_bag_directory else source.files)]
