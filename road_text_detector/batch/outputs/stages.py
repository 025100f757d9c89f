"""`--stages`: an image of each detection stage's output."""

from __future__ import annotations

from ...detection.trace import trace_stages
from ...frame import convert_to_bgr
from ...io.images.files import encode_image
from ...io.outputs.atomic import write_atomically
from ...visualization.labels import LabelLayout
from ...visualization.overlay import YELLOW, draw_boxes, draw_overlay
from .base import PerSourceOutput, ProcessedFrame, Requirement


class StagesOutput(PerSourceOutput):
    requirements = Requirement.FRAME_IMAGES

    def write_frame(self, frame: ProcessedFrame) -> None:
        directory = self.source_paths[frame.plan.source]
        assert frame.decoded and frame.decoded.image is not None
        image, stage_images = frame.decoded.image, {}
        for stage, boxes in trace_stages(self.detector, image).boxes.items():
            canvas = stage_images[stage] = convert_to_bgr(image)
            draw_boxes(canvas, boxes, YELLOW)
            LabelLayout(canvas, []).draw_in_corner(f"{stage}: {len(boxes)}", 20)
        stage_images["result"] = draw_overlay(image, frame.result.lines, signs=frame.result.signs)
        for stage_number, (stage, canvas) in enumerate(stage_images.items(), 1):
            path = directory / f"{frame.index:06}-{stage_number}-{stage}.png"
            write_atomically(path, encode_image(canvas, ".png"))
