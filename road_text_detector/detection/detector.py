"""Single-frame text detection: image, regions, characters, line proposals, verified lines."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..config import PRESETS, Config
from ..errors import InputError
from ..frame import add_background_border, convert_to_8_bit, crop_to_roi
from ..nn.jit import BufferPool, log_compilation
from ..nn.model import Model, load_model
from ..results import TextLine
from .characters.table import Characters, CharacterTables, merge_octaves
from .grouping.lines import Lines, compute_corners, concatenate_lines
from .nms import suppress_non_maxima
from .postprocessing import build_text_lines, remove_merged_lines, select_lines
from .presets import PRESET_STAGES, propose_lines
from .regions.finder import Layer, Tile
from .regions.mser import Regions
from .regions.pyramid import Pyramid, build_pyramid
from .regions.schedule import WHOLE_SEARCH, SearchPart, select_tiles
from .thread_pool import ThreadPool
from .timing import StageTimer

_MAX_CROP_SIDE = 128
"""An image with a side this short may be a crop whose text touches the border on every side."""
_MAX_CACHED_TILE_LISTS = 256


@dataclass
class Analysis:
    """A frame's result, with each stage's time and output.

    `lines` are in frame coordinates. The stage outputs are relative to the ROI.
    """

    lines: list[TextLine]
    seconds: dict[str, float]
    characters: list[Characters] = field(repr=False)
    proposals: Lines = field(repr=False)
    verified: np.ndarray = field(repr=False)


class PreparedFrame(NamedTuple):
    """Valid until the thread prepares another frame with the same detector."""

    pyramid: Pyramid
    origin: tuple[int, int]
    """Of the pyramid, in frame pixels."""
    timer: StageTimer


class Detector:
    """Finds lines of text. An instance is thread-safe and picklable, and takes any frame size.

    >>> Detector().detect(np.zeros((480, 640, 3), np.uint8))
    []
    """

    def __init__(self, config: Config | None = None, model: Model | None = None) -> None:
        _check_argument_types(config, model)
        self.config = config = config or Config()
        self.model = model = model or load_model(config.model.path, config.preset_name)
        stages = PRESET_STAGES[config.preset_name]
        self._buffers = BufferPool()
        self._thread_pool = ThreadPool(int(config.runtime.threads))
        self._region_finder = stages.region_finder(config, self._buffers)
        self._character_filter = stages.character_filter(config, model)
        self._grouper = stages.grouper(config, model)
        self._verifier = stages.verifier(config, model) if config.verifier.enabled else None
        self._tile_cache: dict[tuple[bytes, SearchPart], list[Tile]] = {}
        with log_compilation():
            frame = self.prepare_frame(np.zeros((32, 32, 3), np.uint8))
            proposals = self.analyse_frame(frame).proposals
            suppress_non_maxima(proposals.rows, np.zeros(0), 0.0)
            compute_corners(proposals.rows)
            if self._verifier:
                self._verifier.compile_kernels(frame.pyramid, proposals)

    @property
    def refits_boxes(self) -> bool:
        """Whether `analyse_frame` takes a part of the search and `known_lines`."""
        return self._verifier is not None and self._verifier.refits_boxes

    def __reduce__(self) -> tuple[type[Detector], tuple[Config, Model]]:
        """Pickle the settings and the weights. Threads and buffers are recreated on loading."""
        return type(self), (self.config, self.model)

    def detect(self, image: np.ndarray) -> list[TextLine]:
        """Return the lines in a uint8 or uint16 image, grey, BGR or BGRA, from top to bottom."""
        return self.analyse(image).lines

    def analyse(self, image: np.ndarray) -> Analysis:
        """Run `detect`, and also return the time and the output of each stage."""
        return self.analyse_frame(self.prepare_frame(image))

    def iterate_regions(self, image: np.ndarray) -> Iterator[tuple[Layer, Regions]]:
        """Run stage 1, whose output `analyse` discards. Each item is valid until the next."""
        return self._region_finder.iterate_regions(self.prepare_frame(image).pyramid)

    def prepare_frame(self, image: np.ndarray, row_fraction: float = 1.0) -> PreparedFrame:
        """Use only the upper `row_fraction` of the ROI."""
        timer, start = StageTimer(), perf_counter()
        image, origin = crop_to_roi(convert_to_8_bit(image), self.config.roi)
        if min(image.shape[:2]) <= _MAX_CROP_SIDE:
            image, origin = add_background_border(image), (origin[0] - 1, origin[1] - 1)
        image = image[: math.ceil(row_fraction * len(image))]
        pyramid = build_pyramid(
            image, self._region_finder.uses_hue, self._buffers, self._thread_pool
        )
        timer.end_stage("regions", start)
        return PreparedFrame(pyramid, origin, timer)

    def analyse_frame(
        self,
        frame: PreparedFrame,
        part: SearchPart | None = WHOLE_SEARCH,
        known_lines: Lines | None = None,
    ) -> Analysis:
        """Search `part` of the frame, and verify what it proposes together with `known_lines`.

        Without a `part`, there must be `known_lines`.
        """
        pyramid, origin, timer = frame
        characters = (
            self._find_characters(pyramid, self._get_tiles(pyramid, part), timer) if part else {}
        )
        start = perf_counter()
        parts = [propose_lines(self._grouper, characters)] if part else []
        proposals = concatenate_lines([*parts, known_lines] if known_lines else parts)
        start = timer.end_stage("grouping", start)
        verified = proposals.rows
        if self._verifier:
            verified = self._verifier.verify_lines(pyramid, proposals, self._thread_pool)
        if known_lines and len(verified):
            verified = remove_merged_lines(verified, proposals.rows)
        lines = build_text_lines(select_lines(verified, self.config), pyramid, origin)
        timer.end_stage("verifier", start)
        return Analysis(lines, timer.get_seconds(), list(characters.values()), proposals, verified)

    def _get_tiles(self, pyramid: Pyramid, part: SearchPart) -> list[Tile]:
        key = pyramid.planes.tobytes(), part
        if (tiles := self._tile_cache.get(key)) is None:
            if len(self._tile_cache) >= _MAX_CACHED_TILE_LISTS:
                self._tile_cache.clear()
            tiles = self._region_finder.list_tiles(pyramid)
            if part.is_halved:
                octave = min(tiles[0].layer.octave + 1, pyramid.planes.shape[1] - 1)
                layers = (tile.layer._replace(octave=octave) for tile in tiles[:2])
                tiles = [self._region_finder.make_tile(pyramid, layer) for layer in layers]
            tiles = [
                tile._replace(
                    row_count=math.ceil(part.row_fraction * tile.row_count),
                    has_local_threshold=part.has_local_threshold,
                )
                for tile in select_tiles(tiles, part)
            ]
            self._tile_cache[key] = tiles
        return tiles

    def _find_characters(
        self, pyramid: Pyramid, tiles: list[Tile], timer: StageTimer
    ) -> CharacterTables:
        """Run stages 1 and 2 per tile, since a thread's next search overwrites its regions."""

        def process_tile(tile: Tile) -> tuple[Layer, Characters]:
            start = perf_counter()
            regions = self._region_finder.find_regions(pyramid, tile)
            start = timer.end_stage("regions", start)
            characters = self._character_filter.select_characters(pyramid, tile.layer, regions)
            timer.end_stage("characters", start)
            return tile.layer, characters

        return merge_octaves(self._thread_pool.map(process_tile, tiles))


def _check_argument_types(config: object, model: object) -> None:
    if not isinstance(config, Config | None):
        if isinstance(config, str) and config in PRESETS:
            example = f'Config.preset("{config}")'
        else:
            example = 'Config.preset(NAME) or Config().updated({"KEY": VALUE})'
        raise InputError(f"config: expected a Config, got {type(config).__name__}; pass {example}")
    if not isinstance(model, Model | None):
        raise InputError(
            f"model: expected a Model, got {type(model).__name__}; "
            'to load a file, pass Config().updated({"model.path": PATH}) as config'
        )
