"""Rebuild `arrows.npz` from rendered symbols and the public sets' `train` splits."""

from __future__ import annotations

import argparse
import csv
from pathlib import Path
from random import Random

import numpy as np

from road_text_detector.frame import convert_to_bgr
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import LabelledImage, read_labelled_directory
from road_text_detector.io.outputs.atomic import write_atomically
from road_text_detector.nn.model import Model
from road_text_detector.signs.arrows import MODEL_NAME
from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.fitting import Samples, concatenate_samples
from road_text_detector.training.signs import arrows

from .build_models import find_fonts

_SEED = 0
_RENDERED_COUNT = 140_000
_NEGATIVE_SETS = ("motorway-es", "streets-de", "streets-world", "msra-td500")
_PANEL_SET = "motorway-es"


def get_line_boxes(item: LabelledImage) -> np.ndarray:
    polygons = [label.polygon for label in item.labels if not label.ignored]
    return np.array(polygons, np.float64).reshape(-1, 4, 2)


def load_negative_samples(data_directory: Path, random: Random) -> list[Samples]:
    return [
        arrows.extract_negative_samples(
            convert_to_bgr(read_image(item.path)), get_line_boxes(item), random
        )
        for name in _NEGATIVE_SETS
        for item in read_labelled_directory(data_directory / name / "train")
    ]


def load_panel_symbols(directory: Path) -> list[arrows.PanelSymbols]:
    """The symbols of each panel in `panels.csv` of `directory` whose arrows are known."""
    items = {item.path.stem: item for item in read_labelled_directory(directory)}
    panels = []
    for row in csv.DictReader((directory / "panels.csv").read_text("utf-8").splitlines()):
        if row["arrows"] != "?":
            item = items[row["image"]]
            left, top, right, bottom = (float(row[k]) for k in ("left", "top", "right", "bottom"))
            boxes = get_line_boxes(item)
            centres = boxes.mean(axis=1)
            boxes = boxes[((centres > (left, top)) & (centres < (right, bottom))).all(axis=1)]
            image = convert_to_bgr(read_image(item.path))
            panels.append(arrows.extract_panel_symbols(image, boxes, row["arrows"].split()))
    return panels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the sets")
    parser.add_argument("models", type=Path, help="the output directory")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    arguments = parser.parse_args()
    fonts = Fonts(find_fonts(arguments.fonts))
    rendered = arrows.render_samples(_RENDERED_COUNT, fonts, Random(_SEED))
    samples = concatenate_samples([rendered, *load_negative_samples(arguments.data, Random(_SEED))])
    panels = load_panel_symbols(arguments.data / _PANEL_SET / "train")
    network = arrows.train_arrow_network(samples, panels, _SEED)
    provenance = {"train splits": list(_NEGATIVE_SETS), "rendered symbols": _RENDERED_COUNT}
    model = Model(MODEL_NAME, {MODEL_NAME: network}, provenance)
    write_atomically(arguments.models / f"{MODEL_NAME}.npz", model.to_bytes())


if __name__ == "__main__":
    main()
