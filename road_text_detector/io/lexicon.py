"""The file of `reading.lexicon`."""

from __future__ import annotations

import unicodedata
from pathlib import Path

from ..errors import InputError
from ..recognition.lexicon import Lexicon
from ..recognition.texts import split_words
from .text import read_text

MAX_BYTES = 8 << 20


def read_lexicon(path: Path) -> Lexicon:
    """Every word in the file. Line breaks, spaces and punctuation all separate words."""
    words = split_words(unicodedata.normalize("NFC", read_text(path.expanduser(), MAX_BYTES)))
    if not words:
        raise InputError(f"reading.lexicon: {path} contains no word")
    return Lexicon(words)
