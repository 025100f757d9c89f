"""The search for installed fonts, which every recipe shares."""

from __future__ import annotations

from pathlib import Path

from road_text_detector.errors import InputError
from road_text_detector.synthetic.fonts import Fonts

_FONT_WEIGHTS = {
    "RG2014*.ttf": 3,  # fonts-roadgeek
    "OSP-DIN.ttf": 8,  # fonts-opendin
    "ipa[gm].ttf": 1,  # fonts-ipafont
    "NotoSansCJK-*.ttc": 2,  # fonts-noto-cjk
    "NotoSerifCJK-Bold.ttc": 1,
    "NotoS*[sf]-*.ttf": 1,  # fonts-noto-core
    "NotoS*Bengali-*.ttf": 1,
    "NotoS*Devanagari-*.ttf": 1,
    "Noto*Arabic-*.ttf": 1,
    "NotoS*Thai-*.ttf": 1,
    "LiberationSans-*.ttf": 2,  # fonts-liberation2
    "DejaVuSans.ttf": 1,  # fonts-dejavu-core
    "DejaVuSans-Bold.ttf": 3,
    "DejaVuSansMono.ttf": 2,
    "NotoSansHebrew-*.ttf": 1,
    "NotoSansTamil-*.ttf": 1,
    "NotoSansKannada-*.ttf": 1,
    "Nanum*B*.ttf": 1,  # fonts-nanum
    "Roboto-Black*.ttf": 1,  # fonts-roboto-unhinted
    "RobotoCondensed-[BMR]*.ttf": 1,
    "URW*-Demi*.otf": 1,  # fonts-urw-base35
    "NimbusSansNarrow-*.otf": 1,
    "lobster.otf": 1,  # fonts-lobster
    "KaushanScript-Regular.otf": 1,  # fonts-kaushanscript
}


def match_fonts(directory: Path, pattern: str) -> list[Path]:
    """One path for each file name under `directory` that matches `pattern`."""
    paths_by_name = {path.name: path for path in sorted(directory.rglob(pattern))}
    if not paths_by_name:
        raise InputError(f"{directory}: no font {pattern}; docs/training.md lists the packages")
    return list(paths_by_name.values())


def load_scene_fonts(directory: Path) -> Fonts:
    """The fonts of rendered scenes, in all their scripts."""
    weights = _FONT_WEIGHTS.items()
    return Fonts(
        [p for pattern, weight in weights for p in weight * match_fonts(directory, pattern)]
    )
