import cv2
import numpy as np
import pytest
from support.streams import (
    AMBER,
    BLACK,
    get_records,
    paste_panel,
    render_approach,
    render_panel,
    render_road,
    run_stream,
)

from road_text_detector import Config, Detector, InputError, Pipeline
from road_text_detector.synthetic.drive import FRAME_RATE, Drive


def get_texts(lines):
    return [line.text for line in lines]


def test_lines_are_the_detectors_with_a_category_and_no_text():
    frames = render_approach(render_panel(["Lindau", "Bregenz"]), 8)
    results, _ = run_stream(
        frames, Config().updated({"search.interval": 1, "reading.enabled": False})
    )
    for frame, result in zip(frames, results, strict=True):
        expected = [line.polygon.tolist() for line in Detector().detect(frame)]
        assert [line.polygon.tolist() for line in result.lines] == expected
    last = [(x.track, x.category, x.sign, x.text) for x in results[-1].lines]
    assert last == [(1, "sign", 1, None), (2, "sign", 1, None)]


def test_sign_is_confirmed_once_with_its_text_and_ends_in_its_best_view():
    results, events = run_stream(render_approach(render_panel(["Lindau", "Bregenz 12"])))
    assert [(e.kind, e.sign.text) for _, e in events] == [
        ("confirmed", "Lindau\nBregenz 12"),
        ("ended", "Lindau\nBregenz 12"),
    ]
    (confirmed_index, _), (record,) = events[0], get_records(events)
    assert confirmed_index <= 8
    assert [len(r.signs) for r in results] == [0] * confirmed_index + [1] * (30 - confirmed_index)
    assert (record.first_frame, record.last_frame, record.last_stamp_ns) == (
        0,
        29,
        29 * 10**9 // 15,
    )
    assert record.frame >= 26
    best_lines = results[record.frame].lines
    assert [x.polygon.tolist() for x in record.lines] == [x.polygon.tolist() for x in best_lines]


