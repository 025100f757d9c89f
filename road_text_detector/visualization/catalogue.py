"""The sign catalogue: one entry for each sign, as a searchable page and as CSV."""

from __future__ import annotations

import csv
from datetime import datetime, timedelta, timezone
from typing import TextIO

from ..descriptions import describe_meaning, describe_sign
from ..results import RoutePoint, Sign
from ..serialization import escape_formula, list_cells
from .html import render_template
from .maps import MapWriter

_ARROW_SYMBOLS = {
    "up": "↑", "up_right": "↗", "right": "→", "down_right": "↘",
    "down": "↓", "down_left": "↙", "left": "←", "up_left": "↖",
}  # fmt: skip
_LEADING_COLUMNS = ("source", "id", "text", "text_score", "arrows", "score", "frame")
"""The other exported attributes of `Sign` follow these."""
_MIN_EPOCH_STAMP_NS = 10**18
"""A stamp before September 2001 counts from the start of a recording, not from 1970."""


class CatalogueWriter:
    """Writes each entry at once, so no image stays in memory. The map is written last."""

    def __init__(self, page: TextIO, table: TextIO) -> None:
        columns = dict.fromkeys([*_LEADING_COLUMNS, *list_cells(Sign)])
        self._page, self._table = page, csv.DictWriter(table, list(columns))
        self._maps = MapWriter()
        page.write(
            render_template("catalogue.html", title="Sign catalogue", arrow_symbols=_ARROW_SYMBOLS)
        )
        self._table.writeheader()

    def add_sign(self, source: str, sign: Sign) -> None:
        """Add `sign`, which must have its `images`."""
        text_score = min((line.text_score for line in sign.lines if line.text), default=None)
        values = {
            "source": source,
            "time": _format_stamp(sign.first_stamp_ns),
            "text_score": text_score,
            "meaning": describe_meaning(sign),
            "description": describe_sign(sign),
        }
        self._page.write(
            render_template(
                "catalogue_entry.html", sign=sign, arrow_symbols=_ARROW_SYMBOLS, **values
            )
        )
        cells = {
            "source": escape_formula(source),
            "text": escape_formula(sign.text.replace("\n", " | ")),
            "text_score": text_score and f"{text_score:.2f}",
        }
        self._table.writerow(cells | list_cells(Sign, sign))
        self._maps.add_sign(source, sign)

    def add_route_point(self, source: str, point: RoutePoint) -> None:
        self._maps.add_route_point(source, point)

    def finish_page(self) -> None:
        self._page.write(f"</tbody></table>\n{self._maps.render_maps()}</html>\n")


def _format_stamp(stamp_ns: int | None) -> str:
    if stamp_ns is None:
        return ""
    if stamp_ns < _MIN_EPOCH_STAMP_NS:
        return f"{stamp_ns / 1e9:.2f} s"
    time = datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=stamp_ns // 1000)
    return f"{time:%Y-%m-%d %H:%M:%S.%f}"[:-4] + " UTC"
