"""One physical sign is one record."""

import cv2
import numpy as np
import pytest
from support.streams import (
    BLACK,
    SIZE,
    WHITE,
    get_records,
    paste_panel,
    render_approach,
    render_panel,
    render_road,
    run_stream,
)

from road_text_detector import Config


def get_spans(events):
    return [(sign.first_frame, sign.last_frame, len(sign.lines)) for sign in get_records(events)]


@pytest.fixture(scope="module")
def panel():
    return render_panel(["Lindau", "Bregenz"])


@pytest.mark.parametrize("hidden", [range(10, 26), range(0, 40, 2)], ids=["occlusion", "flicker"])
@pytest.mark.parametrize(("interval", "max_delay"), [(1, 0), (6, 4)])
def test_undetected_frames_do_not_split_a_sign(panel, hidden, interval, max_delay):
    """At 15 Hz a stream has three parts, so the sign's part meets a visible frame by frame 5."""
    frames = render_approach(panel, 40)
    for index in hidden:
        frames[index] = render_road(0, 2 * index)
    _, events = run_stream(frames, Config().updated({"search.interval": interval}))
    ((first, last, line_count),) = get_spans(events)
    assert (last, line_count) == (39, 2) and 0 <= first - (0 in hidden) <= max_delay * (0 in hidden)
    assert [event.kind for _, event in events] == ["confirmed", "ended"]


def test_lines_that_are_never_detected_together_form_one_sign():
    upper, lower = (render_panel(rows, width=380) for rows in (["Lindau", ""], ["", "Bregenz"]))
    frames = render_approach(upper)[:15] + render_approach(lower)[15:]
    (sign,) = get_records(run_stream(frames)[1])
    (_, upper_y), (_, lower_y) = (line.centre for line in sign.lines)
    assert lower_y - upper_y == pytest.approx(85 / 2, abs=8)


def test_line_that_splits_as_it_nears_is_not_repeated():
    joined, split = (render_panel([f"Bad{gap}Tölz"], width=420) for gap in (" ", "     "))
    frames = render_approach(joined)[:15] + render_approach(split)[15:]
    results, events = run_stream(frames)
    assert (len(results[14].lines), len(results[-1].lines)) == (1, 2)
    assert get_spans(events) == [(0, 29, 2)]


def test_equal_signs_on_both_sides_and_in_succession_are_separate(panel):
    left, right = (render_approach(panel, 12, side=side) for side in (-1, 1))
    for frame, other in zip(left, right, strict=True):
        frame[:, 320:] = other[:, 320:]
    assert sorted(get_spans(run_stream(left + left)[1])) == [(0, 11, 2)] * 2 + [(12, 23, 2)] * 2


@pytest.mark.parametrize("rate", [2, 5])
def test_low_frame_rate_keeps_every_id(rate):
    results, events = run_stream(
        render_approach(render_panel(["Lindau", "Isny", "Wangen"]), 4), rate=rate
    )
    assert [[line.track for line in result.lines] for result in results] == [[1, 2, 3]] * 4
    assert get_spans(events) == [(0, 3, 3)]


@pytest.mark.parametrize(
    ("tenths", "expected"),
    [
        ([*range(5), 6, 5, *range(7, 16)], [(0, 15, 2)]),
        ([1, 0, *range(2, 16)], [(0, 15, 2)]),
        ([*range(8), *range(100, 108)], [(0, 7, 2), (8, 15, 2)]),
        ([*range(8), *range(8)], [(0, 7, 2), (8, 15, 2)]),
    ],
    ids=["swapped", "first two swapped", "gap", "rewind"],
)
def test_only_a_gap_or_a_rewind_in_the_stamps_ends_a_sign(panel, tenths, expected):
    _, events = run_stream(render_approach(panel, 16), stamps=[n * 10**8 for n in tenths])
    assert get_spans(events) == expected


