"""Accepting, rejecting and correcting signs, and the downloads."""

import csv
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
from support.catalogues import (
    MARKUP,
    download_file,
    get_selected_id,
    list_ids,
    make_sign,
    press_keys,
    search_signs,
)
from support.osm_cases import TAG_CASES
from support.records import IMAGES

from road_text_detector.descriptions import describe_meaning
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.labels.signs import find_sign_labels
from road_text_detector.survey.features import FeatureCollection

LIMIT = {"kind": "speed_limit", "value": 80, "unit": "km/h", "facing": 184}
SIGNS = [
    make_sign(1, "Ulm", degrees=(50, 7)),
    make_sign(2, "Cafe", degrees=(50.001, 7)),
    make_sign(3, "80", degrees=(50.002, 7), **LIMIT),
    make_sign(4, "Isny", None),
]


def list_statuses(page):
    return page.locator("#entries article").evaluate_all("x => x.map(x => x.dataset.status)")


def review_signs(page):
    """Accept the first of `SIGNS`, reject the second, and correct the third, by keyboard."""
    press_keys(page, "a r e 6 0 Enter")


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_review_by_keyboard_survives_a_reload_and_another_run(page, open_catalogue):
    open_catalogue(SIGNS)
    review_signs(page)
    press_keys(page, "r u")
    page.reload()
    assert list_statuses(page) == ["accepted", "rejected", "corrected", "unreviewed"]
    assert (get_selected_id(page), page.inner_text("#progress")) == (4, "3 of 4 reviewed")
    assert page.inner_text("[data-id='3'] .meaning") == "speed limit 60 km/h"
    assert (search_signs(page, "60"), search_signs(page, "80")) == ([3], [])
    open_catalogue(
        [make_sign(1, "Bonn"), replace(SIGNS[1], id=2), replace(SIGNS[0], id=9)], "b.html"
    )
    assert list_statuses(page) == ["unreviewed", "rejected", "accepted"]
    page.select_option("#filters [name=status]", "rejected")
    assert list_ids(page) == [2]


def test_review_by_mouse_keeps_a_correction_through_a_rejection(page, open_catalogue):
    open_catalogue(SIGNS)
    page.click("[data-id='3'] [data-action=correct]")
    page.fill("#editor [name=value]", "30")
    page.click("#editor .primary")
    statuses = []
    for action in ("reject", "reject", "accept"):
        page.click(f"[data-id='3'] [data-action={action}]")
        statuses.append(list_statuses(page)[2])
    assert statuses == ["rejected", "unreviewed", "corrected"]
    assert page.inner_text("[data-id='3'] .text") == "30"


def test_geojson_and_csv_have_the_corrections(page, open_catalogue, tmp_path):
    path = open_catalogue(SIGNS)
    review_signs(page)
    press_keys(page, "e")
    page.keyboard.insert_text(MARKUP)
    press_keys(page, "Enter")
    collection = FeatureCollection()
    for sign in SIGNS:
        collection.add_sign("drive.mp4", sign)
    expected = [collection.features[1], collection.features[3]]
    expected[0]["properties"] |= {"review": "accepted"}
    expected[1]["properties"] |= {
        "review": "corrected",
        "text": "60",
        "value": 60,
        "maxspeed": "60",
    }
    assert json.loads(download_file(page, "geojson", tmp_path).read_text())["features"] == expected
    corrected = {"review": "corrected", "text_score": ""}
    changes = [
        {"review": "accepted"},
        {"review": "rejected"},
        corrected | {"text": "60", "value": "60", "maxspeed": "60"},
        corrected | {"text": f"'{MARKUP}"},
    ]
    rows = zip(read_table(path.with_suffix(".csv")), changes, strict=True)
    assert read_table(download_file(page, "csv", tmp_path)) == [row | x for row, x in rows]


