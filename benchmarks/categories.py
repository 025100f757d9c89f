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
from road_text_detector.training.signs.category import fit_category_model
from tools import build_category_model as recipe

from .common import create_parser, format_table, time_interleaved

_METRIC_NAMES = ("F", "P", "R", "plates", "lines")


def get_country(path: Path) -> str:
    """The country code: a file name's prefix in streets-world, else the dataset name's suffix."""
    dataset = path.parent.parent.name
    return path.name[:2] if dataset == "streets-world" else dataset[-2:]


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
        indices = classifier.predict_probabilities(image, lines).argmax(axis=1)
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
    parser.add_argument("--steps", type=int, default=recipe.STEP_COUNT)
    parser.add_argument("--fonts", type=Path, default=recipe.FONT_DIRECTORY)
    arguments = parser.parse_args()
    datasets = {
        name: find_sign_labels(arguments.data / name / "val").lines
        for name in recipe.DATASET_WEIGHTS
    }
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
            "categories": lambda frame: classifier.predict_probabilities(*frame),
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
        train_frames, training_set = recipe.load_training_data(arguments.data, arguments.fonts)
        weights, rows = recipe.get_frame_weights(train_frames), []
        for country in sorted(set(map(get_country, all_labels))):
            is_used = [get_country(frame.path) != country for frame in train_frames]
            model = fit_category_model(training_set, weights * is_used, arguments.steps, seed=0)
            labels = {path: x for path, x in all_labels.items() if get_country(path) == country}
            for name, candidate in (("yes", classifier), ("no", CategoryClassifier(model))):
                rows.append([country, name, *score_classifier(candidate, labels, detections)])
        print(format_table(["val", "country in training", *_METRIC_NAMES], rows))


if __name__ == "__main__":
    main()
