"""PaddleOCR detection labels: for each image, a row of its path, a tab and a JSON list."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from ..file_index import FileIndex
from ..label import DONT_CARE, Label, LabelledImage
from ..orientation import align_labels
from ..parsing import get_transcription, locate_errors, parse_flag, read_rows, search_file
from ..polygons import fit_quadrilateral

# Editors replace the tab with spaces, and spreadsheets quote the fields.
_ROW = re.compile(r'"?(.*?\.\w+)"?[\s,;]+("?)(\[\s*[{\]].*?)\2[\t,;]*')


def is_paddle_file(path: Path) -> bool:
    return search_file(path, rb"""\.\w+"?[ \t,;]+"?\[ *(\{.{0,400}?["']points["']|\])""")


def read_paddle_file(path: Path, images: FileIndex) -> list[LabelledImage]:
    labelled_images = []
    for location, content in read_rows(path):
        with locate_errors(location):
            if not (match := _ROW.fullmatch(content)):
                raise ValueError(f"expected an image path, a tab and JSON, got {content[:60]!r}")
            name, quote, entries = match.groups()
            try:
                entries = json.loads(entries.replace('""', '"') if quote else entries)
            except (json.JSONDecodeError, RecursionError) as error:
                raise ValueError(f"invalid JSON: {error}") from None
            labels = [_parse_entry(entry) for entry in entries]
            labelled_images.append(align_labels(images.find_by_name(name, path), labels, path))
    return labelled_images


def _parse_entry(entry: dict[str, Any]) -> Label:
    text = get_transcription(entry)
    is_ignored = text == "*" or parse_flag(entry.get("difficult"))
    return Label(fit_quadrilateral(entry["points"]), DONT_CARE if is_ignored else text)
