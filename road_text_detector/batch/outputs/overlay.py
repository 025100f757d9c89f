"""`--overlay`: each source with its lines and signs, as an image or a video."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from ...errors import InputError
from ...io.images.files import encode_image
from ...io.outputs.atomic import replace_atomically, write_atomically
from ...io.video.writer import WRITABLE_VIDEO_SUFFIXES, VideoWriter
from ...visualization.overlay import draw_overlay
from ..planning import SourcePlan
from ..sources import Source
from .base import PerSourceOutput, ProcessedFrame, Requirement

_WRITABLE_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")


class OverlayOutput(PerSourceOutput):
    requirements = Requirement.FRAME_IMAGES

    def assign_paths(self, sources: Sequence[Source]) -> dict[Source, Path]:
        target, suffix = self.path, self.path.suffix.lower()
        if suffix in (*_WRITABLE_IMAGE_SUFFIXES, *WRITABLE_VIDEO_SUFFIXES) and not target.is_dir():
            if len(sources) > 1:
                raise InputError(f"--overlay {target}: several inputs need a directory")
            for source in sources:
                if suffix not in (suffixes := _get_suffixes(source)):
                    raise InputError(
                        f"--overlay {target}: this {source.kind} needs one of {' '.join(suffixes)}"
                    )
            return dict.fromkeys(sources, target)
        paths = super().assign_paths(sources)
        for source, path in paths.items():
            if path.suffix.lower() not in (suffixes := _get_suffixes(source)):
                paths[source] = Path(f"{path}{suffixes[0]}")
        return paths

    def open_source(self, plan: SourcePlan, stack: ExitStack) -> None:
        if plan.source.kind != "image":
            path = stack.enter_context(replace_atomically(self.source_paths[plan.source]))
            self._writer = stack.enter_context(closing(VideoWriter(path, plan.frame_rate)))

    def write_frame(self, frame: ProcessedFrame) -> None:
        assert frame.decoded and frame.decoded.image is not None
        result, source, roi = frame.result, frame.plan.source, self.detector.config.roi
        image = draw_overlay(
            frame.decoded.image, result.lines, "", result.signs, roi, result.speed_limit
        )
        if source.kind != "image":
            self._writer.write_frame(image, frame.decoded.pixel_aspect_ratio)
            return
        path = self.source_paths[source]
        if frame.index:
            path = path.with_suffix(f".page{frame.index}{path.suffix}")
            if path.resolve() in self._resolved_paths:
                raise InputError(f"its overlay {path} would overwrite an input or another output")
        write_atomically(path, encode_image(image, path.suffix))

    @cached_property
    def _resolved_paths(self) -> set[Path]:
        return {path.resolve() for path in self.reserved_paths}


def _get_suffixes(source: Source) -> tuple[str, ...]:
    return _WRITABLE_IMAGE_SUFFIXES if source.kind == "image" else WRITABLE_VIDEO_SUFFIXES
