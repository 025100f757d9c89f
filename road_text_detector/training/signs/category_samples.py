"""Training samples for the category model, from labelled frames and from rendered scenes."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...enumerations import CATEGORIES, KINDS, ROLES
from ...io.labels.polygons import make_box
from ...io.labels.signs import SignLabels
from ...results import TextLine
from ...signs.category.features import CENTRE_X, CENTRE_Y, extract_patches
from ...signs.disc_search import find_discs
from ...synthetic import camera
from ...synthetic.fonts import Fonts
from ...synthetic.objects import road_signs, shop_fronts, sign_parts, street_text, vehicles
from ...synthetic.objects.canvas import (
    CANVAS_SIZE,
    Canvas,
    choose_colour,
    choose_contrasting_colour,
    choose_text_style,
    vary_colour,
)

UNKNOWN = -1
_SPEED_SIGN_ROWS = {
    "disc": [(0.24, 0.3, 0.76, 0.7)],
    "plate": [(0.15, 0.1, 0.85, 0.27), (0.2, 0.31, 0.8, 0.48), (0.14, 0.54, 0.86, 0.9)],
    "stop": [(0.1, 0.33, 0.9, 0.67)],
}
"""The lines in the box of a speed sign: left, top, right and bottom, as fractions."""


class CategorizedFrame(NamedTuple):
    path: Path
    polygons: np.ndarray  # float32 of shape (count, 4, 2)
    labels: np.ndarray  # of shape (count, 3): indices into CATEGORIES, KINDS and ROLES, or UNKNOWN


class PatchSamples(NamedTuple):
    """The outputs of `extract_patches`, and labels as in `CategorizedFrame`."""

    patches: np.ndarray
    geometry: np.ndarray
    labels: np.ndarray


def concatenate_patch_samples(parts: Sequence[PatchSamples]) -> PatchSamples:
    return PatchSamples(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def _encode_labels(labels: Sequence[tuple[str, ...]]) -> np.ndarray:
    """A category that is not in CATEGORIES becomes `other`. Only a sign's line has a kind."""
    rows = [
        (
            _find_index(CATEGORIES, category if category in CATEGORIES else "other"),
            _find_index(KINDS, kind) if category == "sign" else UNKNOWN,
            _find_index(ROLES, role),
        )
        for category, kind, role in labels
    ]
    return np.array(rows, np.int8).reshape(-1, 3)


def _find_index(names: Sequence[str], name: str) -> int:
    return names.index(name) if name in names else UNKNOWN


def list_categorized_frames(labels: SignLabels) -> list[CategorizedFrame]:
    """The frames that have labelled lines or speed signs."""
    lines = {
        path: [(x.polygon, x.category, x.kind, x.role) for x in rows]
        for path, rows in labels.lines.items()
    }
    for path, signs in labels.speed_signs.items():
        for polygon, kind, _ in signs:
            size = polygon[2] - polygon[0]
            layout = "stop" if kind == "stop" else "plate" if size[1] > 1.15 * size[0] else "disc"
            boxes = [
                make_box(*(polygon[0] + size * np.reshape(row, (2, 2))).ravel())
                for row in _SPEED_SIGN_ROWS[layout]
            ]
            lines.setdefault(path, []).extend((box, "sign", kind, "") for box in boxes)
    return [
        CategorizedFrame(
            path,
            np.array([row[0] for row in rows], np.float32),
            _encode_labels([row[1:] for row in rows]),
        )
        for path, rows in sorted(lines.items())
    ]


def add_false_discs(frame: CategorizedFrame, image: np.ndarray) -> CategorizedFrame:
    """Add what the disc search finds on no labelled line, as the kind `other` of no category."""
    lines = [TextLine(polygon, 1.0) for polygon in frame.polygons]
    discs = [disc for disc in find_discs(image) if not any(map(disc.encloses_line, lines))]
    polygons = [*frame.polygons, *(disc.make_line().polygon for disc in discs)]
    labels = [*frame.labels, *[(UNKNOWN, KINDS.index("other"), UNKNOWN)] * len(discs)]
    return CategorizedFrame(frame.path, np.array(polygons), np.array(labels, np.int8))


def _jitter_polygon(polygon: np.ndarray, random: Random) -> np.ndarray:
    """`polygon` with a detector's errors: shifted, rotated, rescaled, or only part of the line."""
    corners = polygon @ np.array([1, 1j])
    centre, along, across = corners.mean(), corners[1] - corners[0], corners[3] - corners[0]
    if abs(along) > 2.5 * abs(across) and random.random() < 0.25:
        fraction = random.uniform(0.45, 0.9)
        centre += along * (1 - fraction) * random.choice([-0.5, 0.5])
        along *= fraction
    thickness = min(abs(along), abs(across))
    centre += thickness * complex(random.gauss(0, 0.12), random.gauss(0, 0.07))
    rotation = cmath.rect(1, random.gauss(0, 0.03))
    along *= rotation * 2 ** random.gauss(0, 0.1)
    across *= rotation * 2 ** random.gauss(0, 0.17)
    corners = centre + along * np.array([-0.5, 0.5, 0.5, -0.5]) + across * np.repeat([-0.5, 0.5], 2)
    return np.c_[corners.real, corners.imag]


