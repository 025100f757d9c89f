"""Training scenes: randomly augmented labelled frames, some with rendered panels pasted in."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...config import Config
from ...frame import convert_to_bgr
from ...io.images.files import encode_image, read_image
from ...io.labels import DONT_CARE, Label, LabelledImage
from ...nn.model import Model
from ...synthetic import camera, weather
from ...synthetic.dashboard import render_dashboard
from ...synthetic.fonts import Fonts
from ...synthetic.objects.conversion import render_random_object
from ...synthetic.panels import render_random_panel
from ..cache import TrainingCache
from ..parallel import iterate_parallel
from .pasting import Collage, RenderedLabel

_MIN_LINE_HEIGHT = 7.5
_MIN_DEVIATION = 7
"""Darkened text is illegible below this standard deviation, in grey levels."""
_MAX_IMAGE_SIDE = 2000
_TILE_SIZE = (800, 520)
"""Most scenes show only this part of a frame, around its text, since the rest repeats."""
_PANEL_COUNT = 16


@dataclass(frozen=True)
class Scene:
    jpeg: bytes | memoryview
    """JPEG compression is also an augmentation."""
    labels: list[Label]
    """The first edge of each polygon is parallel to its baseline."""
    has_line_labels: bool
    """False if the labels may be words, in which case the gap between two labels is ambiguous."""
    is_augmented: bool = True
    is_rehearsal: bool = False
    """The training targets are the initial model's outputs, and not the labels."""

    def decode_image(self) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR))


@dataclass(frozen=True)
class AugmentationSpec:
    """The inputs of one scene. Equal specs give identical scenes."""

    source: LabelledImage
    has_line_labels: bool
    seed: int | None
    """None disables augmentation."""
    fonts: Fonts | None = None
    phrases: Sequence[str] = ()

    def make_scene(self) -> Scene:
        image = _read_source_image(self.source.path, self.source.path.stat().st_mtime_ns)
        labels = [Label(_orient_polygon(label.polygon), label.text) for label in self.source.labels]
        if self.seed is None:
            jpeg = encode_image(image, ".jpg", 97)
            return Scene(jpeg, labels, self.has_line_labels, is_augmented=False)
        random = Random(self.seed)
        image, labels = _transform_geometry(image, labels, random, self.fonts is not None)
        return compose_scene(image, labels, self.has_line_labels, self.fonts, self.phrases, random)


class TrainingRun(NamedTuple):
    scenes: Sequence[Scene]
    config: Config
    initial_model: Model | None
    seed: int
    job_count: int
    cache: TrainingCache


def load_scenes(
    specs: Sequence[AugmentationSpec], cache: TrainingCache, job_count: int
) -> list[Scene]:
    """The scenes of `specs`, whose images stay on disk."""

    def generate_parts() -> Iterator[tuple[np.ndarray, ...]]:
        for scene in iterate_parallel(AugmentationSpec.make_scene, specs, "scenes", job_count):
            parts = scene.jpeg, pickle.dumps(replace(scene, jpeg=b""))
            yield *(np.frombuffer(x, np.uint8) for x in parts), np.array([list(map(len, parts))])

    images, headers, sizes = cache.load_arrays("scenes", generate_parts)
    ends = sizes.cumsum(axis=0)[:-1].T
    return [
        replace(pickle.loads(header.data), jpeg=image.data)
        for image, header in zip(np.split(images, ends[0]), np.split(headers, ends[1]), strict=True)
    ]


def make_augmentation_specs(
    frames: Sequence[LabelledImage],
    copy_count: int,
    rendered_count: int,
    fonts: Fonts | None,
    random: Random,
) -> list[AugmentationSpec]:
    """Return for each frame: the original, `copy_count` augmented copies, and copies with panels.

    There are `rendered_count` of the latter, with text in `fonts`.
    """
    phrases = sorted(
        {label.text[:40] for frame in frames for label in frame.labels if len(label.text) > 3}
    )
    has_line_labels = any(" " in phrase for phrase in phrases)  # word labels contain no spaces
    specs = []
    for frame in frames:
        specs.append(AugmentationSpec(frame, has_line_labels, None))
        for scene_fonts in [None] * copy_count + [fonts] * rendered_count:
            specs.append(
                AugmentationSpec(
                    frame, has_line_labels, random.getrandbits(32), scene_fonts, phrases
                )
            )
    return specs


