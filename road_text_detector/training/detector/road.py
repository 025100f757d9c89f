"""Trains the classifiers of `road` in pipeline order, each on the preceding stages' output."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...config import Config
from ...detection.grouping.lines import Lines
from ...detection.verification.confirmation import CONFIRMATION_NAME
from ...detection.verification.strip_network import HEAD_NAME, StripNetwork
from ...nn.layers import apply_sigmoid
from ...nn.model import Model
from ..fitting import Samples, TrainingSchedule, concatenate_samples, fit_mlp, fit_svm, shift_bias
from ..parallel import Result, parallel_map
from .road_samples import RoadSampler
from .scenes import Scene
from .strip_network import fit_strip_network
from .strip_samples import predict_strips
from .targets import POSITIVE

SampleFunction = Callable[[RoadSampler], Samples]

SCHEDULES = {
    "glance": TrainingSchedule((32, 16), 6),
    "character": TrainingSchedule((96, 32), 5),
    "link": TrainingSchedule((48, 16), 8),
    "group": TrainingSchedule((32, 16), 8),
    "window": TrainingSchedule((192, 64), 4),
    "line": TrainingSchedule((48, 16), 8, weight_decay=0.2),
    "strip": TrainingSchedule((16, 32, 64, 128, 96, 96, 64), 10, 0.03, 0.012),
    CONFIRMATION_NAME: TrainingSchedule((16,), 8, weight_decay=0.3),
}
_PREFILTER_RECALL = {"glance": 0.95, "strokes": 0.98}
"""The fraction of characters that each prefilter passes. The verifier recovers most others."""
_FINE_TUNING_RATE = 0.002
_MAX_CALIBRATION_COPIES = 3000


def train_road(
    scenes: Sequence[Scene], config: Config, initial_model: Model | None, seed: int, job_count: int
) -> Model:
    """Fine-tune `initial_model`, or train from scratch if it is None."""
    trainer = RoadTrainer(scenes, config, initial_model, seed, job_count)
    return trainer.fine_tune_model() if initial_model else trainer.train_model()


class RoadTrainer:
    def __init__(
        self,
        scenes: Sequence[Scene],
        config: Config,
        initial_model: Model | None,
        seed: int,
        job_count: int,
    ) -> None:
        self._scenes, self._config, self._seed, self._job_count = scenes, config, seed, job_count
        self._initial_model = initial_model
        self._proposals: list[Lines | None] = [None] * len(scenes)
        self.model = Model("road", dict(initial_model.networks) if initial_model else {})

    def train_model(self) -> Model:
        self.train_polarity()
        self.train_prefilters()
        self.train_characters()
        self.train_grouping()
        self.train_windows()
        self.train_lines()
        self.train_strips()
        self.train_confirmation()
        return self.model

    def fine_tune_model(self) -> Model:
        """Train the networks whose features show the text. The others depend little on it."""
        self.train_characters()
        self._cache_proposals()
        self.train_windows()
        self.train_lines()
        if HEAD_NAME in self.model.networks:
            self.train_strips()
        return self.model

    def train_polarity(self) -> None:
        """Train an initial window network on rendered text, to estimate the polarity of labels."""
        self._train_network("window", RoadSampler.sample_polarity_windows, 3000)

    def train_prefilters(self) -> None:
        samples = self._train_network("glance", lambda s: s.sample_regions("glance", 200), 2500)
        self._calibrate_prefilter("glance", samples)
        samples = self._collect_samples("strokes", lambda s: s.sample_regions("strokes", 50), 2000)
        samples.check_classes("strokes")
        self.model.networks["strokes"] = fit_svm(samples, c=0.1)
        self._calibrate_prefilter("strokes", samples)

    def train_characters(self) -> None:
        def sample_regions(sampler: RoadSampler) -> Samples:
            return sampler.sample_regions("character", 80)

        if not self._initial_model:
            self._train_network("character", sample_regions, 2000, epoch_count=3)
        self._train_network("character", sample_regions)

    def train_grouping(self) -> None:
        self._train_network("link", RoadSampler.sample_pairs, 3000)
        self._train_network("group", RoadSampler.sample_groups, 3000)
        self._cache_proposals()

    def train_windows(self) -> None:
        samples = self._collect_samples("window", lambda s: s.sample_windows(130, False), 3000)
        if not self._initial_model:
            self._fit_network("window", samples, epoch_count=2)
        samples += self._collect_samples("window", lambda s: s.sample_windows(130, True))
        self._fit_network("window", samples)

    def train_lines(self) -> None:
        self._train_network("line", RoadSampler.sample_lines, 8000)

    def train_strips(self) -> None:
        initial = self._initial_model and StripNetwork.from_model(self._initial_model)

        def sample_strips(sampler: RoadSampler) -> Samples:
            strips, targets = sampler.sample_strips()
            if initial and sampler.assigner.scene.is_rehearsal:
                targets = predict_strips(initial, strips)
            return Samples(strips, targets)

        indices = range(len(self._scenes))
        samples = concatenate_samples(self._map_scenes("strip", sample_strips, indices))
        schedule = self._get_schedule("strip", None)
        self.model.networks |= fit_strip_network(samples, schedule, self._seed, self.model.networks)

    def train_confirmation(self) -> None:
        """Calibrate on the original frames, whose labels define which text is legible."""
        step = -(-len(self._scenes) // _MAX_CALIBRATION_COPIES)
        indices = [i for i, s in enumerate(self._scenes) if not s.is_augmented or i % step == 0]
        parts = self._map_scenes(CONFIRMATION_NAME, RoadSampler.sample_confirmed_lines, indices)
        self._fit_network(CONFIRMATION_NAME, concatenate_samples(parts))

    def _cache_proposals(self) -> None:
        indices = range(len(self._scenes))
        self._proposals[:] = self._map_scenes(
            "proposal", RoadSampler.find_scored_proposals, indices
        )

    def _map_scenes(
        self, name: str, function: Callable[[RoadSampler], Result], indices: Sequence[int]
    ) -> list[Result]:
        def process_scene(index: int) -> Result:
            seed = self._seed + index + len(name) * len(self._scenes)
            scene, proposals = self._scenes[index], self._proposals[index]
            return function(RoadSampler(scene, self._config, self.model, seed, proposals))

        return parallel_map(process_scene, indices, f"{name} samples", self._job_count)

    def _collect_samples(
        self, name: str, sample: SampleFunction, max_scene_count: int | None = None
    ) -> Samples:
        """Collect samples for the network `name` from random scenes."""

        def sample_scene(sampler: RoadSampler) -> Samples:
            features, targets = sample(sampler)
            if self._initial_model and sampler.assigner.scene.is_rehearsal:
                logits = self._initial_model.networks[name].compute_outputs(features)
                targets = apply_sigmoid(logits).reshape(targets.shape).astype(np.float16)
            return Samples(features, targets)

        order = np.random.default_rng([self._seed, len(name)]).permutation(len(self._scenes))
        indices = order[:max_scene_count].tolist()
        return concatenate_samples(self._map_scenes(name, sample_scene, indices))

    def _get_schedule(self, name: str, epoch_count: int | None) -> TrainingSchedule:
        schedule = SCHEDULES[name]
        if self._initial_model:
            return schedule._replace(learning_rate=_FINE_TUNING_RATE, epoch_count=3, weight_decay=0)
        return schedule._replace(epoch_count=epoch_count or schedule.epoch_count)

    def _fit_network(self, name: str, samples: Samples, epoch_count: int | None = None) -> None:
        schedule, initial = self._get_schedule(name, epoch_count), self.model.networks.get(name)
        self.model.networks[name] = fit_mlp(name, samples, schedule, self._seed, initial)

    def _train_network(
        self,
        name: str,
        sample: SampleFunction,
        max_scene_count: int | None = None,
        epoch_count: int | None = None,
    ) -> Samples:
        samples = self._collect_samples(name, sample, max_scene_count)
        self._fit_network(name, samples, epoch_count)
        return samples

    def _calibrate_prefilter(self, name: str, samples: Samples) -> None:
        """Shift the bias so that `_PREFILTER_RECALL` of the positives have a logit of 0 or more."""
        network = self.model.networks[name]
        logits = network.compute_logits(samples.features[samples.targets == POSITIVE])
        self.model.networks[name] = shift_bias(
            network, -np.quantile(logits, 1 - _PREFILTER_RECALL[name])
        )
