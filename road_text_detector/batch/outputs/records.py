"""The JSON outputs: `-o`, `--signs` and `--geojson`."""

from __future__ import annotations

import json
import sys
from contextlib import ExitStack
from pathlib import Path

from ...io.outputs.jsonl import format_frame_row, serialize_sign
from ...results import Sign
from ...survey.features import FeatureCollection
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
        self._collection = FeatureCollection()

    def write_sign(self, source: str, sign: Sign) -> None:
        self._collection.add_sign(source, sign)

    def finish_run(self) -> None:
        rows = (json.dumps(x, ensure_ascii=False) for x in self._collection.features.values())
        self.file.write('{"type": "FeatureCollection", "features": [\n')
        self.file.write(",\n".join(rows) + "\n]}\n")
