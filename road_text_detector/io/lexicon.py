"""The file of `reading.lexicon`."""

from __future__ import annotations

import unicodedata
from pathlib import Path

from ..errors import InputError
from ..recognition.lexicon import Lexicon
from ..texts import is_word_character
from .text import read_text

MAX_BYTES = 8 << 20


def read_lexicon(path: Path) -> Lexicon:
    """Every word in the file. Line breaks, spaces and punctuation all separate words."""
    text = unicodedata.normalize("NFC", read_text(path.expanduser(), MAX_BYTES))
    words = "".join(c if is_word_character(c) else " " for c in text).split()
    if not words:
        raise InputError(f"reading.lexicon: {path} contains no word")
    return Lexicon(words)
