"""Stream mode: partial searches, followed lines, and the frames that are searched whole."""

import numpy as np
import pytest
from support.scenes import compute_f_score, get_polygons, serialize_lines
from support.streams import paste_panel, render_approach, render_panel, render_road, run_stream

from road_text_detector import Config, Pipeline

INTERVAL = Config().search.interval
PERIOD_NS = 10**9 // 30


def render_scene(*centres, bright=True, seed=0):
    image, panel = render_road(seed), render_panel(["Lindau"])
    for centre in centres:
        paste_panel(image, panel if bright else ~panel, centre, 0.35)
    return image


@pytest.mark.parametrize("bright", [False, True])
@pytest.mark.parametrize("x", [70, 256, 320, 570])
def test_new_line_is_found_within_the_interval_and_then_in_every_frame(bright, x):
    pipeline, empty, scene = Pipeline(), render_scene(), render_scene((x, 120), bright=bright)
    delays = []
    for empty_count in range(1, INTERVAL + 1):
        frames = [empty] * empty_count + [scene] * (INTERVAL + 3)
        counts = [len(pipeline.process_frame(frame).lines) for frame in frames][empty_count:]
        pipeline.end_stream()
        delays.append(counts.count(0))
        assert counts == [0] * delays[-1] + [1] * (len(counts) - delays[-1])
    assert 0 < max(delays) < INTERVAL


@pytest.mark.parametrize("rate", [10, 12, 15, 20, 25, 30, 60])
def test_new_line_is_found_within_a_fifth_of_a_second_at_any_rate(rate):
    empty, scene = render_scene(), render_scene((570, 120))
    for empty_count in range(1, INTERVAL + 1):
        results, _ = run_stream([empty] * empty_count + [scene] * INTERVAL, rate=rate)
        assert sum(not result.lines for result in results[empty_count:]) < 0.2 * rate


def test_followed_box_is_measured_in_its_own_frame(detector):
    """The camera shakes by up to a line height, which no prediction could follow."""
    shifts = np.random.default_rng(0).uniform(-7, 7, (24, 2))
    frames = [render_scene((200 + 9 * i + dx, 120 + dy)) for i, (dx, dy) in enumerate(shifts)]
    results, _ = run_stream(frames, rate=30)
    for frame, result in zip(frames, results, strict=True):
        (expected,), (line,) = detector.detect(frame), result.lines
        assert np.abs(line.polygon - expected.polygon).max() < 5 and line.track == 1


def test_growing_lines_are_followed(detector):
    frames = render_approach(render_panel(["Lindau", "Bregenz"]), 20)
    for frame, result in zip(frames, run_stream(frames, rate=30)[0], strict=True):
        expected = get_polygons(detector.detect(frame))
        assert compute_f_score(expected, get_polygons(result.lines)) == 1


def test_vanished_line_is_not_reported_and_returns_without_a_search():
    scene = render_scene((100, 120), bright=False)
    results, _ = run_stream([scene, scene, scene, render_scene(), scene], rate=30)
    assert [len(result.lines) for result in results] == [1, 1, 1, 0, 1]


def is_searched_whole(detector, previous, step_ns=PERIOD_NS, settings=(), **options):
    """Whether the frame after `previous` has the lines of both polarities, far apart."""
    scene = paste_panel(render_scene((90, 120)), ~render_panel(["Isny 4"]), (550, 120), 0.35)
    pipeline = Pipeline(Config().updated(dict(settings)))
    pipeline.process_frame(previous, 10**12)
    lines = pipeline.process_frame(scene, 10**12 + step_ns, **options).lines
    expected = (detector or pipeline.detector).detect(scene)
    assert len(expected) >= 2
    return serialize_lines(lines) == serialize_lines(expected)


def test_frame_is_searched_whole_after_a_discontinuity(detector):
    road = render_scene()
    assert not is_searched_whole(detector, road)
    assert is_searched_whole(detector, render_scene(seed=1)[::-1])
    assert is_searched_whole(detector, np.zeros_like(road))
    assert is_searched_whole(detector, road[:-2])
    for step_ns in (10**8, 5 * 10**9, -(10**9)):
        assert is_searched_whole(detector, road, step_ns)


def test_frames_that_the_caller_drops_are_no_gap(detector):
    assert not is_searched_whole(detector, render_scene(), 6 * PERIOD_NS, dropped_count=5)
    assert is_searched_whole(detector, render_scene(), 60 * PERIOD_NS, dropped_count=5)


@pytest.mark.parametrize("setting", [("search.interval", 1), ("verifier.enabled", False)])
def test_settings_that_search_every_frame_whole(setting):
    assert is_searched_whole(None, render_scene(), settings=[setting])


def test_still_image_is_searched_whole_and_leaves_the_stream_alone(detector):
    frames, pipeline = render_approach(render_panel(["Lindau"]), 8), Pipeline()
    for frame, expected in zip(frames, run_stream(frames, rate=30)[0], strict=True):
        assert serialize_lines(pipeline.process_frame(frame).lines) == serialize_lines(
            expected.lines
        )
        still = frames[-1]
        assert serialize_lines(pipeline.process_image(still).lines) == serialize_lines(
            detector.detect(still)
        )


def test_results_do_not_depend_on_the_thread_count():
    frames = render_approach(render_panel(["Lindau", "Bregenz 12", "Isny"]), 14)
    single, threaded = (
        [serialize_lines(x.lines) for x in run_stream(frames, config, rate=30)[0]]
        for config in (Config(), Config().updated({"runtime.threads": 3}))
    )
    assert single == threaded
