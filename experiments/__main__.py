"""Run the experiments. Tables go between the page's markers, and plots into its `images/`."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.common import create_parser
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.progress import show_progress

from . import roads
from .characters import CharacterExperiments

argument_parser = create_parser(__doc__)
argument_parser.add_argument("page", type=Path, help="docs/experiments.md")
argument_parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
argument_parser.add_argument(
    "--only", nargs="+", metavar="NAME", help="the experiments to run, by marker name"
)
arguments = argument_parser.parse_args()

frames = read_labelled_directory(arguments.data / "motorway-es/val")
characters, image_directory = (
    CharacterExperiments(arguments.data, arguments.fonts),
    arguments.page.parent / "images",
)
EXPERIMENTS = {
    "configurations": lambda: roads.compare_configurations(frames),
    "confusion": lambda: roads.compute_confusion(frames),
    "scripts": characters.compare_scripts,
    "degraded": characters.compare_degraded_training,
    "letters": lambda: characters.evaluate_letters(image_directory / "letters.png"),
    "rotation": lambda: characters.sweep_rotation(image_directory / "rotation.png"),
    "reach": lambda: roads.sweep_ray_length(frames, image_directory / "reach.png"),
}
for name in show_progress(arguments.only or EXPERIMENTS, "experiments", "table"):
    section_pattern = rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
    page = re.sub(
        section_pattern, f"\n{EXPERIMENTS[name]()}\n", arguments.page.read_text("utf-8"), count=1
    )
    arguments.page.write_text(page, "utf-8")
