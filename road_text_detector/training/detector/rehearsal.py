"""Rendered scenes that stand in for other roads while a model is fine-tuned on a user's frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from ...detection.detector import Detector
from ...evaluation.matching import DetectionMetrics, match_detections
from ...io.labels import DONT_CARE, LabelledImage
from ...synthetic.fonts import BUILT_IN_FONT, Fonts
from ..parallel import parallel_map
from .scenes import AugmentationSpec, Scene


def render_scenes(
    frames: Sequence[LabelledImage], scene_count: int, random: Random, job_count: int
) -> list[Scene]:
    """Render signs, shop fronts and vehicles over `frames`, whose own text is ignored."""
    fonts = Fonts([BUILT_IN_FONT])
    backgrounds = [
        LabelledImage(frame.path, [replace(label, text=DONT_CARE) for label in frame.labels])
        for frame in frames
    ]
    specs = [
        AugmentationSpec(
            backgrounds[index * len(frames) // scene_count], True, random.getrandbits(32), fonts
        )
        for index in range(scene_count)
    ]
    scenes = parallel_map(AugmentationSpec.make_scene, specs, "rendering other signs", job_count)
    return [replace(scene, is_rehearsal=True) for scene in scenes]


def evaluate_scenes(scenes: Sequence[Scene], detector: Detector) -> DetectionMetrics:
    metrics = DetectionMetrics()
    for scene in scenes:
        polygons = [line.polygon for line in detector.detect(scene.decode_image())]
        metrics.add(match_detections(scene.labels, polygons))
    return metrics
