"""`road-text evaluate`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ..batch.outputs.selection import Outputs
from ..batch.runner import run_batch
from ..config import Config
from ..detection.detector import Detector
from ..errors import InputError
from ..evaluation.evaluate import evaluate_detector, evaluate_results
from ..evaluation.report import Report
from ..evaluation.signs import format_sign_scores, score_signs
from ..io.labels import (
    LabelledImage,
    find_labelled_images,
    list_dataset_files,
    read_labelled_directory,
)
from ..io.labels.signs import SignLabels, find_sign_labels
from ..io.outputs.atomic import check_outputs, write_atomically
from ..io.outputs.jsonl import read_records
from ..io.outputs.locked_directory import create_temporary_directory
from ..process import log_error
from .settings import build_config

_REQUIRED_FIELDS = {
    "categories": "category",
    "clips": "text",
    "limits": "text",
    "reading": "text",
    "meaning": "kind",
    "speeds": "kind",
    "kinds": "kind",
}


def run_command(arguments: Namespace) -> int:
    config, directory = build_config(arguments), arguments.labels
    sign_labels = find_sign_labels(directory)
    frames = (find_labelled_images if sign_labels.paths else read_labelled_directory)(directory)
    if arguments.signs and not sign_labels.has_signs:
        raise InputError(f"--signs: {directory} has no labels of signs")
    is_signs_only = arguments.signs and not arguments.results
    if arguments.report:
        if is_signs_only or not frames:
            raise InputError("--report: shows errors of lines, and no lines are being scored")
        other_inputs = filter(None, [arguments.results, arguments.signs, arguments.config])
        check_outputs(
            [arguments.report], [*list_dataset_files(directory), *sign_labels.paths, *other_inputs]
        )
    if frames and not is_signs_only:
        _evaluate_lines(frames, config, arguments)
    if arguments.results or arguments.signs:
        _print_sign_scores(sign_labels, arguments.signs, arguments.results)
    elif sign_labels.paths:
        return _evaluate_pipeline(sign_labels, config)
    return 0


def _evaluate_lines(frames: Sequence[LabelledImage], config: Config, arguments: Namespace) -> None:
    report = Report() if arguments.report else None
    if arguments.results:
        metrics = evaluate_results(frames, arguments.results, arguments.match, report)
    else:
        metrics = evaluate_detector(frames, Detector(config), arguments.match, report)
    print(metrics, flush=True)
    if report:
        page = report.render_html(f"Errors on {arguments.labels}", metrics)
        write_atomically(arguments.report, page.encode(errors="replace"))


def _evaluate_pipeline(labels: SignLabels, config: Config) -> int:
    """Score the signs of a run over the labelled files."""
    directory = create_temporary_directory()
    with directory:
        outputs = Outputs(directory.path / "frames.jsonl", signs=directory.path / "signs.jsonl")
        summary = run_batch(labels.paths, config, outputs, joins_sources=False)
        if summary.frame_count:
            _print_sign_scores(labels, outputs.signs, outputs.results)
    for error in summary.errors:
        log_error(error)
    return 1 if summary.errors else 0


def _print_sign_scores(
    labels: SignLabels, signs_path: Path | None, results_path: Path | None
) -> None:
    """Print the metrics of the fields that the files have. Other detectors give only polygons."""
    signs, rows = (
        list(read_records(p)) if p and labels.paths else None for p in (signs_path, results_path)
    )
    scores = score_signs(labels, signs, rows)
    lines = [line for row in rows or () for line in row["detections"]]
    lines += [line for sign in signs or () for line in sign.get("lines", ())]
    fields = {field for record in (*lines, *(signs or ())) for field in record}
    for name, field in _REQUIRED_FIELDS.items():
        if lines and field not in fields:
            scores.pop(name, None)
    if scores:
        print(format_sign_scores(scores))
