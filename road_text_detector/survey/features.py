"""Located signs as GeoJSON features with flat properties."""

from __future__ import annotations

from typing import Any

from ..results import Sign
from ..serialization import list_properties, serialize_result
from .osm_tags import list_osm_tags

_FIRST_PASS_KEYS = ("source", "frame", "utc_time")


def list_sign_properties(sign: Sign) -> dict[str, Any]:
    """The properties that describe one pass's reading of a sign, and not its point."""
    properties = {"text": sign.text or None} | list_properties(sign) | list_osm_tags(sign)
    return {key: value for key, value in properties.items() if key not in _FIRST_PASS_KEYS}


class FeatureCollection:
    def __init__(self) -> None:
        self.features: dict[int, dict[str, Any]] = {}
        """By the id of the map point."""

    def add_sign(self, source: str, sign: Sign) -> None:
        """Add or update the feature of the sign's map point, if that has a latitude."""
        if not (point := sign.map_point) or not point.geo_position:
            return
        geo = serialize_result(point.geo_position, "record")
        first_pass = {"source": source, "frame": sign.frame, "utc_time": sign.utc_time}
        if previous := self.features.get(point.id):
            first_pass = {key: previous["properties"][key] for key in _FIRST_PASS_KEYS}
        # The released keys come first. The sign's properties fill the empty ones.
        properties = dict.fromkeys(("text", "arrows", "score"))
        properties |= {"std": geo["geo_std"], "pass_count": point.pass_count} | first_pass
        self.features[point.id] = {
            "type": "Feature",
            "id": point.id,
            "geometry": {"type": "Point", "coordinates": [geo["longitude"], geo["latitude"]]},
            "properties": properties | list_sign_properties(point.sign),
        }
