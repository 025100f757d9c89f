import numpy as np
from support.tracking import count_switches, generate_drive_frames

from road_text_detector import TextLine, Tracker
from road_text_detector.synthetic.drive import Drive

SIZE = (1920, 1080)


def make_line(x, y, length=120, height=20):
    return TextLine(np.float32([(0, 0), (length, 0), (length, height), (0, height)]) + (x, y), 0.9)


def update_ids(tracker, lines, size=SIZE, stamp=None):
    return [found.track for found in tracker.update(lines, size, stamp)]


def test_stacked_lines_keep_their_ids_while_speeding_up():
    tracker = Tracker()
    for i in range(20):
        assert update_ids(
            tracker, [make_line(500, 700 - i * i + 30 * row) for row in range(3)]
        ) == [1, 2, 3]


def test_a_bump_of_more_than_a_row_swaps_nothing():
    tracker = Tracker()
    for y in (500, 500, 500, 472, 500):
        rows = [make_line(500, y + 30 * row, 90 + 40 * row) for row in range(3)]
        assert update_ids(tracker, rows) == [1, 2, 3]


def test_an_id_outlasts_a_few_missed_frames_and_is_never_reused():
    tracker = Tracker()
    seen = [
        update_ids(tracker, [make_line(100, 100)] if i in (0, 5, 20) else []) for i in range(21)
    ]
    assert (seen[0], seen[5], seen[20]) == ([1], [1], [2])


def test_time_going_back_or_a_new_size_resets():
    tracker, lines = Tracker(), [make_line(100, 100)]
    steps = [(SIZE, 5), (SIZE, 5), (SIZE, 6), (SIZE, 2), ((640, 480), 3)]
    assert [update_ids(tracker, lines, *step)[0] for step in steps] == [1, 1, 1, 2, 3]


def test_longest_piece_keeps_the_id_of_a_line_that_merges_and_splits():
    def make_lines(*spans):
        return [TextLine(np.float32([(a, 90), (b, 90), (b, 110), (a, 110)]), 1) for a, b in spans]

    tracker, pieces = Tracker(), make_lines((0, 35), (40, 105), (110, 200))
    frames = [pieces, make_lines((0, 200))] * 3
    assert [tracker.update(lines, (640, 360))[-1].track for lines in frames] == [3] * 6


def test_id_switches_on_the_rendered_drive(detector):
    switches, tracks = count_switches(detector, generate_drive_frames(Drive(), 360))
    assert tracks >= 20 and switches < tracks / 20
