"""The interface of each stage, and the classes that each preset selects."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..config import Config
from ..nn.jit import BufferPool
from ..nn.model import Model
from .characters.cascade import CascadeFilter
from .characters.characterness import CharacternessFilter
from .characters.hsw import HswFilter
from .characters.table import Characters, CharacterTables
from .grouping.agreement import AgreementGrouper
from .grouping.horizontal import HorizontalGrouper
from .grouping.learned import LearnedGrouper
from .grouping.lines import Lines, concatenate_lines
from .regions.exact import ExactRegionFinder
from .regions.finder import Layer, RegionFinder
from .regions.gated import GatedRegionFinder
from .regions.mser import Regions
from .regions.pyramid import Pyramid
from .thread_pool import ThreadPool
from .verification.learned import LearnedVerifier
from .verification.linear import GroupFeatureVerifier, HswVerifier


class CharacterFilter(Protocol):
    def select_characters(self, pyramid: Pyramid, layer: Layer, regions: Regions) -> Characters: ...


class Grouper(Protocol):
    def group_characters(self, characters: Characters) -> Lines: ...


class Verifier(Protocol):
    refits_boxes: bool
    """Whether it measures each box in the image, so that a prediction can serve as a proposal."""

    def compile_kernels(self, pyramid: Pyramid, no_proposals: Lines) -> None: ...

    def verify_lines(
        self, pyramid: Pyramid, proposals: Lines, thread_pool: ThreadPool
    ) -> np.ndarray:
        """Return the scored LINE rows."""


def propose_lines(grouper: Grouper, characters: CharacterTables) -> Lines:
    """Group the characters of each (channel, bright) key separately, and tag the lines with it."""
    parts: list[Lines] = []
    for key, table in characters.items():
        if parts and not len(table.rows):
            continue  # the first table always runs, so that a blank frame compiles each kernel
        lines = grouper.group_characters(table)
        lines.rows["channel"], lines.rows["bright"] = key
        parts.append(lines)
    return concatenate_lines(parts)


class Stages(NamedTuple):
    region_finder: Callable[[Config, BufferPool], RegionFinder]
    character_filter: Callable[[Config, Model], CharacterFilter]
    grouper: Callable[[Config, Model], Grouper]
    verifier: Callable[[Config, Model], Verifier]


PRESET_STAGES = {
    "road": Stages(GatedRegionFinder, CascadeFilter, LearnedGrouper, LearnedVerifier),
    "hsw": Stages(ExactRegionFinder, HswFilter, HorizontalGrouper, HswVerifier),
    "characterness": Stages(
        ExactRegionFinder, CharacternessFilter, AgreementGrouper, GroupFeatureVerifier
    ),
}
