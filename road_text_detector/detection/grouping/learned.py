"""Stage 3 of `road`: raycast links, scored by an MLP, and union-find at several thresholds."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...nn.model import Model
from ..characters.table import Characters
from .line_fitting import GROUP_FEATURE_COUNT, fit_lines
from .lines import Lines
from .links import GAP, LINK_FEATURE_COUNT, find_candidate_links
from .union_find import Groups, find_groups

_LINK_THRESHOLDS = (np.inf, 0.95, 0.75, 0.4)
"""They give nested proposals, from single characters to weakly linked groups."""

MIN_GROUP_SCORE = 0.1
_MIN_DENSE_CHARACTER_COUNT = 1000
_SEED_STEP = 16
_MAX_CROWDED_GAP = 0.4
"""In character heights."""


class LinkGrouper:
    """Returns every group of linked characters."""

    def __init__(self, config: Config, model: Model) -> None:
        self._max_distance = config.grouping.max_distance
        self._link_network = model.get_network("link", LINK_FEATURE_COUNT)

    def group_characters(self, characters: Characters) -> Lines:
        characters, pairs, features = find_candidate_links(characters, self._max_distance)
        link_scores = self._link_network.compute_scores(features)
        groups = find_groups(len(characters.rows), pairs, link_scores, _LINK_THRESHOLDS, 1)
        if len(characters.rows) >= _MIN_DENSE_CHARACTER_COUNT:
            crowded = pairs[features[:, GAP] < _MAX_CROWDED_GAP].ravel()
            groups = _thin_out_singletons(groups, len(characters.rows), crowded)
        return fit_lines(characters, groups)


def _thin_out_singletons(groups: Groups, character_count: int, crowded: np.ndarray) -> Groups:
    """Keep the larger groups, the isolated characters, and every `_SEED_STEP`-th other one.

    The verifier grows any character into its whole line, so a group needs only a few seeds. The
    first `character_count` groups are the single characters, in order. `crowded` lists those with a
    close neighbour, linked or not.
    """
    sizes = np.diff(groups.starts)
    positions = np.arange(len(groups.members)) - np.repeat(groups.starts[:-1], sizes)
    linked, is_kept = groups.members[character_count:], np.ones(len(sizes), bool)
    is_kept[linked] = False
    is_kept[crowded] = crowded % _SEED_STEP == 0
    is_kept[linked[positions[character_count:] % _SEED_STEP == 0]] = True
    return Groups(
        groups.members[np.repeat(is_kept, sizes)],
        np.r_[0, sizes[is_kept].cumsum()],
        groups.min_link_scores[is_kept],
    )


class LearnedGrouper(LinkGrouper):
    """Returns the groups that the `group` network scores as possible text."""

    def __init__(self, config: Config, model: Model) -> None:
        super().__init__(config, model)
        self._group_network = model.get_network("group", GROUP_FEATURE_COUNT)

    def group_characters(self, characters: Characters) -> Lines:
        lines = super().group_characters(characters)
        scores = lines.rows["score"] = self._group_network.compute_scores(lines.features)
        return lines.select_rows((scores >= MIN_GROUP_SCORE).nonzero()[0])