def test_every_sign_of_the_demo_drive_is_one_record():
    frames = [image for image, _ in map(Drive(960, 540).render_frame, range(0, 160, 3))]
    results, events = run_stream(frames, rate=FRAME_RATE // 3)
    assert {"plate"} <= {line.category for line in results[0].lines}
    assert not any("4821" in (line.text or "") for result in results for line in result.lines)
    assert {sign.text[:4]: sign.arrows for sign in get_records(events) if sign.arrows} == {
        "A-52": ["down"],
        "M-40": ["up_right"],
        "Bonn": ["right"],
    }
    # The road is periodic, so the last frames show its first signs again.
    assert sorted(sign.text for sign in get_records(events) if sign.first_frame < 36) == [
        "100",
        "80",
        "A-52\nOurense\nXinzo de Limia",
        "Bonn 24\nSiegburg\nHennef 12",
        "Exit 17\nHarbour Road",
        "M-40\nAeropuerto\n500 m",
    ]


@pytest.mark.parametrize(
    ("before", "after", "width"),
    [
        ("LANE CLOSED", "ROAD CLEAR", 560),
        ("80", "60", 150),
        ("LANE NOT OPEN", "OPEN", 640),
        ("NO ENTRY", "ENTRY", 440),
        ("130", "30", 200),
        ("30", "130", 200),
    ],
)
def test_changed_text_is_read_at_once_and_announced(before, after, width):
    panels = [render_panel([text], BLACK, AMBER, width) for text in (before, after)]
    frames = [paste_panel(render_road(), panels[i >= 10], (320, 130), 0.5) for i in range(20)]
    results, events = run_stream(frames, rate=10)
    assert [get_texts(result.lines) for result in results] == [[before]] * 10 + [[after]] * 10
    assert [(e.kind, e.sign.id, e.sign.text) for _, e in events] == [
        ("confirmed", 1, before),
        ("updated", 1, after),
        ("ended", 1, after),
    ]
    assert get_records(events)[0].frame >= 10


@pytest.mark.parametrize(
    ("before", "after"), [("LANE CLOSED", "ROAD CLEAR"), ("Exit in 300 m", "Exit in 800 m")]
)
def test_changed_text_of_a_followed_line_is_read_within_a_second(before, after):
    panels = [render_panel([text], width=660) for text in (before, after)]
    frames = [paste_panel(render_road(), panels[i >= 10], (320, 130), 0.5) for i in range(30)]
    _, events = run_stream(frames, rate=15)
    assert [event.sign.text for _, event in events] == [before, after, after]
    assert events[1][0] <= 10 + 16


@pytest.mark.parametrize("after", [["ROAD CLEAR", ""], ["ICE", ""], ["", "SLOW"]])
def test_message_with_another_layout_leaves_no_stale_line(after):
    panels = [render_panel(rows, width=620) for rows in (["LANE CLOSED", "QUEUE AHEAD"], after)]
    frames = [paste_panel(render_road(), panels[i >= 8], (320, 130), 0.5) for i in range(16)]
    _, events = run_stream(frames)
    assert [(event.kind, event.sign.text) for _, event in events] == [
        ("confirmed", "LANE CLOSED\nQUEUE AHEAD"),
        ("updated", "".join(after)),
        ("ended", "".join(after)),
    ]


@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_rotated_sign_is_read_in_reading_order(quarter_turns):
    image = paste_panel(render_road(), render_panel(["Lindau", "Exit 24"]), (320, 130), 0.6)
    result = Pipeline().process_image(np.rot90(image, quarter_turns))
    assert [sign.text for sign in result.signs] == ["Lindau\nExit 24"]
    assert [event.kind for event in result.events] == ["confirmed", "ended"]
    assert {line.track for line in result.lines} == {None}


def test_ids_stay_unique_across_streams_and_a_failed_reconfiguration_changes_nothing():
    pipeline, frames = Pipeline(), render_approach(render_panel(["Lindau"]), 8)
    first = [pipeline.process_frame(frame) for frame in frames][-1]
    with pytest.raises(InputError, match="missing.npz"):
        pipeline.reconfigure(Config().updated({"model.path": "missing.npz"}))
    pipeline.reconfigure(Config().updated({"verifier.threshold": 0.3}))
    assert pipeline.process_frame(frames[-1]).signs[0].id == first.signs[0].id == 1
    assert [event.kind for event in pipeline.end_stream()] == ["ended"]
    second = [pipeline.process_frame(frame) for frame in frames][-1]
    assert (second.signs[0].id, second.signs[0].first_frame, second.lines[0].track) == (2, 0, 2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_reading", [False, True])
def test_events_are_consistent_on_random_streams(seed, is_reading):
    """Signs appear, jump, vanish and overlap, in frames of any format, with disordered stamps."""
    random = np.random.default_rng(seed)
    panels = [render_panel(rows) for rows in (["Lindau"], ["A 96", "Wangen"], ["Exit 3", "Isny"])]
    centres, frames = random.uniform((0, 0), (640, 250), (3, 2)), []
    for _ in range(60):
        centres += random.normal(0, random.choice([1, 3, 40], p=[0.6, 0.35, 0.05]), (3, 2))
        image = render_road(seed)
        for panel, centre in zip(panels, centres, strict=True):
            if random.random() < 0.85:
                paste_panel(image, panel, centre, 0.35)
        code = random.choice([cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA, cv2.COLOR_BGR2RGB])
        frames.append(cv2.cvtColor(image, code) if random.random() < 0.1 else image)
    config = Config().updated({"reading.enabled": is_reading})
    steps = random.choice(
        [0, 1, 1, 1, 1, 1, 2, -1, 80], 60, p=[0.05] + [0.17] * 5 + [0.05, 0.03, 0.02]
    )
    results, events = run_stream(frames, config, stamps=(steps.cumsum() * 10**8).tolist())
    kinds = {}
    for _, event in events:
        kinds.setdefault(event.sign.id, []).append(event.kind)
    assert kinds
    for first, *updates, last in kinds.values():
        assert (first, last) == ("confirmed", "ended") and set(updates) <= {"updated"}
        assert is_reading or not updates
    announced = {}
    for result in results:
        announced |= {event.sign.id: (event.sign.text, event.sign.kind) for event in result.events}
        assert all(announced[sign.id] == (sign.text, sign.kind) for sign in result.signs)
        assert {line.sign for line in result.lines} - {None} <= {sign.id for sign in result.signs}
    for sign in get_records(events):
        assert sign.first_frame <= sign.frame <= sign.last_frame and 0 < sign.score <= 1
        assert all(np.isfinite(line.polygon).all() for line in sign.lines)
