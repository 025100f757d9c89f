"""The recogniser's training loop. Worker processes render shards while it trains."""

from __future__ import annotations

import logging
import multiprocessing.pool
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

import cv2
import torch
from torch import Tensor, nn

from ...errors import InputError
from ..optimisation import apply_gradients, create_optimisers, select_device
from .module import RecogniserModule
from .samples import SampleGenerator, SampleGroup

_LOGGER = logging.getLogger("road_text_detector")
_WARM_UP_STEP_COUNT, _DECAY_FRACTION, _WEIGHT_DECAY = 200, 0.6, 0.05
_FROZEN_FRACTION = 0.1
"""Batches of different widths have different statistics, so the last steps use the running ones."""
_CHECKPOINT_COUNT = 40


@dataclass(frozen=True)
class Schedule:
    shard_count: int = 280
    shard_size: int = 2000
    """In samples."""
    steps_per_shard: int = 72
    batch_columns: int = 8000
    """The sum of the widths of a batch's samples."""
    buffered_shard_count: int = 48
    """Batches are drawn from about this many of the latest shards, which bounds the memory."""
    learning_rate: float = 1.5e-3
    seed: int = 0


class _ReplayBuffer:
    """The latest samples of one width."""

    def __init__(self, group: SampleGroup, capacity: int, device: torch.device) -> None:
        self._images = torch.empty((capacity, *group.images.shape[1:]), dtype=torch.uint8).to(
            device
        )
        self._labels = torch.empty((capacity, group.labels.shape[1]), dtype=torch.int16)
        self.added_count = 0

    def add_samples(self, group: SampleGroup) -> None:
        rows = (self.added_count + torch.arange(len(group.images))) % len(self._images)
        self._images[rows] = torch.from_numpy(group.images).to(self._images.device)
        self._labels[rows] = torch.from_numpy(group.labels)
        self.added_count += len(rows)

    def draw_batch(self, count: int) -> tuple[Tensor, Tensor]:
        rows = torch.randint(min(self.added_count, len(self._images)), (count,))
        images = self._images[rows.to(self._images.device, non_blocking=True)]
        return images, self._labels[rows].long()


