"""Stage 3 of `characterness`: merge neighbours whose cues and stroke widths agree."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...nn.model import Model
from ..characters.characterness import CUE_COUNT, append_squares
from ..characters.table import Characters
from .line_fitting import fit_lines
from .lines import Lines
from .links import AGREEMENT_COLUMNS, find_candidate_links
from .union_find import find_groups

_LINK_THRESHOLDS = (0.95, 0.7)


def compute_cue_differences(
    characters: Characters, max_distance: float
) -> tuple[Characters, np.ndarray, np.ndarray]:
    """Run `find_candidate_links`, with each pair's absolute cue differences as its features."""
    characters, pairs, features = find_candidate_links(characters, max_distance)
    differences = np.abs(characters.features[pairs[:, 0]] - characters.features[pairs[:, 1]])
    return characters, pairs, np.c_[differences, features[:, AGREEMENT_COLUMNS]]


class AgreementGrouper:
    def __init__(self, config: Config, model: Model) -> None:
        self._max_distance = config.grouping.max_distance
        self._bayes = model.get_network("agreement", 2 * (CUE_COUNT + len(AGREEMENT_COLUMNS)))

    def group_characters(self, characters: Characters) -> Lines:
        characters, pairs, features = compute_cue_differences(characters, self._max_distance)
        link_scores = self._bayes.compute_scores(append_squares(features))
        return fit_lines(
            characters, find_groups(len(characters.rows), pairs, link_scores, _LINK_THRESHOLDS, 2)
        )
