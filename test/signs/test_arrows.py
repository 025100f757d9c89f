from random import Random

import cv2
import numpy as np
import pytest
from support.sign_scenes import BLACK, BLUE, RED, WHITE, YELLOW, SignScene, create_box

from road_text_detector.enumerations import DIRECTIONS
from road_text_detector.results import TextLine
from road_text_detector.signs.panels.finder import PanelFinder
from road_text_detector.synthetic.arrows import render_distractor
from road_text_detector.synthetic.camera import adjust_tone

# The right half of each arrow, pointing up. The training renderer does not use these outlines.
HALF_OUTLINES = {
    "solid": [(0, -30), (17, -4), (6, -4), (6, 30)],
    "chevron": [(0, -30), (20, -10), (20, 2), (5, -13), (5, 30)],
    "stub": [(0, -18), (24, 6), (6, 3), (6, 18)],
    "long": [(0, -50), (11, -28), (4, -28), (4, 50)],
}


@pytest.fixture(scope="module")
def finder():
    return PanelFinder()


def create_scene(colour=BLUE, text_colour=WHITE):
    scene = SignScene()
    scene.draw_panel(280, 200, 620, 440, colour, text_colour)
    scene.draw_text("Nordhafen", 450, 245, text_colour)
    return scene


def draw_arrow(scene, direction, x=450, y=350, style="solid", colour=WHITE, scale=1):
    half = [complex(*point) for point in HALF_OUTLINES[style]]
    points = np.array(half + [-point.conjugate() for point in half[:0:-1]])
    points = scale * points * np.exp(1j * np.pi / 4 * DIRECTIONS.index(direction)) + complex(x, y)
    scene.draw_polygon(np.c_[points.real, points.imag], colour)


def find_arrows(finder, scene):
    (panel,) = finder.find_panels(scene.capture_image(), scene.lines)
    assert panel.is_outlined
    return sorted({arrow.direction for arrow in panel.arrows}, key=DIRECTIONS.index)


@pytest.mark.parametrize("style", HALF_OUTLINES)
@pytest.mark.parametrize("colour, text_colour", [(BLUE, WHITE), (YELLOW, BLACK)])
def test_each_direction_is_found_in_each_style(finder, style, colour, text_colour):
    for direction in DIRECTIONS:
        scene = create_scene(colour, text_colour)
        draw_arrow(scene, direction, style=style, colour=text_colour)
        assert find_arrows(finder, scene) == [direction]


@pytest.mark.parametrize("is_forked, expected", [(False, ["right"]), (True, ["up", "right"])])
def test_a_curved_arrow_points_where_its_heads_do(finder, is_forked, expected):
    scene = create_scene()
    cv2.ellipse(scene.image, (455, 375), (25, 25), 0, 180, 270, WHITE, 11)
    cv2.line(scene.image, (430, 375), (430, 410), WHITE, 11)
    draw_arrow(scene, "right", 480, 350)
    if is_forked:
        cv2.line(scene.image, (430, 340), (430, 375), WHITE, 11)
        draw_arrow(scene, "up", 430, 320)
    assert find_arrows(finder, scene) == expected


def test_each_direction_is_listed_once_in_fog(finder):
    scene = create_scene()
    for direction, x in (("down", 340), ("down", 450), ("up_right", 560)):
        draw_arrow(scene, direction, x)
    scene.image = adjust_tone(scene.image, 0.25, 150)
    assert find_arrows(finder, scene) == ["up_right", "down"]


def test_directions_are_relative_to_a_tilted_panel(finder):
    scene = create_scene()
    draw_arrow(scene, "up")
    scene.rotate(-26)
    assert find_arrows(finder, scene) == ["up"]


def test_an_arrow_inside_the_end_of_a_line_box_is_found(finder):
    scene = create_scene()
    draw_arrow(scene, "left", 345, 245, scale=0.55)
    scene.lines = [TextLine(create_box(327, 233, 535, 257), 1)]
    assert find_arrows(finder, scene) == ["left"]


def test_undetected_letters_are_not_arrows(finder):
    for text in [*"ATVYKLtfkry147<>+", "Tal 71", "AVILA"]:
        scene = create_scene()
        scene.draw_text(text, 450, 350, size=44, is_detected=False)
        assert find_arrows(finder, scene) == [], text


def test_pictograms_are_rarely_arrows(finder):
    random, false_count = Random(123), 0
    for _ in range(60):
        scene = create_scene()
        scene.draw_mask(
            cv2.resize(render_distractor(random), None, fx=0.5, fy=0.5), 450, 350, WHITE
        )
        false_count += bool(find_arrows(finder, scene))
    assert false_count <= 1


def test_an_arrow_inside_a_prohibition_ring_is_no_direction(finder):
    scene = create_scene(WHITE, BLACK)
    cv2.circle(scene.image, (450, 350), 48, RED, 9)
    draw_arrow(scene, "left", colour=BLACK)
    assert find_arrows(finder, scene) == []


@pytest.mark.parametrize(("side", "expected"), [(-1, ["left"]), (1, ["right"])])
@pytest.mark.parametrize("degrees", [0, 8])
def test_point_of_a_finger_post_is_an_arrow(finder, side, expected, degrees):
    scene = SignScene()
    corners = np.array([(-150, -32), (130, -32), (165, 0), (130, 32), (-150, 32)])
    scene.draw_polygon(corners * (side, 1) + (450, 350), BLUE)
    scene.draw_text("Harbour Road", 450 - 10 * side, 350)
    scene.rotate(degrees)
    assert find_arrows(finder, scene) == expected
