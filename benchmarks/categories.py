"""Accuracy and speed of the line categories, and accuracy in a country left out of training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2

from road_text_detector import Detector, TextLine
from road_text_detector.enumerations import CATEGORIES
from road_text_detector.evaluation.signs import score_signs
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels.sign_tables import LineLabel
from road_text_detector.io.labels.signs import SignLabels, find_sign_labels
from road_text_detector.signs.category.classifier import CategoryClassifier
from road_text_detector.training.cache import TrainingCache
from tools.recipes.category import CategoryRecipe
from tools.recipes.inputs import ROAD_SETS, RecipeInputs

from .common import create_parser, format_table, time_interleaved

_METRIC_NAMES = ("F", "P", "R", "plates", "lines")


def get_country(path: Path) -> str:
    """The country code: the suffix of a single country's set, else the file name's prefix."""
    dataset = path.parent.parent.name
    return dataset[-2:] if dataset[-3] == "-" else path.name[:2]


def score_classifier(
    classifier: CategoryClassifier,
    labels: Mapping[Path, list[LineLabel]],
    detections: Mapping[Path, Sequence[TextLine]],
    use_grey: bool = False,
) -> list[str]:
    """The table cells for _METRIC_NAMES, on the images in `labels`."""
    rows = []
    for path in labels:
        image, lines = read_image(path), detections[path]
        if use_grey:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]
        indices = classifier.classify_lines(image, lines).categories.argmax(axis=1)
        records = [
            {"polygon": line.polygon.tolist(), "category": CATEGORIES[index]}
            for line, index in zip(lines, indices, strict=True)
        ]
        rows.append({"source": str(path), "detections": records})
    metrics = score_signs(SignLabels(lines=dict(labels)), frame_rows=rows)["categories"]
    return [f"{metrics[name]:.{0 if name == 'lines' else 3}f}" for name in _METRIC_NAMES]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "--leave-out", action="store_true", help="also train one model without each country"
    )
    parser.add_argument("--steps", type=int, default=CategoryRecipe.step_count)
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--cache", type=Path, default=Path(".cache/categories"))
    arguments = parser.parse_args()
    datasets = {name: find_sign_labels(arguments.data / name / "val").lines for name in ROAD_SETS}
    all_labels = {path: lines for labels in datasets.values() for path, lines in labels.items()}
    detector, classifier = Detector(), CategoryClassifier()
    detections = {path: detector.detect(read_image(path)) for path in all_labels}
    rows = [
        [name + suffix, *score_classifier(classifier, labels, detections, use_grey)]
        for use_grey, suffix in ((False, ""), (True, ", grey"))
        for name, labels in datasets.items()
    ]
    print(format_table(["val", *_METRIC_NAMES], rows))

    frames = [(read_image(path), detections[path]) for path in datasets["motorway-es"]]
    milliseconds = time_interleaved(
        {
            "detection": lambda frame: detector.detect(frame[0]),
            "categories": lambda frame: classifier.classify_lines(*frame),
        },
        frames,
    )
    line_count = sum(len(lines) for _, lines in frames)
    rows = [
        [name, f"{times.mean():.2f}", f"{times.sum() / line_count:.3f}"]
        for name, times in milliseconds.items()
    ]
    print(format_table(["motorway-es", "ms per frame", "ms per line"], rows), flush=True)

    if arguments.leave_out:
        inputs = RecipeInputs(arguments.data, arguments.fonts, TrainingCache(arguments.cache))
        recipe, rows = CategoryRecipe(step_count=arguments.steps), []
        for country in sorted(set(map(get_country, all_labels))):
            model = recipe.build_model(inputs, lambda path, x=country: get_country(path) != x)
            labels = {path: x for path, x in all_labels.items() if get_country(path) == country}
            for name, candidate in (("yes", classifier), ("no", CategoryClassifier(model))):
                rows.append([country, name, *score_classifier(candidate, labels, detections)])
        print(format_table(["val", "country in training", *_METRIC_NAMES], rows))


if __name__ == "__main__":
    main()
