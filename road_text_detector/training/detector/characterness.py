"""Trains `characterness`: the cue distributions of characters, of pairs and of lines."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...detection.characters import patches
from ...detection.characters.characterness import (
    STROKE_CUE_COUNT,
    CharacternessFilter,
    find_candidates,
)
from ...detection.grouping.agreement import AgreementGrouper, compute_cue_differences
from ...nn.layers import Network
from ...nn.model import Model
from ..fitting import Samples, concatenate_samples, fit_naive_bayes, fit_svm
from ..parallel import parallel_map
from .polarity import load_polarity_network
from .sampling import Sampler
from .scenes import TrainingRun

_ENTROPY_QUANTILE = 0.995


def _sample_characters(sampler: Sampler) -> Samples:
    parts = []
    for layer, regions in sampler.iterate_regions():
        candidates = find_candidates(sampler.pyramid, layer, regions)
        features = np.c_[
            candidates.otsu[:, patches.ENTROPY], candidates.strokes, candidates.hog, candidates.phog
        ]
        parts.append(Samples(features, sampler.assign_region_targets(layer, candidates.regions)[0]))
    return sampler.draw_samples(concatenate_samples(parts), 100, 200)


def _sample_pairs(sampler: Sampler, model: Model) -> Samples:
    character_filter = CharacternessFilter(sampler.config, model)
    samples = sampler.sample_links(character_filter, compute_cue_differences)
    return sampler.draw_samples(samples, 200, 200)


def _sample_lines(sampler: Sampler, model: Model) -> Samples:
    stages = CharacternessFilter(sampler.config, model), AgreementGrouper(sampler.config, model)
    lines = sampler.find_proposals(*stages)
    return sampler.draw_samples(
        Samples(lines.features, sampler.assigner.assign_line_targets(lines.rows)), 200, 200
    )


def train_characterness(run: TrainingRun) -> Model:
    """Train every network from scratch."""
    scenes, config, _, seed, job_count, _ = run
    polarity_network = load_polarity_network()

    def collect_samples(name: str, sample: Callable[[Sampler], Samples]) -> Samples:
        def sample_scene(i: int) -> Samples:
            return sample(Sampler(scenes[i], config, polarity_network, seed + i))

        samples = concatenate_samples(
            parallel_map(sample_scene, range(len(scenes)), f"{name} samples", job_count)
        )
        samples.check_classes(name)
        return samples

    model = Model("characterness")
    networks = model.networks
    features, targets = collect_samples("character", _sample_characters)
    entropy, strokes, hog, phog = np.hsplit(
        features, np.cumsum([1, STROKE_CUE_COUNT, patches.HOG_FEATURE_COUNT])
    )
    max_entropy = np.quantile(entropy[targets == 1], [_ENTROPY_QUANTILE])
    networks["entropy"] = Network.from_layers([(-np.ones((1, 1)), max_entropy)])
    networks["hog"], networks["phog"] = (fit_svm(Samples(x, targets), 0.01) for x in (hog, phog))
    cues = np.c_[
        strokes, networks["hog"].compute_logits(hog), networks["phog"].compute_logits(phog)
    ]
    networks["cues"] = fit_naive_bayes(Samples(cues, targets))
    networks["agreement"] = fit_naive_bayes(
        collect_samples("pair", lambda sampler: _sample_pairs(sampler, model))
    )
    networks["line"] = fit_svm(
        collect_samples("line", lambda sampler: _sample_lines(sampler, model)), 0.1, balanced=False
    )
    return model