def train_recogniser(
    generator: SampleGenerator, schedule: Schedule, checkpoint_path: Path
) -> RecogniserModule:
    """Train on a GPU if there is one. Continue from `checkpoint_path`, if it exists."""
    checkpoint = torch.load(checkpoint_path, "cpu") if checkpoint_path.exists() else None
    if checkpoint and checkpoint["schedule"] != asdict(schedule):
        raise InputError(f"{checkpoint_path}: a checkpoint of another schedule; delete it")
    first_shard = checkpoint["shard_count"] if checkpoint else 0
    worker_count = max((os.cpu_count() or 1) - 1, 1)
    checkpoint_interval = max(schedule.shard_count // _CHECKPOINT_COUNT, 1)
    context = multiprocessing.get_context("spawn")  # a fork of OpenCV's thread pool deadlocks
    with context.Pool(worker_count, _start_worker, (generator,)) as pool:
        torch.manual_seed(schedule.seed + first_shard)
        trainer = _Trainer(schedule, Random(schedule.seed + first_shard))
        if checkpoint:
            trainer.module.load_state_dict(checkpoint["module"])
            for optimiser, state in zip(trainer.optimisers, checkpoint["optimisers"], strict=True):
                optimiser.load_state_dict(state)
        # The first shards only fill the buffers.
        first_seed = first_shard - schedule.buffered_shard_count // 16
        shards = _iterate_shards(pool, range(first_seed, schedule.shard_count), schedule)
        for index, shard in enumerate(shards, first_seed):
            trainer.add_shard(shard)
            if index >= first_shard:
                trainer.run_steps(index)
                if (schedule.shard_count - index - 1) % checkpoint_interval == 0:
                    trainer.save_checkpoint(checkpoint_path, index + 1)
    return trainer.module.eval()


class _Trainer:
    def __init__(self, schedule: Schedule, random: Random) -> None:
        self._schedule, self._random = schedule, random
        self._device = select_device()
        torch.backends.cudnn.benchmark = True
        module: Any = RecogniserModule()  # the annotations of `to` lack `memory_format`
        self.module: RecogniserModule = module.to(self._device, memory_format=torch.channels_last)
        hidden_weights = self.module.list_hidden_weights()
        self.optimisers = create_optimisers(self.module, hidden_weights, _WEIGHT_DECAY)
        self._buffers: dict[int, _ReplayBuffer] = {}
        self._losses: list[Tensor] = []

    def add_shard(self, shard: dict[int, SampleGroup]) -> None:
        for width, group in shard.items():
            if width not in self._buffers:
                capacity = (len(group.images) + 10) * self._schedule.buffered_shard_count
                self._buffers[width] = _ReplayBuffer(group, capacity, self._device)
            self._buffers[width].add_samples(group)

    def run_steps(self, shard_index: int) -> None:
        progress = (shard_index + 0.5) / self._schedule.shard_count
        warm_up = (shard_index + 1) * self._schedule.steps_per_shard / _WARM_UP_STEP_COUNT
        rate = self._schedule.learning_rate * min(warm_up, 1, (1 - progress) / _DECAY_FRACTION)
        self.module.train(progress < 1 - _FROZEN_FRACTION)
        weights = [width * buffer.added_count for width, buffer in self._buffers.items()]
        for width in self._random.choices(
            list(self._buffers), weights, k=self._schedule.steps_per_shard
        ):
            batch = self._buffers[width].draw_batch(max(self._schedule.batch_columns // width, 2))
            apply_gradients(loss := compute_ctc_loss(self.module, *batch), self.optimisers, rate)
            self._losses.append(loss.detach())

    def save_checkpoint(self, path: Path, shard_count: int) -> None:
        loss, self._losses = torch.stack(self._losses).mean().item(), []
        _LOGGER.info("shard %d of %d: loss %.4f", shard_count, self._schedule.shard_count, loss)
        state = {
            "schedule": asdict(self._schedule),
            "shard_count": shard_count,
            "module": self.module.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
        }
        torch.save(state, temporary_path := path.with_suffix(".partial"))
        temporary_path.replace(path)


def compute_ctc_loss(module: RecogniserModule, images: Tensor, labels: Tensor) -> Tensor:
    """The loss for each time step. The arguments are as in `SampleGroup`."""
    with torch.autocast(images.device.type, torch.bfloat16, images.is_cuda):
        logits = module(_vary_tone(images))
    count, step_count, _ = logits.shape
    loss = nn.functional.ctc_loss(
        logits.float().log_softmax(2).transpose(0, 1),
        labels.to(images.device, non_blocking=True),
        torch.full((count,), step_count),
        labels.count_nonzero(1),
        reduction="sum",
        zero_infinity=True,
    )
    return loss / (count * step_count)


def _vary_tone(images: Tensor) -> Tensor:
    """A sample is drawn several times, each time with another gamma, noise and vertical shift."""
    gammas, noise_levels = torch.rand((2, len(images), 1, 1), device=images.device)
    pixels = 255 * (images / 255) ** (0.7 + 0.7 * gammas)
    pixels += torch.randn_like(pixels) * pixels.std((1, 2), keepdim=True) * 0.1 * noise_levels**3
    top, left = torch.randint(3, (2,)).tolist()
    padded = nn.functional.pad(pixels, (1, 1, 1, 1), "replicate") if top or left else pixels
    return padded[:, top : top + images.shape[1], left : left + images.shape[2]]


_worker_generator: SampleGenerator


def _start_worker(generator: SampleGenerator) -> None:
    global _worker_generator
    _worker_generator = generator
    cv2.setNumThreads(1)
    os.nice(5)


def _generate_shard(seed: int, sample_count: int) -> dict[int, SampleGroup]:
    return _worker_generator.generate_shard(seed, sample_count)


def _iterate_shards(
    pool: multiprocessing.pool.Pool, indices: range, schedule: Schedule
) -> Iterator[dict[int, SampleGroup]]:
    """The shards in order. Unlike `Pool.imap`, this renders only a bounded number in advance."""
    pending: deque[multiprocessing.pool.AsyncResult] = deque()
    for index in indices:
        seed = (schedule.seed + 1 << 32) + index
        pending.append(pool.apply_async(_generate_shard, (seed, schedule.shard_size)))
        if len(pending) > 3 * (os.cpu_count() or 1):
            yield pending.popleft().get()
    while pending:
        yield pending.popleft().get()
