"""Experiments on single characters: across scripts, per letter, rotated, and degraded."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import format_table
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.nn.layers import Network
from road_text_detector.nn.model import load_model
from road_text_detector.synthetic.camera import get_rotation_transform
from road_text_detector.training.detector import hsw
from road_text_detector.training.fitting import fit_svm

from . import glyphs
from .roads import iterate_samplers

METHODS = ("swt", "runs")
_SET_SIZE = 2400
Masks = Sequence[np.ndarray]


def _compute_acceptance_rate(
    svm: Network, samples: list[hsw.StrokeSamples], normalise: str = "width"
) -> float:
    features = hsw.compute_samples(samples, int(svm.sizes[0]) - 2, normalise).features
    return 100 * float((svm.compute_logits(features) >= 0).mean())


def _rotate_glyph(image: np.ndarray, degrees: float) -> np.ndarray:
    grey = cv2.warpAffine(image, *get_rotation_transform(image.shape, degrees))
    return grey > grey.max() / 2


class CharacterExperiments:
    """Trains on each set's even items and tests on its odd items. Negatives are road clutter."""

    def __init__(self, data_directory: Path, font_directory: Path) -> None:
        self._data_directory, self._shipped_model = data_directory, load_model("", "hsw")
        self._renderer = glyphs.GlyphRenderer(font_directory)
        self._images = {
            k: self._renderer.render_glyphs(v, _SET_SIZE) for k, v in glyphs.SCRIPTS.items()
        }
        self._sets = {
            "Chars74K": glyphs.load_chars74k(
                data_directory / "chars74k/english-img", keep_largest=True
            ),
            "Kannada": glyphs.load_chars74k(
                data_directory / "chars74k/kannada-hnd", keep_largest=False
            ),
        } | {name: [p > 127 for p in images] for name, images in self._images.items()}
        self._clutter = {}
        for split in ("train", "val"):
            frames = read_labelled_directory(data_directory / "motorway-es" / split)[::2]
            for method in METHODS:
                parts = (hsw.sample_regions(s, 0, 25) for s in iterate_samplers(frames, method))
                self._clutter[split, method] = [
                    part for frame_parts in parts for part in frame_parts
                ]

    def _train_svm(self, masks: Masks, method: str, normalise: str = "width") -> Network:
        """Train with the N and C that the grid search selected for the shipped model."""
        search_result = self._shipped_model.provenance[f"character-{method}-{normalise}"]
        parts = [glyphs.convert_to_samples(masks[::2], method), *self._clutter["train", method]]
        return fit_svm(
            hsw.compute_samples(parts, search_result["N"], normalise), search_result["C"]
        )

    def _evaluate_row(self, masks: Masks, method: str, tests: Sequence[Masks]) -> list[str]:
        svm = self._train_svm(masks, method)
        rates = [
            _compute_acceptance_rate(svm, [glyphs.convert_to_samples(test, method)])
            for test in tests
        ]
        return [
            f"{x:.0f}"
            for x in (*rates, _compute_acceptance_rate(svm, self._clutter["val", method]))
        ]

    def compare_scripts(self) -> str:
        tests = [masks[1::2] for masks in self._sets.values()]
        return "\n".join(
            format_table(
                [f"{method}: trained on", *self._sets, "Road clutter"],
                (
                    [name, *self._evaluate_row(masks, method, tests)]
                    for name, masks in self._sets.items()
                ),
            )
            for method in METHODS
        )

    def compare_degraded_training(self) -> str:
        random, clean = Random(0), self._sets["Latin"]
        degraded = [glyphs.degrade_glyph(image, random) for image in self._images["Latin"]]
        extracted = list(glyphs.extract_word_characters(self._data_directory / "icdar2003/val"))
        rows = [
            [
                f"{name}, {method}",
                *self._evaluate_row(masks, method, [self._sets["Chars74K"], extracted]),
            ]
            for method in METHODS
            for name, masks in (("clean", clean), ("degraded", degraded))
        ]
        return format_table(
            ["Latin", "Chars74K", f"{len(extracted)} from icdar2003", "Road clutter"], rows
        )

    def evaluate_letters(self, plot_path: Path) -> str:
        letters = [[p > 127 for p in self._renderer.render_glyphs(c, 60)] for c in glyphs.LATIN]
        figure, rows = Figure((10, 4), layout="constrained"), []
        published = ("77; X, Y, Z", "90; N, T, Z")
        for axes, method, published_result in zip(
            figure.subplots(2), METHODS, published, strict=True
        ):
            svm = self._shipped_model.get_network(f"character-{method}-width")
            rates = [
                _compute_acceptance_rate(svm, [glyphs.convert_to_samples(masks, method)])
                for masks in letters
            ]
            axes.bar(list(glyphs.LATIN), rates)
            axes.set(ylabel=f"{method}, % accepted", xmargin=0.01)
            worst = ", ".join(glyphs.LATIN[i] for i in np.argsort(rates, kind="stable")[:3])
            rows.append([method, f"{np.mean(rates):.0f}; {worst}", published_result])
        figure.savefig(plot_path, dpi=90)
        return format_table(["Strokes", "Mean % accepted; the worst", "Published"], rows)

    def sweep_rotation(self, plot_path: Path) -> str:
        angles, rows = range(0, 361, 5), []
        variants = [(method, unit) for method in METHODS for unit in ("width", "min")]
        figure = Figure((10, 5), layout="constrained")
        for axes, name in zip(figure.subplots(2, 2).flat, self._images, strict=True):
            svms = {variant: self._train_svm(self._sets[name], *variant) for variant in variants}
            rates = {variant: [] for variant in variants}
            for degrees in angles:
                masks = [_rotate_glyph(p, degrees) for p in self._images[name][1:400:2]]
                samples = {method: [glyphs.convert_to_samples(masks, method)] for method in METHODS}
                for (method, unit), svm in svms.items():
                    rates[method, unit].append(_compute_acceptance_rate(svm, samples[method], unit))
            for variant, curve in rates.items():
                axes.plot(angles, curve, label=", ".join(variant))
            axes.set(title=name, ylim=(0, 102), xticks=range(0, 361, 90), ylabel="% accepted")
            rows.append(
                [name, *(f"{r[0]:.0f} / {r[18]:.0f} / {min(r):.0f}" for r in rates.values())]
            )
        figure.axes[0].legend()
        figure.savefig(plot_path, dpi=90)
        return format_table(["% at 0° / at 90° / lowest", *map(", ".join, variants)], rows)
