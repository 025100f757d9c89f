"""Exported networks must score as the scikit-learn models do."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from road_text_detector import InputError
from road_text_detector.detection.characters.characterness import append_squares
from road_text_detector.training.fitting import Samples, fit_naive_bayes, fit_svm
from road_text_detector.training.mlp import TrainingSchedule, fit_mlp
from road_text_detector.training.optimisation import Optimisation


@pytest.fixture(scope="module")
def samples():
    """Two Gaussian classes that differ in mean and in variance."""
    random = np.random.default_rng(0)
    targets = random.integers(0, 2, 2000)
    features = random.normal(2 + targets[:, None], 1 + targets[:, None], (2000, 3))
    return Samples(features.astype(np.float32), targets)


def compute_accuracy(network, samples):
    return ((network.compute_logits(samples.features) > 0) == samples.targets).mean()


def test_naive_bayes_matches_scikit_learn(samples):
    reference = GaussianNB(priors=[0.5, 0.5], var_smoothing=1e-4).fit(*samples)
    scores = fit_naive_bayes(samples).compute_scores(append_squares(samples.features))
    assert scores == pytest.approx(reference.predict_proba(samples.features)[:, 1], abs=1e-3)


def test_svm_takes_unscaled_features(samples):
    scaled = Samples(100 * samples.features + 500, samples.targets)
    assert compute_accuracy(fit_svm(scaled, c=1), scaled) > 0.68


def test_mlp_learns_and_resumes_from_its_weights(samples):
    network = fit_mlp("first", samples, TrainingSchedule((16,), 20), 0, None)
    assert compute_accuracy(network, samples) > 0.8
    shifted = Samples(samples.features[:300] + 1, samples.targets[:300])
    resumed = fit_mlp(
        "second", shifted, TrainingSchedule((16,), 1, Optimisation(1e-9, 0)), 0, network
    )
    expected = network.compute_scores(samples.features)
    assert resumed.compute_scores(samples.features) == pytest.approx(expected, abs=1e-3)


def test_single_class_is_rejected(samples):
    with pytest.raises(InputError, match="cannot train the link classifier"):
        fit_mlp(
            "link",
            samples._replace(targets=0 * samples.targets),
            TrainingSchedule((4,), 1),
            0,
            None,
        )
