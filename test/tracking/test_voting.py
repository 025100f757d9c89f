from concurrent.futures import Future
from types import SimpleNamespace

import numpy as np
import pytest

from road_text_detector.recognition.crops import LineCrop
from road_text_detector.recognition.line_reader import LineReading
from road_text_detector.tracking.lines.track_text import TrackText
from road_text_detector.tracking.lines.voting import TextVote


def count_votes(*readings):
    """The result for readings of (text, probability, quality)."""
    vote = TextVote()
    for text, probability, quality in readings:
        vote.add_reading(LineReading({text: probability}, quality))
    return vote.result


def test_one_sharp_reading_outweighs_several_blurred_ones():
    assert count_votes(*[("Ovledo", 0.85, 1)] * 2, ("Oviedo", 0.85, 9)).text == "Oviedo"


def test_settled_text_is_replaced_only_by_text_that_settles_too():
    settled = [("40", 0.99, 1)] * 3
    assert count_votes(*settled, *[("10", 0.7, 9)] * 10).text == "40"
    assert count_votes(*settled, *[("60", 0.88, 9)] * 4).text == "60"


def test_empty_and_unsure_readings_never_replace_a_good_one():
    result = count_votes(("Lugo", 0.99, 1), *[("", 1.0, 9), ("x7", 0.1, 9)] * 20)
    assert (result.text, result.score) == ("Lugo", pytest.approx(0.99))


def test_disagreeing_readings_give_no_text():
    assert count_votes(("30", 0.8, 1), ("80", 0.8, 1), ("90", 0.8, 1)).text is None


def test_fragments_support_the_whole_line_but_a_digit_is_no_fragment():
    result = count_votes(*[("Bad Tölz", 0.99, 1), ("Tölz", 0.99, 1.3)] * 3)
    assert result.text == "Bad Tölz" and result.score > 0.95
    assert count_votes(*[("130", 0.99, 1), ("30", 0.99, 1.3)] * 3).text is None
    assert count_votes(*[("130", 0.99, 1), ("30", 0.99, 3)] * 3).text == "30"


@pytest.mark.parametrize(
    ("before", "after"), [("LANE NOT OPEN", "OPEN"), ("130", "30"), ("NO ENTRY", "ENTRY")]
)
@pytest.mark.parametrize(("clearance", "is_changed"), [(0.1, False), (1.7, True)])
def test_shorter_text_is_a_change_only_on_plain_ground(before, after, clearance, is_changed):
    vote = TextVote()
    for text in [before] * 4 + [after] * 2:
        vote.add_reading(LineReading({text: 0.99}, 1.0, clearances=(clearance, 1.7)))
    assert (vote.result.text, vote.change_count) == ((after, 1) if is_changed else (before, 0))


def test_one_contradiction_has_other_leader_and_two_replace_the_text():
    earlier = [("80", 0.99, 1)] * 10
    assert count_votes(*earlier, ("60", 0.99, 1)).text == "80"
    assert count_votes(*earlier, *[("60", 0.99, 1)] * 2)[:2] == ("60", pytest.approx(0.99))


def list_read_frames(get_height, get_angle):
    """Offer 100 crops. `get_angle` gives the angle of each frame's 2D descriptor."""
    read_frames = []

    def submit_crop(crop, may_rotate):
        read_frames.append(frame)
        future = Future()
        future.set_result(LineReading({"Lugo": 0.99}, crop.quality))
        return future

    text, reader = TrackText(), SimpleNamespace(submit_crop=submit_crop)
    for frame in range(100):
        height, angle = get_height(frame), get_angle(frame)
        descriptor = np.array([np.cos(angle), np.sin(angle)])
        text.offer_crop(
            reader,
            LineCrop(np.zeros((32, 9), np.uint8), 1, 4 * height, height, height / 2, [9, 9]),
            descriptor,
            1 / 30,
        )
    return read_frames


def test_settled_text_is_not_read_again_while_it_looks_the_same():
    assert list_read_frames(lambda frame: 16 + frame // 20, lambda _: 0) == [0, 1, 2]


def test_settled_text_is_read_again_when_much_larger_changed_or_drifted():
    assert list_read_frames(lambda frame: 16 if frame < 10 else 24, lambda _: 0) == [0, 1, 2, 10]
    assert list_read_frames(lambda _: 16, lambda frame: frame >= 20) == [0, 1, 2, 20]
    assert list_read_frames(lambda _: 16, lambda frame: frame / 100) == [0, 1, 2, 32, 62, 92]
