"""Assigns each source its own output paths, and refuses those that would overwrite something."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...io.outputs.atomic import check_outputs
from ...io.video.writer import WRITABLE_VIDEO_SUFFIXES
from ..sources import Source
from .selection import Outputs

_WRITABLE_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_DETECTION_BAG_FILES = {"detections.db3", "metadata.yaml"}


class OutputPaths:
    """The overlay, bag and stage paths by source. A source without that output has no key."""

    def __init__(self, outputs: Outputs, sources: Sequence[Source], inputs: Sequence[Path]) -> None:
        self.overlays = _get_overlay_paths(outputs.overlay, sources) if outputs.overlay else {}
        self.bags = _get_bag_paths(outputs.bag, sources) if outputs.bag else {}
        self.stages = _mirror_paths(outputs.stages, sources) if outputs.stages else {}
        for path in outputs.list_run_files():
            if path.is_dir():
                raise InputError(f"{path}: expected a file name, got a directory")
        output_paths = outputs.list_run_files()
        output_paths += [*self.overlays.values(), *self.bags.values(), *self.stages.values()]
        input_paths = [*inputs, *(path for source in sources for path in _list_paths(source))]
        check_outputs(output_paths, input_paths)
        all_paths = [*output_paths, *input_paths] if self.overlays else []
        self._reserved_paths = {path.resolve() for path in all_paths}

    def get_page_overlay_path(self, source: Source, page_index: int) -> Path:
        """Return NAME.EXT for an image's first page, and NAME.page1.EXT for the next."""
        path = self.overlays[source]
        if page_index:
            path = path.with_suffix(f".page{page_index}{path.suffix}")
            if path.resolve() in self._reserved_paths:
                raise InputError(f"its overlay {path} would overwrite an input or another output")
        return path


def _list_paths(source: Source) -> list[Path]:
    is_bag_directory = source.kind == "bag" and source.path.is_dir()
    return [source.path, *(source.path.iterdir() if is_bag_directory else source.files)]


def _mirror_paths(directory: Path, sources: Sequence[Source]) -> dict[Source, Path]:
    """Map each source to its path relative to the sources' common parent, under `directory`."""
    paths = {source: Path(os.path.abspath(source.path)) for source in sources}
    common_parent = os.path.commonpath([path.parent for path in paths.values()]) if paths else ""
    return {source: directory / path.relative_to(common_parent) for source, path in paths.items()}


def _get_overlay_suffixes(source: Source) -> tuple[str, ...]:
    return _WRITABLE_IMAGE_SUFFIXES if source.kind == "image" else WRITABLE_VIDEO_SUFFIXES


def _get_overlay_paths(target: Path, sources: Sequence[Source]) -> dict[Source, Path]:
    suffix = target.suffix.lower()
    if suffix in (*_WRITABLE_IMAGE_SUFFIXES, *WRITABLE_VIDEO_SUFFIXES) and not target.is_dir():
        if len(sources) > 1:
            raise InputError(f"--overlay {target}: several inputs need a directory")
        for source in sources:
            if suffix not in (suffixes := _get_overlay_suffixes(source)):
                raise InputError(
                    f"--overlay {target}: this {source.kind} needs one of {' '.join(suffixes)}"
                )
        return dict.fromkeys(sources, target)
    paths = _mirror_paths(target, sources)
    for source, path in paths.items():
        if path.suffix.lower() not in (suffixes := _get_overlay_suffixes(source)):
            paths[source] = Path(f"{path}{suffixes[0]}")
    return paths


def _get_bag_paths(target: Path, sources: Sequence[Source]) -> dict[Source, Path]:
    recordings = [source for source in sources if source.kind in ("video", "bag")]
    if sources and not recordings:
        raise InputError("--bag-out: needs a video or a bag as input")
    paths = (
        _mirror_paths(target, recordings)
        if len(recordings) > 1
        else dict.fromkeys(recordings, target)
    )
    for path in paths.values():
        if path.exists() and not (path.is_dir() and set(os.listdir(path)) <= _DETECTION_BAG_FILES):
            raise InputError(f"--bag-out {path}: it exists, and is not a bag of detections")
    return paths
