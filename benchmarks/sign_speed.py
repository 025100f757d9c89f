"""The time that signs and reading add to detection, and the catalogue's speed in Chromium."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from support.browser import launch_browser
from support.catalogues import make_sign, write_catalogue
from support.scenes import render_small_print

from road_text_detector import Config, Pipeline, Sign
from road_text_detector.observer import FrameObserver
from road_text_detector.synthetic.drive import Drive

from .common import ROAD_SETS, create_parser, format_table, load_images, read_video_frames

_IS_USABLE = """() => document.querySelector("article img")?.naturalWidth"""
_TIME_ACTION = """async ([name, value]) => {
  const field = document.querySelector(`#filters [name=${name}]`), start = performance.now();
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
  return Math.round(performance.now() - start);
}"""


def measure_overhead(frames: Iterable[np.ndarray]) -> list[str]:
    """The mean time of a frame relative to its own detection, without and with reading."""
    pipelines = Pipeline(Config().updated({"reading.enabled": False})), Pipeline()
    seconds = np.zeros((2, 2))
    for index, image in enumerate(frames):
        for totals, pipeline in zip(seconds, pipelines, strict=True):
            start = time.perf_counter()
            result = pipeline.process_frame(image, index * 10**9 // 30)
            totals += (
                time.perf_counter() - start,
                sum(result.stage_seconds.values()) - result.stage_seconds["signs"],
            )
    return [f"{total / detection:.2f}×" for total, detection in seconds]


def generate_signs(image: np.ndarray, sign_count: int) -> Iterator[Sign]:
    """Copies of the largest sign in `image`, with distinct texts, images and positions."""
    observation = FrameObserver(Config(), with_images=True).observe_frame(image)
    signs = Pipeline().process_observation(observation, is_still=True).signs
    sign = max(signs, key=lambda x: len(x.images.sign_jpeg))
    for index in range(sign_count):
        # Bytes after a JPEG's end make each image distinct, so that the browser shares none.
        suffix = index.to_bytes(4, "big")
        images = replace(
            sign.images,
            sign_jpeg=sign.images.sign_jpeg + suffix,
            context_jpeg=sign.images.context_jpeg + suffix,
        )
        degrees = 50 + index % 71 / 1000, 7 + index / 50_000
        yield make_sign(index + 1, f"Exit {index * 7919 % 997}", degrees=degrees, images=images)


def measure_catalogue(image: np.ndarray, sign_count: int, directory: Path) -> list[object]:
    """The page is usable when it shows its first image, and has then answered a search."""
    path = write_catalogue(directory / "signs.html", generate_signs(image, sign_count))
    with launch_browser() as browser:
        page = browser.new_page()
        page.goto(path.as_uri(), wait_until="commit")
        page.wait_for_function(_IS_USABLE)
        search_ms = page.evaluate(_TIME_ACTION, ["query", "4"])
        usable_ms = page.evaluate("Math.round(performance.now())")
        page.wait_for_load_state()
        load_ms = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
        times_ms = [page.evaluate(_TIME_ACTION, x) for x in (["query", ""], ["sort", "text"])]
    megabytes = f"{path.stat().st_size / 1e6:.0f}"
    return [sign_count, megabytes, usable_ms, round(load_ms), search_ms, *times_ms]


if __name__ == "__main__":
    data = create_parser(__doc__).parse_args().data
    clips = (
        image
        for path in sorted((data / "clips").glob("*.mp4"))
        for image, _ in read_video_frames(path)
    )
    inputs = {"clips": clips} | {
        f"{name} val": load_images(data / name / "val") for name in ROAD_SETS
    }
    inputs["Rendered drive"] = (image for image, _ in Drive().generate_frames())
    inputs["A page of 200 lines"] = [render_small_print()[0]] * 5
    rows = [[name, *measure_overhead(frames)] for name, frames in inputs.items()]
    print(format_table(["Time of a frame over its detection", "Signs", "Signs and reading"], rows))
    with tempfile.TemporaryDirectory() as directory:
        image = load_images(data / "motorway-es/val")[0]
        rows = [measure_catalogue(image, count, Path(directory)) for count in (500, 5000)]
    columns = [f"{name}, ms" for name in ("Usable", "Loaded", "Search", "Clear", "Sort")]
    print(format_table(["Signs", "MB", *columns], rows))
