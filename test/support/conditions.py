"""Degradations of labelled frames: fog, dusk, motion blur and camera roll."""

import numpy as np

from road_text_detector.evaluation.matching import DetectionMetrics, match_detections
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels import Label
from road_text_detector.synthetic import camera

from .scenes import get_polygons, rotate_scene

CONDITIONS = {
    "contrast 35%": lambda image, boxes: (
        camera.adjust_tone(image, 0.35, 0.65 * image.mean()),
        boxes,
    ),
    "brightness 30%, noise σ 3": lambda image, boxes: (_simulate_dusk(image), boxes),
    "motion blur 3 px": lambda image, boxes: (camera.apply_motion_blur(image, 3), boxes),
    "rotated 20°": lambda image, boxes: rotate_scene(image, boxes, 20),
}


def _simulate_dusk(image):
    noise = np.random.default_rng(0).standard_normal(image.shape, np.float32)
    return (np.float32(0.3) * image + 3 * noise).round().clip(0, 255).astype(np.uint8)


def evaluate_under_condition(condition, frames, detector):
    metrics = DetectionMetrics()
    for frame in frames:
        image, boxes = CONDITIONS[condition](
            read_image(frame.path), [label.polygon for label in frame.labels]
        )
        labels = [
            Label(np.float32(box), label.text)
            for box, label in zip(boxes, frame.labels, strict=True)
        ]
        metrics.add(match_detections(labels, get_polygons(detector.detect(image))))
    return metrics
