import pytest

from road_text_detector.tracking.clock import StreamClock


@pytest.mark.parametrize(
    ("stamps_ms", "expected_counts", "expected_interval_s"),
    [
        ([0, 100, 200, 600], [1, 1, 4], 0.2),
        ([0, 200, 100, 300, 400], [1, 1, 1, 1], 0.1),
        ([0, 0, 0], [1, 1], 1 / 30),
        ([0, 66, 67, 133, 134], [1, 1, 1, 1], 0.0335),
        ([0, 100, 5000, 5100], [1, None, 1], 0.1),
        ([900, 1000, 0, 100], [1, None, 1], 0.1),
        ([0, 10_000, 20_000, 30_000], [None, 1, 1], 10),
    ],
    ids=["dropped", "swapped", "constant", "bursts", "gap", "rewind", "time-lapse"],
)
def test_intervals_are_counted(stamps_ms, expected_counts, expected_interval_s):
    clock = StreamClock()
    assert [clock.count_intervals(stamp * 10**6) for stamp in stamps_ms][1:] == expected_counts
    assert clock.interval_s == pytest.approx(expected_interval_s)
