"""Runs the detector's own stages on one scene, to draw training samples from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...config import Config
from ...detection.characters.table import (
    Characters,
    CharacterTables,
    measure_characters,
    merge_octaves,
)
from ...detection.grouping.lines import Lines
from ...detection.presets import PRESET_STAGES, CharacterFilter, Grouper, propose_lines
from ...detection.regions.finder import Layer
from ...detection.regions.mser import Regions
from ...detection.regions.pyramid import build_pyramid
from ...nn.jit import BufferPool
from ...nn.layers import Network
from ..fitting import Samples, concatenate_samples
from .scenes import Scene
from .targets import NEGATIVE, POSITIVE, TargetAssigner

_BUFFERS = BufferPool()


class Sampler:
    def __init__(
        self, scene: Scene, config: Config, polarity_network: Network | None, seed: int
    ) -> None:
        self.config = config
        self._region_finder = PRESET_STAGES[config.preset_name].region_finder(config, _BUFFERS)
        self.pyramid = build_pyramid(scene.decode_image(), self._region_finder.uses_hue, _BUFFERS)
        self.assigner = TargetAssigner(scene, self.pyramid, polarity_network)
        self.random = np.random.default_rng(seed)

    def iterate_regions(self) -> Iterator[tuple[Layer, Regions]]:
        return self._region_finder.iterate_regions(self.pyramid)

    def assign_region_targets(
        self, layer: Layer, regions: Regions
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each region's target, and the index of its label or -1."""
        rows = measure_characters(regions, layer, np.zeros(len(regions.rows)))
        return self.assigner.assign_character_targets(rows, layer.channel, layer.bright)

    def find_characters(self, character_filter: CharacterFilter) -> CharacterTables:
        return merge_octaves(
            (layer, character_filter.select_characters(self.pyramid, layer, regions))
            for layer, regions in self.iterate_regions()
        )

    def sample_links(
        self,
        character_filter: CharacterFilter,
        find_links: Callable[[Characters, float], tuple[Characters, np.ndarray, np.ndarray]],
    ) -> Samples:
        """Return the features and the target of every link that `find_links` proposes."""
        parts = []
        for key, table in self.find_characters(character_filter).items():
            characters, pairs, features = find_links(table, self.config.grouping.max_distance)
            assignment = self.assigner.assign_character_targets(characters.rows, *key)
            parts.append(Samples(features, self.assigner.assign_link_targets(*assignment, pairs)))
        return concatenate_samples(parts)

    def find_proposals(self, character_filter: CharacterFilter, grouper: Grouper) -> Lines:
        return propose_lines(grouper, self.find_characters(character_filter))

    def draw_indices(
        self,
        targets: np.ndarray,
        max_positives: int,
        max_negatives: int,
        weights: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """Return the indices of positive and negative `targets`, drawn without replacement."""
        order = np.argsort(self.random.exponential(size=len(targets)) / weights)
        positives, negatives = (order[targets[order] == target] for target in (POSITIVE, NEGATIVE))
        return np.concatenate([positives[:max_positives], negatives[:max_negatives]])

    def draw_samples(
        self,
        samples: Samples,
        max_positives: int,
        max_negatives: int,
        weights: np.ndarray | float = 1.0,
    ) -> Samples:
        indices = self.draw_indices(samples.targets, max_positives, max_negatives, weights)
        return Samples(samples.features[indices], samples.targets[indices].astype(np.uint8))
