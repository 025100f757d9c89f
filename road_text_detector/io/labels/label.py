"""The labels of text lines, independent of their file format."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DONT_CARE = "###"
UNTRANSCRIBED = "-"


@dataclass(frozen=True, eq=False)
class Label:
    polygon: np.ndarray  # float32 of shape (4, 2), in pixels after EXIF orientation
    text: str

    def __post_init__(self) -> None:
        # Training renders the text, and fonts draw composed accents more reliably.
        object.__setattr__(self, "text", unicodedata.normalize("NFC", self.text))

    @property
    def ignored(self) -> bool:
        # ICDAR MLT files put the name of the script before the text.
        return self.text == DONT_CARE or self.text.endswith(f",{DONT_CARE}")


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    labels: list[Label]
