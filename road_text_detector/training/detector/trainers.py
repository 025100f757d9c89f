"""How each preset is trained."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...nn.model import Model
from .characterness import train_characterness
from .hsw import train_hsw
from .road import train_road
from .scenes import TrainingRun


class Trainer(NamedTuple):
    train: Callable[[TrainingRun], Model]
    scene_count: int
    """The target number of augmented scenes, over all of a user's frames."""
    can_fine_tune: bool
    """Whether `train` uses the initial model. Without one, it then needs rendered text."""


TRAINERS = {
    "road": Trainer(train_road, scene_count=900, can_fine_tune=True),
    "hsw": Trainer(train_hsw, scene_count=0, can_fine_tune=False),
    "characterness": Trainer(train_characterness, scene_count=300, can_fine_tune=False),
}
