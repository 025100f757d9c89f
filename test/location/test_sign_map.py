import numpy as np
import pytest

from road_text_detector import Position, Sign, TextLine
from road_text_detector.location.estimate import Estimate
from road_text_detector.location.sign_map import SignMap


def count_points(texts, std=0.5):
    """Pass signs with `texts` at one position, one after the other."""
    sign_map, polygon = SignMap(), np.zeros((4, 2), np.float32)
    estimate = Estimate(Position("odom", 0, 0, 0, std), None, 0, 1, 0, 0)
    signs = [
        Sign(index, polygon, 1, [TextLine(polygon, 1, text=x) for x in text.splitlines()], [])
        for index, text in enumerate(texts)
    ]
    return len({sign_map.add_sign(sign, estimate, (sign.id, sign.id)).id for sign in signs})


@pytest.mark.parametrize(
    "texts",
    [("30", "130"), ("Exit 1", "Exit 12"), ("1.5 km", "15 km"), ("Ost", "Rostock"),
     ("Exit\n1", "Exit\n12")],
)  # fmt: skip
def test_signs_with_other_texts_stay_apart(texts):
    assert count_points(texts) == 2


@pytest.mark.parametrize(
    "texts",
    [("30", "30\nZONE"), ("Exit", "EXIT 12"), ("Nordhafen", "Nordhaten"), ("1,5 km", "1.5km"),
     ("", "Bonn")],
)  # fmt: skip
def test_partial_or_respelt_reading_is_merged(texts):
    assert count_points(texts) == 1


def test_rough_positions_are_merged_only_by_their_text():
    assert (count_points(["", ""], std=20), count_points(["Bonn", "Bonn"], std=20)) == (2, 1)


@pytest.mark.parametrize(
    ("meanings", "expected_ids"),
    [
        ([("speed_limit", 60), ("speed_limit_end", 60), ("speed_limit", 60)], [0, 1, 0]),
        ([("speed_limit", 60), ("speed_limit", 80)], [0, 1]),
        ([(None, None), ("speed_limit", 60), (None, None), ("speed_limit_end", 60)], [0, 0, 0, 3]),
        ([("speed_limit_end", None), ("speed_limit_end", 60), ("speed_limit_end", 80)], [0, 0, 2]),
    ],
)
def test_signs_with_other_meanings_stay_apart(meanings, expected_ids):
    sign_map, polygon = SignMap(), np.zeros((4, 2), np.float32)
    estimate = Estimate(Position("odom", 0, 0, 0, 0.5, yaw=1), None, 0, 1, 0, 0)
    points = [
        sign_map.add_sign(Sign(i, polygon, 1, [], [], kind=kind, value=value), estimate, (i, i))
        for i, (kind, value) in enumerate(meanings)
    ]
    assert [point.id for point in points] == expected_ids
    assert {point.position.yaw for point in points} == {1}