def test_point_takes_a_pass_that_is_not_rejected(page, open_catalogue, tmp_path):
    open_catalogue([SIGNS[0], make_sign(2, "Ulm Ost", degrees=(50, 7), first_pass=SIGNS[0])])
    press_keys(page, "r")
    (feature,) = json.loads(download_file(page, "geojson", tmp_path).read_text())["features"]
    assert [feature["properties"][x] for x in ("text", "pass_count")] == ["Ulm Ost", 2]


def test_script_derives_the_same_meaning_and_tags_as_the_command(page, open_catalogue):
    signs = [make_sign(i, text, **x) for i, (text, x, _) in enumerate(TAG_CASES, 1)]
    open_catalogue(signs)
    assert page.evaluate("entries.map(x => describeMeaning(x.reading))") == [
        describe_meaning(sign) for sign in signs
    ]
    tags = page.evaluate("entries.map(x => listOsmTags(x.reading, x.facing))")
    assert [{k: v for k, v in x.items() if v is not None} for x in tags] == [
        x[2] for x in TAG_CASES
    ]


def test_labels_are_read_by_the_training_reader(page, open_catalogue, tmp_path):
    white = cv2.imencode(".jpg", np.full((40, 45), 255, np.uint8))[1].tobytes()
    signs = [replace(x, images=replace(x.images, sign_jpeg=white)) for x in SIGNS]
    open_catalogue([*signs, make_sign(5, "Unreviewed")], sources={4: "/card/Łódź 2.mp4"})
    review_signs(page)
    press_keys(page, "e")
    page.keyboard.insert_text(text := 'Łódź "2,5"')
    press_keys(page, "Enter")
    shutil.unpack_archive(download_file(page, "labels", tmp_path), directory := tmp_path / "labels")
    frames = read_labelled_directory(directory)
    frames.sort(key=lambda frame: frame.path.name.split("_")[-2])
    assert [[label.text for label in frame.labels] for frame in frames] == [
        ["Ulm", "###"], ["60", "###"], [text, "###", "###"]
    ]  # fmt: skip
    assert frames[1].labels[0].polygon.tolist() == SIGNS[2].lines[0].polygon.tolist()
    assert frames[1].labels[1].polygon[::2].ravel().tolist() == IMAGES.panel_boxes[1].tolist()
    tables = find_sign_labels(directory).lines
    assert [(x.category, x.text, x.kind) for frame in frames for x in tables[frame.path]] == [
        ("sign", "Ulm", ""), ("sign", "60", "speed_limit"), ("sign", text, "")
    ]  # fmt: skip
    image = cv2.imread(str(frames[0].path), cv2.IMREAD_GRAYSCALE)
    assert image.shape[::-1] == IMAGES.frame_size
    assert cv2.boundingRect(np.uint8(image > 180)) == (5, 5, 90, 80)  # `crop_box`


def test_review_file_restores_the_work_and_keeps_later_decisions(page, open_catalogue, tmp_path):
    open_catalogue(SIGNS)
    review_signs(page)
    path = download_file(page, "review", tmp_path)
    page.evaluate("localStorage.clear()")
    page.reload()
    page.click("[data-id='2'] [data-action=accept]")
    (tmp_path / "other.json").write_text('{"type": "FeatureCollection"}')
    page.set_input_files("[type=file]", tmp_path / "other.json")
    page.get_by_text("Not loaded: expected a review file").wait_for()
    page.set_input_files("[type=file]", path)
    page.get_by_text("Reviews loaded: 2").wait_for()
    assert list_statuses(page) == ["accepted", "accepted", "corrected", "unreviewed"]


def test_page_warns_if_the_browser_stores_nothing(page, open_catalogue):
    open_catalogue(SIGNS)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('quota') } }")
    press_keys(page, "a")
    assert page.is_visible("#storage-warning") and list_statuses(page)[0] == "accepted"
    with page.expect_event("dialog") as dialog:
        page.once("dialog", lambda x: x.accept())
        page.reload()
    assert dialog.value.type == "beforeunload"
