"""The catalogue's list: its fields, search, filters, order and layout."""

import csv

import pytest
from support.catalogues import (
    MARKUP,
    get_selected_id,
    list_ids,
    make_sign,
    press_keys,
    search_signs,
    write_catalogue,
)

SOURCES = {1: "b.mp4", 2: MARKUP, 3: "a.mp4"}
SIGNS = [
    make_sign(
        1, "León", "25", arrows=["up"], kind="speed_limit_end", value=25,
        first_stamp_ns=1_700_000_000 * 10**9,
    ),
    make_sign(2, MARKUP, score=0.6, kind="stop", conditions=[MARKUP], first_stamp_ns=3 * 10**9),
    make_sign(3, None, arrows=["up_right", "up"], score=0.7, first_stamp_ns=20 * 10**9),
]  # fmt: skip
LIST_CLIPPED_FIELDS = """() => [...document.querySelectorAll(
  "#entries :is(dd, .meaning, bdi, .images, .actions button), #filters label > *, #map, summary"
)].filter(x => x.checkVisibility()).filter(element => {
  const box = element.getBoundingClientRect();
  return box.width < 20 || box.left < 0 || box.right > innerWidth
    || (element.matches("dd") && element.scrollWidth > element.clientWidth)
    || parseFloat(getComputedStyle(element).fontSize) < 13;
}).map(element => element.outerHTML)"""


def get_texts(page, selector):
    return page.locator(f"#entries {selector}").all_inner_texts()


def test_table_has_one_row_for_each_sign_and_no_formula(tmp_path):
    path = write_catalogue(tmp_path / "signs.html", SIGNS, SOURCES)
    with path.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = [
            (r["source"], r["text"], r["text_score"], r["arrows"]) for r in csv.DictReader(file)
        ]
    assert rows == [
        ("b.mp4", "León | 25", "0.80", "up"),
        (f"'{MARKUP}", f"'{MARKUP}", "0.80", ""),
        ("a.mp4", "", "", "up_right up"),
    ]


def test_page_shows_every_value_as_text(page, open_catalogue):
    open_catalogue(SIGNS, sources=SOURCES)
    assert (page.title(), page.inner_text("#count")) == ("Sign catalogue", "3 of 3 signs")
    assert get_texts(page, "bdi") == ["León", "25", MARKUP, ""]
    assert get_texts(page, ".source") == list(SOURCES.values())
    assert get_texts(page, ".meaning") == ["end of speed limit 25", f"stop ({MARKUP})", "unknown"]
    assert page.locator("#entries bdi").evaluate_all(
        "lines => lines.map(x => getComputedStyle(x).textDecorationLine)"
    ) == ["line-through", "line-through", "none", "none"]
    page.wait_for_function(
        "() => [...document.querySelectorAll('.crop')].every(x => x.naturalWidth)"
    )


def test_page_filters_and_sorts(page, open_catalogue):
    open_catalogue(SIGNS, sources=SOURCES)
    for name, value, expected in [
        ("text", "false", [3]), ("arrow", "up", [1, 3]), ("kind", "stop", [2]),
        ("kind", "unknown", [3]),
    ]:  # fmt: skip
        page.select_option(f"#filters [name={name}]", value)
        assert list_ids(page) == expected
        page.select_option(f"#filters [name={name}]", "")
    page.select_option("[name=sort]", "time")
    assert list_ids(page) == [2, 3, 1]
    page.select_option("[name=order]", "descending")
    assert list_ids(page) == [1, 3, 2]
    page.fill("[name=confidence]", "0.71")
    assert (list_ids(page), page.inner_text("#count")) == ([1], "1 of 3 signs")


def test_search_ignores_spelling_and_matches_whole_numbers_on_the_sign(page, open_catalogue):
    texts = [["80"], ["M-40", "500 m"], ["Piłsudskiego"], ["180"], ["1500 m", "M 400"], ["Москва"]]
    attributes = {"degrees": (50.780, 7.180), "last_frame": 80, "first_stamp_ns": 4800 * 10**9}
    signs = [make_sign(i, *lines, **attributes) for i, lines in enumerate(texts, 2)]
    open_catalogue([SIGNS[0], *signs], sources={4: "clip-80.mp4"})
    expected = {
        "80": [2], "M40": [3], "m-40": [3], "500m": [3], "500 m": [3], "Pilsudskiego": [4],
        "PIŁSUD": [4], "моск": [7], "25 LEON": [1], "end of": [1], "2023-11-14": [1],
        "clip-80": [4], "1(2[": [],
    }  # fmt: skip
    assert {query: search_signs(page, query) for query in expected} == expected


