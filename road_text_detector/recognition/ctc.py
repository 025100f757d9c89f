"""CTC prefix beam search: the most probable texts of a recogniser's output."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

TimeStep = Sequence[tuple[str, float]]
"""The likely characters of one output column, with their probabilities. The blank is ""."""

_BEAM_WIDTH = 12


def decode_beam(time_steps: Sequence[TimeStep]) -> dict[str, float]:
    """The most probable texts, each with its probability summed over all alignments."""
    # A key is a prefix and the label of its latest time step, since repeated labels collapse.
    beam = {("", ""): 1.0}
    for candidates in time_steps:
        extended: dict[tuple[str, str], float] = defaultdict(float)
        for (prefix, previous), prefix_probability in beam.items():
            for label, probability in candidates:
                text = prefix if label == previous else prefix + label
                extended[text, label] += prefix_probability * probability
        beam = dict(sorted(extended.items(), key=lambda item: -item[1])[: 2 * _BEAM_WIDTH])
    texts: dict[str, float] = defaultdict(float)
    for (text, _), probability in beam.items():
        texts[text] += probability
    return dict(texts)
