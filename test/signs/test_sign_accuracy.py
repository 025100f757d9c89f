"""Regression tests for the sign figures of docs/accuracy.md, with the default settings."""

import json

import pytest
from support.requirements import get_shared_path

from road_text_detector import Config
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.evaluation.signs import score_signs
from road_text_detector.io.labels.signs import find_sign_labels


def score_directory(name, output_directory):
    labels = find_sign_labels(get_shared_path("data") / name)
    paths = output_directory / "signs.jsonl", output_directory / "frames.jsonl"
    run_batch(labels.paths, Config(), Outputs(paths[1], signs=paths[0]))
    signs, frames = (list(map(json.loads, path.read_text().splitlines())) for path in paths)
    return score_signs(labels, signs, frames)


def test_f_score_on_the_clips(tmp_path):
    """One of the 28 words changes F by about 0.02."""
    metrics = score_directory("clips", tmp_path)["clips"]
    assert metrics["F"] >= 0.84 and metrics["once"] == 1


@pytest.mark.parametrize(
    ("name", "min_correct", "max_wrong"),
    [("motorway-es", 0.835, 0.04), ("streets-de", 0.72, 0.045)],
)
def test_reading_on_validation_split(tmp_path, name, min_correct, max_wrong):
    metrics = score_directory(f"{name}/val", tmp_path)["reading"]
    assert metrics["correct"] >= min_correct and metrics["wrong"] <= max_wrong
