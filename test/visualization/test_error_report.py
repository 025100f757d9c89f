"""The page of `road-text evaluate --report`."""

from pathlib import Path

import numpy as np
import pytest
from support.catalogues import MARKUP

from road_text_detector.evaluation.matching import DetectionMetrics, match_detections
from road_text_detector.evaluation.report import Report
from road_text_detector.io.labels import Label, LabelledImage
from road_text_detector.io.labels.polygons import make_box

LABELLED, WRONG = make_box(20, 20, 120, 50), make_box(200, 100, 300, 150)


def test_report_ranks_whole_frames_and_marks_the_wrong_box(page, tmp_path):
    report, labels = Report(), [Label(LABELLED, MARKUP)]
    for name, polygons in {"none": [LABELLED], "one": [LABELLED, WRONG], "two": [WRONG]}.items():
        scores = match_detections(labels, polygons)
        image = np.zeros((200, 400, 1), np.uint8)
        report.add_frame(LabelledImage(Path(name), labels), image, polygons, scores, None)
    (tmp_path / "report.html").write_text(report.render_html(MARKUP, DetectionMetrics()), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("h2").all_inner_texts() == ["2 errors two", "1 error one"]
    assert page.locator("figcaption").all_inner_texts() == [
        f"1. Missed at: detector “{MARKUP}”", "2. False positive", "1. False positive"
    ]  # fmt: skip
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        frame, box = (
            page.locator(f"section:last-of-type .frame {x}").bounding_box()
            for x in ("image", "polygon.false")
        )
        assert frame["x"] >= 0 and frame["x"] + frame["width"] <= width
        assert frame["width"] == pytest.approx(2 * frame["height"], abs=1)
        centre = [
            (box[a] + box[b] / 2 - frame[a]) / frame[b]
            for a, b in (("x", "width"), ("y", "height"))
        ]
        assert centre == pytest.approx([250 / 400, 125 / 200], abs=0.01)
    page.select_option("select", "detector")
    assert page.locator("figure:visible").count() == page.locator("section:visible").count() == 1
