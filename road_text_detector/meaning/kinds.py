"""A sign's kind and value, from its appearance and its text, which must agree."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..enumerations import KINDS, Kind
from ..texts import split_words
from . import vocabulary
from .quantities import find_speed_unit, parse_height, parse_speed, parse_weight
from .roles import is_route_number

SPEED_KINDS: tuple[Kind, ...] = KINDS[: KINDS.index("advisory_speed") + 1]
_MIN_PROBABILITY, _MIN_SPEED_PROBABILITY = 0.4, 0.7
_MIN_APPEARANCE_PROBABILITY = 0.15
"""No text makes a sign a speed sign that looks less like one."""
_STRONG, _WEAK = 20.0, 4.0
"""Likelihood ratios, for a word that names a kind, and for a feature that is typical of it."""


class KindResult(NamedTuple):
    kind: Kind | None = None
    value: float | None = None
    unit: str | None = None


def classify_sign(
    appearance: np.ndarray, texts: Sequence[str], has_arrow: bool, is_complete: bool
) -> KindResult:
    """`appearance` has the probability of each of KINDS, and `texts` are of the read lines."""
    words = {word for text in texts for word in split_words(text)}
    values = _parse_values(texts)
    likelihoods = _compute_likelihoods(texts, words, values, has_arrow, is_complete)
    posterior = appearance * [likelihoods.get(kind, 1.0) for kind in KINDS]
    index = int(posterior.argmax())
    kind, probability = KINDS[index], posterior[index] / posterior.sum()
    value = values.get("speed_limit" if kind in SPEED_KINDS else kind)
    if kind not in SPEED_KINDS:
        unit = {"weight_limit": "t", "height_limit": "m"}[kind] if value else None
        return KindResult(kind, value, unit) if probability >= _MIN_PROBABILITY else KindResult()
    is_certain = (
        probability >= _MIN_SPEED_PROBABILITY and appearance[index] >= _MIN_APPEARANCE_PROBABILITY
    )
    if not is_certain or not (value or kind == "speed_limit_end"):
        return KindResult()
    if kind == "speed_limit_end" and not words & vocabulary.END_WORDS:
        value = None  # the recogniser misreads digits under a bar, such as 80 as 90
    unit = find_speed_unit(" ".join(texts)) or ("mph" if {"speed", "limit"} & words else None)
    return KindResult(kind, value, unit if value else None)


def _parse_values(texts: Sequence[str]) -> dict[Kind, float]:
    """A quantity that the sign states with two values is left out."""
    candidates: dict[Kind, set[float | None]] = {
        "speed_limit": set(map(parse_speed, texts)),
        "height_limit": set(map(parse_height, texts)),
        "weight_limit": {parse_weight(" ".join(texts))},
    }
    known = {kind: [x for x in values if x] for kind, values in candidates.items()}
    return {kind: values[0] for kind, values in known.items() if len(values) == 1}


def _compute_likelihoods(
    texts: Sequence[str],
    words: set[str],
    values: dict[Kind, float],
    has_arrow: bool,
    is_complete: bool,
) -> dict[Kind, float]:
    """The factor by which the text and the arrows change the probability of each kind."""
    ratios: dict[Kind, float] = {"direction": _WEAK**has_arrow}
    if not texts:
        return ratios
    mismatch = 1 / (_STRONG if is_complete else _WEAK)
    is_speed = "speed_limit" in values or words <= vocabulary.LIMIT_WORDS
    # A small disc with a pictogram looks like a limit, but few other signs say only a speed value.
    is_only_speed = all(
        parse_speed(x) or {*split_words(x)} <= vocabulary.LIMIT_WORDS for x in texts
    )
    ratios |= dict.fromkeys(SPEED_KINDS, _STRONG if is_only_speed else 1 if is_speed else mismatch)
    values_with_units = _parse_values([text for text in texts if not text.isdigit()])
    for kind in ("height_limit", "weight_limit"):
        has_unit = kind in values_with_units or (kind in values and "weight" in words)
        ratios[kind] = _STRONG**2 if has_unit else 1.0 if kind in values else mismatch
    if words & vocabulary.WARNING_WORDS:
        ratios |= dict.fromkeys(SPEED_KINDS, 0.0) | {"other": _STRONG}
    elif words & vocabulary.END_WORDS and is_speed:
        ratios["speed_limit"], ratios["speed_limit_end"] = 0.0, _STRONG
    elif words & vocabulary.MINIMUM_WORDS and is_speed:
        ratios["speed_limit"], ratios["minimum_speed"] = 0.0, _STRONG
    elif {"speed", "limit"} & words and is_speed:
        ratios["speed_limit"] *= _STRONG
    ratios["stop"] = _STRONG if words <= vocabulary.STOP_WORDS else mismatch
    is_route = all(is_route_number(x) or x.lower() in vocabulary.CARDINAL_WORDS for x in texts)
    ratios["route"] = _WEAK if is_route and not is_speed else 1.0 if is_route else mismatch
    is_street = len(texts) <= 2 and any(
        word in vocabulary.STREET_WORDS or word.endswith(vocabulary.STREET_SUFFIXES)
        for word in words
    )
    ratios["street_name"] = _WEAK if is_street else 1.0
    ratios["direction"] *= _WEAK if words & vocabulary.EXIT_WORDS else 1
    return ratios
