import cv2
import numpy as np
import pytest
from support.requirements import get_test_font

from road_text_detector import Sign, SpeedLimit, TextLine
from road_text_detector.config import Roi
from road_text_detector.visualization.labels import render_label
from road_text_detector.visualization.overlay import CYAN, GREEN, GREY, ORANGE, YELLOW, draw_overlay

IMAGE = np.full((240, 400, 3), 90, np.uint8)


def make_box(left, top, width=70, height=16):
    return np.float32([(0, 0), (width, 0), (width, height), (0, height)]) + (left, top)


def test_signs_categories_and_roi_have_their_colours():
    lines = [
        TextLine(make_box(40.5, 40.5 + 60 * row), 0.9, category=category)
        for row, category in enumerate(("sign", "plate", "other"))
    ]
    sign = Sign(1, make_box(20.5, 30.5, 110, 40), 0.9, lines[:1], [])
    overlay = draw_overlay(IMAGE, lines, signs=[sign], roi=Roi(bottom=0.9))
    for row, colour in {30: YELLOW, 40: GREEN, 100: ORANGE, 160: GREY, 215: CYAN}.items():
        assert overlay[row, 80].tolist() == pytest.approx(colour, abs=30)
    assert (IMAGE == 90).all()


@pytest.mark.parametrize("seed", range(5))
def test_labels_cover_no_text(seed):
    cells = np.random.default_rng(seed).choice(50, 20, replace=False)
    corners = [(2 + 80 * (cell % 5), 2 + 24 * (cell // 5)) for cell in cells]
    lines = [TextLine(make_box(*corner), 0.9, i, "Ávila") for i, corner in enumerate(corners)]
    overlay = draw_overlay(IMAGE, lines, "30 Hz")
    assert (overlay == 30).any()  # the background of a label
    for left, top in corners:
        assert (overlay[top + 3 : top + 13, left + 3 : left + 67] == 90).all()


def has_label(overlay, text, height):
    label = np.maximum(render_label(text, height), 30)
    error = cv2.matchTemplate(overlay[..., 0], label, cv2.TM_SQDIFF_NORMED).min()
    return error < 1e-3


def test_meaning_and_current_limit_are_drawn():
    sign = Sign(1, make_box(150, 120, 40, 40), 0.9, [], [], kind="speed_limit_end", value=60)
    overlay = draw_overlay(IMAGE, [], signs=[sign], speed_limit=SpeedLimit(60, "mph", 2))
    assert has_label(overlay, "sign 1: end of speed limit 60", 13)
    assert has_label(overlay, "Current limit 60 mph", 28)
    assert (draw_overlay(IMAGE, []) == IMAGE).all()


def test_accented_letters_are_drawn():
    get_test_font()
    masks = [render_label(text, 20) for text in ("Lodz", "Łódź", "Łòdż", "??d?")]
    assert len({mask.tobytes() for mask in masks}) == 4
    assert masks[1].shape[1] == pytest.approx(masks[0].shape[1], abs=3)
