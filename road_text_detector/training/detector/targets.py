"""Assigns training targets to regions, links, proposals, windows and lines from a scene's labels.

Each target is POSITIVE, NEGATIVE or IGNORED. Ignored samples are excluded from training.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...detection.grouping.lines import LINE, compute_corners
from ...detection.regions.pyramid import Pyramid
from ...detection.verification.runs import BAND_COUNT
from ...detection.verification.strip import CELL_ROWS, CELLS_PER_HEIGHT, WINDOW_STEP
from ...evaluation.matching import find_ignored_detections, is_fragmented_match
from ...geometry import ConvexPolygons
from ...nn.layers import Network
from .pasting import RenderedLabel
from .polarity import estimate_polarity
from .scenes import Scene

POSITIVE, NEGATIVE, IGNORED = 1, 0, -1
_MIN_CONTRASTS = (6, 14)
"""Rendered text is visible in grey and in hue from these contrasts."""


class LabelCoordinates(NamedTuple):
    """Points in each label's coordinate frame, in pixels. Each array is (points, labels)."""

    along: np.ndarray
    across: np.ndarray


def _combine_targets(is_positive: np.ndarray, is_ambiguous: np.ndarray) -> np.ndarray:
    return np.where(
        is_positive.any(axis=-1), POSITIVE, np.where(is_ambiguous.any(axis=-1), IGNORED, NEGATIVE)
    )


