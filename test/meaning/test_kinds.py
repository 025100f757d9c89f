"""Kinds, values and conditions, from pixels."""

import numpy as np
import pytest
from support.limit_scenes import BLUE, GREY, Post
from support.streams import BLACK, WHITE

from road_text_detector import Config, Pipeline
from road_text_detector.enumerations import KINDS
from road_text_detector.meaning.kinds import classify_sign

US_HEADING = ("SPEED", 46), ("LIMIT", 46)


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


def get_top_sign(pipeline, post):
    return min(
        pipeline.process_image(post.render_frame()).signs, key=lambda x: x.polygon[:, 1].min()
    )


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        (Post().add_disc("60"), ("speed_limit", 60, None)),
        (Post().add_disc("80", ground=(30, 200, 245)), ("speed_limit", 80, None)),
        (Post().add_disc("60", BLACK, ink=GREY, is_struck=True), ("speed_limit_end", None, None)),
        (Post().add_disc("", BLACK, is_struck=True), ("speed_limit_end", None, None)),
        (Post().add_disc("30", BLUE, BLUE, WHITE), ("minimum_speed", 30, None)),
        (Post().add_disc("7,5t"), ("weight_limit", 7.5, "t")),
        (Post().add_plate(*US_HEADING, ("45", 110)), ("speed_limit", 45, "mph")),
    ],
    ids=["limit", "yellow", "end", "end of all", "minimum", "weight", "US"],
)
def test_sign_has_its_kind_value_and_unit(pipeline, post, expected):
    sign = get_top_sign(pipeline, post)
    assert (sign.kind, sign.value, sign.unit, sign.conditions) == (*expected, None)


@pytest.mark.parametrize(
    "rows", [[("100", 80), ("m", 60)], [*US_HEADING, ("40", 90), ("AHEAD", 44)]]
)
def test_number_that_is_no_limit_has_no_value(pipeline, rows):
    sign = get_top_sign(pipeline, Post().add_plate(*rows))
    assert sign.kind != "speed_limit" and sign.value is None and sign.text


@pytest.mark.parametrize(("row", "expected"), [(("500 m", 52), ["500 m"]), (("≈≈ ≈≈≈", 22), [""])])
def test_plate_is_a_condition_also_if_it_is_not_read(pipeline, row, expected):
    sign = get_top_sign(pipeline, Post().add_disc("50").add_plate(row))
    assert (sign.kind, sign.value, sign.conditions) == ("speed_limit", 50, expected)


def test_line_on_the_sign_itself_is_a_condition(pipeline):
    sign = get_top_sign(pipeline, Post().add_plate(("SCHOOL", 40), *US_HEADING, ("20", 100)))
    assert (sign.kind, sign.value, sign.conditions) == ("speed_limit", 20, ["SCHOOL"])


def test_speed_unit_setting_applies_only_where_the_sign_states_none():
    pipeline = Pipeline(Config().updated({"signs.speed_unit": "km/h"}))
    posts = Post().add_disc("60"), Post().add_plate(*US_HEADING, ("45", 110))
    assert [get_top_sign(pipeline, post).unit for post in posts] == ["km/h", "mph"]


@pytest.mark.parametrize("seed", range(5))
def test_speed_limit_needs_both_its_appearance_and_one_speed_value(seed):
    random = np.random.default_rng(seed)
    choices, claim_count = ["50", "70", "53", "500", "SPEED LIMIT", "100 m", "Bonn", "7,5t"], 0
    for _ in range(400):
        appearance = random.dirichlet([1] + [0.1] * (len(KINDS) - 1))
        texts = random.choice(choices, random.integers(3), replace=False).tolist()
        kind, value, _ = classify_sign(appearance, texts, False, bool(random.integers(2)))
        if kind == "speed_limit":
            claim_count += 1
            assert {"50", "70"} & set(texts) == {str(value)} and appearance[0] >= 0.15
    assert claim_count > 20


@pytest.mark.parametrize(
    ("appearance", "texts", "expected"),
    [
        ("direction", ["Abadín", "5"], ("direction", None, None)),
        ("height_limit", ["3,8m"], ("height_limit", 3.8, "m")),
        ("speed_limit_end", ["90"], ("speed_limit_end", None, None)),
        ("speed_limit", ["END", "SPEED LIMIT", "35"], ("speed_limit_end", 35, "mph")),
    ],
)
def test_value_is_reported_only_where_it_is_reliable(appearance, texts, expected):
    probabilities = np.array([1.0 if kind == appearance else 0.02 for kind in KINDS])
    probabilities[KINDS.index("speed_limit_end")] += 0.3
    assert classify_sign(probabilities / probabilities.sum(), texts, False, True) == expected