def _simulate_camera(image: np.ndarray, scale: float, random: Random) -> np.ndarray:
    """`image` resized by `scale`, with random weather, blur, noise and JPEG artefacts."""
    image = cv2.resize(image, None, fx=scale, fy=scale)
    image = camera.degrade_image(image, random)
    if random.random() < 0.5:
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 90)])[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return image


def sample_labelled_frame(
    frame: CategorizedFrame, image: np.ndarray, copy_count: int, random: Random
) -> PatchSamples:
    """Jittered samples from `image` and from `copy_count` degraded copies of it."""
    parts = []
    for copy_index in range(copy_count + 1):
        scale = random.uniform(0.55, 1) if copy_index else 1
        copy = _simulate_camera(image, scale, random) if copy_index else image
        # Plates are 5% of the lines, so they get more distinct samples.
        is_plate = frame.labels[:, 0] == CATEGORIES.index("plate")
        repeats = np.where(is_plate, 2, 1) * (2 if copy_index else 8)
        polygons = [_jitter_polygon(p, random) for p in frame.polygons.repeat(repeats, 0) * scale]
        patches, geometry = extract_patches(copy, np.array(polygons))
        parts.append(PatchSamples(patches, geometry, frame.labels.repeat(repeats, 0)))
    return concatenate_patch_samples(parts)


def _draw_close_up(canvas: Canvas, fonts: Fonts, random: Random) -> None:
    """A sign that fills the frame. With no context, text is a sign whatever its colours."""
    foreground, background = random.choice(sign_parts.GUIDE_SCHEMES)
    if random.random() < 0.4:
        background = random.choice([choose_colour(random), (random.randrange(256),) * 3])
        foreground = choose_contrasting_colour(background, random)
    canvas.fill_box(0, 0, *CANVAS_SIZE, vary_colour(background, 8, random))
    style = choose_text_style(fonts, random)
    masks = [
        style.render_name(random, upper=random.random() < 0.3)
        if random.random() < 0.8
        else style.render_text(str(random.randint(10, 999)))
        for _ in range(random.choice([1, 1, 2, 3]))
    ]
    for mask, y in zip(masks, sign_parts.stack_masks(masks, random.uniform(6, 24))[0], strict=True):
        canvas.paint_mask(mask, 0, y, foreground, "sign")


class _SceneKind(NamedTuple):
    weight: float
    y_range: tuple[float, float]  # of the object's centre, as a fraction of the frame's height
    plain_probability: float  # of a flat background in place of a photograph
    max_shear: float


_SCENE_KINDS = {
    road_signs.draw_road_sign: _SceneKind(48, (0.05, 0.6), 0.15, 0.12),
    _draw_close_up: _SceneKind(3, (0.1, 0.9), 1, 0.05),
    vehicles.draw_lorry: _SceneKind(6, (0.3, 0.7), 0.2, 0.08),
    vehicles.draw_van_side: _SceneKind(4, (0.35, 0.7), 0, 0.25),
    shop_fronts.draw_shop_row: _SceneKind(20, (0.1, 0.6), 0, 0.3),
    vehicles.draw_vehicle: _SceneKind(13, (0.45, 0.9), 0.1, 0.08),
    vehicles.draw_plate: _SceneKind(1.5, (0.62, 0.9), 0.7, 0.08),
    street_text.draw_shop_front: _SceneKind(11, (0.05, 0.6), 0, 0.3),
    street_text.draw_advertisement: _SceneKind(14, (0.05, 0.6), 0, 0.2),
    street_text.draw_caption: _SceneKind(4, (0.92, 0.98), 0.25, 0),
}


def _crop_background(image: np.ndarray, y_fraction: float, random: Random) -> np.ndarray:
    """A random crop of `image` near the height `y_fraction`, resized to CANVAS_SIZE."""
    height = max(int(min(image.shape[:2]) * random.uniform(0.25, 0.78)), 1)
    width = height * CANVAS_SIZE[0] // CANVAS_SIZE[1]
    top = int(np.clip(y_fraction * len(image) - height / 2, 0, len(image) - height))
    left = random.randint(0, image.shape[1] - width)
    return cv2.resize(image[top : top + height, left : left + width], CANVAS_SIZE)


def _render_plain_background(is_road: bool, random: Random) -> np.ndarray:
    """A flat sky above a flat road, as in a simulator or a diagram."""
    sky = random.choice([(225, 195, 160), (225, 195, 160), (random.randrange(256),) * 3])
    road = vary_colour((random.randint(50, 120),) * 3, 4, random)
    image = np.empty((*CANVAS_SIZE[::-1], 3), np.uint8)
    cv2.rectangle(image, (0, 0), CANVAS_SIZE, vary_colour(sky, 14, random), -1)
    horizon = random.randint(0, 240) if is_road else random.randint(275, 600)
    cv2.rectangle(image, (0, horizon), CANVAS_SIZE, road, -1)
    for _ in range(random.choice([0, 0, 4, 12])):  # trees and buildings
        size = random.uniform(20, 200), random.uniform(20, 200)
        box = (random.randrange(CANVAS_SIZE[0]), horizon - size[1] / 3), size, 0
        cv2.ellipse(image, box, vary_colour((50, 100, 60), 25, random), -1)
    return image


def _composite_canvas(
    pixels: np.ndarray, background: np.ndarray, is_lit: bool, random: Random
) -> np.ndarray:
    """Blend premultiplied BGRA `pixels` over `background`. If `is_lit`, shade them to match it."""
    foreground = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
    if is_lit:
        # At night a retroreflective or illuminated object may be far brighter than the scene.
        ambient = min(cv2.mean(background)[1] / 130 + 0.15, 1)
        gain = random.uniform(0.6 * ambient, 1.15 if random.random() < 0.4 else 1.15 * ambient)
        if random.random() < 0.15:  # in shadow, or backlit
            gain *= random.uniform(0.4, 0.8)
        shading = np.array([random.gauss(gain, 0.1 * gain) for _ in range(20)]).reshape(4, 5)
        shading = cv2.resize((128 * shading).clip(0, 255).astype(np.uint8), CANVAS_SIZE)
        foreground = cv2.multiply(foreground, cv2.merge([shading] * 3), scale=1 / 128)
    transparency = cv2.merge([cv2.bitwise_not(cv2.extractChannel(pixels, 3))] * 3)
    image = cv2.add(foreground, cv2.multiply(background, transparency, scale=1 / 255))
    if is_lit:
        # Veiling glare: it lowers saturation, and adds the scene's texture to flat colours.
        glare = random.uniform(0, 0.22)
        image = cv2.addWeighted(image, 1 - glare, background, glare, 0)
    return image


def sample_rendered_scene(image: np.ndarray, fonts: Fonts, random: Random) -> PatchSamples:
    """Render one random object over a crop of `image`, and sample up to three of its lines."""
    (draw_object,) = random.choices(list(_SCENE_KINDS), [k.weight for k in _SCENE_KINDS.values()])
    kind, canvas = _SCENE_KINDS[draw_object], Canvas()
    # Signs also stand in front of buildings, so a facade alone must not imply a shop.
    if draw_object is road_signs.draw_road_sign and random.random() < 0.2:
        random.choice([street_text.draw_facade, shop_fronts.draw_building])(canvas, random)
    while not canvas.lines:
        draw_object(canvas, fonts, random)
    is_caption = draw_object is street_text.draw_caption
    y_fraction = random.uniform(*kind.y_range)
    if is_caption and random.random() < 0.3:
        y_fraction = 1 - y_fraction
    is_plain = random.random() < kind.plain_probability
    if is_plain:
        background = _render_plain_background(y_fraction > 0.6, random)
    else:
        background = _crop_background(image, y_fraction, random)

    centre = np.array(CANVAS_SIZE) / 2
    shear = random.triangular(-kind.max_shear, kind.max_shear)
    linear = np.array([(random.uniform(1 - 2 * kind.max_shear, 1), 0), (shear, 1)])
    linear = (
        cv2.getRotationMatrix2D((0, 0), 0 if is_caption else random.gauss(0, 2), 1)[:, :2] @ linear
    )
    matrix = np.c_[linear, centre - linear @ centre]
    pixels = cv2.warpAffine(canvas.pixels, matrix, CANVAS_SIZE, borderMode=cv2.BORDER_REPLICATE)
    scene = _composite_canvas(pixels, background, not (is_plain or is_caption), random)
    scale = 1.0
    if random.random() < (0.3 if is_plain else 0.9):
        scale = random.uniform(0.5, 1)
        scene = _simulate_camera(cv2.GaussianBlur(scene, (5, 5), 0.4 / scale), scale, random)

    lines = random.choices(canvas.lines, k=3)
    polygons = np.array([scale * (box @ linear.T + matrix[:, 2]) for box, *_ in lines])
    # Cut the scene off near the lines, as the border of a frame does.
    low, high = np.zeros(2, int), np.array(scene.shape[1::-1])
    border_probability = 0.6 if draw_object is _draw_close_up else 0.06
    for axis in range(2):
        if random.random() < border_probability or (is_caption and axis and y_fraction < 0.5):
            low[axis] = max(polygons[..., axis].min() - random.uniform(0, 25), 0)
        if random.random() < border_probability or (is_caption and axis and y_fraction > 0.5):
            high[axis] = polygons[..., axis].max() + random.uniform(1, 25)
    polygons = np.array([_jitter_polygon(polygon - low, random) for polygon in polygons])
    patches, geometry = extract_patches(scene[low[1] : high[1], low[0] : high[0]], polygons)
    geometry[:, CENTRE_X], geometry[:, CENTRE_Y] = random.random(), 2 * y_fraction - 1
    return PatchSamples(patches, geometry, _encode_labels([line[1:] for line in lines]))
