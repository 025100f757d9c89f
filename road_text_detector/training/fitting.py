"""Fit SVMs and naive Bayes, and export them as networks that take unscaled features."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from ..errors import InputError
from ..nn.layers import DenseLayer, Network

# Iteration limits are deliberate. The filter is global: catch_warnings is not thread-safe.
warnings.filterwarnings("ignore", category=ConvergenceWarning)


class Samples(NamedTuple):
    features: np.ndarray
    targets: np.ndarray  # 0 to 1, or NaN if ignored: one for each row, or row and output

    def __add__(self, other: Samples) -> Samples:  # type: ignore[override]
        return concatenate_samples([self, other])

    def check_classes(self, name: str) -> None:
        """Raise InputError unless both classes occur. `name` is the classifier's."""
        if not (self.targets > 0.5).any() or not (self.targets < 0.5).any():
            raise InputError(
                f"cannot train the {name} classifier: the frames need both detectable "
                "text inside the labels, and non-text regions outside them"
            )


def concatenate_samples(parts: list[Samples]) -> Samples:
    return Samples(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def estimate_moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and regularised standard deviation."""
    subsample = features[:: 1 + len(features) // 50_000].astype(np.float32)
    return subsample.mean(axis=0), subsample.std(axis=0) + np.float32(0.02)


def _standardise_features(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean, std = estimate_moments(features)
    scaled = features - mean
    scaled /= std
    return scaled, mean, std


def fold_standardisation(layers: list[DenseLayer], mean: np.ndarray, std: np.ndarray) -> Network:
    """Return the network of `layers`, with the standardisation folded into the first layer."""
    (weights, biases), *other_layers = layers
    return Network.from_layers([(weights / std, biases - (weights / std) @ mean), *other_layers])


def shift_bias(network: Network, offset: float) -> Network:
    """Return `network` with `offset` added to its output logits."""
    *other_layers, (weights, biases) = network.get_layers()
    return Network.from_layers([*other_layers, (weights, biases + offset)])


def _fit_linear_svc(samples: Samples, c: float, balanced: bool, max_iterations: int) -> LinearSVC:
    """Fit a primal SVM. Later iterations only refine the weights of nearly empty bins."""
    class_weights = "balanced" if balanced else None
    return LinearSVC(
        C=c, dual=False, tol=1e-3, class_weight=class_weights, max_iter=max_iterations
    ).fit(*samples)


def fit_svm(samples: Samples, c: float, balanced: bool = True) -> Network:
    scaled, mean, std = _standardise_features(samples.features)
    svm = _fit_linear_svc(Samples(scaled, samples.targets), c, balanced, max_iterations=20)
    return fold_standardisation([(svm.coef_, svm.intercept_)], mean, std)


def cross_validate_svm(samples: Samples, c: float, seed: int) -> float:
    """Return an SVM's balanced accuracy, averaged over up to ten stratified folds."""
    scaled, targets = _standardise_features(samples.features)[0], samples.targets
    fold_count = int(np.bincount(targets).min().clip(2, 10))
    folds = StratifiedKFold(fold_count, shuffle=True, random_state=seed)
    accuracies = []
    for train, test in folds.split(scaled, targets):
        svm = _fit_linear_svc(Samples(scaled[train], targets[train]), c, True, max_iterations=7)
        is_correct = svm.predict(scaled[test]) == targets[test]
        accuracies += [is_correct[targets[test] == t].mean() for t in np.unique(targets[test])]
    return float(np.mean(accuracies))


def fit_naive_bayes(samples: Samples) -> Network:
    """Fit Gaussian naive Bayes with equal priors, as one layer on the features and squares."""
    bayes = GaussianNB(var_smoothing=1e-4).fit(*samples)
    mean, variance, sign = bayes.theta_, bayes.var_, np.array([-1, 1])
    weights = np.r_[sign @ (mean / variance), sign @ (-0.5 / variance)]
    bias = sign @ (-0.5 * (mean**2 / variance + np.log(variance))).sum(axis=1)
    return Network.from_layers([(weights[None], np.array([bias]))])
