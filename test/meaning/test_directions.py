"""Roles, columns and arrows, from a sign's layout."""

import numpy as np
import pytest

from road_text_detector import Sign, TextLine
from road_text_detector.enumerations import KINDS
from road_text_detector.geometry import Box
from road_text_detector.meaning.interpretation import interpret_sign
from road_text_detector.tracking.clock import FrameInfo
from road_text_detector.tracking.signs.snapshots import (
    ArrowSnapshot,
    LineSnapshot,
    SignLayout,
    SignSnapshot,
)

PANEL = Box(0, 0, 600, 300)


def interpret_layout(rows, arrows, role_probabilities=(0.2,) * 5):
    """`rows` are texts with the left and the top of their boxes, in reading order."""
    boxes = [Box(x, y, x + 16 * len(text), y + 26) for text, x, y in rows]
    lines = [TextLine(np.zeros((4, 2)), 1, text=text) for text, _, _ in rows]
    sign = Sign(1, np.zeros((4, 2)), 1, lines, [direction for direction, *_ in arrows])
    layout = SignLayout(PANEL, boxes, [ArrowSnapshot(x, Box(*box), PANEL) for x, *box in arrows])
    roles = [np.array(role_probabilities)] * len(rows)
    kinds, detected = (
        np.eye(len(KINDS))[KINDS.index("direction")],
        [LineSnapshot("sign", 1, None, ())],
    )
    snapshot = SignSnapshot(sign, None, None, PANEL, detected, layout, kinds, roles, [])
    return interpret_sign(snapshot, "unknown")


def test_gantry_is_ordered_by_column_with_an_arrow_for_each():
    rows = [
        ("26", 540, 5),
        ("Emmen", 80, 60),
        ("Assen", 400, 60),
        ("A37", 90, 110),
        ("300m", 250, 250),
    ]
    sign = interpret_layout(rows, [("up", 100, 160, 130, 220), ("up_right", 420, 160, 470, 220)])
    assert [(line.text, line.role, line.arrow) for line in sign.lines] == [
        ("Emmen", "destination", "up"),
        ("A37", "route", "up"),
        ("26", "exit", None),
        ("Assen", "destination", "up_right"),
        ("300m", "distance", None),
    ]
    assert (sign.exit, sign.distance_m) == ("26", 300)


def test_each_row_has_its_own_arrow():
    rows = [("Mercedes", 100, 60), ("Winston", 140, 110)]
    sign = interpret_layout(rows, [("right", 260, 60, 300, 86), ("left", 90, 110, 130, 136)])
    assert [line.arrow for line in sign.lines] == ["right", "left"]


def test_each_branch_of_a_junction_diagram_points_at_its_destination():
    rows = [("Dover", 260, 20), ("Hythe", 60, 140), ("Deal", 440, 140)]
    sign = interpret_layout(rows, [(x, 200, 60, 400, 280) for x in ("up", "right", "left")])
    assert {x.text: x.arrow for x in sign.lines} == {
        "Dover": "up",
        "Hythe": "left",
        "Deal": "right",
    }


def test_distances_of_destinations_are_not_the_signs():
    sign = interpret_layout(
        [("Bonn", 50, 60), ("24", 400, 60), ("Köln", 50, 110), ("51 km", 400, 110)], []
    )
    assert [line.role for line in sign.lines] == ["destination", "distance"] * 2
    assert (sign.exit, sign.distance_m) == (None, None)


@pytest.mark.parametrize(
    ("text", "expected"), [("½ MILE", 805), ("1,5 km", 1500), ("1.000 m", 1000), ("200 yds", 183)]
)
def test_exit_and_distance_in_other_units(text, expected):
    sign = interpret_layout([("EXIT 21B", 300, 5), ("Tecolote Rd", 80, 60), (text, 100, 120)], [])
    assert (sign.exit, sign.distance_m) == ("21B", expected)


@pytest.mark.parametrize(
    ("text", "probabilities", "expected"),
    [
        ("", (0.1, 0.9, 0, 0, 0), "route"),
        ("", (0.5, 0.5, 0, 0, 0), None),
        ("Toledo", (0.1, 0.9, 0, 0, 0), "destination"),
        ("N-VI", (1, 0, 0, 0, 0), "route"),
        ("Herne 8 km", (0, 0, 0, 1, 0), "destination"),
        ("Ausfahrt", (1, 0, 0, 0, 0), "exit"),
    ],
)
def test_role_comes_from_the_text_or_else_from_a_clear_appearance(text, probabilities, expected):
    sign = interpret_layout([(text, 50, 60)], [], probabilities)
    assert (sign.lines[0].role, sign.exit) == (expected, None)


@pytest.mark.parametrize(
    ("seconds", "interval_s", "expected"),
    [(0, 1 / 30, None), (0.2, 1 / 30, "speed_limit_end"), (0, 0, "speed_limit_end")],
    ids=["one frame", "several frames", "still"],
)
def test_end_of_a_limit_needs_more_than_one_frame_of_a_video(seconds, interval_s, expected):
    first, last = (FrameInfo(0, None, x, interval_s, (640, 360)) for x in (0, seconds))
    kinds, detected = np.eye(len(KINDS))[1], [LineSnapshot("sign", 1, None, ())]
    sign, layout = Sign(1, np.zeros((4, 2)), 1, [], []), SignLayout(PANEL, [], [])
    snapshot = SignSnapshot(sign, first, last, PANEL, detected, layout, kinds, [], [])
    assert interpret_sign(snapshot, "unknown").kind == expected
