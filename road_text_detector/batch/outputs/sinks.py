"""Writes processed frames to the outputs. Each is replaced atomically when it is complete."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...detection.detector import Detector
from ...io.images.files import encode_image
from ...io.outputs.atomic import replace_atomically, write_atomically
from ...io.outputs.jsonl import format_frame_row
from ...io.video.writer import VideoWriter
from ...results import SignEvent
from ...visualization.overlay import draw_overlay
from ..planning import SourcePlan
from .paths import OutputPaths
from .selection import Outputs, ProcessedFrame, Sink
from .sign_sinks import SignSink, open_catalogue, open_geojson_sink, open_signs_sink
from .stage_images import make_stages_sink

if TYPE_CHECKING:
    from ...visualization.catalogue import CatalogueWriter
    from .bag_sink import BagSink


class SinkGroup(ExitStack):
    """Opens each sink at its first frame, so a run that reads no frame replaces no output."""

    def __init__(self, outputs: Outputs, paths: OutputPaths, detector: Detector) -> None:
        super().__init__()
        self._outputs, self._paths, self._detector = outputs, paths, detector
        self._results_sink: Sink | None = None
        self._sign_sinks: list[SignSink] = []
        self._source_sinks: list[Sink] = []
        self._bag_sink: BagSink | None = None
        self._catalogue: CatalogueWriter | None = None
        self._source_stack = ExitStack()
        self._last_frame: ProcessedFrame | None = None
        """Of the current source."""

    def write_frame(self, frame: ProcessedFrame) -> None:
        if self._results_sink is None:
            self._results_sink = self.enter_context(_open_results_sink(self._outputs.results))
            self._sign_sinks = list(self._open_sign_sinks())
            self.enter_context(self._source_stack)
        if self._last_frame is None:
            self._source_sinks = list(self._open_source_sinks(frame.plan))
        self._last_frame = frame
        self._write_events(frame, frame.result.events)
        if self._catalogue and frame.route_point:
            self._catalogue.add_route_point(str(frame.plan.source.path), frame.route_point)
        for sink in (self._results_sink, *self._source_sinks):
            sink(frame)

    def end_source(self, last_events: Sequence[SignEvent]) -> None:
        """Complete the outputs of the current source."""
        if self._last_frame:
            self._write_events(self._last_frame, last_events)
        self._last_frame = self._bag_sink = None
        self._source_stack.close()

    def _write_events(self, frame: ProcessedFrame, events: Sequence[SignEvent]) -> None:
        if events and self._bag_sink:
            self._bag_sink.write_events(frame, events)
        for event in events:
            if event.kind == "ended" and not event.is_withdrawn:
                for sink in self._sign_sinks:
                    sink(str(frame.plan.source.path), event.sign)

    def _open_sign_sinks(self) -> Iterator[SignSink]:
        if self._outputs.signs:
            yield self.enter_context(open_signs_sink(self._outputs.signs))
        if self._outputs.geojson:
            yield self.enter_context(open_geojson_sink(self._outputs.geojson))
        if self._outputs.catalogue:
            self._catalogue = self.enter_context(open_catalogue(self._outputs.catalogue))
            yield self._catalogue.add_sign

    def _open_source_sinks(self, plan: SourcePlan) -> Iterator[Sink]:
        stack = self._source_stack
        if path := self._paths.overlays.get(plan.source):
            if plan.source.kind == "image":
                yield self._write_image_overlay
            else:
                temporary_path = stack.enter_context(replace_atomically(path))
                writer = stack.enter_context(closing(VideoWriter(temporary_path, plan.frame_rate)))
                yield partial(self._write_video_overlay, writer)
        if path := self._paths.bags.get(plan.source):
            from .bag_sink import BagSink  # rosbags is slow to import

            temporary_path = stack.enter_context(replace_atomically(path))
            self._bag_sink = stack.enter_context(closing(BagSink(temporary_path)))
            yield self._bag_sink.write_frame
        if path := self._paths.stages.get(plan.source):
            yield make_stages_sink(path, self._detector)

    def _write_image_overlay(self, frame: ProcessedFrame) -> None:
        path = self._paths.get_page_overlay_path(frame.plan.source, frame.index)
        write_atomically(path, encode_image(self._draw_frame(frame), path.suffix))

    def _write_video_overlay(self, writer: VideoWriter, frame: ProcessedFrame) -> None:
        assert frame.decoded
        writer.write_frame(self._draw_frame(frame), frame.decoded.pixel_aspect_ratio)

    def _draw_frame(self, frame: ProcessedFrame) -> np.ndarray:
        assert frame.decoded and frame.decoded.image is not None
        lines, signs = frame.result.lines, frame.result.signs
        return draw_overlay(frame.decoded.image, lines, signs=signs, roi=self._detector.config.roi)


@contextmanager
def _open_results_sink(path: Path | None) -> Iterator[Sink]:
    with ExitStack() as stack:
        file = sys.stdout
        if path:
            file = stack.enter_context(stack.enter_context(replace_atomically(path)).open("w"))

        def write_row(frame: ProcessedFrame) -> None:
            observation = frame.observation
            fields = {"source": str(frame.source_path), "frame": frame.index}
            fields |= {"topic": frame.plan.topic} if frame.plan.topic else {}
            fields |= {"stamp_ns": observation.stamp_ns}
            fields |= {"width": observation.width, "height": observation.height}
            file.write(format_frame_row(fields, frame.result.lines))

        yield write_row
        file.flush()
