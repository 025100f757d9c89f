"""The time and the F of frames that are filled with clutter or with text."""

from __future__ import annotations

from pathlib import Path

from support.scenes import (
    CLUTTER,
    compute_f_score,
    get_polygons,
    render_cluttered_sign,
    render_text_page,
    rotate_scene,
)

from road_text_detector import Pipeline

from .common import create_parser, format_table, load_images, time_interleaved


def report_hard_frames(data: Path) -> str:
    """Compare with the streets-de frames, by area. The pipeline's times are of a still image."""
    typical_images, pipeline, rows = load_images(data / "streets-de/val"), Pipeline(), []
    size = width, height = typical_images[0].shape[1::-1]
    large_size = round(width * 10**0.5), round(height * 10**0.5)
    scenes = {kind.capitalize(): render_cluttered_sign(kind, size) for kind in CLUTTER} | {
        "Page of 11 px text": render_text_page(size),
        "Page at ten times the area": render_text_page(large_size),
        "Page with 3 px between rows": render_text_page(size, pitch=14),
        "Page turned by 90°": rotate_scene(*render_text_page(size[::-1]), 90),
        "Timetable": render_text_page(size, word_length=4),
        "Timetable at ten times the area": render_text_page(large_size, word_length=4),
    }
    for name, (image, boxes) in scenes.items():
        ratios = []
        for process in (pipeline.detector.detect, pipeline.process_image):
            typical_ms = time_interleaved({"": process}, typical_images, 1)[""].mean()
            (hard_ms,) = time_interleaved({"": process}, [image], 2)[""]
            ratios.append(f"{hard_ms / typical_ms * typical_images[0].size / image.size:.1f}×")
        f = compute_f_score(boxes, get_polygons(pipeline.detector.detect(image)))
        rows.append([name, *ratios, len(boxes), f"{f:.2f}"])
    return format_table(
        ["Time over a usual frame's", "Detection", "With signs", "Lines", "F"], rows
    )


if __name__ == "__main__":
    print(report_hard_frames(create_parser(__doc__).parse_args().data))
