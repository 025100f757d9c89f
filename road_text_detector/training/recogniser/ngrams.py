"""Counting of the language model: a character n-gram with Witten-Bell interpolation."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...recognition.language_model import (
    BOUNDARY,
    CHARACTER_PROPERTIES,
    COST_STEP,
    DIGIT,
    KIND_COUNT,
    LOWER,
    ORDER,
    SPACE,
    TOKEN_BITS,
    UPPER,
)

_NOVELTY_WEIGHT = 3.0
"""Texts are drawn with repetition, so their counts understate how often a continuation is new."""


def count_language_model(texts: Iterable[str], min_count: int) -> dict[str, np.ndarray]:
    """The tables of `LanguageModel`. N-grams above order 2 need `min_count` occurrences."""
    code_points = np.frombuffer("\n".join(["", *texts, ""]).encode("utf-32-le"), np.uint32)
    tokens, kinds, _ = CHARACTER_PROPERTIES.T.astype(np.int16)[:, code_points]
    tokens[code_points == ord("\n")], kinds[code_points == ord("\n")] = BOUNDARY, SPACE
    is_kept = (kinds != DIGIT) | (np.roll(kinds, 1) != DIGIT)
    keys, costs = _estimate_ngrams(tokens[is_kept].astype(np.int64), min_count)
    return {
        "ngram_key_steps": np.diff(keys, prepend=0),
        "ngram_costs": (costs / COST_STEP).round().clip(0, 255).astype(np.uint8),
        "case_costs": _estimate_case_costs(kinds[is_kept], tokens[is_kept] == BOUNDARY),
    }


def _estimate_ngrams(tokens: np.ndarray, min_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys, and of shape (2, keys) each one's cost and backoff cost as a context."""
    positions = np.arange(len(tokens))
    # The distance to the text's opening boundary, beyond which no context reaches.
    depths = positions - np.roll(np.maximum.accumulate(positions * (tokens == BOUNDARY)), 1)
    keys, counts = np.unique(tokens, return_counts=True)
    levels = [(keys, counts / counts.sum(), np.ones(len(keys)))]
    ngrams = tokens
    for order in range(2, ORDER + 1):
        ngrams = np.roll(ngrams, 1) << TOKEN_BITS | tokens
        keys, counts = np.unique(ngrams[depths >= order - 1], return_counts=True)
        lower_keys, lower_probabilities, backoffs = levels[-1]
        is_kept = counts >= (min_count if order > 2 else 1)
        contexts, groups = np.unique(keys >> TOKEN_BITS, return_inverse=True)
        totals = np.bincount(groups, counts + _NOVELTY_WEIGHT)
        remainders = 1 - np.bincount(groups, counts * is_kept) / totals
        is_known = np.isin(contexts, lower_keys)
        backoffs[np.searchsorted(lower_keys, contexts[is_known])] = remainders[is_known]
        keys, counts, groups = keys[is_kept], counts[is_kept], groups[is_kept]
        suffixes = np.searchsorted(lower_keys, keys & (1 << TOKEN_BITS * (order - 1)) - 1)
        probabilities = counts / totals[groups] + remainders[groups] * lower_probabilities[suffixes]
        levels.append((keys, probabilities, np.ones(len(keys))))
    keys, probabilities, backoffs = map(np.concatenate, zip(*levels, strict=True))
    return keys, -np.log([probabilities, backoffs])


def _estimate_case_costs(kinds: np.ndarray, is_boundary: np.ndarray) -> np.ndarray:
    histories = np.where(np.roll(is_boundary, 1), SPACE, np.roll(kinds, 2)) * KIND_COUNT
    histories += np.roll(kinds, 1)
    counts = [
        np.bincount(histories[kinds == kind], minlength=KIND_COUNT**2) for kind in (UPPER, LOWER)
    ]
    smoothed = np.transpose(counts) + 1.0
    return -np.log(smoothed / smoothed.sum(axis=1, keepdims=True)).astype(np.float32)
