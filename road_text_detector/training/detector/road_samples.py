"""Samples for each classifier of `road`, drawn from the output of the preceding stages."""

from __future__ import annotations

import numpy as np

from ...config import Config
from ...detection.characters.cascade import CASCADE_STEPS, Cascade, CascadeFilter
from ...detection.characters.table import concatenate_rows
from ...detection.grouping.learned import MIN_GROUP_SCORE, LinkGrouper
from ...detection.grouping.lines import Lines
from ...detection.grouping.links import find_candidate_links
from ...detection.thread_pool import SERIAL
from ...detection.verification.learned import LearnedVerifier, select_candidates, select_proposals
from ...detection.verification.refinement import refine_proposals
from ...nn.model import Model
from ..fitting import Samples, concatenate_samples
from .sampling import Sampler
from .scenes import Scene
from .strip_samples import sample_line_strips
from .targets import POSITIVE
from .window_samples import jitter_labels, sample_line_windows

_MAX_PROPOSAL_COUNT = 60
_MIN_LEGIBLE_HEIGHT = 18
_POSITIVES_PER_LABEL = 4
"""Each label gives this many, so a blurred word with one region counts as much as a long line."""


class RoadSampler(Sampler):
    def __init__(
        self, scene: Scene, config: Config, model: Model, seed: int, proposals: Lines | None = None
    ) -> None:
        """`proposals` is the result of `find_scored_proposals`, if it is known already."""
        super().__init__(scene, config, model.networks.get("window"), seed)
        self._model, self._proposals = model, proposals

    def sample_regions(self, network_name: str, max_negatives: int) -> Samples:
        """Sample the regions that reach the cascade step of `network_name`.

        If that network exists already, the negatives that it accepts are favoured.
        """
        names = [step.network_name for step in CASCADE_STEPS]
        prefilters = [self._model.get_network(name) for name in names[: names.index(network_name)]]
        cascade, parts = Cascade(prefilters), []
        for layer, regions in self.iterate_regions():
            rows, features, _ = cascade.select_characters(self.pyramid, layer, regions)
            assignment = self.assigner.assign_character_targets(rows, layer.channel, layer.bright)
            parts.append((features, *assignment))
        features, targets, labels = map(np.concatenate, zip(*parts, strict=True))
        network = self._model.networks.get(network_name)
        weights = 0.05 + network.compute_scores(features) if network else 1.0
        indices = [self.draw_indices(targets, 0, max_negatives, weights)]
        for label in np.unique(labels[targets == POSITIVE]):
            members = np.flatnonzero((targets == POSITIVE) & (labels == label))
            count = _POSITIVES_PER_LABEL * (1 if self.assigner.is_rendered[label] else 2)
            indices.append(np.resize(self.random.permutation(members), count))
        selected = np.concatenate(indices)
        return Samples(features[selected], targets[selected].astype(np.uint8))

    def sample_pairs(self) -> Samples:
        samples = self.sample_links(CascadeFilter(self.config, self._model), find_candidate_links)
        return self.draw_samples(samples, 150, 250)

    def sample_groups(self) -> Samples:
        lines = self._find_groups()
        targets = self.assigner.assign_proposal_targets(lines.rows)
        return self.draw_samples(Samples(lines.features, targets), 100, 400)

    def find_scored_proposals(self) -> Lines:
        """Return the proposals, and the best rejected groups, which pass on other roads."""
        lines = self._find_groups()
        scores = self._model.get_network("group").compute_scores(lines.features)
        lines.rows["score"], is_kept = scores, scores >= MIN_GROUP_SCORE
        is_kept[select_proposals(lines.rows)[:_MAX_PROPOSAL_COUNT]] = True
        return lines.select_rows(np.flatnonzero(is_kept))

    def sample_polarity_windows(self) -> Samples:
        """Sample windows on the rendered labels in both polarities, to learn polarity alone."""
        rows = jitter_labels(self, 0.4)
        inverted = rows.copy()
        inverted["bright"] ^= 1
        return sample_line_windows(self, concatenate_rows([rows, inverted]), 150, None)

    def sample_windows(self, max_count: int, mine_hard: bool) -> Samples:
        """Sample windows along labels and proposals. `mine_hard` favours misclassified ones."""
        proposals, network = self._select_proposals(), self._model.networks["window"]
        parts = [proposals.rows, jitter_labels(self, 0.3), jitter_labels(self, 1.0)]
        if mine_hard:
            parts.append(refine_proposals(self.pyramid, proposals, network).rows)
        mining_network = network if mine_hard else None
        return sample_line_windows(self, concatenate_rows(parts), max_count, mining_network)

    def sample_lines(self) -> Samples:
        proposals = self._get_proposals(MIN_GROUP_SCORE)
        selected = select_proposals(proposals.rows)
        others = self.random.permutation(np.setdiff1d(np.arange(len(proposals.rows)), selected))
        proposals = proposals.select_rows(np.concatenate([selected, others[: len(others) // 4]]))
        return self._draw_lines(
            refine_proposals(self.pyramid, proposals, self._model.networks["window"])
        )

    def sample_strips(self) -> Samples:
        """Sample strips on the labels, and on what the window network takes for text."""
        proposals = self._select_proposals()
        refined = refine_proposals(self.pyramid, proposals, self._model.networks["window"]).rows
        is_off_label = self.assigner.assign_proposal_targets(refined) != POSITIVE
        is_real = not self.assigner.is_rendered.any()
        parts = [
            (refined[is_off_label], 14),
            (refined[~is_off_label], 8),
            (jitter_labels(self, 0.35), 8),
            (jitter_labels(self, 0.8), 6 if is_real else 4),
            (proposals.rows[:30], 4),
        ]
        rows = [part[self.random.permutation(len(part))[:count]] for part, count in parts]
        return sample_line_strips(self, concatenate_rows(rows))

    def sample_confirmed_lines(self) -> Samples:
        verifier = LearnedVerifier(self.config, self._model)
        candidates = verifier.find_candidates(
            self.pyramid, self._get_proposals(MIN_GROUP_SCORE), SERIAL
        )
        lines = verifier.confirm_candidates(self.pyramid, select_candidates(candidates), SERIAL)
        if self.assigner.scene.is_augmented:
            # Augmentation keeps the labels of small text that it makes illegible.
            lines = lines.select_rows(np.flatnonzero(lines.rows["height"] >= _MIN_LEGIBLE_HEIGHT))
        return self._draw_lines(lines)

    def _draw_lines(self, lines: Lines) -> Samples:
        targets = self.assigner.assign_line_targets(lines.rows)
        samples = self.draw_samples(Samples(lines.features, targets), 200, 200)
        # Real scenes count three times: rendered ones are mostly text, and would inflate the prior.
        return concatenate_samples([samples] * (1 if self.assigner.is_rendered.any() else 3))

    def _find_groups(self) -> Lines:
        config, model = self.config, self._model
        return self.find_proposals(CascadeFilter(config, model), LinkGrouper(config, model))

    def _get_proposals(self, min_score: float) -> Lines:
        proposals = self._proposals or self.find_scored_proposals()
        return proposals.select_rows(np.flatnonzero(proposals.rows["score"] >= min_score))

    def _select_proposals(self) -> Lines:
        proposals = self._get_proposals(0)
        return proposals.select_rows(select_proposals(proposals.rows)[:_MAX_PROPOSAL_COUNT])
