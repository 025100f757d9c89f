"""`road-text label`."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ..batch.sampling import FrameSampler, Sample
from ..errors import InputError
from ..frame import convert_to_bgr
from ..io.images.files import decode_image, encode_image
from ..io.labels.preannotations import IMAGE_DIRECTORY, PreannotatedImage, format_preannotations
from ..io.outputs.atomic import lock_outputs, replace_atomically
from ..io.progress import show_progress
from ..pipeline import Pipeline
from ..process import log_error
from .settings import build_config

_JPEG_QUALITY = 95


def run_command(arguments: Namespace) -> int:
    config, directory = build_config(arguments), arguments.output
    if arguments.read is not None:
        config = config.updated({"reading.enabled": arguments.read})
    if arguments.read:
        config = config.updated({"signs.include_other": True})
    with lock_outputs([directory]), closing(FrameSampler()) as sampler:
        _require_empty_directory(directory)
        pipeline = Pipeline(config)
        try:
            samples = sampler.select_samples(arguments.inputs, arguments.topic, arguments.frames)
            images = _write_directory(directory, samples, sampler, pipeline) if samples else []
        finally:
            for error in sampler.errors:
                log_error(error)
    if images:
        line_count = sum(len(image.lines) for image in images)
        print(f"Wrote {len(images)} frames with {line_count} text lines to {directory}.")
        print("Correct them in CVAT or Label Studio (docs/labelling.md), add the export, then run:")
        print(f"  road-text train {shlex.quote(str(directory))} -o MODEL.npz")
    return 1 if sampler.errors else 0


def _require_empty_directory(directory: Path) -> None:
    """An earlier run's directory may hold corrected labels, which refer to its images."""
    if directory.exists() and (
        not directory.is_dir() or any(not x.name.startswith(".") for x in directory.iterdir())
    ):
        raise InputError(f"{directory}: expected a new or empty directory; nothing is overwritten")


def _write_directory(
    directory: Path, samples: Sequence[Sample], sampler: FrameSampler, pipeline: Pipeline
) -> list[PreannotatedImage]:
    """Nothing appears in `directory` until every file is complete."""
    with ExitStack() as stack:
        image_directory = stack.enter_context(replace_atomically(directory / IMAGE_DIRECTORY))
        image_directory.mkdir()
        images = []
        for sample in show_progress(samples, "detecting", "frame"):
            for stem, frame in sampler.read_images(sample):
                # An upright JPEG without EXIF data has the same coordinates in every tool.
                name = f"{stem}.jpg"
                data = encode_image(convert_to_bgr(frame), ".jpg", _JPEG_QUALITY)
                (image_directory / name).write_bytes(data)
                lines = pipeline.process_image(decode_image(data, name)).lines
                images.append(PreannotatedImage(name, (frame.shape[1], frame.shape[0]), lines))
        if not images:
            raise InputError("none of the selected frames can be read")
        for name, content in format_preannotations(images).items():
            stack.enter_context(replace_atomically(directory / name)).write_text(content, "utf-8")
        _require_empty_directory(directory)
    return images