def compose_scene(
    image: np.ndarray,
    labels: list[Label],
    has_line_labels: bool,
    fonts: Fonts | None,
    phrases: Sequence[str],
    random: Random,
) -> Scene:
    """Apply random lighting, weather and camera effects. With `fonts`, also paste panels."""
    if random.random() < 0.25:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    # Simulators and diagrams have flat backgrounds, and no noise or blur.
    is_diagram = fonts is not None and random.random() < 0.06
    if is_diagram:
        image, labels = np.full_like(image, [random.randrange(256) for _ in range(3)]), []
    is_night = not is_diagram and random.random() < (0.25 if fonts else 0.12)
    if is_night and cv2.mean(image)[1] > 50:
        image = weather.darken_to_night(image, random)
        labels = [_ignore_if_faint(label, image) for label in labels]
    collage = Collage(image, labels, is_night, random)
    if not is_diagram and random.random() < 0.15:
        collage.cover_bottom(render_dashboard(image, random))
    for _ in range(_PANEL_COUNT if fonts else 0):
        assert fonts
        is_object = random.random() < 0.3
        collage.paste_panel(
            render_random_object(fonts, random)
            if is_object
            else render_random_panel(fonts, phrases, random)
        )
    if is_night:
        polygons = [label.polygon.astype(np.int32) for label in collage.labels]
        cv2.fillPoly(collage.is_occupied, polygons, (1,))
        weather.draw_lamps(image, collage.is_occupied, random)
        image = weather.add_bloom(image, random)
    if not is_diagram and random.random() < (0.8 if is_night else 0.06):
        image = camera.add_sensor_noise(image, random)
    resolution = 1.0
    if not is_diagram:
        image, resolution = _simulate_camera(image, is_night, random)
    labels = collage.labels
    if random.random() < 0.07:
        image, labels = _crop_to_label(image, labels, random)
    labels = [_clip_label(label, image.shape, _MIN_LINE_HEIGHT / resolution) for label in labels]
    jpeg = encode_image(image, ".jpg", 95 if is_diagram else random.randint(45, 95))
    return Scene(jpeg, labels, has_line_labels or fonts is not None)


@lru_cache(maxsize=8)
def _read_source_image(path: Path, _modification_time: int) -> np.ndarray:
    return convert_to_bgr(read_image(path))


def _simulate_camera(image: np.ndarray, is_night: bool, random: Random) -> tuple[np.ndarray, float]:
    """Return the degraded image, and the factor by which its legible line height shrinks."""
    resolution, draw = 1.0, random.random()
    if draw < 0.08:
        image = weather.add_rain(image, random)
    elif draw < 0.18:
        image = camera.wash_out(image, random)
    if random.random() < 0.15:
        scale = random.uniform(0.45, 0.8)
        image, resolution = camera.reduce_resolution(image, scale), min(scale + 0.25, 1)
    elif not is_night and draw >= 0.18 and random.random() < 0.8:
        image = camera.degrade_image(image, random)
    if random.random() < 0.15:
        image = camera.compress_as_video(image, random.randint(26, 37))
    if random.random() < 0.04:
        image = convert_to_bgr(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None])
    return image, resolution


def _orient_polygon(polygon: np.ndarray) -> np.ndarray:
    """Reorder the corners of a vertical line, so that its first edge is the long one."""
    top, side = np.linalg.norm(np.diff(polygon[:3], axis=0), axis=1)
    return np.roll(polygon, -1, axis=0) if side > 1.9 * top else polygon


def _get_height(label: Label) -> float:
    return float(np.linalg.norm(label.polygon[2] - label.polygon[1]))


def _ignore_if_faint(label: Label, image: np.ndarray) -> Label:
    box, _ = _crop_image(image, [], label.polygon.min(axis=0), label.polygon.max(axis=0))
    return (
        label if box.std(axis=(0, 1)).max() >= _MIN_DEVIATION else Label(label.polygon, DONT_CARE)
    )


