import json
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from support.requirements import get_shared_path
from support.scenes import call_cli

from road_text_detector import InputError
from road_text_detector.evaluation.evaluate import evaluate_results
from road_text_detector.evaluation.matching import DetectionMetrics, match_detections
from road_text_detector.evaluation.report import Report
from road_text_detector.io.labels import Label, LabelledImage, read_labelled_directory


def make_box(left, top, right, bottom):
    return np.float32([(left, top), (right, top), (right, bottom), (left, bottom)])


@pytest.mark.parametrize(
    ("protocol", "detections", "expected"),
    [
        ("lines", [make_box(0, 0, 45, 20), make_box(55, 0, 100, 20)], 0.8),
        ("strict", [make_box(0, 0, 45, 20), make_box(55, 0, 100, 20)], 0),
        ("strict", [make_box(0, 0, 60, 20)], 1),
        ("report", [make_box(0, 0, 60, 20)], 0),
        ("report", [make_box(0, 0, 75, 20)], 1),
        ("icdar2003", [make_box(0, 0, 60, 20)], 0.6),
        ("lines", [make_box(0, 0, 100, 20), make_box(0, 55, 20, 65)], 1),
    ],
)
def test_protocol_scores(protocol, detections, expected):
    metrics = DetectionMetrics()
    metrics.add(
        match_detections(
            [Label(make_box(0, 0, 100, 20), "a"), Label(make_box(0, 50, 50, 70), "###")],
            detections,
            protocol,
        )
    )
    assert (metrics.precision, metrics.recall) == pytest.approx((expected, expected))


def perturb_labels(labels, random):
    """Return detections that are shifted, split, merged or missing."""
    detections = []
    for label, next_label in zip(labels, labels[1:] + labels[:1], strict=True):
        a, b, c, d = label.polygon
        halves = [[a, (a + b) / 2.02, (c + d) / 2.02, d], [(a + b) / 2, b, c, (c + d) / 2]]
        merged = [[a, next_label.polygon[1], next_label.polygon[2], d]]
        choice = [[label.polygon], halves, merged, []][random.integers(4)]
        detections += [np.float32(p + random.normal(0, 2, (4, 2))) for p in choice]
    return detections


@pytest.mark.parametrize("name", ["motorway-es/train", "icdar2003/train", "msra-td500/train"])
@pytest.mark.parametrize("protocol", ["lines", "strict"])
def test_metrics_equal_the_reference_scorer(name, protocol):
    reference = runpy.run_path(str(get_shared_path("tools/score.py")))
    metrics, expected, random = DetectionMetrics(), reference["Tally"](), np.random.default_rng(0)
    for frame in read_labelled_directory(get_shared_path("data") / name):
        detections = perturb_labels(frame.labels, random)
        metrics.add(match_detections(frame.labels, detections, protocol))
        label_file = frame.path.with_name(f"gt_{frame.path.stem}.txt")
        reference["add_image"](expected, label_file, detections, strict=protocol == "strict")
    assert str(metrics) == str(expected) and metrics.label_score_sum == pytest.approx(
        expected.found
    )


def test_evaluate_command_equals_the_reference_scorer_and_reports_misses(tmp_path):
    labels, results = get_shared_path("data/motorway-es/val"), tmp_path / "out.jsonl"
    call_cli("detect", labels, "-o", results)
    reference = subprocess.check_output(
        [sys.executable, get_shared_path("tools/score.py"), labels, results], text=True
    )
    line_scores, category_scores, reading_scores = call_cli(
        "evaluate", labels, "--results", results
    ).stdout.splitlines()
    assert line_scores == reference.strip() and category_scores.startswith("categories: F=0.9")
    assert reading_scores.startswith("reading: correct=")
    output = call_cli("evaluate", labels, "--report", tmp_path / "report.html").stdout
    assert float(output.split()[2][2:]) == pytest.approx(float(reference.split()[2][2:]), abs=0.005)
    assert "\npanels: F=" in output and "\nreading: correct=0.8" in output
    page = (tmp_path / "report.html").read_text()
    assert (
        "Missed at: verifier" in page and ". False positive" in page and "data:image/jpeg" in page
    )

    results.write_text(json.dumps({"source": "es_a002.jpg", "detections": [{}]}))
    assert (
        "out.jsonl:1: the field 'polygon'"
        in call_cli("evaluate", labels, "--results", results).stderr
    )


def test_report_counts_all_errors_and_keeps_the_worst_frames(tmp_path):
    labels, report = [Label(make_box(0, 0, 40, 10), "a")], Report()
    for index in range(302):
        frame = LabelledImage(tmp_path / f"{index}.jpg", labels)
        polygons = [make_box(0, 30, 40, 40)] * (2 if index == 301 else 0)
        scores = match_detections(labels, polygons, "lines")
        report.add_frame(frame, np.zeros((50, 50, 3), np.uint8), polygons, scores, None)
    page = report.render_html("errors", DetectionMetrics())
    assert re.findall(r"(\d+)\.jpg</small>", page) == ["301", *map(str, range(299))]
    assert "<td>false positive</td><td>2</td>" in page and "<td>detector</td><td>302</td>" in page
    assert "Frames with errors: 302" in page and "Only the 300 with the most" in page


def test_results_are_matched_by_directory_if_stems_are_equal(tmp_path):
    boxes = {"day": make_box(0, 0, 100, 20), "night": make_box(0, 50, 100, 70)}
    frames = [LabelledImage(tmp_path / x / "a.jpg", [Label(boxes[x], "-")]) for x in boxes]
    rows = [
        {"source": f"C:\\{x}\\a.jpg", "detections": [{"polygon": boxes[x].tolist()}]} for x in boxes
    ]
    (results := tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert evaluate_results(frames, results).f_score == 1
    results.write_text(json.dumps(rows[0] | {"source": "a.jpg"}))
    with pytest.raises(InputError, match="a.jpg matches more than one labelled file"):
        evaluate_results(frames, results)
