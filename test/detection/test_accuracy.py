"""Regression tests for docs/accuracy.md. Each minimum is about 0.02 below the measured value."""

import re
from pathlib import Path

import pytest
from support.conditions import CONDITIONS, evaluate_under_condition
from support.requirements import get_shared_path
from support.scenes import get_polygons
from support.tracking import count_switches, generate_zoom_frames

from road_text_detector import Config, Detector
from road_text_detector.evaluation.evaluate import evaluate_detector
from road_text_detector.geometry import ConvexPolygons
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import read_labelled_directory


def read_validation_frames(name):
    return read_labelled_directory(get_shared_path("data") / name / "val")


@pytest.mark.parametrize(
    ("preset", "name", "min_f"),
    [
        ("road", "motorway-es", 0.93),
        ("road", "streets-de", 0.815),
        ("road", "streets-world", 0.79),
        ("road", "icdar2003", 0.78),
        ("hsw", "motorway-es", 0.51),
        ("characterness", "icdar2003", 0.48),
    ],
)
def test_f_score_on_validation_split(preset, name, min_f):
    assert (
        evaluate_detector(read_validation_frames(name), Detector(Config.preset(preset))).f_score
        >= min_f
    )


@pytest.mark.parametrize(("name", "released_f"), [("motorway-es", 0.889), ("streets-de", 0.798)])
def test_model_trained_by_version_0_1_keeps_its_accuracy(name, released_f):
    """`road-text train` 0.1 wrote the model from ten rendered LED signs, and gave `released_f`."""
    config = Config().updated({"model.path": str(Path(__file__).with_name("model_0_1.npz"))})
    metrics = evaluate_detector(read_validation_frames(name), Detector(config))
    assert metrics.f_score >= released_f - 0.01


def test_speed_limits_are_reported(detector):
    """Their labels often cover the whole disc or one digit, so F is insensitive to these misses."""
    is_detected = []
    for frame in read_validation_frames("streets-de"):
        limits = [label.polygon for label in frame.labels if re.fullmatch(r"\d+0", label.text)]
        if limits:
            lines = ConvexPolygons(get_polygons(detector.detect(read_image(frame.path))))
            is_detected += (ConvexPolygons(limits).compute_iou(lines) > 0.25).any(axis=1).tolist()
    assert len(is_detected) == 14 and sum(is_detected) >= 11


def test_degradations_lower_f_by_at_most_5_points(detector):
    clean_f = evaluate_detector(read_validation_frames("motorway-es"), detector).f_score
    for condition in CONDITIONS:
        assert (
            evaluate_under_condition(
                condition, read_validation_frames("motorway-es"), detector
            ).f_score
            >= clean_f - 0.05
        ), condition


def test_id_switches_on_zooms_into_real_frames(detector):
    counts = [
        count_switches(detector, generate_zoom_frames(read_image(frame.path), frame.labels, seed))
        for seed, frame in enumerate(read_validation_frames("motorway-es")[::3])
    ]
    switch_count, track_count = map(sum, zip(*counts, strict=True))
    assert track_count > 60 and switch_count < track_count / 20
