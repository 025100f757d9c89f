"""The sign catalogue: one entry for each sign, as a searchable page and as CSV."""

from __future__ import annotations

import csv
from datetime import datetime, timedelta, timezone
from typing import TextIO

from ..results import RoutePoint, Sign
from .html import render_template
from .maps import MapWriter

_ARROW_SYMBOLS = {
    "up": "↑", "up_right": "↗", "right": "→", "down_right": "↘",
    "down": "↓", "down_left": "↙", "left": "←", "up_left": "↖",
}  # fmt: skip
_CSV_COLUMNS = (
    "source", "id", "text", "text_score", "arrows", "score",
    "frame", "first_frame", "last_frame", "first_stamp_ns", "last_stamp_ns",
    "frame_id", "x", "y", "z", "std", "latitude", "longitude", "geo_std", "map_point",
)  # fmt: skip
_MIN_EPOCH_STAMP_NS = 10**18
"""A stamp before September 2001 counts from the start of a recording, not from 1970."""


class CatalogueWriter:
    """Writes each entry at once, so no image stays in memory. The map is written last."""

    def __init__(self, page: TextIO, table: TextIO) -> None:
        self._page, self._table = page, csv.writer(table)
        self._maps = MapWriter()
        page.write(
            render_template("catalogue.html", title="Sign catalogue", arrow_symbols=_ARROW_SYMBOLS)
        )
        self._table.writerow(_CSV_COLUMNS)

    def add_sign(self, source: str, sign: Sign) -> None:
        """Add `sign`, which must have its `images`."""
        text_score = min((line.text_score for line in sign.lines if line.text), default=None)
        values = {
            "source": source,
            "time": _format_stamp(sign.first_stamp_ns),
            "text_score": text_score,
        }
        self._page.write(
            render_template(
                "catalogue_entry.html", sign=sign, arrow_symbols=_ARROW_SYMBOLS, **values
            )
        )
        self._table.writerow([
            _escape_formula(source), sign.id, _escape_formula(sign.text.replace("\n", " | ")),
            text_score and f"{text_score:.2f}", " ".join(sign.arrows), f"{sign.score:.2f}",
            sign.frame, sign.first_frame, sign.last_frame, sign.first_stamp_ns, sign.last_stamp_ns,
            *_format_location(sign),
        ])  # fmt: skip
        self._maps.add_sign(source, sign)

    def add_route_point(self, source: str, point: RoutePoint) -> None:
        self._maps.add_route_point(source, point)

    def finish_page(self) -> None:
        self._page.write(f"</tbody></table>\n{self._maps.render_maps()}</html>\n")


def _format_location(sign: Sign) -> list[object]:
    """The cells from `frame_id` to `map_point`."""
    local_cells, geo_cells = [""] * 5, [""] * 3
    if position := sign.position:
        metres = position.x, position.y, position.z, position.std
        local_cells = [_escape_formula(position.frame_id), *(f"{value:.2f}" for value in metres)]
    if geo := sign.geo_position:
        geo_cells = [f"{geo.latitude:.7f}", f"{geo.longitude:.7f}", f"{geo.std:.2f}"]
    return [*local_cells, *geo_cells, sign.map_point.id if sign.map_point else ""]


def _format_stamp(stamp_ns: int | None) -> str:
    if stamp_ns is None:
        return ""
    if stamp_ns < _MIN_EPOCH_STAMP_NS:
        return f"{stamp_ns / 1e9:.2f} s"
    time = datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=stamp_ns // 1000)
    return f"{time:%Y-%m-%d %H:%M:%S.%f}"[:-4] + " UTC"


def _escape_formula(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet would evaluate it."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
