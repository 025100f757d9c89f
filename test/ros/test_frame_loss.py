import numpy as np
import pytest

from road_text_detector.ros.frame_loss import LossEstimator


def estimate_loss(frame_times):
    """`frame_times` are in periods of a 30 Hz camera."""
    estimator = LossEstimator()
    for frame_time in frame_times:
        estimator.add_stamp(1_700_000_000 * 10**9 + round(frame_time * 1e9 / 30))
    return estimator.estimate_loss()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("loss_probability", [0.1, 0.5, 0.77])
def test_random_loss_is_estimated_despite_jitter(seed, loss_probability):
    random = np.random.default_rng(seed)
    indices = np.flatnonzero(random.random(1000) > loss_probability)[:150]
    loss = estimate_loss(indices + random.normal(0, 0.04, 150))
    assert loss.is_significant
    assert loss.fraction == pytest.approx(1 - 149 / (indices[-1] - indices[0]), abs=0.02)


@pytest.mark.parametrize(
    "frame_times",
    [
        [],
        [0] * 100,
        np.arange(150) + np.random.default_rng(0).normal(0, 0.1, 150),
        [index + 0.8 * (index % 20 == 5) for index in range(150)],
        [*range(50), *range(500, 550)],
        [*range(100), *np.arange(100) + 0.3],
        [index ^ 1 for index in range(100)],
        [*range(0, 100, 3), *range(100, 300)],
    ],
    ids=["empty", "constant", "jitter", "late", "pause", "loop", "reordered", "recovered"],
)
def test_complete_stream_has_no_loss(frame_times):
    assert estimate_loss(frame_times).lost_count == 0
