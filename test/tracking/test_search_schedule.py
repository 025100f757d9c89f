"""How soon a stream of large frames finds text, by its size and position."""

import numpy as np
import pytest
from support.scenes import paint_mask, render_text_mask

from road_text_detector import Pipeline
from road_text_detector.detection.stream.schedule import SearchSchedule

SHAPE = 720, 1280, 3
EMPTY = np.full(SHAPE, 150, np.uint8)


def render_scene(size, top):
    image = EMPTY.copy()
    paint_mask(image, render_text_mask("Lindau", size), 900, top, (20, 20, 20))
    return image


def measure_delay(pipeline, scene, empty_count, rate):
    """The seconds from the first frame of `scene` to its first line."""
    pipeline.end_stream()
    for index in range(empty_count + 3 * rate):
        image = scene if index >= empty_count else EMPTY
        if pipeline.process_frame(image, index * 10**9 // rate).lines:
            return (index - empty_count) / rate
    return np.inf


@pytest.mark.parametrize("rate", [12, 20, 30, 60])
@pytest.mark.parametrize(
    ("size", "top", "max_delay"),
    [(24, 200, 0.2), (9, 200, 0.6), (24, 600, 0.8), (9, 600, 2.4)],
    ids=["large", "small", "large and low", "small and low"],
)
def test_new_line_is_found_within_its_delay(rate, size, top, max_delay):
    pipeline, scene = Pipeline(), render_scene(size, top)
    delays = [measure_delay(pipeline, scene, count, rate) for count in (1, 2, 4, 9)]
    assert 0 < max(delays) < max_delay


def test_sign_in_the_lower_rows_has_them_searched_in_every_cycle():
    def list_row_fractions():
        parts = [schedule.select_next_part(1280 * 720, 10**9 / 30) for _ in range(24)]
        return {part.row_fraction for part in parts if part}

    schedule = SearchSchedule(6)
    assert list_row_fractions() == {0.65, 1}
    schedule.add_sign_line(0.5, 0.8)
    assert list_row_fractions() == {1}


def test_columns_of_a_sign_are_searched_in_the_following_cycles():
    def list_focuses():
        parts = [schedule.select_next_part(1280 * 720, 10**9 / 30) for _ in range(60)]
        return [part.focus for part in parts if part and part.focus is not None]

    schedule = SearchSchedule(6)
    assert list_focuses() == []
    schedule.add_sign_line(0.74, 0.2)
    assert list_focuses() == [0.75] * 8
