"""What the surroundings of a frame's lines show: their categories and kinds, and their panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..enumerations import LIMIT_KIND_COUNT
from ..results import TextLine
from .category.classifier import MIN_SIGN_PROBABILITY, SIGN_INDEX, CategoryClassifier
from .disc_search import Disc
from .panels.finder import Panel, PanelFinder
from .privacy import find_private_lines

_PANEL_WEIGHT = 0.5
_MIN_NUMERIC_PROBABILITY = 0.1


class LineContext(NamedTuple):
    """The arrays have a row per line."""

    probabilities: np.ndarray  # of each of `CATEGORIES`
    kinds: np.ndarray  # the probability of each of `KINDS`
    roles: np.ndarray  # and of each of `ROLES`
    is_private: np.ndarray
    panels: list[Panel]

    def list_sign_panels(self) -> list[Panel]:
        """Those that have an outline, and a line that may be a sign's."""
        may_be_sign = self.probabilities[:, SIGN_INDEX] >= MIN_SIGN_PROBABILITY
        return [x for x in self.panels if x.is_outlined and may_be_sign[x.line_indices].any()]


class ContextFinder:
    def __init__(self, classifier: CategoryClassifier, includes_other: bool) -> None:
        self._classifier, self._includes_other = classifier, includes_other
        self._panel_finder = PanelFinder()

    def select_discs(self, image: np.ndarray, discs: Sequence[Disc]) -> list[Disc]:
        """Those that look like a limit or its end, and not like a pictogram or a tail light."""
        if not discs:
            return []
        kinds = self._classifier.classify_lines(image, [x.make_line() for x in discs]).kinds
        totals = kinds[:, :LIMIT_KIND_COUNT].sum(axis=1)
        return [
            x for x, total in zip(discs, totals, strict=True) if total >= _MIN_NUMERIC_PROBABILITY
        ]

    def find_context(
        self, image: np.ndarray, lines: Sequence[TextLine], discs: Sequence[Disc | None]
    ) -> LineContext:
        """`discs` has the disc that encloses each of `lines`, if there is one."""
        probabilities, kinds, roles = self._classifier.classify_lines(image, lines)
        is_private = find_private_lines(probabilities)
        is_candidate = self._includes_other | (probabilities[:, SIGN_INDEX] >= MIN_SIGN_PROBABILITY)
        candidates, panels = np.flatnonzero(is_candidate & ~is_private).tolist(), []
        for panel in self._panel_finder.find_panels(image, [lines[i] for i in candidates]):
            indices = [candidates[index] for index in panel.line_indices]
            if not panel.is_outlined and (disc := discs[indices[0]]):
                panel = replace(panel, polygon=disc.make_outline(), is_outlined=True)
            panels.append(replace(panel, line_indices=indices))
            # A line's category moves towards the mean of its panel.
            lengths = np.array([max(*lines[index].size, 1) for index in indices])
            mean = lengths @ probabilities[indices] / lengths.sum()
            probabilities[indices] += _PANEL_WEIGHT * (mean - probabilities[indices])
        return LineContext(probabilities, kinds, roles, is_private, panels)


def add_disc_proposals(
    lines: Sequence[TextLine], discs: Sequence[Disc]
) -> tuple[list[TextLine], list[Disc | None]]:
    """`lines`, followed by one for each disc that encloses none; and the disc of each line."""
    line_discs = [next((x for x in discs if x.encloses_line(line)), None) for line in lines]
    empty_discs = [disc for disc in discs if disc not in line_discs]
    return [*lines, *(disc.make_line() for disc in empty_discs)], [*line_discs, *empty_discs]
