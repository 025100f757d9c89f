import runpy
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from support.requirements import get_shared_path

from road_text_detector import InputError
from road_text_detector.evaluation.signs import format_sign_scores, score_signs
from road_text_detector.io.labels.clips import ClipSignLabel
from road_text_detector.io.labels.polygons import make_box
from road_text_detector.io.labels.sign_tables import LineLabel, PanelLabel, SpeedLimitLabel
from road_text_detector.io.labels.signs import SignLabels, find_sign_labels

LEFT_BOX, RIGHT_BOX = make_box(0, 0, 40, 40), make_box(100, 0, 140, 40)


def make_clip_record(first_frame, last_frame, texts, source="drive.mp4"):
    lines = [{"text": text} for text in texts]
    return {"source": source, "first_frame": first_frame, "last_frame": last_frame, "lines": lines}


def test_clip_metrics():
    signs = [
        ClipSignLabel(0, 50, ["Bad Honnef", "Köln-Süd"], ["500 m"]),
        ClipSignLabel(60, 90, ["Exit 24"], []),
    ]
    records = [
        make_clip_record(10, 40, ["BAD HONNEF", "500m"]),
        make_clip_record(45, 50, ["Koln", "Bad Honnef"]),  # a second record, with a repeated line
        make_clip_record(70, 80, ["Exit 24"]),
        make_clip_record(200, 210, []),  # no labelled sign is visible
    ]
    scores = score_signs(SignLabels(clips={Path("drive.mp4"): signs}), records, [])
    assert format_sign_scores(scores) == "clips: F=0.741 P=0.667 R=0.833 once=0.500 words=6 lines=6"


def test_image_metrics():
    path, left, right = Path("a.jpg"), LEFT_BOX.tolist(), RIGHT_BOX.tolist()
    labels = SignLabels(
        panels={path: [PanelLabel(LEFT_BOX, frozenset({"up"})), PanelLabel(RIGHT_BOX, None)]},
        speed_limits={path: [SpeedLimitLabel(LEFT_BOX, "30"), SpeedLimitLabel(RIGHT_BOX, "50")]},
        lines={path: [LineLabel(LEFT_BOX, "sign", "30"), LineLabel(RIGHT_BOX, "plate", "AB 1")]},
    )
    lines = [{"polygon": left, "text": "30"}, {"polygon": right, "text": "80"}]
    records = [
        {"source": "x/A.JPG", "polygon": left, "arrows": ["up"], "lines": lines},
        {"source": "x/A.JPG", "polygon": make_box(100, 0, 140, 10).tolist(), "lines": []},
    ]
    scores = score_signs(labels, records, [{"source": "a.png", "detections": lines}])
    assert format_sign_scores(scores).splitlines() == [
        "panels: F=0.500 P=0.500 R=0.500 arrows=1.000 signs=2",
        "limits: read=0.500 wrong=0.500 discs=2",
        "categories: F=0.667 P=0.500 R=1.000 plates=0.000 lines=2",
        "reading: correct=0.500 wrong=0.500 lines=2",
    ]
    assert list(score_signs(labels, frame_rows=[])) == ["categories", "reading"]
    with pytest.raises(InputError, match="sign records: the field 'polygon' is missing"):
        score_signs(labels, [{"source": "a.jpg"}])


@pytest.mark.parametrize(
    ("label", "reported", "expected"),
    [
        ("1.5 km", "15 km", 0),
        ("15 km", "1,5 km", 0),
        ("15 km", "1. 5 km", 0),
        ("1/2 mile", "12 mile", 0),
        ("1/2 mile", "1.2 mile", 0),
        ("7-9 h", "79 h", 0),
        ("8:00", "800", 0),
        ("1.5 km", "1,5KM", 1),
        ("1½ miles", "1 1/2 miles", 1),
        ("7 – 9 h", "7-9h", 1),
        ("1 000 m", "1000m", 1),
        ("A-7 St. Gallen", "A7 St Gallen.", 1),
    ],
)
def test_separator_between_digits_is_significant(label, reported, expected):
    labels = SignLabels(
        clips={Path("drive.mp4"): [ClipSignLabel(0, 9, [label], [])]},
        lines={Path("a.jpg"): [LineLabel(LEFT_BOX, "sign", label)]},
    )
    row = {"source": "a.jpg", "detections": [{"polygon": LEFT_BOX.tolist(), "text": reported}]}
    scores = score_signs(labels, [make_clip_record(0, 9, [reported])], [row])
    assert scores["clips"]["F"] == scores["reading"]["correct"] == expected


