"""What reading takes from a frame's pixels: crops of its lines, and of those that a panel adds."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..config import Config
from ..detection.stream.appearance import compute_descriptors
from ..enumerations import KINDS
from ..recognition.crops import LineCrop, extract_crop, is_truncated
from ..recognition.recogniser import get_crop_height
from ..results import TextLine
from .category.classifier import MIN_SIGN_PROBABILITY, SIGN_INDEX, CategoryClassifier
from .context import LineContext
from .disc_search import Disc
from .observations import LineObservation
from .panels.finder import Panel
from .panels.plates import find_plate_line
from .panels.rows import find_missed_rows
from .privacy import find_private_lines

_MAX_SPEED_VALUE_ASPECT = 1.7
_MIN_KIND_PROBABILITY = 0.5


class LineCropper:
    def __init__(self, config: Config, classifier: CategoryClassifier) -> None:
        self._config, self._classifier = config, classifier

    def may_read(self, context: LineContext, index: int) -> bool:
        if context.is_private[index]:
            return self._config.reading.plates
        may_be_sign = context.probabilities[index, SIGN_INDEX] >= MIN_SIGN_PROBABILITY
        return may_be_sign or self._config.signs.include_other

    def extract_crop(
        self, image: np.ndarray, line: TextLine, disc: Disc | None = None
    ) -> LineCrop | None:
        """None if the frame's border cuts the line: a part would be taken for the whole."""
        if is_truncated(line, image.shape[1::-1]):
            return None
        row_count = get_crop_height(self._config.reading)
        return extract_crop(image, _select_crop_box(line, disc), bool(disc), row_count)

    def search_panel(
        self, image: np.ndarray, panel: Panel, lines: Sequence[TextLine], context: LineContext
    ) -> list[LineObservation]:
        """The rows on `panel` that are not among `lines`, and the plate below a speed limit."""
        text, known = self._config.text, [lines[index] for index in panel.line_indices]
        rows = find_missed_rows(image, panel.polygon, known)
        rows = [row for row in rows if text.min_height <= row.size[1] <= text.max_height]
        kinds = context.kinds[panel.line_indices].mean(axis=0)
        is_limit = kinds[KINDS.index("speed_limit")] >= _MIN_KIND_PROBABILITY
        plate = find_plate_line(image, panel.polygon) if is_limit else None
        if not (rows := [*rows, *filter(None, [plate])]):
            return []
        probabilities = context.probabilities[panel.line_indices].mean(axis=0).tolist()
        classes = self._classifier.classify_lines(image, rows)
        is_kept = ~find_private_lines(classes.categories)
        if plate:
            is_kept[-1] &= classes.kinds[-1, KINDS.index("supplementary")] >= _MIN_KIND_PROBABILITY
        items = zip(rows, compute_descriptors(image, rows), classes.roles, strict=True)
        return [
            LineObservation(
                row, probabilities, descriptor, self.extract_crop(image, row),
                "plate" if row is plate else "row", kinds=kinds, roles=roles,
            )
            for row, descriptor, roles in compress(items, is_kept)
        ]  # fmt: skip


def _select_crop_box(line: TextLine, disc: Disc | None) -> TextLine:
    """A detected box often takes in part of the ring, which is then read as a digit."""
    (width, height), (x, y) = line.size, line.centre
    is_central = disc and abs(complex(x - disc.x, y - disc.y)) < 0.25 * disc.radius
    is_short = (
        not line.is_vertical and abs(line.theta) < 0.3 and width < _MAX_SPEED_VALUE_ASPECT * height
    )
    return disc.make_line() if disc and is_central and is_short else line