def _clip_label(label: Label, shape: tuple[int, ...], min_height: float) -> Label:
    """Shorten `label` to its part inside the image. It is ignored if that part is illegible."""
    height, polygon = _get_height(label), label.polygon
    start, end = (polygon[0] + polygon[3]) / 2, (polygon[1] + polygon[2]) / 2
    fractions = np.linspace(0, 1, 65, dtype=np.float32)
    points = start + fractions[:, None] * (end - start)
    # The margin applies across the line only, so a line may end exactly at the border.
    margin = 0.3 * np.abs(polygon[3] - polygon[0]) - 1
    fractions = fractions[((points >= margin) & (points <= shape[1::-1] - margin)).all(axis=1)]
    if len(fractions) == len(points) and height >= min_height:
        return label
    length = np.linalg.norm(end - start) * len(fractions) / len(points)
    is_curved = isinstance(label, RenderedLabel) and label.bend
    if height < min_height or length < 1.3 * height or is_curved:
        return Label(polygon, DONT_CARE)
    weights = fractions[[0, -1, -1, 0], None]
    clipped = (1 - weights) * polygon[[0, 0, 3, 3]] + weights * polygon[[1, 1, 2, 2]]
    return replace(label, polygon=clipped)


def _crop_image(
    image: np.ndarray, labels: list[Label], low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, list[Label]]:
    """Crop to the corners `low` and `high`, and drop the labels that are outside."""
    low = low.astype(int).clip(0, np.subtract(image.shape[1::-1], 1))
    high = np.ceil(high).astype(int).clip(low + 1, image.shape[1::-1])
    return image[low[1] : high[1], low[0] : high[0]], [
        replace(label, polygon=label.polygon - low.astype(np.float32))
        for label in labels
        if (label.polygon.max(axis=0) > low).all() and (label.polygon.min(axis=0) < high).all()
    ]


def _crop_to_label(
    image: np.ndarray, labels: list[Label], random: Random
) -> tuple[np.ndarray, list[Label]]:
    """Crop so closely around a random label that its text fills the image."""
    label = random.choice([label for label in labels if not label.ignored] or [None])
    if label is None:
        return image, labels
    scale = _get_height(label) * random.randint(0, 1)
    before, after = ([scale * max(random.uniform(-0.2, 0.4), 0) for _ in "xy"] for _ in range(2))
    polygon = label.polygon
    return _crop_image(image, labels, polygon.min(axis=0) - before, polygon.max(axis=0) + after)


def _transform_geometry(
    image: np.ndarray, labels: list[Label], random: Random, is_background: bool
) -> tuple[np.ndarray, list[Label]]:
    """Crop, scale, shear and rotate. Large text is scaled down more, towards road text sizes."""
    legible = [label for label in labels if not label.ignored]
    has_large_text = bool(legible) and np.median(list(map(_get_height, legible))) > 34
    zoom = 2 ** random.uniform(*((-1.9, 0.1) if has_large_text else (-0.7, 0.55)))
    zoom = min(zoom, _MAX_IMAGE_SIDE / max(image.shape)) if random.random() < 0.5 else zoom
    frame_size = np.array(image.shape[1::-1])
    crop_size = np.minimum(np.divide(_TILE_SIZE, zoom), frame_size)
    fractions = np.array([random.random(), random.random()])
    low = fractions * (frame_size - crop_size)
    if legible and not is_background and random.random() < 0.8:
        centre = random.choice(legible).polygon.mean(axis=0)
        low = (centre - (0.1 + 0.8 * fractions) * crop_size).clip(0, frame_size - crop_size)
    image, labels = _crop_image(image, labels, low, low + crop_size)

    size = np.maximum(np.multiply(image.shape[1::-1], (zoom * 2 ** random.gauss(0, 0.17), zoom)), 1)
    stretch = size.astype(int) / image.shape[1::-1]
    interpolation = cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR
    image = cv2.resize(image, size.astype(int).tolist(), interpolation=interpolation)
    draw = random.random()
    degrees = random.uniform(-32, 32) if draw < 0.15 else random.gauss(0, 2)
    slope = random.uniform(-0.7, 0.7) if draw > 0.85 else 0
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] @ [(1, 0), (slope, 1)]
    if is_background and random.random() < 0.7:
        # Mirroring gives new negatives. Mirrored text belongs to neither class, so it is ignored.
        linear[0] *= -1
        labels = [Label(label.polygon, DONT_CARE) for label in labels]
    canvas_size = image.shape[1::-1]
    matrix = np.c_[linear, (np.eye(2) - linear) @ canvas_size / 2]
    centred = matrix.copy()  # OpenCV maps pixel centres; labels use pixel corners
    centred[:, 2] += linear.sum(axis=1) / 2 - 0.5
    image = cv2.warpAffine(image, centred, canvas_size, borderValue=cv2.mean(image[::16, ::16]))
    return image, [
        Label(((label.polygon * stretch) @ linear.T + matrix[:, 2]).astype(np.float32), label.text)
        for label in labels
    ]
