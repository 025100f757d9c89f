"""Which view of a sign the catalogue shows, and what is blurred in it."""

import base64

import cv2
import numpy as np
import pytest
from support.catalogues import make_sign, press_keys
from support.streams import get_records, render_approach, render_panel

from road_text_detector import Config, Pipeline, TextLine
from road_text_detector.io.labels.polygons import make_box
from road_text_detector.observer import FrameObserver
from road_text_detector.serialization import serialize_result
from road_text_detector.signs.context import LineContext
from road_text_detector.signs.images import extract_sign_images
from road_text_detector.signs.panels.finder import Panel


def read_shown_crop(page):
    url = page.locator("#entries .crop[src]").get_attribute("src")
    jpeg = np.frombuffer(base64.b64decode(url.split(",")[1]), np.uint8)
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)


def track_sign(frames, with_images):
    observer, pipeline = FrameObserver(Config(), with_images), Pipeline()
    stream = observer.start_stream()
    for index, frame in enumerate(frames):
        pipeline.process_observation(observer.observe_frame(frame, index * 10**9 // 15, stream))
    (sign,) = get_records(enumerate(pipeline.end_stream()))
    return sign


def test_picture_is_the_sharp_view_and_can_be_enlarged(page, open_catalogue):
    frames = render_approach(render_panel(["Lindau", "Isny 12", "Wangen"]), 16)
    frames[12:] = [cv2.blur(frame, (7, 1)) for frame in frames[12:]]
    sign = track_sign(frames, with_images=True)
    assert 8 <= sign.images.frame < 12 <= sign.frame
    unchanged = track_sign(frames, with_images=False)
    assert serialize_result(sign, "record") == serialize_result(unchanged, "record")
    open_catalogue([sign])
    left, top, right, bottom = sign.images.crop_box
    assert read_shown_crop(page).shape == (bottom - top, right - left) and bottom - top > 128
    height = page.locator("#entries .crop").bounding_box()["height"]
    press_keys(page, "v")
    assert page.locator("#viewer .crop").bounding_box()["height"] > 2 * height
    press_keys(page, "a Escape")
    assert not page.is_visible("#viewer") and page.inner_text("#entries .status") == "accepted"


@pytest.mark.parametrize("is_private", [False, True])
def test_blur_spares_the_sign_but_no_plate(page, open_catalogue, is_private):
    """The second line is on the panel, but is not classified as its line. The third is below it."""
    image = np.tile(np.uint8([0, 0, 255, 255]), (200, 50))[..., None]
    boxes = [(60, 50, 140, 80), (60, 84, 140, 124), (60, 143, 140, 163)]
    lines, panel = [TextLine(make_box(*x), 1) for x in boxes], make_box(40, 30, 160, 142)
    privacy = np.array([False, is_private, False])
    context = LineContext(*[np.empty(0)] * 3, privacy, [Panel(panel, [0], [], True)])
    (images,) = extract_sign_images(image, lines, context, shows_all_text=False)
    open_catalogue([make_sign(1, "SPEED LIMIT", images=images)])
    crop, (x, y, _, _) = read_shown_crop(page), images.crop_box
    rows = [crop[b[1] - y : b[3] - y, b[0] - x : b[2] - x].std(axis=1) for b in boxes]
    assert rows[0].min() > 100 and rows[2].max() < 10
    assert rows[1].max() < 10 if is_private else rows[1].min() > 100
    assert images.blurred_boxes.tolist() == [list(x) for x in boxes[1 if is_private else 2 :]]
