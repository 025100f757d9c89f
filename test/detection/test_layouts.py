"""Text that is not a plain row of connected letters on a larger background."""

import cv2
import pytest
from support.layouts import (
    BLUE,
    WHITE,
    compute_coverage,
    render_column_mask,
    render_font_mask,
    render_led_scene,
    render_panel_scene,
    render_tight_crop,
)
from support.requirements import get_shared_path
from support.scenes import compute_f_score, get_polygons

from road_text_detector import Pipeline

LED_ROWS = ["QUEUE AHEAD", "SLOW DOWN"]


def score_scene(detector, image, boxes):
    return compute_f_score(boxes, get_polygons(detector.detect(image)))


def measure_coverage(detector, mask):
    image, (box,) = render_panel_scene([mask])
    return compute_coverage(mask, box, get_polygons(detector.detect(image)))


@pytest.mark.parametrize("fill", [0.6, 0.9])
@pytest.mark.parametrize("pitch", [2, 3, 4, 5, 6, 8, 10, 12, 16, 24])
def test_led_rows_give_one_detection_each(detector, pitch, fill):
    assert score_scene(detector, *render_led_scene(LED_ROWS, pitch, fill)) == 1


@pytest.mark.parametrize("pitch", [3, 4, 8, 12])
def test_led_rows_are_read(pitch):
    pipeline = Pipeline()
    (sign,) = pipeline.process_image(render_led_scene(LED_ROWS, pitch, 0.6)[0]).signs
    assert [line.text for line in sign.lines] == LED_ROWS


@pytest.mark.parametrize("size", [24, 40, 90])
@pytest.mark.parametrize("character", "0123456789ABP")
def test_single_character_is_detected(detector, character, size):
    assert score_scene(detector, *render_panel_scene([render_font_mask(character, size)])) == 1


@pytest.mark.parametrize("colours", [(WHITE, BLUE), ((20,) * 3, (235,) * 3)])
@pytest.mark.parametrize("margin", [0, 2])
@pytest.mark.parametrize("size", [18, 24, 48, 120])
@pytest.mark.parametrize("text", ["AIRPORT", "Exit 24"])
def test_line_that_fills_the_image_is_detected(detector, text, size, margin, colours):
    assert score_scene(detector, *render_tight_crop(text, size, margin, *colours)) == 1


@pytest.mark.parametrize("size", [16, 34, 60])
@pytest.mark.parametrize("text", ["HOTEL", "PARKING"])
def test_letters_in_a_column_are_covered(detector, text, size):
    assert measure_coverage(detector, render_column_mask(text, size)) > 0.9


@pytest.mark.parametrize("spacing", [10, 20, 48, 68])
def test_widely_spaced_letters_are_covered(detector, spacing):
    assert measure_coverage(detector, render_font_mask("CENTRUM", 34, spacing)) > 0.9


@pytest.mark.parametrize("size", [16, 24, 40, 70])
def test_arabic_and_hebrew_lines_give_one_detection_each(detector, size):
    masks = [render_font_mask(text, size) for text in ("شارع الملك فهد", "תל אביב")]
    assert score_scene(detector, *render_panel_scene(masks)) == 1


@pytest.mark.parametrize(
    ("case", "line_count"),
    [("led-sign", 2), ("single-characters", 10), ("tight-crop", 1), ("arabic-sign", 2)],
)
def test_line_count_of_reference_case(detector, case, line_count):
    (path,) = get_shared_path(f"cases/{case}").iterdir()
    assert len(detector.detect(cv2.imread(str(path)))) == line_count
