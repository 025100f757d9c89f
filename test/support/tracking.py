"""Count id switches: how often a true line's id differs from the one that it last had."""

import cv2
import numpy as np

from road_text_detector import Tracker
from road_text_detector.geometry import ConvexPolygons


def count_switches(detector, frames):
    """`frames` yields an image and {true id: polygon}. Returns switches and tracks."""
    tracker, last, switches = Tracker(), {}, 0
    for image, truth in frames:
        lines = tracker.update(detector.detect(image), image.shape[1::-1])
        overlaps = ConvexPolygons(list(truth.values())).compute_iou(
            ConvexPolygons([line.polygon for line in lines])
        )
        for true_id, row in zip(truth, overlaps, strict=True):
            if row.max(initial=0) >= 0.5:
                track = lines[row.argmax()].track
                switches += last.get(true_id, track) != track
                last[true_id] = track
    return switches, len(last)


def generate_drive_frames(drive, count):
    return (
        (image, {x.id: x.polygon for x in lines}) for image, lines in drive.generate_frames(count)
    )


def generate_zoom_frames(image, labels, seed, count=20):
    """Approach the horizon of a still frame, ever faster, on a shaking camera."""
    random, size = np.random.default_rng(seed), np.array(image.shape[1::-1])
    for i in range(count):
        zoom = 1 / (1 - 0.022 * i)
        shift = size * (0.5, 0.55) * (1 - zoom) + random.normal(0, 1.5, 2)
        boxes = {k: zoom * x.polygon + shift for k, x in enumerate(labels) if not x.ignored}
        inside = {k: box for k, box in boxes.items() if (box >= 0).all() and (box <= size).all()}
        yield cv2.warpAffine(image, np.c_[zoom * np.eye(2), shift], size.tolist()), inside
