"""The recogniser's fonts, word lists and real samples, and their cache."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np

from road_text_detector.frame import convert_to_bgr
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.labels.signs import find_sign_labels
from road_text_detector.training.recogniser import word_lists
from road_text_detector.training.recogniser.real_lines import cut_line, cut_texture
from road_text_detector.training.recogniser.samples import RealLine, SampleSources

from .fonts import match_fonts
from .inputs import RecipeInputs

WORD_SET = "icdar2003"
_TEXTURES_PER_IMAGE = 2
_NOTO_SCRIPTS = "Arabic Armenian Bengali Devanagari Georgian Hebrew Kannada Tamil Thai"

_FONT_WEIGHTS = {
    # The typefaces of road signs, and their relatives.
    "RG2014[BF].ttf": 6, "RG2014[CDE].ttf": 14, "RG2014E*M.ttf": 14, "OSP-DIN.ttf": 8,
    "routed-gothic*.ttf": 3, "osifont.ttf": 3, "tiresias_signfont.ttf": 4,
    "tiresias_infofont*.ttf": 1, "allerta_medium.otf": 3, "NationalPark-[RH]*.otf": 1,
    "ClearSans-[BMR]*[dmr].ttf": 4, "B612-[BR]*[dr].otf": 2,
    # Other sans-serif typefaces.
    "LiberationSans-[BR]*[dr].ttf": 7, "NimbusSans*-[BR]*[dr].otf": 4, "URWGothic-[BD]*[ki].otf": 1,
    "Roboto-[BMR]*[dkmr].ttf": 4, "RobotoCondensed-[BMR]*[dmr].ttf": 6,
    "Inter-[BMRS]*[dmr].otf": 3, "NotoSans-[BR]*[dr].ttf": 3, "OpenSans-[CS]*[Bb]old.ttf": 3,
    "DejaVuSans.ttf": 2, "DejaVuSans-Bold.ttf": 2, "DejaVuSansCondensed.ttf": 2,
    "DejaVuSansCondensed-Bold.ttf": 2, "DejaVuSansMono-Bold.ttf": 1, "PT[SNC][57][57]F.ttf": 2,
    "Lato-[BS]*[dk].ttf": 1, "Carlito-Bold.ttf": 2, "Cabin-[BM]*[dm].otf": 1.5,
    "Cantarell-[BR]*.otf": 1, "Manrope-[BM]*.ttf": 1.5, "Play-*.ttf": 1, "Andika-Bold.ttf": 1,
    "GilliusADF-[BR]*[dr].otf": 1, "UniversalisADFStd-Bold*d.otf": 1, "Go-Medium.ttf": 1,
    "SwitzeraADF-[DM]*[dm].otf": 1, "LeagueSpartan-[BM]*[dm].otf": 1, "Karla-Bold.otf": 1,
    "BebasNeue-[BR]*[dr].otf": 1, "YanoneKaffeesatz-[BR]*.otf": 0.5, "Dosis-SemiBold.otf": 1,
    "Oxygen-Sans-Bold.ttf": 1, "Comfortaa-Bold.ttf": 0.5, "ComicNeue-Bold.otf": 0.5,
    # Serif and display typefaces.
    "LiberationSerif-[BR]*[dr].ttf": 1.5, "NotoSerif-Bold.ttf": 1, "C059-Bold.otf": 1,
    "URWBookman-Demi.otf": 0.7, "RobotoSlab-[BR]*.otf": 0.7, "P052-Bold.otf": 0.7,
    "spleen-8x16.otf": 0.7,
    # Other scripts and icons.
    "NanumGothicBold.ttf": 0, "NanumSquareB.ttf": 0, "wqy-microhei.ttc": 0,
    "fontawesome-webfont.ttf": 0,
} | {f"NotoSans{script}-[BR]*.ttf": 0 for script in _NOTO_SCRIPTS.split()}  # fmt: skip


def find_font_weights(directory: Path) -> dict[Path, float]:
    weights: dict[Path, float] = {}
    for pattern, weight in _FONT_WEIGHTS.items():
        paths = sorted(match_fonts(directory, pattern), key=lambda path: path.name)
        weights |= dict.fromkeys(paths, weight)
    return weights


def load_sources(inputs: RecipeInputs, set_names: Sequence[str]) -> SampleSources:
    def read_sources() -> SampleSources:
        places, words = word_lists.load_place_names(), word_lists.load_frequent_words()
        return SampleSources(places, words, {}, *cut_real_samples(inputs.data_directory, set_names))

    sources = inputs.cache.load_value("sources", read_sources)
    return replace(sources, font_weights=find_font_weights(inputs.font_directory))


def cut_real_samples(
    data_directory: Path, set_names: Sequence[str]
) -> tuple[list[RealLine], list[np.ndarray]]:
    """The transcribed lines and the textures of the sets' `train` splits."""
    lines, textures, random = [], [], Random(0)
    for name in set_names:
        directory = data_directory / name / "train"
        sign_lines = find_sign_labels(directory).lines
        for item in read_labelled_directory(directory):
            grey = cv2.cvtColor(convert_to_bgr(read_image(item.path)), cv2.COLOR_BGR2GRAY)
            if name == WORD_SET:
                labels = [(x.polygon, x.text) for x in item.labels if not x.ignored]
            else:
                labels = [
                    (row.polygon, row.text)
                    for row in sign_lines.get(item.path, ())
                    if row.text or row.category == "not_text"
                ]
                polygons = [label.polygon for label in item.labels]
                textures += [
                    cut_texture(grey, polygons, random) for _ in range(_TEXTURES_PER_IMAGE)
                ]
            lines += [cut_line(grey, polygon, text) for polygon, text in labels]
    return [x for x in lines if x is not None], [x for x in textures if x is not None]
