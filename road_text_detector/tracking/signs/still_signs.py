"""The signs of a still image, each of which is one panel."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ...results import Sign
from ...signs.observations import FrameInfo, LineObservation
from ..lines.history import LineHistory
from ..lines.history_reader import HistoryReader
from .line_selection import are_all_read, count_quarter_turns, orient_sign, select_lines
from .sign_tracker import PanelDetection
from .track import compute_sign_score


def start_histories(
    items: Sequence[LineObservation], frame_height: int, reader: HistoryReader | None
) -> list[LineHistory]:
    """A history of one detection and one reading for each line."""
    histories = [LineHistory(item, frame_height, is_still=True) for item in items]
    for history, item in zip(histories, items, strict=True):
        history.add_detection(item.line, item)
    if reader:
        reader.read_isolated_lines(histories)
    return histories


def make_still_signs(
    detections: Sequence[PanelDetection],
    accepted_categories: Collection[str],
    sign_ids: Iterator[int],
    info: FrameInfo,
    reader: HistoryReader | None,
) -> tuple[list[Sign], dict[LineHistory, int]]:
    """The signs of `detections`, and the sign id of each detected line that is on one."""
    signs: list[Sign] = []
    frame = info.frame
    line_signs: dict[LineHistory, int] = {}
    for panel, panel_histories, images, rows in detections:
        if detected := [h for h in panel_histories if h.category in accepted_categories]:
            histories = [*detected, *start_histories(rows, info.size[1], reader)]
            selected = select_lines(histories, set(detected))
            sign_id, score = next(sign_ids), compute_sign_score(detected)
            lines = [h.make_line(h.line.polygon, h.reliable_text, sign_id) for h in selected]
            lines, arrows = orient_sign(lines, panel.arrows, count_quarter_turns(selected))
            is_complete = are_all_read(selected, histories) if reader else None
            fields = sign_id, panel.polygon, score, lines, arrows, frame, frame, frame
            signs.append(Sign(*fields, images=images, is_complete=is_complete))
            line_signs |= dict.fromkeys(detected, sign_id)
    return signs, line_signs
