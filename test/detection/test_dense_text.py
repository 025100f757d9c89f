"""Pages of small print: every line is found, with work in proportion to the text."""

import numpy as np
import pytest
from support.scenes import compute_f_score, get_polygons, render_text_page, serialize_lines

from road_text_detector import Config, Detector, Pipeline
from road_text_detector.detection.grouping.lines import LINE
from road_text_detector.detection.nms import (
    NO_LINE,
    estimate_overlap,
    find_covering_lines,
    suppress_non_maxima,
)
from road_text_detector.detection.verification import learned


@pytest.mark.parametrize("layout", [{}, {"pitch": 14}, {"word_length": 4}], ids=str)
def test_every_line_of_a_page_is_found_with_any_thread_count(detector, layout):
    image, boxes = render_text_page(**layout)
    lines = detector.detect(image)
    assert compute_f_score(boxes, get_polygons(lines)) > 0.98
    threaded = Detector(Config().updated({"runtime.threads": 3})).detect(image)
    assert serialize_lines(threaded) == serialize_lines(lines)


def test_row_is_traced_once_and_not_from_each_of_its_words(detector, monkeypatch):
    refine_proposals, line_counts = learned.refine_proposals, []

    def count_lines(*arguments):
        lines = refine_proposals(*arguments)
        line_counts.append(len(lines.rows))
        return lines

    monkeypatch.setattr(learned, "refine_proposals", count_lines)
    image, boxes = render_text_page(pitch=14)
    detector.detect(image)
    assert len(boxes) <= sum(line_counts) < 2 * len(boxes)


def test_cells_of_a_moving_timetable_keep_their_tracks():
    image, boxes = render_text_page((700, 400), word_length=4)
    pipeline, tracks = Pipeline(), []
    for shift in range(8):
        lines = pipeline.process_frame(np.roll(image, 2 * shift, axis=1)).lines
        tracks.append({line.track for line in lines})
    assert len(tracks[0] & tracks[-1]) > 0.97 * len(boxes)


def generate_lines(random):
    rows = np.zeros(random.choice([0, 1, 5, 40]), LINE)
    for name in ("x", "y"):
        rows[name] = random.uniform(-20, random.choice([-20, 50, 900]), len(rows))
    rows["height"] = 2 ** random.uniform(2, 7, len(rows))
    rows["length"] = rows["height"] * 2 ** random.uniform(-1, 4, len(rows))
    rows["angle"], rows["bend"] = random.normal(0, [[1], [2]], (2, len(rows)))
    rows["score"] = random.random(len(rows))
    return rows.view(np.recarray)


@pytest.mark.parametrize("seed", range(25))
def test_grid_gives_the_result_of_comparing_all_pairs(seed):
    random = np.random.default_rng(seed)
    rows, covers = generate_lines(random), generate_lines(random)[:20]
    measure_overlap = estimate_overlap.py_func
    expected = [
        next((j for j, x in enumerate(covers) if measure_overlap(row, x) > 0.51), NO_LINE)
        for row in rows
    ]
    assert find_covering_lines(np.asarray(rows), np.asarray(covers), 0.51).tolist() == expected
    kept = []
    for i in np.argsort(-covers.score):
        pairs = (sorted(covers[[i, k]], key=lambda x: x.length * x.height) for k in kept)
        kept += [i] * all(measure_overlap(*pair) <= 0.51 for pair in pairs)
    assert suppress_non_maxima(np.asarray(covers), covers.score, 0.51).tolist() == kept
