"""The signs of a still image, each of which is one panel."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..results import Sign
from .line_history import LineHistory
from .observations import LineObservation
from .sign_lines import count_quarter_turns, orient_sign
from .sign_track import compute_sign_score
from .sign_tracker import PanelDetection


def start_histories(items: Sequence[LineObservation], frame_height: int) -> list[LineHistory]:
    """A history of one detection for each line."""
    histories = [LineHistory(item.line, frame_height) for item in items]
    for history, item in zip(histories, items, strict=True):
        history.add_detection(item.line, item)
    return histories


def make_still_signs(
    detections: Sequence[PanelDetection],
    accepted_categories: Collection[str],
    sign_ids: Iterator[int],
    frame: int,
) -> tuple[list[Sign], dict[LineHistory, int]]:
    """The signs of `detections`, and the sign id of each line that is on one."""
    signs: list[Sign] = []
    line_signs: dict[LineHistory, int] = {}
    for panel, panel_histories, images in detections:
        if histories := [
            history for history in panel_histories if history.category in accepted_categories
        ]:
            sign_id, score = next(sign_ids), compute_sign_score(histories)
            lines = [h.make_line(h.line.polygon, h.still_text, sign_id) for h in histories]
            lines, arrows = orient_sign(lines, panel.arrows, count_quarter_turns(histories))
            signs.append(
                Sign(
                    sign_id, panel.polygon, score, lines, arrows, frame, frame, frame, images=images
                )
            )
            line_signs |= dict.fromkeys(histories, sign_id)
    return signs, line_signs
