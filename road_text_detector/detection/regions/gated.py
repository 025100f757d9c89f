"""Stage 1 of `road`: MSER on the pixels that pass the black-hat gate, at several scales."""

from __future__ import annotations

import math

from . import gate
from .finder import Layer, RegionFinder, Tile
from .mser import Regions, allocate_levels, find_stable_regions
from .pyramid import GREY, HUE, Pyramid

_GREY_THRESHOLDS = (
    gate.ThresholdSpec(pass_fraction=0.05, min_depth=4, max_depth=32),
    gate.ThresholdSpec(pass_fraction=0.08, min_depth=4, max_depth=32),
    gate.ThresholdSpec(pass_fraction=0.12, min_depth=4, max_depth=28),
)
"""For octaves 0 and 1, and for the coarser ones."""
_HUE_THRESHOLD = gate.ThresholdSpec(pass_fraction=0.02, min_depth=10, max_depth=20)
_LOCAL_FACTOR = 3.0
_MIN_SIDE, _MAX_SIDE = 6, 130
_LED_OCTAVE = 3
_LED_AREA_FACTOR = 0.5
"""Scales the minimum area: at one pixel for each dot, an LED letter has as few as 9 pixels."""
_MIN_LINE_HEIGHT = 12
"""A plane resolves lines that are at least this many of its pixels high."""


class GatedRegionFinder(RegionFinder):
    @property
    def uses_hue(self) -> bool:
        return self._config.mser.colour

    def list_tiles(self, pyramid: Pyramid) -> list[Tile]:
        return [self.make_tile(pyramid, layer) for layer in self._list_layers(pyramid)]

    def make_tile(self, pyramid: Pyramid, layer: Layer) -> Tile:
        tile = super().make_tile(pyramid, layer)
        limits = tile.limits._replace(min_side=_MIN_SIDE, max_side=_MAX_SIDE)
        if layer.bright and layer.octave >= 2 and layer.channel == GREY:
            limits = limits._replace(min_area=math.ceil(_LED_AREA_FACTOR * limits.min_area))
        return tile._replace(limits=limits)

    def find_regions(self, pyramid: Pyramid, tile: Tile) -> Regions:
        (channel, octave, bright), columns, limits, row_count, has_local_threshold = tile
        width = pyramid.planes[channel, octave].item()[1]
        spec = _HUE_THRESHOLD if channel == HUE else _GREY_THRESHOLDS[min(octave, 2)]
        if has_local_threshold and channel == GREY and octave < 2:
            spec = spec._replace(local_factor=_LOCAL_FACTOR)
        levels = allocate_levels((row_count, width), self._buffers)
        gate.compute_gated_levels(
            *pyramid, (channel, octave, bright), (columns.start, columns.stop), spec[:], levels
        )
        return find_stable_regions(levels, columns, gate.LEVEL_COUNT, limits, self._buffers)

    def _list_layers(self, pyramid: Pyramid) -> list[Layer]:
        """List every second octave, as the gate passes strokes of 2 to 10 pixels.

        The hue channel starts at octave 2 or coarser. The dots of an LED sign merge into letters
        within only one octave of scale, so bright text is also searched at `_LED_OCTAVE`.
        """
        text, (channel_count, octave_count) = self._config.text, pyramid.planes.shape
        finest = min(max(text.min_height // _MIN_LINE_HEIGHT, 1).bit_length(), octave_count) - 1
        layers = [
            Layer(channel, octave, bright)
            for channel in range(channel_count)
            for octave in range(
                finest + (2 if channel == HUE and finest < 2 else 0), octave_count, 2
            )
            if octave == finest or _MIN_SIDE << octave <= text.max_height
            for bright in (False, True)
        ]
        if (
            finest == 0
            and octave_count > _LED_OCTAVE
            and text.max_height >= _MIN_SIDE << _LED_OCTAVE
        ):
            layers.append(Layer(GREY, _LED_OCTAVE, True))
        return layers
