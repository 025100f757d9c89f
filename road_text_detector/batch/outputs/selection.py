"""The registry of outputs. It imports no numerical library, so that `--help` is fast."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


def _register_output(class_path: str, flags: str, metavar: str, help: str) -> Any:
    """`class_path` is MODULE:CLASS of an `Output` in this package, imported only if selected."""
    argument = {"metavar": metavar, "help": help}
    metadata = {"class_path": class_path, "flags": flags.split(), "argument": argument}
    return field(default=None, metadata=metadata)


@dataclass(frozen=True)
class Outputs:
    """The path of each selected output. Each field is an option of `road-text detect`."""

    results: Path | None = _register_output(
        "records:ResultsOutput", "-o --output", "OUT.jsonl", "default: standard output"
    )
    overlay: Path | None = _register_output(
        "overlay:OverlayOutput", "--overlay", "PATH", "an image, a video or a directory of them"
    )
    bag: Path | None = _register_output(
        "bag:BagOutput", "--bag-out", "BAG", "a ROS 2 bag of the node's result topics"
    )
    catalogue: Path | None = _register_output(
        "catalogue:CatalogueOutput",
        "--catalogue",
        "SIGNS.html",
        "a page of all signs, and SIGNS.csv",
    )
    stages: Path | None = _register_output(
        "stages:StagesOutput", "--stages", "DIRECTORY", "an image of each stage, for each frame"
    )
    signs: Path | None = _register_output(
        "records:SignsOutput", "--signs", "SIGNS.jsonl", "one record for each physical sign"
    )
    geojson: Path | None = _register_output(
        "records:GeoJsonOutput", "--geojson", "SIGNS.geojson", "one point for each located sign"
    )

    def list_paths(self) -> list[Path]:
        """Return the paths that the user named."""
        return [path for path in vars(self).values() if path]
