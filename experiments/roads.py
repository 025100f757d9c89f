"""Experiments on road frames: the configurations, the two classifiers, and the ray length."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import format_table
from road_text_detector import Config, Detector
from road_text_detector.detection.timing import STAGE_NAMES
from road_text_detector.evaluation.matching import DetectionMetrics, match_detections
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import LabelledImage
from road_text_detector.nn.model import load_model
from road_text_detector.training.detector import hsw
from road_text_detector.training.detector.polarity import load_polarity_network
from road_text_detector.training.detector.sampling import Sampler
from road_text_detector.training.detector.scenes import AugmentationSpec
from road_text_detector.training.fitting import concatenate_samples

Frames = list[LabelledImage]
PUBLISHED = {
    ("swt", "width", False): "0.40 / 0.68 / 0.50",
    ("swt", "width", True): "0.62 / 0.61 / 0.61",
    ("runs", "width", False): "0.41 / 0.76 / 0.53",
    ("runs", "width", True): "0.65 / 0.72 / 0.69",
}
_PROPOSED = [(s, "min", True) for s in ("runs", "swt", "distance")] + [("distance", "width", True)]
_PUBLISHED_RATES = {"swt": ("88 / 88", "97 / 99"), "runs": ("92 / 82", "97 / 97")}


def make_config(strokes: str, normalise: str = "width", verify: bool = True) -> Config:
    values = {"characters.strokes": strokes, "characters.normalise": normalise}
    return Config.preset("hsw").updated(values | {"verifier.enabled": verify})


def _format_variant(strokes: str, normalise: str, verify: bool) -> str:
    return f"{strokes}, {normalise}, {'on' if verify else 'off'}"


def _evaluate_config(
    frames: Frames, config: Config
) -> tuple[DetectionMetrics, DetectionMetrics, Counter[str]]:
    detector = Detector(config)
    line_metrics = DetectionMetrics()
    report_metrics = DetectionMetrics()
    seconds = Counter()
    for frame in frames:
        analysis = detector.analyse(read_image(frame.path))
        polygons = [line.polygon for line in analysis.lines]
        line_metrics.add(match_detections(frame.labels, polygons))
        report_metrics.add(match_detections(frame.labels, polygons, "report"))
        seconds.update(analysis.seconds)
    return line_metrics, report_metrics, seconds


def compare_configurations(frames: Frames) -> str:
    rows = []
    for variant in [*PUBLISHED, *_PROPOSED]:
        line_metrics, report_metrics, seconds = _evaluate_config(frames, make_config(*variant))
        values = report_metrics.precision, report_metrics.recall, report_metrics.f_score
        measured = " / ".join(f"{value:.2f}" for value in values)
        times = " / ".join(f"{1e3 * seconds[stage] / len(frames):.1f}" for stage in STAGE_NAMES)
        rows.append(
            [
                _format_variant(*variant),
                PUBLISHED.get(variant, ""),
                measured,
                f"{line_metrics.f_score:.2f}",
                times,
            ]
        )
    header = ["Strokes, unit, verifier", "Published P / R / F", "Ours, 70% match", "F, `lines`"]
    return format_table([*header, "Mean ms: " + " / ".join(STAGE_NAMES)], rows)


def iterate_samplers(frames: Frames, strokes: str):
    polarity_network = load_polarity_network()
    for seed, frame in enumerate(frames):
        yield Sampler(
            AugmentationSpec(frame, True, None).make_scene(),
            make_config(strokes),
            polarity_network,
            seed,
        )


def compute_confusion(frames: Frames) -> str:
    model, rows = load_model("", "hsw"), []
    for strokes, published in _PUBLISHED_RATES.items():
        regions, lines = [], []
        for sampler in iterate_samplers(frames, strokes):
            regions += hsw.sample_regions(sampler, 10**6, 10**6)
            lines.append(hsw.sample_lines(sampler, model))
        bin_count = model.provenance[f"character-{strokes}-width"]["N"]
        samples = {
            "character": hsw.compute_samples(regions, bin_count, "width"),
            "line": concatenate_samples(lines),
        }
        for (name, (features, targets)), published_rates in zip(
            samples.items(), published, strict=True
        ):
            accepted = model.get_network(f"{name}-{strokes}-width").compute_logits(features) >= 0
            tn, fp, fn, tp = np.bincount(2 * targets + accepted, minlength=4)
            rates = f"{100 * tp / (tp + fn):.0f} / {100 * tn / (tn + fp):.0f}"
            rows.append([f"{name}, {strokes}", tp, fn, fp, tn, rates, published_rates])
    header = [
        "Classifier",
        "True positives",
        "False negatives",
        "False positives",
        "True negatives",
    ]
    return format_table([*header, "% correct, text / clutter", "Published"], rows)


def sweep_ray_length(frames: Frames, plot_path: Path) -> str:
    distances, rows = np.arange(0, 2.01, 0.25), []
    axes = Figure((6, 4), layout="constrained").subplots()
    for variant in PUBLISHED:
        configs = (make_config(*variant).updated({"grouping.max_distance": d}) for d in distances)
        results = [_evaluate_config(frames, config)[0] for config in configs]
        axes.plot(*zip(*((t.recall, t.precision) for t in results), strict=True), "o-")
        rows.append([_format_variant(*variant), *(f"{metrics.f_score:.2f}" for metrics in results)])
    axes.set(xlabel="recall", ylabel="precision", title="d_t from 0 (left) to 2")
    axes.legend([row[0] for row in rows])
    axes.figure.savefig(plot_path, dpi=90)
    return format_table(["F at d_t", *(f"{d:g}" for d in distances)], rows)
