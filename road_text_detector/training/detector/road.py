"""Trains the classifiers of `road` in pipeline order, each on the preceding stages' output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ...detection.grouping.lines import Lines
from ...detection.verification.confirmation import CONFIRMATION_NAME
from ...detection.verification.strip_network import HEAD_NAME, StripNetwork
from ...nn.layers import Network, apply_sigmoid
from ...nn.model import Model
from ..fitting import Samples, fit_svm, shift_bias
from ..mlp import TrainingSchedule, fit_mlp
from ..optimisation import Optimisation
from ..parallel import Result, iterate_parallel
from .road_samples import RoadSampler
from .scenes import TrainingRun
from .strip_network import fit_strip_network
from .strip_samples import predict_strips
from .targets import POSITIVE

SampleFunction = Callable[[RoadSampler], Samples]
Networks = dict[str, Network]
Selection = list[int] | int | None
"""The indices of scenes, a number of random scenes, or all of them."""

SCHEDULES = {
    "glance": TrainingSchedule((32, 16), 6),
    "character": TrainingSchedule((96, 32), 5),
    "link": TrainingSchedule((48, 16), 8),
    "group": TrainingSchedule((32, 16), 8),
    "window": TrainingSchedule((192, 64), 5, Optimisation(0.005, 0.1)),
    "line": TrainingSchedule((48, 16), 8, Optimisation(0.008, 0.4)),
    "strip": TrainingSchedule((16, 32, 64, 128, 96, 96, 64), 10, Optimisation(0.004, 0.08)),
    CONFIRMATION_NAME: TrainingSchedule((16,), 8, Optimisation(0.01, 0.5)),
}
_PREFILTER_RECALL = {"glance": 0.96, "strokes": 0.98}
"""The fraction of characters that each prefilter passes. The verifier recovers most others."""
_FINE_TUNING = Optimisation(learning_rate=0.0007, weight_decay=0)
_MAX_CALIBRATION_COPIES = 3000


def train_road(run: TrainingRun) -> Model:
    """Fine-tune `run.initial_model`, or train from scratch if it is None."""
    return _RoadTrainer(run).train_model()


class _RoadTrainer:
    """Each stage returns the networks that it has trained, which are its checkpoint."""

    def __init__(self, run: TrainingRun) -> None:
        self._run, self._initial_model = run, run.initial_model
        self._proposals: Sequence[Lines | None] = [None] * len(run.scenes)
        self._model = Model("road", dict(run.initial_model.networks) if run.initial_model else {})

    def train_model(self) -> Model:
        """Fine-tuning trains only the networks whose features show the text."""
        if self._initial_model:
            self._run_stages(self._train_characters)
        else:
            self._run_stages(
                self._train_polarity, self._train_glance, self._train_strokes,
                self._train_initial_characters, self._train_characters,
                self._train_links, self._train_groups,
            )  # fmt: skip
        find_proposals = partial(self._map_scenes, "proposal", RoadSampler.find_scored_proposals)
        self._proposals = self._run.cache.load_value("proposals", lambda: list(find_proposals()))
        if not self._initial_model:
            self._run_stages(self._train_initial_windows)
        self._run_stages(self._train_windows, self._train_lines)
        if not self._initial_model or HEAD_NAME in self._model.networks:
            self._run_stages(self._train_strips)
        if not self._initial_model:
            self._run_stages(self._train_confirmation)
        return self._model

    def _run_stages(self, *stages: Callable[[], Networks]) -> None:
        for stage in stages:
            self._stage_name = stage.__name__.removeprefix("_train_")
            self._model.networks |= self._run.cache.load_value(self._stage_name, stage)

    def _train_polarity(self) -> Networks:
        """An initial window network, from rendered text, which estimates the labels' polarity."""
        return self._train_network("window", RoadSampler.sample_polarity_windows, 2000, 3)

    def _train_glance(self) -> Networks:
        samples = self._collect_samples("glance", lambda s: s.sample_regions("glance", 200), 2500)
        network = fit_mlp("glance", samples, SCHEDULES["glance"], self._run.seed, None)
        return _calibrate_prefilter("glance", network, samples)

    def _train_strokes(self) -> Networks:
        samples = self._collect_samples("strokes", lambda s: s.sample_regions("strokes", 50), 1500)
        samples.check_classes("strokes")
        return _calibrate_prefilter("strokes", fit_svm(samples, c=0.1), samples)

    def _train_initial_characters(self) -> Networks:
        """A network whose errors select the negatives for the next stage."""
        return self._train_network("character", _sample_characters, 1000, 3)

    def _train_characters(self) -> Networks:
        return self._train_network("character", _sample_characters, 9000)

    def _train_links(self) -> Networks:
        return self._train_network("link", RoadSampler.sample_pairs, 2000)

    def _train_groups(self) -> Networks:
        return self._train_network("group", RoadSampler.sample_groups, 3000)

    def _train_initial_windows(self) -> Networks:
        return self._train_network("window", lambda s: s.sample_windows(130, False), 2500, 2)

    def _train_windows(self) -> Networks:
        """Of five scenes, four give the windows that are misclassified, and one random windows."""
        return self._train_network(
            "window", lambda s: s.sample_windows(150, s.random.random() < 0.8)
        )

    def _train_lines(self) -> Networks:
        return self._train_network("line", RoadSampler.sample_lines, 5000)

    def _train_strips(self) -> Networks:
        samples = self._collect_samples("strip", RoadSampler.sample_strips)
        schedule = self._get_schedule("strip")
        return fit_strip_network(samples, schedule, self._run.seed, self._model.networks)

    def _train_confirmation(self) -> Networks:
        """Calibrate on the original frames, whose labels define which text is legible."""
        scenes = self._run.scenes
        step = -(-len(scenes) // _MAX_CALIBRATION_COPIES)
        indices = [i for i, scene in enumerate(scenes) if not scene.is_augmented or i % step == 0]
        return self._train_network(CONFIRMATION_NAME, RoadSampler.sample_confirmed_lines, indices)

    def _map_scenes(
        self, name: str, function: Callable[[RoadSampler], Result], selection: Selection = None
    ) -> Iterator[Result]:
        scenes, config, _, seed, job_count, _ = self._run
        if not isinstance(selection, list):
            order = np.random.default_rng([seed, len(name)]).permutation(len(scenes))
            selection = sorted(order[:selection].tolist())

        def process_scene(index: int) -> Result:
            scene_seed, proposals = seed + index + len(name) * len(scenes), self._proposals[index]
            return function(RoadSampler(scenes[index], config, self._model, scene_seed, proposals))

        return iterate_parallel(process_scene, selection, f"{name} samples", job_count)

    def _collect_samples(
        self, name: str, sample: SampleFunction, selection: Selection = None
    ) -> Samples:
        """In a rehearsal scene, the targets are the outputs of the initial network `name`."""
        initial = self._initial_model
        strip_network = initial and name == "strip" and StripNetwork.from_model(initial)

        def sample_scene(sampler: RoadSampler) -> Samples:
            features, targets = sample(sampler)
            if strip_network and sampler.assigner.scene.is_rehearsal:
                targets = predict_strips(strip_network, features)
            elif initial and sampler.assigner.scene.is_rehearsal:
                logits = initial.networks[name].compute_outputs(features)
                targets = apply_sigmoid(logits).reshape(targets.shape)
            return Samples(features, targets.astype(np.float16))

        generate_parts = partial(self._map_scenes, self._stage_name, sample_scene, selection)
        return Samples(*self._run.cache.load_arrays(f"{self._stage_name}-samples", generate_parts))

    def _get_schedule(self, name: str, epoch_count: int | None = None) -> TrainingSchedule:
        schedule = SCHEDULES[name]
        if self._initial_model:
            return schedule._replace(epoch_count=3, optimisation=_FINE_TUNING)
        return schedule._replace(epoch_count=epoch_count or schedule.epoch_count)

    def _train_network(
        self,
        name: str,
        sample: SampleFunction,
        selection: Selection = None,
        epoch_count: int | None = None,
    ) -> Networks:
        samples = self._collect_samples(name, sample, selection)
        schedule, initial = self._get_schedule(name, epoch_count), self._model.networks.get(name)
        return {name: fit_mlp(name, samples, schedule, self._run.seed, initial)}


def _sample_characters(sampler: RoadSampler) -> Samples:
    return sampler.sample_regions("character", 110)


def _calibrate_prefilter(name: str, network: Network, samples: Samples) -> Networks:
    """Shift the bias so that `_PREFILTER_RECALL` of the positives have a logit of 0 or more."""
    logits = network.compute_logits(samples.features[samples.targets == POSITIVE])
    return {name: shift_bias(network, -np.quantile(logits, 1 - _PREFILTER_RECALL[name]))}