def test_confidence_puts_doubtful_readings_first(page, open_catalogue):
    open_catalogue(
        [
            make_sign(1, "Ulm", score=1, text_score=0.999),
            make_sign(2, "Ulm", score=1, text_score=0.996),
            make_sign(3, "Ulm", score=1, text_score=0.6),
            make_sign(4, "Ulm", None, score=1, text_score=1, is_complete=False),
            make_sign(5, "Ulm", score=0.8, text_score=1),
        ]
    )
    page.select_option("[name=sort]", "confidence")
    assert list_ids(page) == [4, 3, 5, 2, 1]


def test_query_and_list_agree_after_going_back(page, open_catalogue):
    open_catalogue(SIGNS)
    assert search_signs(page, "leon") == [1]
    open_catalogue([], "empty.html")
    assert page.inner_text("#count") == "0 of 0 signs"
    page.go_back()
    assert (page.input_value("[name=query]"), list_ids(page)) == ("leon", [1])


def test_time_is_shown_as_a_video_player_shows_it(page, open_catalogue):
    open_catalogue(
        [
            make_sign(1, first_stamp_ns=2_281_170_000_000),
            make_sign(2, first_stamp_ns=3_725 * 10**9),
            make_sign(3, first_stamp_ns=5 * 10**9, utc_time="2026-03-01T08:15:30.250Z"),
            make_sign(4, first_stamp_ns=1_700_000_000 * 10**9),
        ]
    )
    assert get_texts(page, ".time") == [
        "38:01", "1:02:05", "0:05, 2026-03-01 08:15:30 UTC", "2023-11-14 22:13:20 UTC"
    ]  # fmt: skip


def test_coordinates_are_copied_by_one_click_or_key(page, open_catalogue):
    open_catalogue([make_sign(1, degrees=(50.5, -7.25)), make_sign(2, degrees=(50.6, -7.2))])
    page.keyboard.press("c")
    assert page.evaluate("navigator.clipboard.readText()") == "50.500000, -7.250000"
    page.click("[data-id='2'] [data-action=copy]")
    assert page.evaluate("navigator.clipboard.readText()") == "50.600000, -7.200000"


def test_every_field_is_legible_at_every_width(page, open_catalogue):
    sign = make_sign(1, "Landsberg am Lech", "W" * 60, degrees=(50, 7), first_stamp_ns=0, facing=5)
    open_catalogue([sign], sources={1: (source := "/media/" + "long_directory_name" * 8)})
    for width in (390, 600, 768, 1100, 1150):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(LIST_CLIPPED_FIELDS) == []
        assert get_texts(page, ".source") == [source] and page.is_visible("#entries .source")


def test_page_says_why_positions_are_missing(page, open_catalogue):
    unlocated = [make_sign(i, position_failure="no valid calibration") for i in (1, 2)]
    open_catalogue(unlocated)
    notice = page.inner_text("#position-notice")
    assert "No sign has a position" in notice and "calibration (2)" in notice and "--fov" in notice
    assert not page.is_visible("#map")
    open_catalogue(
        [make_sign(1, degrees=(50, 7)), make_sign(2, position_failure="too few views")], "b.html"
    )
    assert page.inner_text("#position-notice summary") == "Signs without a position: 1 of 2."
    assert get_texts(page, ".coordinates")[1] == "None: too few views"


@pytest.fixture(scope="module")
def long_catalogue(tmp_path_factory):
    signs = (make_sign(i, f"Exit {i}") for i in range(1, 1001))
    return write_catalogue(tmp_path_factory.mktemp("long") / "signs.html", signs)


def test_long_list_has_the_elements_of_one_page(page, long_catalogue):
    page.goto(long_catalogue.as_uri())
    assert list_ids(page) == list(range(1, 41))
    page.click("nav [data-step='1']")
    assert list_ids(page) == list(range(41, 81))
    press_keys(page, "k")
    assert get_selected_id(page) == 40


def test_page_works_before_its_images_are_parsed(page, long_catalogue, tmp_path):
    text = long_catalogue.read_text("utf-8")
    (tmp_path / "head.html").write_text(text[: text.index("data:image/jpeg")], "utf-8")
    page.goto((tmp_path / "head.html").as_uri())
    assert search_signs(page, "exit 1000") == [1000]