def test_scene_cut_ends_a_sign_at_the_same_position(panel):
    second_scene = cv2.flip(render_road(seed=5), 0)
    frames = [render_road() if index < 8 else second_scene.copy() for index in range(16)]
    results, events = run_stream([paste_panel(frame, panel, (450, 150), 0.3) for frame in frames])
    assert get_spans(events) == [(0, 7, 2), (8, 15, 2)]
    assert [line.track for line in results[8].lines] == [3, 4]


@pytest.mark.parametrize(("scroll", "category"), [(12, "other"), (0, "sign")])
def test_fixed_text_is_a_caption_only_while_the_scene_moves(panel, scroll, category):
    frames = [paste_panel(render_road(0, scroll * i), panel, (450, 120), 0.35) for i in range(20)]
    results, events = run_stream(frames)
    assert [line.category for line in results[-1].lines] == [category] * 2
    assert len(events) == (2 if category == "sign" else 0)


def test_traffic_that_passes_a_stopped_camera_leaves_a_sign(panel):
    frames = [paste_panel(render_road(), panel, (450, 100), 0.35) for _ in range(20)]
    for index, frame in enumerate(frames):
        cv2.rectangle(frame, (25 * index, 200), (25 * index + 160, 300), (40, 40, 170), -1)
    assert get_spans(run_stream(frames)[1]) == [(0, 19, 2)]


def test_burnt_in_clock_is_no_sign(panel):
    frames = render_approach(panel)
    for index, frame in enumerate(frames):
        clock = render_panel([f"2027/01/05 08:30:{index // 5:02} 74 KM/H"], BLACK, WHITE)
        paste_panel(frame, clock, (170, 340), 0.28)
    results, events = run_stream(frames)
    assert {line.category for line in results[-1].lines if line.centre[1] > 320} == {"other"}
    assert get_spans(events) == [(0, 29, 2)] and len(events) == 2


def test_two_signs_that_prove_to_be_one_give_one_record(panel):
    apart = panel.copy()
    apart[100:120] = (220, 195, 170)  # as if the two lines were on separate panels
    apart[120:] = 255 - apart[120:]
    frames = render_approach(apart)[:12] + render_approach(panel)[12:]
    _, events = run_stream(frames, Config().updated({"reading.enabled": False}))
    assert [event.kind for _, event in events] == ["confirmed"] * 2 + ["ended"] * 2
    withdrawn = events[2][1]
    assert (withdrawn.is_withdrawn, withdrawn.sign.lines, withdrawn.sign.score) == (True, [], 0)
    assert get_spans(events) == [(0, 29, 2)]


def test_repeated_frames_are_no_scene_cuts(panel):
    """Half of the scene changes completely whenever the image changes."""
    frames = render_approach(panel, 12)
    frames = [
        cv2.addWeighted(frame, 1, render_texture(i), 1, -60) for i, frame in enumerate(frames)
    ]
    assert get_spans(
        run_stream(frames[:1] + [x for x in frames[1:] for _ in range(4)], rate=30)[1]
    ) == [(0, 44, 2)]


def render_texture(seed):
    """Blotches on the left half of the frame."""
    levels = np.random.default_rng(seed).integers(0, 120, (9, 16, 1), np.uint8).repeat(3, axis=2)
    levels[:, 9:] = 60
    return cv2.resize(levels, SIZE)


@pytest.mark.parametrize("view_count", [1, 2])
@pytest.mark.parametrize("has_stamps", [False, True])
def test_sign_in_very_few_photos_of_a_sequence_is_reported(panel, view_count, has_stamps):
    frames = [render_road(0, 40 * index) for index in range(6)]
    for index in range(3, 3 + view_count):
        paste_panel(frames[index], panel, (300 + 30 * index, 150 - 5 * index), 0.1 * index + 0.1)
    config, stamps = Config().updated({"search.interval": 1}), None if has_stamps else [None] * 6
    (record,) = get_records(run_stream(frames, config, 2, stamps)[1])
    assert record.text == "Lindau\nBregenz"
