"""The sign catalogue: one entry for each sign, as a page for review and as CSV.

The page has all entries' data, then its script, and then the images. So it is usable while the
images, which are most of the file, are still being parsed.
"""

from __future__ import annotations

import csv
import shutil
import tempfile
import unicodedata
from typing import TextIO

from anyascii import anyascii

from ..descriptions import KIND_NAMES
from ..results import RoutePoint, Sign
from ..survey.features import FeatureCollection
from ..survey.osm_tags import TAG_KEYS, TAG_RULES
from ..survey.table import COLUMNS, list_row_cells
from .catalogue_entries import make_entry
from .html import format_jpeg_url, format_json, render_template
from .maps import MapWriter
from .position_notice import PositionNotice

_ARROW_SYMBOLS = {
    "up": "↑", "up_right": "↗", "right": "→", "down_right": "↘",
    "down": "↓", "down_left": "↙", "left": "←", "up_left": "↖",
}  # fmt: skip
_LATIN_CODE_POINTS = range(0xC0, 0x250)


class CatalogueWriter:
    """Writes each entry at once, so no image stays in memory. Call `close` afterwards."""

    def __init__(self, page: TextIO, table: TextIO) -> None:
        self._page, self._table = page, csv.writer(table)
        self._images = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115
        self._maps, self._collection = MapWriter(), FeatureCollection()
        self._notice = PositionNotice()
        page.write(
            render_template(
                "catalogue.html", title="Sign catalogue", arrows=_ARROW_SYMBOLS, kinds=KIND_NAMES
            )
        )
        page.write('<script type="application/jsonl" id="entry-data">')
        self._table.writerow(COLUMNS)

    def add_sign(self, source: str, sign: Sign) -> None:
        self._table.writerow(cells := list_row_cells(source, sign))
        self._page.write(f"\n{format_json(make_entry(source, sign) | {'cells': cells})}")
        if sign.images:
            urls = map(format_jpeg_url, (sign.images.sign_jpeg, sign.images.context_jpeg))
            self._images.write(
                f'<script type="text/plain" id="images-{sign.id}">{" ".join(urls)}\n</script>'
            )
        self._maps.add_sign(source, sign)
        self._collection.add_sign(source, sign)
        self._notice.add_sign(sign)

    def add_route_point(self, source: str, point: RoutePoint) -> None:
        self._maps.add_route_point(source, point)

    def finish_page(self) -> None:
        run = {
            "maps": self._maps.list_maps(),
            "features": list(self._collection.features.values()),
            "notice": self._notice.list_paragraphs(),
            "columns": COLUMNS,
            "tagKeys": TAG_KEYS,
            "tagRules": {kind: rule._asdict() for kind, rule in TAG_RULES.items()},
            "kindNames": KIND_NAMES,
            "arrowSymbols": _ARROW_SYMBOLS,
            "baseLetters": _list_base_letters(),
        }
        self._page.write("</script>\n" + render_template("catalogue_script.html", run=run))
        self._images.seek(0)
        shutil.copyfileobj(self._images, self._page)
        self._page.write("</html>\n")

    def close(self) -> None:
        self._images.close()


def _list_base_letters() -> dict[str, str]:
    """The ASCII spelling of each Latin letter that Unicode does not decompose, such as ł."""
    letters = filter(str.islower, map(chr, _LATIN_CODE_POINTS))
    return {x: anyascii(x).lower() for x in letters if not unicodedata.decomposition(x)}
