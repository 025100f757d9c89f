import pytest

from road_text_detector import Config, InputError
from road_text_detector.config import Mser


def test_values_may_be_text_in_any_case():
    values = {
        "mser.delta": " 3 ",
        "mser.colour": "OFF",
        "grouping.max_distance": 2,
        "preset": "HSW",
    }
    config = Config().updated(values)
    assert (config.preset_name, config.mser.delta, config.mser.colour) == ("hsw", 3, False)
    assert repr(config.grouping.max_distance) == "2.0"


def test_new_preset_changes_defaults_and_keeps_explicit_values():
    config = Config().updated({"grouping.max_distance": 0.7}).updated({"preset": "hsw"})
    assert (config.mser.delta, config.grouping.max_distance) == (10, 0.7)
    assert Config.preset("hsw").updated({"preset": "road"}) == Config()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"mser.delta": 0}, "mser.delta: expected an integer from 1 to 100, got 0"),
        ({"mser.delta": 1.5}, "an integer"),
        ({"mser.delta": True}, "an integer"),
        ({"verifier.threshold": "nan"}, "verifier.threshold: expected a number"),
        ({"mser.detla": 2}, "did you mean mser.delta"),
        ({"delta": 2}, "did you mean mser.delta"),
        ({"preset": "fast"}, "one of road, hsw, characterness"),
        ({"roi.left": 0.8, "roi.right": 0.2}, "roi.left: 0.8 must be below roi.right"),
    ],
)
def test_invalid_setting_is_named(values, message):
    with pytest.raises(InputError, match=message):
        Config().updated(values)


def test_explicit_sections_are_validated():
    with pytest.raises(InputError, match="mser.delta"):
        Config(mser=Mser(delta=-1))


def test_constructor_takes_the_presets_defaults_for_omitted_sections():
    config = Config(preset_name="HSW")
    assert config == Config().updated({"preset": "hsw"}) and config.mser.delta == 10
    explicit = Config(preset_name="hsw", mser=Mser(delta=4))
    assert (explicit.mser.delta, explicit.grouping.max_distance) == (4, 1.5)
    assert config.updated({"mser.delta": 1}).mser.delta == 1
