"""The probabilities of texts, from the network's likelihoods and the language model's priors."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from ..texts import NUMBER
from .alphabet import fold_homoglyphs
from .ctc import Hypothesis

UNLISTED_LOG_PRIOR = -2.5
"""The prior of the texts that the beam search has pruned, relative to the mean of the others."""


def compute_posterior(hypotheses: Iterable[Hypothesis]) -> dict[str, float]:
    """Each text's probability. The remainder is that of the texts that the search has pruned.

    The priors only share out the probability among texts that have the same numbers, so the
    network alone decides which numbers a line has.
    """
    groups: dict[tuple[str, ...], list[Hypothesis]] = defaultdict(list)
    for hypothesis in _merge_spellings(hypotheses):
        groups[tuple(NUMBER.findall(hypothesis.text))].append(hypothesis)
    listed = sum(item.likelihood for group in groups.values() for item in group)
    probabilities = {}
    for group in groups.values():
        share = sum(item.likelihood for item in group) / listed
        mean_log_prior = sum(item.log_prior for item in group) / len(group)
        weights = [item.likelihood * math.exp(item.log_prior - mean_log_prior) for item in group]
        total = sum(weights) + share * max(1 - listed, 0) * math.exp(UNLISTED_LOG_PRIOR)
        for item, weight in zip(group, weights, strict=True):
            probabilities[item.text] = share * weight / total
    return probabilities


def _merge_spellings(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    """Sum the variants in spacing, and keep the likeliest script of texts that look the same."""
    by_text: dict[str, Hypothesis] = {}
    for text, likelihood, log_prior in hypotheses:
        text = " ".join(text.split())
        if other := by_text.get(text):
            likelihood, log_prior = likelihood + other.likelihood, max(log_prior, other.log_prior)
        by_text[text] = Hypothesis(text, likelihood, log_prior)
    ordered = sorted(by_text.values(), key=lambda item: math.log(item.likelihood) + item.log_prior)
    return list({fold_homoglyphs(item.text): item for item in ordered}.values())
