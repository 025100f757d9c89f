import numpy as np
import pytest

from road_text_detector import TextLine
from road_text_detector.recognition.line_reader import LineReading
from road_text_detector.signs.observations import LineObservation
from road_text_detector.tracking.lines.history import LineHistory, ReadingPolicy


@pytest.mark.parametrize(
    ("text", "score", "expected"),
    [("120", 0.9, "120"), ("25", 0.55, None), ("Toledo", 0.55, "Toledo")],
)
def test_still_sign_omits_unconfident_number(text, score, expected):
    line = TextLine(np.array([(0, 0), (30, 0), (30, 20), (0, 20)], np.float32), 1.0)
    history = LineHistory(line, 720, is_still=True)
    history.text.add_reading(LineReading({text: score}, 1.0))
    item, reading = LineObservation(line, [1, 0, 0], np.zeros(1)), ReadingPolicy(None, False)
    assert history.add_detection(item, reading).reliable_text == expected
