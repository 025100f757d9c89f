import cv2
import numpy as np
import pytest
from support.scenes import compute_f_score, get_polygons, render_sign, render_text_mask
from support.transparency import render_transparent_text

from road_text_detector.frame import convert_to_8_bit

IMAGE, BOXES = render_sign()
RANDOM = np.random.default_rng(0)
DEFECTS = {
    "three pixels": ([5, 100, 300], [7, 200, 470]),
    "scattered pixels": (RANDOM.integers(320, size=300), RANDOM.integers(480, size=300)),
    "cluster": np.s_[30:35, 30:35],
    "column": np.s_[:, 101],
    "Bayer column": np.s_[::2, 40],
    "metadata rows": np.s_[:2],
}


@pytest.mark.parametrize("defect", DEFECTS)
@pytest.mark.parametrize("bit_depth", [8, 10, 12, 14])
@pytest.mark.parametrize("channel_count", [1, 3, 4])
def test_sensor_defects_do_not_change_the_bit_depth(defect, bit_depth, channel_count):
    expected = np.dstack([IMAGE, np.full(IMAGE.shape[:2], 255, np.uint8)])[..., :channel_count]
    frame = expected.astype(np.uint16) << (bit_depth - 8)
    frame[..., 3:] = frame[DEFECTS[defect]] = 65535
    expected[DEFECTS[defect]] = 255
    assert np.array_equal(convert_to_8_bit(frame), expected)


def test_demosaiced_hot_pixels_do_not_change_the_detections(detector):
    mosaic = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY).astype(np.uint16) << 2
    mosaic[DEFECTS["three pixels"]] = 65535
    lines = detector.detect(cv2.cvtColor(mosaic, cv2.COLOR_BayerBG2BGR))
    assert compute_f_score(BOXES, get_polygons(lines)) == 1


@pytest.mark.parametrize(("text", "height"), [("30", 8), ("Exit 24", 10), ("Nordhafen", 30)])
@pytest.mark.parametrize("panel_level", [0, 80])
def test_small_sign_in_a_dark_16_bit_frame_is_not_clipped(text, height, panel_level):
    expected = np.random.default_rng(0).integers(0, 4, (720, 1280, 1), np.uint8)
    mask = render_text_mask(text, height)
    expected[300 : 300 + height, 600 : 600 + mask.shape[1], 0] = np.maximum(mask, panel_level)
    assert np.array_equal(convert_to_8_bit(expected.astype(np.uint16) * 257), expected)


@pytest.mark.parametrize("levels", [[0], [255], [128], [0, 255], [255, 40]])
@pytest.mark.parametrize("hidden_level", [0, 255])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_text_on_a_transparent_background_is_detected(detector, levels, hidden_level, scale):
    image, boxes = render_transparent_text(levels, hidden_level)
    assert compute_f_score(boxes, get_polygons(detector.detect(image * scale))) == 1


@pytest.mark.parametrize("alpha", [0, 128, 255])
def test_constant_alpha_is_ignored_without_a_copy(alpha):
    frame = np.dstack([IMAGE, np.full(IMAGE.shape[:2], alpha, np.uint8)])
    converted = convert_to_8_bit(frame)
    assert np.shares_memory(converted, frame) and np.array_equal(converted[..., :3], IMAGE)


def test_opaque_pixels_of_a_transparent_image_are_unchanged():
    frame = np.dstack([IMAGE, np.full(IMAGE.shape[:2], 255, np.uint8)])
    frame[:40, :, 3] = 0
    assert np.array_equal(convert_to_8_bit(frame[:, ::-1])[40:], IMAGE[40:, ::-1])
