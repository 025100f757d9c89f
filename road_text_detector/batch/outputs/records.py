"""The JSON outputs: `-o`, `--signs` and `--geojson`."""

from __future__ import annotations

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...io.outputs.jsonl import format_frame_row, serialize_sign
from ...results import Sign
from ...serialization import list_properties, serialize_result
from .base import Output, ProcessedFrame, Requirement, open_text_file


class TextFileOutput(Output):
    def open_run(self, stack: ExitStack) -> None:
        self.file = open_text_file(self.path, stack)


class ResultsOutput(TextFileOutput):
    def write_frame(self, frame: ProcessedFrame) -> None:
        observation, source = frame.observation, frame.plan.source
        fields = {
            "source": str(source.get_frame_path(frame.frame.file_index)),
            "frame": frame.index,
        }
        fields |= {"topic": frame.plan.topic} if frame.plan.topic else {}
        fields |= {"stamp_ns": observation.stamp_ns}
        fields |= {"width": observation.width, "height": observation.height}
        self.file.write(format_frame_row(fields, frame.result))

    def finish_run(self) -> None:
        self.file.flush()


class StandardOutput(ResultsOutput):
    """The results of a run without `-o`. It ignores `path`."""

    def list_run_files(self) -> list[Path]:
        return []

    def open_run(self, stack: ExitStack) -> None:
        self.file = sys.stdout


class SignsOutput(TextFileOutput):
    requirements = Requirement.POSITIONS

    def write_sign(self, source: str, sign: Sign) -> None:
        print(json.dumps(serialize_sign(source, sign)), file=self.file)


class GeoJsonOutput(TextFileOutput):
    """An RFC 7946 collection. It is written last, since a later pass updates a sign's point."""

    requirements = Requirement.POSITIONS | Requirement.GPS_FIXES

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._features: dict[int, dict[str, Any]] = {}

    def write_sign(self, source: str, sign: Sign) -> None:
        if not (point := sign.map_point) or not point.geo_position:
            return
        geo = serialize_result(point.geo_position, "record")
        previous = self._features.get(point.id)
        # The released keys come first. The sign's properties fill `arrows` and `score`.
        properties = {
            "text": point.text or None,
            "arrows": None,
            "score": None,
            "std": geo["geo_std"],
            "pass_count": point.pass_count,
            "source": previous["properties"]["source"] if previous else source,
        }
        self._features[point.id] = {
            "type": "Feature",
            "id": point.id,
            "geometry": {"type": "Point", "coordinates": [geo["longitude"], geo["latitude"]]},
            "properties": properties | list_properties(point.sign),
        }

    def finish_run(self) -> None:
        rows = (json.dumps(feature, ensure_ascii=False) for feature in self._features.values())
        self.file.write('{"type": "FeatureCollection", "features": [\n')
        self.file.write(",\n".join(rows) + "\n]}\n")
