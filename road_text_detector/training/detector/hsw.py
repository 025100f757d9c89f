"""Trains `hsw` as published: two linear SVMs, with C and N from a cross-validated grid search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ...detection.characters.hsw import (
    HswFilter,
    build_labelled_characters,
    compute_hsw_features,
    get_variant_name,
)
from ...detection.characters.stroke_widths import StrokeWidths, compute_stroke_widths
from ...detection.grouping.horizontal import HorizontalGrouper, fit_horizontal_lines
from ...detection.grouping.lines import compute_corners
from ...detection.grouping.union_find import Groups
from ...geometry import ConvexPolygons
from ...nn.layers import Network
from ...nn.model import Model
from ..fitting import Samples, concatenate_samples, cross_validate_svm, fit_svm
from ..parallel import parallel_map
from .polarity import load_polarity_network
from .sampling import Sampler
from .scenes import TrainingRun
from .targets import POSITIVE

PENALTIES = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
BIN_COUNTS = tuple(range(10, 201, 10))
_TRAINING_MIN_AREA = 20
_SEARCH_SAMPLE_COUNT = 3000


class StrokeSamples(NamedTuple):
    """Regions and their stroke widths, from which features for any bin count can be computed."""

    rows: np.ndarray
    strokes: StrokeWidths
    targets: np.ndarray


def sample_regions(
    sampler: Sampler, max_positives: int = 200, max_negatives: int = 60
) -> list[StrokeSamples]:
    parts = []
    for layer, regions in sampler.iterate_regions():
        targets, _ = sampler.assign_region_targets(layer, regions)
        selected = sampler.draw_indices(targets, max_positives, max_negatives)
        regions = regions.select_rows(selected)
        strokes = compute_stroke_widths(regions, sampler.config.characters.strokes)
        parts.append(StrokeSamples(regions.rows, strokes, targets[selected]))
    return parts


def compute_samples(parts: Sequence[StrokeSamples], bin_count: int, normalise: str) -> Samples:
    return concatenate_samples(
        [Samples(compute_hsw_features(*p[:2], bin_count, normalise), p.targets) for p in parts]
    )


def sample_lines(sampler: Sampler, model: Model) -> Samples:
    """Return each label's characters as a positive, and proposals off all labels as negatives."""
    config, parts = sampler.config, []
    character_filter, grouper = HswFilter(config, model), HorizontalGrouper(config, model)
    bin_count = int(model.get_network(f"character-{get_variant_name(config)}").sizes[0]) - 2
    labels = ConvexPolygons([label.polygon for label in sampler.assigner.scene.labels])
    for layer, regions in sampler.iterate_regions():
        lines = grouper.group_characters(
            character_filter.select_characters(sampler.pyramid, layer, regions)
        )
        intersections = ConvexPolygons(compute_corners(lines.rows)).compute_intersections(labels)
        is_negative = intersections.sum(axis=1) == 0
        parts.append(Samples(lines.features[is_negative], np.zeros(is_negative.sum(), int)))

        targets, label_indices = sampler.assign_region_targets(layer, regions)
        (members,) = (targets == POSITIVE).nonzero()
        members = members[np.argsort(label_indices[members], kind="stable")]
        regions = regions.select_rows(members)
        strokes = compute_stroke_widths(regions, config.characters.strokes)
        features = compute_hsw_features(
            regions.rows, strokes, bin_count, config.characters.normalise
        )
        _, starts = np.unique(label_indices[members], return_index=True)
        starts = np.append(starts, len(members))
        groups = Groups(np.arange(len(members)), starts, np.ones(len(starts) - 1))
        lines = fit_horizontal_lines(
            build_labelled_characters(regions, layer, features, targets[members]), groups
        )
        is_line = np.diff(starts) >= 2
        parts.append(Samples(lines.features[is_line], np.ones(is_line.sum(), int)))
    return concatenate_samples(parts)


def run_grid_search(
    get_samples: Callable[[int], Samples], bin_counts: Sequence[int], seed: int, job_count: int
) -> tuple[Network, dict[str, float]]:
    """Return the SVM with the best N and C by 10-fold cross-validation, and those values."""

    def score_penalties(bin_count: int) -> list[float]:
        samples = get_samples(bin_count)
        samples.check_classes("HSW")
        random = np.random.default_rng(seed)
        classes = (random.permutation(np.flatnonzero(samples.targets == t)) for t in (0, 1))
        subset_indices = np.concatenate(
            [indices[: _SEARCH_SAMPLE_COUNT // 2] for indices in classes]
        )
        subset = Samples(samples.features[subset_indices], samples.targets[subset_indices])
        return [cross_validate_svm(subset, c, seed) for c in PENALTIES]

    accuracies = np.array(parallel_map(score_penalties, bin_counts, "grid search", job_count))
    bin_count, c = list(product(bin_counts, PENALTIES))[accuracies.argmax()]
    result = {"N": bin_count, "C": c, "accuracy": round(float(accuracies.max()), 4)}
    return fit_svm(get_samples(bin_count), c), result


def train_hsw(run: TrainingRun) -> Model:
    """Train the two SVMs of `config`'s variant from scratch."""
    scenes, config, _, seed, job_count, _ = run
    variant, model = get_variant_name(config), Model("hsw")
    config = config.updated({"mser.min_area": _TRAINING_MIN_AREA, "mser.min_area_share": 0})

    polarity_network = load_polarity_network()

    def map_scenes(sample: Callable[[Sampler], object], description: str) -> list:
        def sample_scene(i: int) -> object:
            return sample(Sampler(scenes[i], config, polarity_network, seed + i))

        return parallel_map(sample_scene, range(len(scenes)), description, job_count)

    parts = [part for parts in map_scenes(sample_regions, "regions") for part in parts]
    model.networks[f"character-{variant}"], character_result = run_grid_search(
        lambda bin_count: compute_samples(parts, bin_count, config.characters.normalise),
        BIN_COUNTS,
        seed,
        job_count,
    )
    lines = concatenate_samples(map_scenes(lambda sampler: sample_lines(sampler, model), "lines"))
    model.networks[f"line-{variant}"], line_result = run_grid_search(
        lambda _: lines, [int(character_result["N"])], seed, job_count
    )
    model.provenance = {f"character-{variant}": character_result, f"line-{variant}": line_result}
    return model
