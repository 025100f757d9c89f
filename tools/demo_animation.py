"""Write the README's animation: the pipeline's results on the demo drive, above a map."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from road_text_detector import Config, Pipeline, Pose, Sign
from road_text_detector.descriptions import describe_sign
from road_text_detector.geometry import Box
from road_text_detector.synthetic.drive import (
    CAMERA_HEIGHT,
    FRAME_RATE,
    METRES_PER_FRAME,
    OPTICAL_ROTATION,
    Drive,
)
from road_text_detector.visualization.labels import LabelLayout
from road_text_detector.visualization.overlay import CYAN, YELLOW, draw_overlay

from .demo_scenery import ScenicDrive

_WIDTH, _HEIGHT, _MAP_HEIGHT = 960, 540, 150
_FRAMES = range(14, 74)
"""Of the animation. The pipeline also processes the earlier frames."""
_MAP_PIXELS_PER_METRE, _MAP_MARGIN = 7, 30
_QUALITY, _FRAME_MILLISECONDS = 52, 100


def _project_point(x: float, y: float) -> tuple[int, int]:
    """Return the map's pixel for metres in the fixed frame."""
    return (
        round(_MAP_MARGIN + _MAP_PIXELS_PER_METRE * x),
        round(0.4 * _MAP_HEIGHT - _MAP_PIXELS_PER_METRE * y),
    )


def draw_map(distance: float, signs: Iterable[Sign]) -> np.ndarray:
    """The route so far, and each of `signs` that has a position, from above."""
    canvas = np.full((_MAP_HEIGHT, _WIDTH, 3), (48, 42, 38), np.uint8)
    canvas[:, _MAP_MARGIN :: 10 * _MAP_PIXELS_PER_METRE] = 66, 60, 56
    vehicle = _project_point(distance, 0)
    cv2.line(canvas, _project_point(0, 0), vehicle, CYAN, 2, cv2.LINE_AA)
    cv2.fillPoly(canvas, [np.add(vehicle, [(9, 0), (-7, 7), (-7, -7)])], CYAN, cv2.LINE_AA)
    layout = LabelLayout(canvas, [])
    layout.draw_in_corner("Map, with a 10 m grid", 13)
    for sign in signs:
        if sign.position:
            x, y = _project_point(sign.position.x, sign.position.y)
            cv2.circle(canvas, (x, y), 5, YELLOW, -1, cv2.LINE_AA)
            text = describe_sign(sign).replace("\n", " | ")
            layout.draw_beside(text, Box(x - 5, y - 5, x + 5, y + 5), 13)
    return canvas


def generate_frames() -> Iterator[np.ndarray]:
    drive = ScenicDrive(2 * _WIDTH, 2 * _HEIGHT)  # supersampled
    camera = Drive(_WIDTH, _HEIGHT).camera
    pipeline = Pipeline(Config().updated({"signs.speed_unit": "km/h"}))
    signs: dict[int, Sign] = {}
    for index in range(_FRAMES.stop):
        image = cv2.resize(
            drive.render_frame(index)[0], (_WIDTH, _HEIGHT), None, 0, 0, cv2.INTER_AREA
        )
        distance = index * METRES_PER_FRAME
        pose = Pose((distance, 0, CAMERA_HEIGHT), OPTICAL_ROTATION)
        result = pipeline.process_frame(
            image, index * 10**9 // FRAME_RATE, camera=camera, pose=pose
        )
        signs |= {sign.id: sign for sign in [*result.signs, *(e.sign for e in result.events)]}
        for event in result.events:
            if event.is_withdrawn:
                del signs[event.sign.id]
        if index in _FRAMES:
            overlay = draw_overlay(
                image, result.lines, signs=result.signs, speed_limit=result.speed_limit
            )
            yield np.vstack([overlay, draw_map(distance, signs.values())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_path", type=Path, nargs="?", default="docs/images/demo.webp")
    output_path = parser.parse_args().output_path
    first, *others = (Image.fromarray(frame[..., ::-1]) for frame in generate_frames())
    first.save(
        output_path,
        save_all=True,
        append_images=others,
        duration=_FRAME_MILLISECONDS,
        quality=_QUALITY,
        method=5,
        minimize_size=True,
    )
    print(f"{output_path}: {output_path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