def test_decimal_number_on_a_disc_is_a_wrong_limit():
    labels = SignLabels(speed_limits={Path("a.jpg"): [SpeedLimitLabel(LEFT_BOX, "35")]})
    record = {"source": "a.jpg", "lines": [{"polygon": LEFT_BOX.tolist(), "text": "3.5"}]}
    assert score_signs(labels, [record])["limits"] == {"read": 0, "wrong": 1, "discs": 1}


def perturb_text(text, random):
    options = [text, text, text.upper(), text.partition(" ")[0], text + "1", "80", "", None]
    return options[random.integers(len(options))]


def perturb_meaning(label, random):
    meaning = {"kind": label.kind, "value": label.value}
    return [meaning, meaning, {"kind": "speed_limit", "value": 40}, {}][random.integers(4)]


def perturb_polygons(label, random):
    """Return up to two polygons whose IoU with the label is distributed around the thresholds."""
    deviation = np.ptp(label.polygon, axis=0) * random.choice([0.02, 0.15, 0.3])
    return (label.polygon + random.normal(0, deviation, (random.integers(3), 4, 2))).tolist()


def generate_results(labels, random):
    """Return sign records and frame rows with errors of every kind."""
    records, rows = [], []
    for path, signs in labels.clips.items():
        for sign in [*signs, *signs, ClipSignLabel(0, 900, ["40"], [])]:
            first, last = np.sort(random.integers(sign.first_frame - 30, sign.last_frame + 30, 2))
            texts = [perturb_text(text, random) for text in sign.lines + sign.optional_lines]
            records.append(
                make_clip_record(first, last, texts, str(path)) | perturb_meaning(sign, random)
            )
            for line in records[-1]["lines"]:
                line |= [{}, {"arrow": "up_right"}][random.integers(2)]
    for path, panels in labels.panels.items():
        for panel in panels:
            arrows = [list(panel.arrows or ()), ["down"], []][random.integers(3)]
            polygons = perturb_polygons(panel, random)
            records += [
                {"source": str(path), "polygon": x, "arrows": arrows, "lines": []} for x in polygons
            ]
    for path, discs in labels.speed_limits.items():
        for disc in discs:
            polygons = perturb_polygons(disc, random)
            lines = [{"polygon": x, "text": perturb_text(disc.value, random)} for x in polygons]
            records.append({"source": str(path), "lines": lines})
    for path, lines in labels.lines.items():
        detections = [
            {"polygon": polygon, "text": perturb_text(line.text, random)}
            | [{}, {"category": "plate"}, {"category": line.category}][random.integers(3)]
            for line in lines
            for polygon in perturb_polygons(line, random)
        ]
        rows.append({"source": str(path), "detections": detections})
        for line in lines:
            fields = (
                {"role": line.role or "other", "arrow": line.arrow or "up"}
                if random.integers(3)
                else {}
            )
            record_lines = [{"polygon": x} | fields for x in perturb_polygons(line, random)]
            record = {"source": str(path), "polygon": line.polygon.tolist(), "lines": record_lines}
            records.append(record | {"kind": [line.kind, "other"][random.integers(2)]})
    for path, signs in labels.speed_signs.items():
        records += [
            {"source": str(path), "polygon": polygon} | perturb_meaning(sign, random)
            for sign in signs
            for polygon in perturb_polygons(sign, random)
        ]
    return records, rows


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("clips", ["clips", "meaning"]),
        ("speed-signs/val", ["speeds"]),
        ("motorway-es/val", ["panels", "kinds", "categories", "reading"]),
        ("streets-de/val", ["limits", "kinds", "categories", "reading"]),
    ],
)
def test_metrics_equal_the_reference_scorer(monkeypatch, name, groups):
    monkeypatch.syspath_prepend(get_shared_path("tools"))
    scorers = runpy.run_path(str(get_shared_path("tools/score_signs.py")))["SCORERS"]
    labels = find_sign_labels(directory := get_shared_path("data") / name)
    for seed in range(5):
        records, rows = generate_results(labels, np.random.default_rng(seed))
        scores = score_signs(labels, records, rows)
        assert list(scores) == groups
        for group, metrics in scores.items():
            records_by_stem = defaultdict(list)
            for record in rows if group in ("categories", "reading") else records:
                records_by_stem[Path(record["source"]).stem].append(record)
            assert metrics == pytest.approx(scorers[group](directory, records_by_stem))
            assert 0 < next(iter(metrics.values())) < 1
