"""The time that signs and reading add to detection, and the catalogue's speed in Chromium."""

from __future__ import annotations

import html
import json
import re
import tempfile
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from support.browser import dump_dom
from support.scenes import render_small_print

from road_text_detector import Config, Pipeline
from road_text_detector.observer import FrameObserver
from road_text_detector.synthetic.drive import Drive
from road_text_detector.visualization.catalogue import CatalogueWriter

from .common import ROAD_SETS, create_parser, format_table, load_images, read_video_frames

_BROWSER_SCRIPT = """<script>onload = () => {
  const timeAction = action => {
    const start = performance.now();
    action();
    document.body.offsetHeight;
    return Math.round(performance.now() - start);
  };
  const form = document.forms[0];
  const search = query => () => {
    form.query.value = query;
    form.dispatchEvent(new Event("input"));
  };
  const sort = () => document.querySelector("th[data-key=text]").click();
  const load = Math.round(performance.now());
  document.title = JSON.stringify([load, ...[search("4"), search(""), sort].map(timeAction)]);
}</script>"""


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


def measure_catalogue(image: np.ndarray, sign_count: int, directory: Path) -> list[object]:
    observation = FrameObserver(Config(), with_images=True).observe_frame(image)
    sign = Pipeline().process_observation(observation, is_still=True).signs[0]
    path = directory / "signs.html"
    with path.open("w", encoding="utf-8") as page, (directory / "signs.csv").open("w") as table:
        writer = CatalogueWriter(page, table)
        for index in range(sign_count):
            # Bytes after a JPEG's end make each image distinct, so that the browser shares none.
            suffix = index.to_bytes(4, "big")
            images = replace(
                sign.images,
                sign_jpeg=sign.images.sign_jpeg + suffix,
                context_jpeg=sign.images.context_jpeg + suffix,
            )
            lines = [replace(sign.lines[0], text=f"Exit {index * 7919 % 997}", text_score=0.9)]
            writer.add_sign("drive.mp4", replace(sign, id=index + 1, lines=lines, images=images))
        writer.finish_page()
        page.write(_BROWSER_SCRIPT)
    title = re.search("<title>(.*)</title>", dump_dom(path, directory / "profile"))[1]
    return [sign_count, f"{path.stat().st_size / 1e6:.0f}", *json.loads(html.unescape(title))]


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
    print(format_table(["Signs", "MB", "Load, ms", "Search, ms", "Clear, ms", "Sort, ms"], rows))
