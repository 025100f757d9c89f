"""`--catalogue`: a page of all signs, and a CSV file next to it."""

from __future__ import annotations

from contextlib import ExitStack, closing
from pathlib import Path

from ...results import Sign
from ...visualization.catalogue import CatalogueWriter
from .base import Output, ProcessedFrame, Requirement, open_text_file


class CatalogueOutput(Output):
    requirements = Requirement.POSITIONS | Requirement.ROUTE | Requirement.SIGN_IMAGES

    def list_run_files(self) -> list[Path]:
        return [self.path, self.path.with_suffix(".csv")]

    def open_run(self, stack: ExitStack) -> None:
        page, table = (open_text_file(path, stack) for path in self.list_run_files())
        self._writer = stack.enter_context(closing(CatalogueWriter(page, table)))

    def write_sign(self, source: str, sign: Sign) -> None:
        self._writer.add_sign(source, sign)

    def write_frame(self, frame: ProcessedFrame) -> None:
        if frame.route_point:
            source = frame.plan.source
            route = source.path.parent if source.kind == "image" else source.path
            self._writer.add_route_point(str(route), frame.route_point)

    def finish_run(self) -> None:
        self._writer.finish_page()
