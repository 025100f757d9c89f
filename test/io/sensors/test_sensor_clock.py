import pytest

from road_text_detector.io.sensors.clock import FixClock

START_SECONDS = 1_700_000_000


def compare_clocks(fix_offsets, image_latency=0.05):
    """Each fix is received after 0.1 s, with a stamp that is off by its item of `fix_offsets`."""
    clock = FixClock()
    for seconds, offset in enumerate(fix_offsets, START_SECONDS):
        clock.add_image(round(1e9 * (seconds - image_latency)), seconds * 10**9)
        clock.add_fix(round(1e9 * (seconds - 0.1 + offset)), seconds * 10**9)
    return clock.shift_ns / 1e9, clock.std_seconds


def test_offset_is_corrected_from_the_first_fix():
    assert compare_clocks([18])[0] == pytest.approx(-18, abs=0.1)


@pytest.mark.parametrize("offsets", [[0] * 5, [0] * 8 + [500], [0] * 8 + [-4, -3, -2]])
def test_latency_one_wrong_stamp_or_a_late_burst_is_no_offset(offsets):
    assert compare_clocks(offsets) == (0, 0)


def test_late_images_add_to_the_std_and_shift_no_fix():
    shift, std = compare_clocks([0] * 5, image_latency=3)
    assert shift == 0 and std > 1.5
