"""One physical sign over time: its lines, its outline, its motion and its best view."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry import Box, Similarity
from ...recognition.fragments import is_fragment
from ...recognition.texts import normalise_text
from ...results import Sign, SignImages
from ...signs.observations import FrameInfo, LineObservation
from ...signs.panels.finder import Panel
from ..lines.history import LineHistory
from .line_selection import (
    are_all_read,
    count_quarter_turns,
    is_overwritten,
    orient_sign,
    select_lines,
)

_MIN_REPEAT_IOU, _MIN_ROW_IOU = 0.55, 0.45
_MAX_UNDETECTED_LINES = 24
_MAX_ASPECT_CHANGE = 0.3
_ARROW_DECAY = 0.9


@dataclass(frozen=True, eq=False)
class _View:
    quality: float
    frame: int
    outline: np.ndarray
    polygons: dict[LineHistory, np.ndarray]
    transform: Similarity
    """The track's cumulative transform in that frame."""
    images: SignImages | None = field(repr=False)


class SignTrack:
    """All geometry is in the pixels of the latest frame in which the sign was detected."""

    def __init__(self, info: FrameInfo, accepted_categories: Sequence[str]) -> None:
        self.id: int | None = None
        """Assigned at confirmation."""
        self.first = self.last = info
        self.frame_count = 0
        self.histories: list[LineHistory] = []
        self.visible: list[LineHistory] = []
        self.outline = np.zeros((4, 2), np.float32)
        self.is_outlined = False
        self.velocity = 0j
        """Of the outline's centre, in pixels per second."""
        self._announced_texts: list[str] = []
        self._is_message_announced = True
        self.accepted_categories = accepted_categories
        self._transform = Similarity()
        self._arrow_weights: Counter[str] = Counter()
        self._total_arrow_weight = 0.0
        self._best_view: _View | None = None
        self._change_count = 0

    @property
    def box(self) -> Box:
        return Box.enclose_polygon(self.outline)

    @property
    def accepted_histories(self) -> list[LineHistory]:
        return [
            history for history in self.histories if history.category in self.accepted_categories
        ]

    def add_view(
        self, info: FrameInfo, visible: list[LineHistory], panel: Panel, images: SignImages | None
    ) -> None:
        """Move to the frame `info`, in which the lines `visible` are detected around `panel`."""
        if known := [history for history in visible if history in self.histories]:
            self._apply_motion(min(map(_fit_line_motion, known), key=lambda fit: fit[0])[1], info)
        for history in visible:
            history.move_to(history.line.polygon)
            history.record_time(info.time_s)
        self.last, self.visible, self.frame_count = info, visible, self.frame_count + 1
        self._add_histories([history for history in visible if history not in known])
        self._discard_outdated_message()
        # An outline from an earlier frame is better than a line's own box.
        if panel.is_outlined or not self.is_outlined:
            self.outline, self.is_outlined = panel.polygon, panel.is_outlined

        box = self.box
        for history in visible:
            history.sightings.add_sighting(info, history.polygon, history.box, box)
        is_whole = min(box.left, box.top, info.size[0] - box.right, info.size[1] - box.bottom) > 1
        weight = min(box.size, 400) * (1 if is_whole else 0.2)
        if panel.is_outlined:
            self._arrow_weights = Counter(
                {a: _ARROW_DECAY * w for a, w in self._arrow_weights.items()}
            )
            self._arrow_weights.update(dict.fromkeys(panel.arrows, weight))
            self._total_arrow_weight = _ARROW_DECAY * self._total_arrow_weight + weight
        text_area = sum(history.box.area * history.line.score for history in visible)
        self._offer_view(
            text_area * (1 if is_whole else 0.2) * (1 if panel.is_outlined else 0.5), images
        )

    def add_rows(self, rows: Sequence[LineObservation]) -> list[LineHistory]:
        """Add the `rows` that a second search has found in this frame. Returns their histories."""
        undetected = [history for history in self.histories if history not in self.visible]
        histories = []
        for row in rows:
            box = Box.enclose_polygon(row.line.polygon)
            history = max(undetected, key=lambda h: h.box.compute_iou(box), default=None)
            if history is None or history.box.compute_iou(box) < _MIN_ROW_IOU:
                history = LineHistory(row, self.last.size[1])
                self.histories.append(history)
            else:
                undetected.remove(history)
            history.add_row(row)
            history.record_time(self.last.time_s)
            histories.append(history)
        return histories

    def has_new_text(self) -> bool:
        """Whether a text is settled that the last event lacked.

        While the message is unchanged, a part of an announced text comes from a split line.
        """
        texts = [
            text
            for history in self.select_histories()
            if (text := history.reliable_text)
            and (history.text.is_settled or history.text.vote.change_count)
        ]
        if self._is_message_announced:
            return any(not any(is_fragment(t, a) for a in self._announced_texts) for t in texts)
        keys = [set(map(normalise_text, group)) for group in (texts, self._announced_texts)]
        return bool(texts) and keys[0] != keys[1]

    def record_announcement(self, sign: Sign) -> None:
        self._announced_texts = [line.text for line in sign.lines if line.text]
        self._is_message_announced = True

    def pool_categories(self) -> None:
        """If one line is on a sign, so are the doubtful ones."""
        if any(h.category == "sign" and h.sign_probability > 0.5 for h in self.histories):
            for history in self.histories:
                history.support_as_sign()

    def remove_history(self, history: LineHistory) -> None:
        if history in self.histories:
            self.histories.remove(history)

    def absorb_track(self, other: SignTrack, to_other: Similarity) -> None:
        """Take over `other`, a track of the same sign that is detected in the current frame.

        `to_other` maps this track's geometry to that frame.
        """
        is_concurrent = self.last.frame == other.last.frame
        self._apply_motion(to_other, other.last)
        self.visible = self.visible * is_concurrent + other.visible
        self.first = min(self.first, other.first, key=lambda info: info.time_s)
        self.last, self.frame_count = (
            other.last,
            self.frame_count + other.frame_count * (not is_concurrent),
        )
        self._add_histories(other.histories)
        if not self.is_outlined or (other.is_outlined and other.box.area > 0.7 * self.box.area):
            self.outline, self.is_outlined = other.outline, other.is_outlined
        self._arrow_weights.update(other._arrow_weights)
        self._total_arrow_weight += other._total_arrow_weight

    def select_histories(self) -> list[LineHistory]:
        return select_lines(self.accepted_histories, set(self.visible))

    def make_sign(self, is_reading: bool, in_best_view: bool = False) -> Sign:
        """The sign in its latest frame, or in its best one."""
        assert self.id is not None and self._best_view is not None
        histories = self.select_histories()
        polygons = [history.polygon for history in histories]
        frame, outline, images = self.last.frame, self.outline, None
        if in_best_view:
            view = self._best_view
            frame, outline, images = view.frame, view.outline, view.images
            to_view = self._transform.invert().compose(view.transform)
            polygons = [
                view.polygons.get(h, to_view.transform_polygon(h.polygon)) for h in histories
            ]
        lines = [
            h.make_line(p, h.reliable_text, self.id)
            for h, p in zip(histories, polygons, strict=True)
        ]
        arrows = [
            a for a, weight in self._arrow_weights.items() if weight >= self._total_arrow_weight / 2
        ]
        lines, arrows = orient_sign(lines, arrows, count_quarter_turns(histories))
        first, last = self.first, self.last
        is_complete = are_all_read(histories, self.accepted_histories) if is_reading else None
        return Sign(
            self.id, outline, compute_sign_score(histories), lines, arrows,
            frame, first.frame, last.frame, first.stamp_ns, last.stamp_ns, images,
            is_complete=is_complete,
        )  # fmt: skip

    def _apply_motion(self, transform: Similarity, info: FrameInfo) -> None:
        if (elapsed_s := info.time_s - self.last.time_s) > 0:
            centre = self.box.centre
            velocity = (centre * transform.scale + transform.offset - centre) / elapsed_s
            self.velocity += (velocity - self.velocity) * max(1 / self.frame_count, 0.4)
        for history in self.histories:
            history.move_to(transform.transform_polygon(history.polygon))
        self.outline = transform.transform_polygon(self.outline)
        self._transform = self._transform.compose(transform)

    def _add_histories(self, new_histories: Sequence[LineHistory]) -> None:
        """A new track at the position of an undetected line is that line, and takes its votes."""
        undetected = [history for history in self.histories if history not in self.visible]
        for history in new_histories:
            for earlier in list(undetected):
                if history.box.compute_iou(earlier.box) > _MIN_REPEAT_IOU:
                    history.absorb_history(earlier)
                    undetected.remove(earlier)
                    self.histories.remove(earlier)
            self.histories.append(history)
        undetected.sort(key=lambda history: history.detection_count, reverse=True)
        for history in undetected[_MAX_UNDETECTED_LINES + len(self.visible) :]:
            self.histories.remove(history)

    def _discard_outdated_message(self) -> None:
        """If a variable sign has changed, forget its undetected lines and its best view."""
        change_count = sum(history.text.vote.change_count for history in self.histories)
        undetected = [history for history in self.histories if history not in self.visible]
        if change_count > self._change_count or any(
            is_overwritten(h, self.visible) for h in undetected
        ):
            self.histories = [history for history in self.histories if history not in undetected]
            self._best_view = self._best_view and replace(self._best_view, quality=-1.0)
            self._is_message_announced = False
        self._change_count = sum(history.text.vote.change_count for history in self.histories)

    def _offer_view(self, quality: float, images: SignImages | None) -> None:
        best = self._best_view
        if best is None or (quality > best.quality and (images or not best.images)):
            polygons = {history: history.polygon for history in self.visible}
            self._best_view = _View(
                quality, self.last.frame, self.outline, polygons, self._transform, images
            )


def compute_sign_score(histories: Sequence[LineHistory]) -> float:
    """The probability that at least one line is a true detection of its category."""
    scores = (h.max_score * (h.sign_probability if h.category == "sign" else 1) for h in histories)
    return 1.0 - math.prod(1 - score for score in scores)


def _fit_line_motion(history: LineHistory) -> tuple[float, Similarity]:
    """How much the line's shape changed since its stored position, and the transform from there."""
    old, new = history.box, Box.enclose_polygon(history.line.polygon)
    aspect_change = abs(math.log(new.width * old.height / (new.height * old.width)))
    if aspect_change <= _MAX_ASPECT_CHANGE:
        return aspect_change / (1 + new.width / new.height), Similarity.fit_boxes(old, new)
    # The line has split or merged, so the end that moved less shows the motion.
    scale = min(max(new.height / old.height, 0.9), 1.2)
    old_x, new_x = min((old.left, new.left), (old.right, new.right), key=lambda p: abs(p[0] - p[1]))
    offset = complex(new_x, new.centre.imag) - scale * complex(old_x, old.centre.imag)
    return aspect_change, Similarity(scale, offset)
