"""Located signs as a GeoJSON feature collection (RFC 7946)."""

from __future__ import annotations

import json
from typing import Any, TextIO

from ...results import Sign
from .jsonl import DEGREE_DIGITS


class GeoJsonWriter:
    """Writes at the end, since a later pass of a sign updates its point."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._features: dict[int, dict[str, Any]] = {}

    def add_sign(self, source: str, sign: Sign) -> None:
        """Add a sign that has ended. One without a latitude and a longitude is skipped."""
        if not (point := sign.map_point) or not (position := point.geo_position):
            return
        coordinates = [round(x, DEGREE_DIGITS) for x in (position.longitude, position.latitude)]
        previous = self._features.get(point.id)
        self._features[point.id] = {
            "type": "Feature",
            "id": point.id,
            "geometry": {"type": "Point", "coordinates": coordinates},
            "properties": {
                "text": point.text or None,
                "arrows": " ".join(point.arrows) or None,
                "score": round(point.score, 4),
                "std": round(position.std, 2),
                "pass_count": point.pass_count,
                "source": previous["properties"]["source"] if previous else source,
            },
        }

    def finish_collection(self) -> None:
        rows = (json.dumps(feature, ensure_ascii=False) for feature in self._features.values())
        self._file.write('{"type": "FeatureCollection", "features": [\n')
        self._file.write(",\n".join(rows) + "\n]}\n")
