"""The outputs that list signs: `--signs`, `--geojson` and `--catalogue`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ...io.outputs.atomic import replace_atomically
from ...io.outputs.geojson import GeoJsonWriter
from ...io.outputs.jsonl import serialize_sign
from ...results import Sign

if TYPE_CHECKING:
    from ...visualization.catalogue import CatalogueWriter

SignSink = Callable[[str, Sign], None]
"""Takes the source's name, and a sign that has ended."""


@contextmanager
def _open_text_file(path: Path) -> Iterator[TextIO]:
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        yield file


@contextmanager
def open_signs_sink(path: Path) -> Iterator[SignSink]:
    with _open_text_file(path) as file:
        yield lambda source, sign: print(json.dumps(serialize_sign(source, sign)), file=file)


@contextmanager
def open_geojson_sink(path: Path) -> Iterator[SignSink]:
    with _open_text_file(path) as file:
        writer = GeoJsonWriter(file)
        yield writer.add_sign
        writer.finish_collection()


@contextmanager
def open_catalogue(path: Path) -> Iterator[CatalogueWriter]:
    from ...visualization.catalogue import CatalogueWriter  # jinja2 is slow to import

    with _open_text_file(path) as page, _open_text_file(path.with_suffix(".csv")) as table:
        writer = CatalogueWriter(page, table)
        yield writer
        writer.finish_page()
