"""The interface of stage 1: which planes of a frame are searched, and the regions of each."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from ...config import Config
from ...nn.jit import BufferPool
from .mser import RegionLimits, Regions
from .pyramid import Pyramid


class Layer(NamedTuple):
    """One plane of the pyramid, searched for text of one polarity."""

    channel: int
    octave: int
    bright: bool


class Tile(NamedTuple):
    """The input of one MSER search. The searches of a frame may run in parallel."""

    layer: Layer
    columns: range
    limits: RegionLimits
    row_count: int
    """From the top of the plane."""
    has_local_threshold: bool = False


class RegionFinder(ABC):
    def __init__(self, config: Config, buffers: BufferPool) -> None:
        self._config, self._buffers = config, buffers

    @property
    def uses_hue(self) -> bool:
        """Whether the pyramid needs the hue channel."""
        return False

    @abstractmethod
    def list_tiles(self, pyramid: Pyramid) -> list[Tile]:
        """Return a tile of full width for each layer. They depend only on the pyramid's shape."""

    @abstractmethod
    def find_regions(self, pyramid: Pyramid, tile: Tile) -> Regions:
        """The result is valid until the same thread runs another search."""

    def iterate_regions(self, pyramid: Pyramid) -> Iterator[tuple[Layer, Regions]]:
        """Search every layer. Each item is valid until the next is requested."""
        for tile in self.list_tiles(pyramid):
            yield tile.layer, self.find_regions(pyramid, tile)

    def make_tile(self, pyramid: Pyramid, layer: Layer) -> Tile:
        mser, plane = self._config.mser, pyramid.get_plane(layer.channel, layer.octave)
        limits = RegionLimits(
            int(mser.delta),
            max(int(mser.min_area), round(mser.min_area_share * plane.size)),
            round(mser.max_area_share * plane.size),
            float(mser.max_variation),
            float(mser.min_diversity),
        )
        return Tile(layer, range(plane.shape[1]), limits, len(plane))
