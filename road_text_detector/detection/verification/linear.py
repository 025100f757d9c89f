"""Stage 4 of `hsw` and `characterness`: a linear SVM on each line's grouping features."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...nn.layers import Network
from ...nn.model import Model
from ..characters.hsw import get_variant_name
from ..grouping.line_fitting import GROUP_FEATURE_COUNT
from ..grouping.lines import Lines
from ..regions.pyramid import Pyramid
from ..thread_pool import ThreadPool


class LinearVerifier:
    refits_boxes = False

    def __init__(self, svm: Network) -> None:
        self._svm = svm

    def compile_kernels(self, pyramid: Pyramid, no_proposals: Lines) -> None:
        self._svm.compute_scores(no_proposals.features)

    def verify_lines(
        self, pyramid: Pyramid, proposals: Lines, thread_pool: ThreadPool
    ) -> np.ndarray:
        rows = proposals.rows.copy()
        rows["score"] = self._svm.compute_scores(proposals.features)
        return rows


class HswVerifier(LinearVerifier):
    """Scores a line's mean HSW, which has as many bins as the character SVM's."""

    def __init__(self, config: Config, model: Model) -> None:
        variant = get_variant_name(config)
        input_count = model.get_network(f"character-{variant}").sizes[0]
        super().__init__(model.get_network(f"line-{variant}", input_count))


class GroupFeatureVerifier(LinearVerifier):
    """Scores the group features of `fit_lines`."""

    def __init__(self, config: Config, model: Model) -> None:
        super().__init__(model.get_network("line", GROUP_FEATURE_COUNT))
