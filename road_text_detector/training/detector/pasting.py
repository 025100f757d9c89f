"""Pastes rendered panels into a photograph, and labels their text."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from ...geometry import ConvexPolygons
from ...io.labels import DONT_CARE, Label
from ...synthetic.camera import apply_linear_blur
from ...synthetic.panels import Panel

_MIN_CONTRAST = 9
"""Text with less contrast, in both grey and hue, is illegible."""
_GREY_AND_HUE = np.array([(0.114, 0.587, 0.299), (-0.25, -0.25, 0.5)])


@dataclass(frozen=True, eq=False)
class RenderedLabel(Label):
    contrast: tuple[float, float]
    """Foreground minus background, in grey and in hue."""
    bend: float
    """The sagitta as a fraction of the polygon's height, positive towards its third edge."""


class Collage:
    """A BGR image, which is changed in place, and its labels."""

    def __init__(
        self, image: np.ndarray, labels: list[Label], is_night: bool, random: Random
    ) -> None:
        self.image, self.labels = image, labels
        self.is_occupied = np.zeros(image.shape[:2], np.uint8)
        self._is_night, self._random = is_night, random

    def paste_panel(self, panel: Panel) -> None:
        """Warp `panel` to a random size and pose, unless no free area is found for it."""
        random = self._random
        zoom = 2 ** random.triangular(3.25, 6.4, 3.45) / panel.font_size
        height, width = panel.alpha.shape
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        quad = _choose_pose(corners * zoom, random)
        size = (quad.max(axis=0) + 3).astype(int).tolist()
        origin = self._find_free_area(*size)
        if origin is None:
            return
        area = np.s_[origin[1] : origin[1] + size[1], origin[0] : origin[0] + size[0]]
        matrix = cv2.getPerspectiveTransform(corners, quad)
        # OpenCV maps pixel centres, and labels use pixel corners.
        centred = cv2.getPerspectiveTransform(corners - 0.5, quad - 0.5)
        sigma = min(random.uniform(0.35, 0.85) / zoom, 2.6)
        bgra, text_mask = (
            cv2.warpPerspective(
                cv2.GaussianBlur(layer, (0, 0), sigma), centred, size, None, 1, cv2.BORDER_REPLICATE
            )
            for layer in (np.dstack([panel.image, panel.alpha]), panel.text_mask)
        )
        coverage = np.zeros(size[::-1], np.uint8)
        cv2.fillConvexPoly(coverage, quad.round().astype(np.int32), (255,), cv2.LINE_AA)
        alpha = np.minimum(coverage, bgra[..., 3]) * np.float32(random.uniform(0.85, 1) / 255)
        lit = self._apply_illumination(bgra[..., :3])
        if random.random() < (0.5 if self._is_night else 0.1):
            length = random.uniform(0.1, 0.4) * zoom * panel.font_size
            lit = apply_linear_blur(lit, length, random.gauss(0, 0.6))
        pasted = self.image[area] = cv2.blendLinear(lit, self.image[area].copy(), alpha, 1 - alpha)
        self.is_occupied[area] = 1
        self._ignore_occluded_labels(quad + origin)
        for text in panel.texts:
            polygon = cv2.perspectiveTransform(text.corners[None], matrix)[0]
            contrast = _measure_contrast(pasted, text_mask, polygon)
            label_text = "-" if max(map(abs, contrast)) >= _MIN_CONTRAST else DONT_CARE
            polygon = (polygon + origin).astype(np.float32)
            self.labels.append(RenderedLabel(polygon, label_text, contrast, text.bend))

    def cover_bottom(self, pixels: np.ndarray) -> None:
        """Replace the last rows of the image by `pixels`, which show no text."""
        (height, width), top = self.is_occupied.shape, len(self.image) - len(pixels)
        self.image[top:], self.is_occupied[top:] = pixels, 1
        self._ignore_occluded_labels(
            np.array([(0, top), (width, top), (width, height), (0, height)])
        )

    def _find_free_area(self, width: int, height: int) -> tuple[int, int] | None:
        for _ in range(10 if width < self.image.shape[1] and height < len(self.image) else 0):
            left = self._random.randrange(self.image.shape[1] - width)
            top = self._random.randrange(len(self.image) - height)
            if not self.is_occupied[top : top + height, left : left + width].any():
                return left, top
        return None

    def _ignore_occluded_labels(self, quad: np.ndarray) -> None:
        # Rendered labels lie in occupied areas, so only real ones can be occluded.
        indices = [i for i, label in enumerate(self.labels) if not isinstance(label, RenderedLabel)]
        polygons = ConvexPolygons([self.labels[i].polygon for i in indices])
        areas = polygons.compute_intersections(ConvexPolygons([quad]))[:, 0]
        for index in np.compress(areas > 0, indices).tolist():
            self.labels[index] = Label(self.labels[index].polygon, DONT_CARE)

    def _apply_illumination(self, image: np.ndarray) -> np.ndarray:
        """Apply uneven light and haze. At night, a retroreflective sign may be overexposed."""
        random = self._random
        gain = 2 ** random.triangular(*((-3, 1.5, 0) if self._is_night else (-2.6, 0.8, -0.2)))
        spread = random.choice([0.12, 0.12, 0.4])
        gains = [[gain * 2 ** random.gauss(0, spread) for _ in range(3)] for _ in range(2)]
        gain_map = cv2.resize(np.array(gains, np.float32), image.shape[1::-1])[..., None]
        haze = random.uniform(0, 0.1 if self._is_night else 0.6) * 255 * max(1 - gain, 0)
        return cv2.convertScaleAbs(image * gain_map, beta=haze)


def _choose_pose(corners: np.ndarray, random: Random) -> np.ndarray:
    """Return `corners` in a random perspective, with a margin of 3 pixels from the origin."""
    (degrees,) = random.choices(
        [random.gauss(0, 2.5), random.uniform(-35, 35), random.uniform(-90, 90)], [16, 3, 1.5]
    )
    # A facade along the road is foreshortened, and its horizontal lines slope.
    is_oblique = random.random() < 0.3
    taper = 1 + random.gauss(0, 0.1 if is_oblique else 0.04)
    width_scale = random.uniform(0.42, 0.9) if is_oblique else random.uniform(0.8, 1.05)
    slope, slant = (
        is_oblique * random.triangular(-0.9, 0.9) * width_scale**0.5,
        random.gauss(0, 0.06),
    )
    quad = (corners - corners.mean(axis=0)) * [(1, 1), (1, taper), (1, taper), (1, 1)]
    quad = quad @ np.array([(width_scale, slope), (slant, 1)])
    quad = quad @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    return (quad - quad.min(axis=0) + 3).astype(np.float32)


def _measure_contrast(
    image: np.ndarray, text_mask: np.ndarray, polygon: np.ndarray
) -> tuple[float, float]:
    """Return the grey and hue contrast between the strokes inside `polygon` and the rest of it."""
    left, top, width, height = cv2.boundingRect(polygon.clip(0))
    area = np.s_[top : top + height, left : left + width]
    inside = np.zeros_like(text_mask[area])
    cv2.fillConvexPoly(inside, (polygon - (left, top)).round().astype(np.int32), (1,))
    is_stroke = (text_mask[area] > cv2.mean(text_mask[area], inside)[0]).view(np.uint8)
    foreground, background = (
        cv2.mean(image[area], inside & mask)[:3] for mask in (is_stroke, is_stroke ^ 1)
    )
    grey, hue = (_GREY_AND_HUE @ np.subtract(foreground, background)).tolist()
    return grey, hue
