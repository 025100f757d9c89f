from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.records import IMAGES

from road_text_detector.geometry import Similarity
from road_text_detector.io.labels.polygons import make_box
from road_text_detector.tracking.signs.image_selection import ImageSelector
from road_text_detector.tracking.signs.sign_view import SignView


class ReadLine(SimpleNamespace):
    __hash__ = object.__hash__


LINES = [ReadLine(text="BAR", polygon=make_box(20, top, 80, top + 15)) for top in (15, 50)]


def make_view(frame):
    return SignView(1, frame, make_box(10, 10, 90, 80), {}, Similarity())


@pytest.mark.parametrize(
    "defect", [{"crop_box": (5, 40, 95, 85)}, {"blurred_boxes": np.float32([(20, 15, 80, 30)])}]
)
def test_sharper_view_loses_if_it_hides_a_line_that_is_read_later(defect):
    selector = ImageSelector()
    selector.offer_images(replace(IMAGES, **defect), 3, make_view(0), LINES[1:])
    polygons = selector.make_images(LINES, make_view(0)).line_polygons
    assert [polygon is None for polygon in polygons] == [True, False]
    selector.offer_images(IMAGES, 1, make_view(1), LINES)
    assert selector.make_images(LINES, make_view(1)).frame == 1


def test_changed_message_replaces_a_sharper_view():
    selector = ImageSelector()
    selector.offer_images(IMAGES, 3, make_view(0), LINES)
    selector.expire_images()
    selector.offer_images(IMAGES, 1, make_view(1), LINES)
    assert selector.make_images(LINES, make_view(1)).frame == 1