class TargetAssigner:
    def __init__(self, scene: Scene, pyramid: Pyramid, polarity_network: Network | None) -> None:
        """`polarity_network` is a window network. Without it, only rendered labels are positive."""
        self.scene = scene
        # A sentinel label outside the image keeps every array non-empty.
        sentinel = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) - 1e5
        polygons = np.array([label.polygon for label in scene.labels] + [sentinel])
        points = polygons[..., 0] + 1j * polygons[..., 1]
        along = points[:, 1] + points[:, 2] - points[:, 0] - points[:, 3]
        self.angle = (np.angle(along) + np.pi / 2) % np.pi - np.pi / 2
        self.centre = points.mean(axis=1)
        aligned = (points - self.centre[:, None]) * np.exp(-1j * self.angle)[:, None]
        self.length = np.maximum(np.abs(along) / 2, 1)
        self.height = np.maximum(2 * np.abs(aligned.imag).mean(axis=1), 1)
        # A curved label's polygon encloses its arc, whose apex becomes the centre.
        bends = np.array([getattr(label, "bend", 0) for label in scene.labels] + [0])
        self.bend = bends * self.height * np.sign(aligned[:, 3].imag)
        self.height -= np.abs(self.bend)
        self.centre = self.centre - 0.5j * self.bend * np.exp(1j * self.angle)
        self.is_ignored = np.array([label.ignored for label in scene.labels] + [True])
        self.is_rendered = np.array([isinstance(x, RenderedLabel) for x in scene.labels] + [False])
        # A real label can cut off the end of its text, and a short one often omits a digit.
        self.is_short = ~self.is_rendered & (self.length < 1.4 * self.height)
        self.end_tolerance = np.where(self.is_short, 0.6, 0.12 * ~self.is_rendered) * self.height

        self.polarity = np.zeros((len(pyramid.planes), len(polygons)), int)
        for i in np.flatnonzero(self.is_rendered & ~self.is_ignored):
            contrast = np.array(getattr(scene.labels[i], "contrast"))  # noqa: B009
            is_visible = np.abs(contrast) > np.maximum(_MIN_CONTRASTS, 0.3 * np.abs(contrast).max())
            self.polarity[:, i] = (np.sign(contrast) * is_visible)[: len(self.polarity)]
        if polarity_network:
            real_indices = np.broadcast_to(
                ~self.is_rendered & ~self.is_ignored, self.polarity.shape
            ).nonzero()
            self.polarity[real_indices] = estimate_polarity(
                pyramid, self._build_rows(*real_indices), polarity_network
            )

    def _project_points(self, points: np.ndarray) -> LabelCoordinates:
        local = (points[..., None] - self.centre) * np.exp(-1j * self.angle)
        along, across = local.real, local.imag
        if self.bend.any():
            across = across - self.bend * (2 * along / self.length) ** 2
        return LabelCoordinates(along, across)

    def _is_inside(
        self, position: LabelCoordinates, tolerance: float | np.ndarray = 0.0
    ) -> np.ndarray:
        along, across = np.abs(position.along) - tolerance, np.abs(position.across) - tolerance
        return (along <= self.length / 2) & (across <= self.height / 2)

    def _match_polarity(
        self, channel: np.ndarray, bright: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return for each label whether its text has this polarity, and whether it may have."""
        agreement = self.polarity[channel] * np.where(bright, 1, -1)[..., None]
        # A real label's polarity is an estimate, so the opposite polarity is never a negative.
        return agreement > 0, (agreement == 0) | ~self.is_rendered

    def get_label_rows(self) -> np.ndarray:
        """Return the labels as LINE rows, one for each channel in which they are visible."""
        return self._build_rows(*self.polarity.nonzero())

    def _build_rows(self, channel: np.ndarray, i: np.ndarray) -> np.ndarray:
        rows = np.zeros(len(i), LINE)
        rows["x"] = self.centre[i].real
        rows["y"] = self.centre[i].imag
        rows["angle"] = self.angle[i]
        rows["length"], rows["height"] = self.length[i], self.height[i]
        rows["bend"] = self.bend[i]
        rows["channel"], rows["bright"] = channel, self.polarity[channel, i] > 0
        return rows

    def assign_character_targets(
        self, rows: np.ndarray, channel: int, bright: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each CHARACTER row's target, and the index of its label or -1.

        A region of several merged letters is positive.
        """
        centres = rows["x"] + 1j * rows["y"]
        inside = self._is_inside(
            self._project_points(centres), np.maximum(0.1 * self.height, self.end_tolerance / 2)
        )
        targets, label_indices = np.full(len(rows), NEGATIVE), np.full(len(rows), -1)
        candidates = np.flatnonzero(inside.any(axis=1))
        hull = self._project_points(
            centres[candidates, None] + rows["hull_x"][candidates] + 1j * rows["hull_y"][candidates]
        )
        is_contained = self._is_inside(hull, 0.22 * self.height + 1).all(axis=1)
        is_tall = np.ptp(hull.across, axis=1) >= 0.42 * self.height
        not_larger = (
            np.ptp(hull.across, axis=1) < np.where(self.is_rendered, 1.3, 1.5) * self.height + 1
        )
        has_polarity, may_have_polarity = self._match_polarity(np.array(channel), np.array(bright))
        is_character = is_contained & is_tall & has_polarity
        targets[candidates] = _combine_targets(
            is_character, inside[candidates] & not_larger & (has_polarity | may_have_polarity)
        )
        label_indices[candidates] = np.where(
            is_character.any(axis=1), is_character.argmax(axis=1), -1
        )
        is_member = is_contained & has_polarity
        is_fragment = is_member.any(axis=1) & (label_indices[candidates] < 0)
        label_indices[candidates[is_fragment]] = is_member[is_fragment].argmax(axis=1)
        return targets, label_indices

    def _find_adjacent_labels(self) -> np.ndarray:
        """Return for each pair of labels whether they may be words of the same line."""
        position = self._project_points(self.centre)
        height = np.maximum.outer(self.height, self.height)
        gap = np.abs(position.along) - np.add.outer(self.length, self.length) / 2
        is_close = (gap < 1.2 * height) & (np.abs(position.across) < 0.4 * height)
        return is_close & (not self.scene.has_line_labels)

    def assign_link_targets(
        self, targets: np.ndarray, label_indices: np.ndarray, pairs: np.ndarray
    ) -> np.ndarray:
        """Return whether each pair is in one line, given `assign_character_targets`' results."""
        a, b = label_indices[pairs].T
        have_labels = (a >= 0) & (b >= 0)
        has_unassigned_text = ((targets == IGNORED) & (label_indices < 0))[pairs].any(axis=1)
        is_ambiguous = has_unassigned_text | (have_labels & self._find_adjacent_labels()[a, b])
        return _combine_targets((have_labels & (a == b))[:, None], is_ambiguous[:, None])

    def _match_lines(
        self, rows: np.ndarray, points: np.ndarray
    ) -> tuple[LabelCoordinates, np.ndarray, np.ndarray]:
        """Compare each line, at its point in `points`, with each label.

        Returns the points' label coordinates, the matches, and the near misses.
        """
        position, height = self._project_points(points), rows["height"][:, None]
        angle = self.angle
        if self.bend.any():
            angle = angle + np.arctan(8 * self.bend * position.along / self.length**2)
        angle_error = np.abs(np.sin(rows["angle"][:, None] - angle))
        height_error = np.abs(np.log(self.height / height))
        offset_error = np.abs(position.across) / np.minimum(height, 1.3 * self.height)
        has_polarity, may_have_polarity = self._match_polarity(rows["channel"], rows["bright"])
        is_within_length = np.abs(position.along) <= self.length / 2
        # A line on the frame of a road-number shield must learn to shrink to the text.
        max_height_error = np.where(self.is_rendered & (height > self.height), 0.75, 0.55)
        is_aligned = (
            is_within_length
            & has_polarity
            & (angle_error < 0.4)
            & (height_error < max_height_error)
            & (offset_error < 0.42)
        )
        is_near_along = np.abs(position.along) <= self.length / 2 + self.end_tolerance
        is_near_miss = (
            is_near_along
            & (angle_error < 0.65)
            & (height_error < max_height_error + 0.25)
            & (offset_error < 0.6)
        )
        # A real label can also be far too loose, such as a box around a whole speed sign.
        is_near_miss |= (
            ~self.is_rendered
            & (height < self.height)
            & (angle_error < 0.4)
            & is_near_along
            & (offset_error < 0.35)
        )
        is_near_miss &= has_polarity | may_have_polarity
        is_near_miss |= self.is_ignored & self._is_inside(position, 0.25 * height)
        return position, is_aligned, is_near_miss

    def assign_proposal_targets(self, rows: np.ndarray) -> np.ndarray:
        """Return whether each LINE row is a valid start for refining towards a label."""
        _, is_aligned, is_near_miss = self._match_lines(rows, rows["x"] + 1j * rows["y"])
        return _combine_targets(is_aligned, is_near_miss)

    def assign_window_targets(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return float16 target outputs, NaN if ignored, for windows `offsets` along `rows`."""
        direction = np.exp(1j * rows["angle"])
        outputs = np.zeros((len(rows), WINDOW_STEP + BAND_COUNT), np.float16)
        has_neighbour = self._find_adjacent_labels().sum(axis=1) > 1
        # A short real label may enclose the text's shield, disc or plate.
        has_unreliable_height = ~self.is_rendered & (self.length < 3.5 * self.height)
        band_height = CELL_ROWS / (BAND_COUNT * CELLS_PER_HEIGHT)
        bands = (np.arange(BAND_COUNT) - (BAND_COUNT - 1) / 2) * band_height
        for column in range(WINDOW_STEP):
            shift = (column - (WINDOW_STEP - 1) / 2) * rows["height"] / CELLS_PER_HEIGHT
            points = rows["x"] + 1j * rows["y"] + (offsets + shift) * direction
            position, is_aligned, is_near_miss = self._match_lines(rows, points)
            is_word_gap = has_neighbour & self._is_inside(
                position._replace(along=position.along * 0)
            )
            is_word_gap &= np.abs(position.along) < self.length / 2 + 0.6 * self.height
            targets = _combine_targets(is_aligned, is_near_miss | is_word_gap)
            outputs[targets == IGNORED, column] = np.nan
            (positives,) = (targets == POSITIVE).nonzero()
            label = is_aligned[positives].argmax(axis=1)
            outputs[positives, column] = 1
            direction_sign = np.sign(np.cos(rows["angle"][positives] - self.angle[label]))
            across = position.across[positives, label, None] + np.outer(
                direction_sign * rows["height"][positives], bands
            )
            depth = (self.height[label, None] / 2 - np.abs(across)) / rows["height"][
                positives, None
            ]
            outputs[positives, WINDOW_STEP:] = (0.5 + depth / band_height).clip(0, 1)
            outputs[positives[has_unreliable_height[label]], WINDOW_STEP:] = np.nan
        return outputs

    def assign_line_targets(self, rows: np.ndarray) -> np.ndarray:
        """Return whether the evaluation would count each LINE row as correct."""
        labels = ConvexPolygons([label.polygon for label in self.scene.labels if not label.ignored])
        detections = ConvexPolygons(compute_corners(rows))
        iou = detections.compute_iou(labels)
        is_correct = iou.max(axis=1, initial=0) >= 0.5
        inside = detections.compute_intersections(labels) > labels.areas / 2
        for i in np.flatnonzero(~is_correct & (inside.sum(axis=1) > 1)):
            is_correct[i] = is_fragmented_match(
                detections.hulls[i], labels, np.flatnonzero(inside[i])
            )
        # Short labels are often inaccurate. Their near misses, as negatives, would lower the scores
        # of all speed limits.
        near_miss = (iou > 0.25) & self.is_short[~self.is_ignored]
        return _combine_targets(
            is_correct[:, None],
            np.c_[near_miss, find_ignored_detections(self.scene.labels, detections)],
        )
