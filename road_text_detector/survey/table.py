"""Signs as the rows of the catalogue's CSV."""

from __future__ import annotations

from ..results import Sign
from ..serialization import escape_formula, list_cells
from .osm_tags import TAG_KEYS, list_osm_tags

_LEADING_COLUMNS = ("source", "id", "text", "text_score", "arrows", "score", "frame")
COLUMNS = tuple(dict.fromkeys([*_LEADING_COLUMNS, *list_cells(Sign), *TAG_KEYS]))


def get_text_score(sign: Sign) -> float | None:
    """The lowest score of the lines that were read."""
    return min((line.text_score for line in sign.lines if line.text), default=None)


def list_row_cells(source: str, sign: Sign) -> list[str]:
    """A cell for each of `COLUMNS`."""
    text_score = get_text_score(sign)
    cells = list_cells(Sign, sign) | {
        "source": escape_formula(source),
        "text": escape_formula(sign.text.replace("\n", " | ")),
        "text_score": "" if text_score is None else f"{text_score:.2f}",
    }
    cells |= {key: "" if x is None else str(x) for key, x in list_osm_tags(sign).items()}
    return [cells[column] for column in COLUMNS]
