"""One physical sign over time: its outline, its motion, its lines and its best view."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from ...geometry import Box, Similarity
from ...results import SignImages
from ...signs.observations import LineObservation
from ...signs.panels.finder import Panel
from ..clock import FrameInfo
from ..lines.history import LineHistory, LineState, ReadingPolicy
from .arrow_vote import ArrowVote
from .image_selection import ImageSelector
from .line_selection import is_overwritten
from .sign_line import SignLine
from .sign_view import SignView

_MIN_REPEAT_IOU = 0.5
_MAX_UNDETECTED_LINES = 24
_MAX_ASPECT_CHANGE = 0.3


class SignTrack:
    """All geometry is in the pixels of the latest frame in which the sign was detected."""

    def __init__(self, info: FrameInfo, outline: np.ndarray) -> None:
        self.id: int | None = None
        """Assigned at confirmation."""
        self.first = self.last = info
        self.frame_count, self.is_outlined = 0, False
        self.velocity = 0j
        """Of the outline's centre, in pixels per second."""
        self.lines: dict[int, SignLine] = {}
        """By the id of the line's track, or by a negative number if it has none."""
        self.visible: list[SignLine] = []
        self.arrows = ArrowVote()
        self.plates: dict[SignTrack, int] = {}
        """The signs that have been directly below this one, and in how many frames."""
        self.message_count = 0
        """How often the text has been replaced, as on a variable-message sign."""
        self.latest_view = self.best_view = SignView(-1, info.frame, outline, {}, Similarity())
        self.image_selector = ImageSelector()
        self.box = Box.enclose_polygon(outline)
        self._row_count = self._change_count = 0

    def add_view(
        self, info: FrameInfo, states: Sequence[LineState], panel: Panel, images: SignImages | None
    ) -> None:
        """Move to the frame `info`, in which the lines `states` are detected around `panel`."""
        motion = self._estimate_motion(info, states, panel)
        if (elapsed_s := info.time_s - self.last.time_s) > 0:
            velocity = (self.box.apply_transform(motion).centre - self.box.centre) / elapsed_s
            self.velocity += (velocity - self.velocity) * max(1 / self.frame_count, 0.4)
        for line in self.lines.values():
            line.move_to(motion.transform_polygon(line.polygon))
        # An outline from an earlier frame is better than a line's own box.
        outline = motion.transform_polygon(self.latest_view.outline)
        if panel.is_outlined or not self.is_outlined:
            outline, self.is_outlined = panel.polygon, panel.is_outlined
        self.last, self.frame_count = info, self.frame_count + 1
        self.box = box = Box.enclose_polygon(outline)
        self._add_states(states)
        self._discard_outdated_message()

        is_whole = min(box.left, box.top, info.size[0] - box.right, info.size[1] - box.bottom) > 1
        weight, transform = 1 if is_whole else 0.2, self.latest_view.transform.compose(motion)
        if panel.is_outlined:
            self.arrows.add_view(panel.arrows, weight * min(box.size, 400), transform.invert())
        text_area = sum(line.box.area * line.state.line.score for line in self.visible)
        weight *= 1 if panel.is_outlined else 0.5
        polygons = {line: line.polygon for line in self.visible}
        self.latest_view = SignView(text_area * weight, info.frame, outline, polygons, transform)
        if self.latest_view.quality > self.best_view.quality:
            self.best_view = self.latest_view
        if images:
            quality = images.sharpness * math.sqrt(text_area) * weight
            self.image_selector.offer_images(images, quality, self.latest_view, self.lines.values())

    def add_rows(self, rows: Sequence[LineObservation], reading: ReadingPolicy | None) -> None:
        """Add and read the `rows` that a second search has found in this frame."""
        earlier, time_s = [line for line in self.lines.values() if line.history], self.last.time_s
        for row in rows:
            line = _find_same_line(Box.enclose_polygon(row.line.polygon), earlier)
            if line and line.history:
                earlier.remove(line)
                line.add_state(line.history.add_detection(row, reading), time_s)
            else:
                history, self._row_count = (
                    LineHistory(row.line, self.last.size[1]),
                    self._row_count + 1,
                )
                state = history.add_detection(row, reading)
                self.lines[-self._row_count] = SignLine(state, time_s, time_s, history)

    def absorb_lines(self, other: SignTrack) -> None:
        """Take the lines of `other`, which has proved to be a part of this sign."""
        shift = Similarity(1, self.velocity * (self.last.time_s - other.last.time_s))
        for line in other.lines.values():
            line.move_to(shift.transform_polygon(line.polygon))
            line.disagreement_count = 0
        self.lines |= {key: line for key, line in other.lines.items() if not line.history}
        other.lines = {}

    def _estimate_motion(
        self, info: FrameInfo, states: Sequence[LineState], panel: Panel
    ) -> Similarity:
        """From the outline or the line whose shape has changed least, or else from the velocity."""
        pairs = [
            (line.box, Box.enclose_polygon(state.line.polygon))
            for state in states
            if (line := self.lines.get(state.key))
        ]
        if self.is_outlined and panel.is_outlined and not pairs:
            pairs.append((self.box, Box.enclose_polygon(panel.polygon)))
        changes = [abs(math.log(a.width * b.height / (a.height * b.width))) for a, b in pairs]
        if min(changes, default=math.inf) > _MAX_ASPECT_CHANGE:  # the lines have split or merged
            return Similarity(1, self.velocity * (info.time_s - self.last.time_s))
        return Similarity.fit_boxes(*pairs[changes.index(min(changes))])

    def _add_states(self, states: Sequence[LineState]) -> None:
        """A new line track at the position of an undetected line continues that line's views."""
        time_s, tracks = self.last.time_s, {state.key: state for state in states}
        undetected = {key: line for key, line in self.lines.items() if key not in tracks}
        for key, state in tracks.items():
            if key not in self.lines:
                line = self.lines[key] = SignLine(state, time_s, time_s)
                if earlier := _find_same_line(line.box, undetected.values()):
                    line.views, earlier.views = earlier.views, line.views
            (line := self.lines[key]).add_state(state, time_s)
            line.views.add_view(self.last, line.polygon, line.box, self.box)
        self.visible = [self.lines[key] for key in tracks]
        ranking = sorted(undetected, key=lambda key: -undetected[key].state.detection_count)
        for key in ranking[_MAX_UNDETECTED_LINES + len(tracks) :]:
            del self.lines[key]

    def _discard_outdated_message(self) -> None:
        """If a variable sign has changed, forget its undetected lines and its best view."""
        visible = set(self.visible)
        has_changed = sum(x.state.change_count for x in self.lines.values()) > self._change_count
        if has_changed or any(
            is_overwritten(line, self.visible)
            for line in self.lines.values()
            if line not in visible
        ):
            self.lines = {key: line for key, line in self.lines.items() if line in visible}
            self.best_view, self.message_count = (
                self.best_view._replace(quality=-1),
                self.message_count + 1,
            )
            self.image_selector.expire_images()
        self._change_count = sum(line.state.change_count for line in self.lines.values())


def _find_same_line(box: Box, lines: Collection[SignLine]) -> SignLine | None:
    """Of the `lines` at `box`, the one that was detected last."""
    matches = [line for line in lines if line.box.compute_iou(box) > _MIN_REPEAT_IOU]
    return max(matches, key=lambda line: line.last_time_s, default=None)
