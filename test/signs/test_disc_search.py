import cv2
import numpy as np
import pytest
from support.streams import BLACK, WHITE, paste_panel, render_panel, render_road

from road_text_detector import Config, Pipeline
from road_text_detector.signs.disc_search import find_discs

RED = (40, 35, 205)


def render_disc(text, diameter, centre=(450, 120)):
    """A road with a disc whose ring has its centre line at 0.43 of `diameter`."""
    face = cv2.resize(render_panel([text], WHITE, BLACK, 135), (160, 160))
    image = paste_panel(render_road(), face, centre, diameter / 250)
    centre_16 = [16 * value - 8 for value in centre]
    for radius, colour, thickness in ((0.36, WHITE, 0.06), (0.43, RED, 0.14)):
        size = round(16 * radius * diameter), colour, round(thickness * diameter)
        cv2.circle(image, centre_16, *size, cv2.LINE_AA, 4)
    return image


@pytest.mark.parametrize("diameter", [24, 37, 60, 150])
@pytest.mark.parametrize("gain", [1, 0.15])
def test_ring_is_found_at_any_size_and_exposure(diameter, gain):
    (ring,) = find_discs(cv2.convertScaleAbs(render_disc("80", diameter), alpha=gain))
    assert ring[:3] == pytest.approx((450, 120, 0.43 * diameter), abs=0.07 * diameter)


def test_filled_discs_and_grey_images_have_no_ring():
    assert find_discs(cv2.circle(render_road(), (450, 120), 20, RED, -1)) == []
    assert find_discs(render_disc("80", 40)[..., :1]) == []


@pytest.mark.parametrize("seed", range(20))
def test_rings_lie_within_any_image(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 140, 2)
    image = random.integers(0, 256, (height, width, random.choice([1, 3, 4])), np.uint8)
    for x, y, radius, *_ in find_discs(image[:: random.choice([1, -1])]):
        assert radius < x < width - radius and radius < y < height - radius


def test_ring_gives_a_line_only_if_it_holds_a_speed_value():
    config = Config().updated({"verifier.threshold": 1})  # the line detector then reports nothing
    pipeline = Pipeline(config)
    result = pipeline.process_image(render_disc("80", 30))
    assert [(line.text, line.category) for line in result.lines] == [("80", "sign")]
    assert [sign.text for sign in result.signs] == ["80"]
    assert pipeline.process_image(render_disc("#&", 30)).lines == []
    outside_roi = Pipeline(config.updated({"roi.right": 0.5}))
    assert outside_roi.process_image(render_disc("80", 30)).lines == []
