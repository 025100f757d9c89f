"""Small rendered scenes with known text boxes, and helpers to score and run the detector."""

import io
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

import cv2
import numpy as np

from road_text_detector.cli.main import main
from road_text_detector.evaluation.matching import DetectionMetrics, match_detections
from road_text_detector.io.labels import Label
from road_text_detector.synthetic.camera import get_rotation_transform


def render_text_mask(text, height):
    mask = np.zeros((200, 90 * len(text) + 40), np.uint8)
    cv2.putText(mask, text, (20, 130), cv2.FONT_HERSHEY_SIMPLEX, 2.5, 255, 7, cv2.LINE_AA)
    left, top, mask_width, mask_height = cv2.boundingRect(mask)
    size = round(mask_width * height / mask_height), height
    return cv2.resize(
        mask[top : top + mask_height, left : left + mask_width], size, interpolation=cv2.INTER_AREA
    )


def paint_mask(image, mask, left, top, foreground):
    """Blend `foreground` into `image` through `mask`, and return the mask's corners."""
    height, width = mask.shape
    area = image[top : top + height, left : left + width]
    area[:] = area + (np.array(foreground) - area) * (mask[..., None] / 255)
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32) + (left, top)


def render_sign(
    rows=("Madrid", "Toledo 25"),
    height=30,
    foreground=(245,) * 3,
    background=(160, 70, 20),
    size=(480, 320),
):
    """Return a frame filled by a sign, and the corners of its lines."""
    image = np.full((size[1], size[0], 3), background, np.uint8)
    boxes = []
    for i, row in enumerate(rows):
        mask = render_text_mask(row, height)
        top = (size[1] - (2 * len(rows) - 1) * height) // 2 + 2 * i * height
        boxes.append(paint_mask(image, mask, (size[0] - mask.shape[1]) // 2, top, foreground))
    return cv2.GaussianBlur(image, (0, 0), 0.6), boxes


CLUTTER = {
    "noise": lambda x, y: np.random.default_rng(0).integers(0, 256, x.shape),
    "checkerboard": lambda x, y: (x // 8 + y // 8) % 2 * 255,
    "fence": lambda x, y: np.where((x % 14 < 4) | (y % 90 < 4), 40, 200),
}


def render_cluttered_sign(kind, size=(1280, 720)):
    """Return a sign surrounded by the `kind` of CLUTTER, and the corners of its lines."""
    grey = CLUTTER[kind](*np.meshgrid(*map(np.arange, size)))
    image = np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
    image[200:520, 400:880], boxes = render_sign()
    return image, [box + (400, 200) for box in boxes]


def render_small_print(size=(1280, 720)):
    image = np.full((size[1], size[0], 3), 240, np.uint8)
    mask = render_text_mask("No parking on weekdays between eight and six", 12)
    columns, rows = range(30, size[0] - 380, 420), range(20, size[1] - 30, 20)
    return image, [paint_mask(image, mask, x, y, (20,) * 3) for x in columns for y in rows]


def render_text_page(size=(1360, 800), pitch=18, word_length=None):
    """Return a page filled with 11 px capitals and digits, and the corners of its lines.

    A row is one line or, with `word_length`, a row of table cells.
    """
    image, boxes = np.full((size[1], size[0], 3), 240, np.uint8), []
    random, alphabet = np.random.default_rng(0), list("ABCDEFGHKLMNPRSTUVWXYZ0123456789")
    for top in range(8, size[1] - 16, pitch):
        left = 8
        while left < size[0] - 110:
            text = "".join(random.choice(alphabet, word_length or 8))
            box = paint_mask(image, render_text_mask(text, 11), left, top, (20,) * 3)
            if left > 8 and not word_length:
                box[[0, 3], 0] = boxes.pop()[0, 0]
            boxes.append(box)
            left = left + 20 * word_length if word_length else int(box[1, 0]) + 2
    return image, boxes


def rotate_scene(image, boxes, degrees):
    matrix, size = get_rotation_transform(image.shape, degrees)
    image = cv2.warpAffine(image, matrix, size, borderValue=cv2.mean(image))
    return image, [box @ matrix[:, :2].T + matrix[:, 2] for box in boxes]


def compute_f_score(boxes, polygons):
    """Return F with one-to-one matching. It is 1 only with no miss, split or false positive."""
    metrics = DetectionMetrics()
    metrics.add(
        match_detections([Label(np.float32(box), "-") for box in boxes], polygons, "strict")
    )
    return metrics.f_score


def get_polygons(lines):
    return [line.polygon for line in lines]


def serialize_lines(lines):
    return [(line.polygon.tolist(), line.score) for line in lines]


CLI_COMMAND = [sys.executable, "-m", "road_text_detector"]


def run_cli(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300} | options
    process = subprocess.run([*CLI_COMMAND, *map(str, arguments)], text=True, **options)
    assert "Traceback" not in process.stderr, process.stderr
    return process


def call_cli(*arguments):
    """As `run_cli`, but in this process, which saves the two seconds of a start."""
    arguments, handler = list(map(str, arguments)), signal.getsignal(signal.SIGTERM)
    with (
        mock.patch.dict("os.environ"),  # `main` sets variables that subprocesses would inherit
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        exit_code = main(arguments)
    signal.signal(signal.SIGTERM, handler)
    return subprocess.CompletedProcess(arguments, exit_code, stdout.getvalue(), stderr.getvalue())


def get_error_lines(process):
    """Return the command's error messages from stderr, without progress output."""
    return [row for row in process.stderr.splitlines() if row.startswith("road-text:")]
