"""Rendered streams of signs beside a road, and a driver for the pipeline."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from road_text_detector import Pipeline
from support.requirements import get_test_font

SIZE = (640, 360)
BLUE, WHITE, BLACK, AMBER = (160, 70, 20), (245, 245, 245), (15, 15, 15), (0, 180, 255)


def render_panel(rows, background=BLUE, foreground=WHITE, width=None):
    """A BGR sign whose capitals are 44 pixels high."""
    font = ImageFont.truetype(str(get_test_font()), 60)
    width = width or round(max(map(font.getlength, rows))) + 80
    image = Image.new("RGB", (width, 85 * len(rows) + 50), background)
    for index, row in enumerate(rows):
        ImageDraw.Draw(image).text((width / 2, 67 + 85 * index), row, foreground, font, "mm")
    return np.array(image)


def render_road(seed=0, shift=0):
    """Sky and road, with a texture that `shift` scrolls by that many pixels."""
    image = np.full((SIZE[1], SIZE[0], 3), (220, 195, 170), np.float32)
    image[250:] = (88, 85, 82)
    noise = np.random.default_rng(seed).normal(0, 12, (12, 20)).astype(np.float32)
    texture = np.roll(cv2.resize(noise, SIZE, interpolation=cv2.INTER_CUBIC), shift, axis=1)
    return (image + texture[..., None]).clip(0, 255).astype(np.uint8)


def paste_panel(image, panel, centre, scale):
    """Draw `panel` on `image`, which is returned."""
    offset = np.subtract(centre, scale * np.array(panel.shape[1::-1]) / 2)
    blurred = cv2.GaussianBlur(panel, (0, 0), 0.4 / scale)
    matrix = np.c_[scale * np.eye(2), offset]
    return cv2.warpAffine(blurred, matrix, SIZE, image, borderMode=cv2.BORDER_TRANSPARENT)


def render_approach(panel, frame_count=30, seed=0, side=1):
    """Frames of a drive towards `panel`, which grows from a quarter to half of its size."""
    frames = []
    for index, depth in enumerate(np.linspace(4, 2, frame_count)):
        centre = SIZE[0] / 2 + side * 340 / depth, 230 - 240 / depth
        frames.append(paste_panel(render_road(seed, 2 * index), panel, centre, 1 / depth))
    return frames


def run_stream(frames, config=None, rate=15, stamps=None, **options):
    """Each frame's result, and all events with the index of the frame that gave them."""
    pipeline = Pipeline(config, **options)
    stamps = stamps or [index * 10**9 // rate for index in range(len(frames))]
    results = [pipeline.process_frame(*frame) for frame in zip(frames, stamps, strict=True)]
    events = [(index, event) for index, result in enumerate(results) for event in result.events]
    return results, events + [(len(frames), event) for event in pipeline.end_stream()]


def get_records(events):
    """The signs that `--signs` would list."""
    return [event.sign for _, event in events if event.kind == "ended" and not event.is_withdrawn]
