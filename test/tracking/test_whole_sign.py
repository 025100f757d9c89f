"""A sign's missed rows, its completeness, its fragments, and the lines that are not read."""

import cv2
import numpy as np
import pytest
from support.reading import find_line
from support.streams import (
    BLACK,
    WHITE,
    get_records,
    paste_panel,
    render_approach,
    render_panel,
    render_road,
    run_stream,
)

from road_text_detector import Config, Pipeline, TextLine
from road_text_detector.geometry import Box
from road_text_detector.observer import FrameObserver
from road_text_detector.recognition.line_reader import LineReading
from road_text_detector.recognition.recogniser import load_built_in_recogniser
from road_text_detector.signs.observations import LineObservation
from road_text_detector.signs.panels.rows import find_missed_rows
from road_text_detector.signs.text_check import is_non_text
from road_text_detector.synthetic.drive import Drive
from road_text_detector.tracking.lines.history import LineHistory, ReadingPolicy
from road_text_detector.tracking.signs.line_selection import select_lines
from road_text_detector.tracking.signs.sign_line import SignLine

ROWS = ["RIGHT LANE", "MUST", "TURN RIGHT"]


def make_polygon(left, top, right, bottom):
    return np.float32([(left, top), (right, top), (right, bottom), (left, bottom)])


@pytest.mark.parametrize("sigma", [0.1, 1.2])
def test_rows_around_the_only_known_line_are_found_and_an_arrow_is_not(sigma):
    panel = render_panel([*ROWS, "→"], WHITE, BLACK)
    image = cv2.resize(panel, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    polygons = [find_line(image[top : top + 17]).polygon + (0, top) for top in (5, 22, 39)]
    outline = make_polygon(0, 0, *image.shape[1::-1])
    blurred = cv2.GaussianBlur(image, (0, 0), sigma)
    rows = find_missed_rows(blurred, outline, [TextLine(polygons[1], 1, axis=0.0)])
    rows.sort(key=lambda row: row.centre[1])
    for row, expected in zip(rows, polygons[::2], strict=True):
        assert Box.enclose_polygon(row.polygon).compute_iou(Box.enclose_polygon(expected)) > 0.55


def test_sign_with_one_detected_line_is_read_whole():
    pipeline, observer = Pipeline(), FrameObserver(Config())
    image = paste_panel(render_road(), render_panel(ROWS), (320, 130), 0.4)
    analysis = observer.detector.analyse(image)
    del analysis.lines[::2]
    observer.detector.analyse = lambda _: analysis
    result = pipeline.process_observation(observer.observe_frame(image), is_still=True)
    assert [line.text for line in result.lines] == ["MUST"]
    assert [(x.text, x.is_complete) for x in result.signs] == [("\n".join(ROWS), True)]


@pytest.mark.parametrize(("row", "expected"), [("Bregenz", True), ("שדה תעופה", False)])
def test_sign_is_complete_only_if_every_line_is_read(row, expected):
    frames = render_approach(render_panel(["Lindau", row]), 12)
    (record,) = get_records(run_stream(frames)[1])
    assert record.text.startswith("Lindau") and record.is_complete is expected


def test_completeness_is_unknown_without_reading():
    image = paste_panel(render_road(), render_panel(["Lindau"]), (320, 130), 0.5)
    (sign,) = Pipeline(Config().updated({"reading.enabled": False})).process_image(image).signs
    assert sign.is_complete is None


def make_line(text, box, reading_count):
    item = LineObservation(TextLine(make_polygon(*box), 1.0), [1, 0, 0], np.zeros(1))
    history = LineHistory(item.line, 720)
    for _ in range(reading_count):
        history.text.add_reading(LineReading({text: 0.99}, 1.0))
    return SignLine(history.add_detection(item, ReadingPolicy(None, False)), 0.0, 0.0)


@pytest.mark.parametrize(
    ("part", "whole", "is_kept"),
    [("HENN", "HENNA ST", False), ("Sea World", "Sea World Dr", False), ("30", "130", True)],
)
def test_fragment_beside_its_line_is_not_reported(part, whole, is_kept):
    fragment, line = make_line(part, (0, 22, 50, 42), 9), make_line(whole, (0, 0, 99, 20), 1)
    assert set(select_lines([fragment, line], [fragment])) == {line, *[fragment] * is_kept}


@pytest.mark.parametrize("visible_fraction", [0.5, 0.7, 0.9, 1.2])
@pytest.mark.parametrize("include_other", [False, True])
def test_plate_at_the_frame_edge_is_not_read(visible_fraction, include_other):
    image, (*_, plate) = Drive(1920, 1080).render_frame(45)
    box = Box.enclose_polygon(plate.polygon)
    image = np.ascontiguousarray(image[:, : int(box.left + visible_fraction * box.width)])
    observation = FrameObserver(
        Config().updated({"signs.include_other": include_other})
    ).observe_frame(image)
    items = [
        x
        for x in observation.lines
        if box.compute_intersection(Box.enclose_polygon(x.line.polygon))
    ]
    assert items and not any(item.crop for item in items)


@pytest.mark.parametrize("seed", range(4))
def test_noisy_edge_of_a_bonnet_is_vetoed_and_text_is_not(seed):
    image = render_road(seed)
    cv2.ellipse(image, ((320, 400), (900, 180), 0), (30, 30, 30), -1)
    paste_panel(image, render_panel(["Bäckerei"], WHITE, BLACK), (320, 130), 0.5)
    noise = np.random.default_rng(seed).normal(0, 2 + 2 * seed, (*image.shape[:2], 1))
    image = (image + noise).clip(0, 255).astype(np.uint8)
    edge, text = (
        TextLine(make_polygon(*box), 0.9, axis=0.0, polarity="dark")
        for box in ((100, 298, 540, 324), (245, 116, 395, 144))
    )
    assert [is_non_text(load_built_in_recogniser(), image, x) for x in (edge, text)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("seed", range(4))
def test_streaks_of_sensor_noise_are_vetoed(seed):
    noise = cv2.blur(np.random.default_rng(seed).normal(30, 8, (360, 640)), (2, 7))
    line = TextLine(make_polygon(40, 300, 600, 320), 0.6, axis=0.0, polarity="dark")
    assert is_non_text(load_built_in_recogniser(), noise.astype(np.uint8)[..., None], line)
