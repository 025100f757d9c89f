"""The catalogue's map."""

import math
import re
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from support.catalogues import MARKUP, get_selected_id, make_sign, press_keys, search_signs

from road_text_detector.results import RoutePoint
from road_text_detector.visualization.maps import MapWriter

FIRST, SECOND = (60, 179.999), (60.001, -179.999)  # 111 m north, and as far east
ROUTE = [RoutePoint(s * 10**9, None, (60, 179.999 + s / 1e5)) for s in (0, 1, 2, 60, 61)]
SIGNS = [make_sign(1, "Ulm", degrees=FIRST), make_sign(2, "Isny", degrees=SECOND)]


def wait_for_frame(page):
    page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")


def locate_points(page):
    """The window coordinates of each matching point in view, as x + yj, by its entry's id."""
    wait_for_frame(page)
    box = page.locator("#map canvas").bounding_box()
    markers = page.evaluate("signMap.markers.map(({entry, x, y}) => [entry.id, x, y])")
    return {sign_id: complex(box["x"] + x, box["y"] + y) for sign_id, x, y in markers}


def list_labels(page):
    wait_for_frame(page)
    return page.locator("#map .labels span").all_inner_texts()


def click_point(page, point):
    page.mouse.click(point.real, point.imag)


def test_route_is_split_at_a_gap():
    writer = MapWriter()
    for point in ROUTE:
        writer.add_route_point("a", point)
    assert writer.list_maps() == []
    writer.add_sign("a", SIGNS[0])
    assert len(writer.list_maps()[0]["routes"]) == 2


def test_map_is_linked_to_the_entries(page, open_catalogue):
    local = make_sign(3, MARKUP, degrees=FIRST)
    local = replace(local, geo_position=None, map_point=replace(local.map_point, geo_position=None))
    open_catalogue([*SIGNS, local], sources={3: "local"}, route=ROUTE)
    points = locate_points(page)
    offset = points[2] - points[1]
    assert offset.real > 100 and offset.imag == pytest.approx(-offset.real, rel=0.01)
    click_point(page, points[2])
    assert get_selected_id(page) == 2
    page.click("[data-id='1'] [data-action=locate]")
    box = page.locator("#map canvas").bounding_box()
    centre = complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert locate_points(page)[1] == pytest.approx(centre, abs=1)
    assert page.locator("#map option").all_inner_texts() == ["GPS", "local, in odom"]
    assert search_signs(page, "local") == [3]
    assert list_labels(page) == [f"#3 {MARKUP}"[:30] + "…"]
    assert page.inner_text("#map .hint") == "local, in odom: y is up."
    assert not page.is_visible("[name=tiles]")


def test_point_leads_to_its_visible_pass(page, open_catalogue):
    later = make_sign(3, "Ulm", degrees=FIRST, first_pass=SIGNS[0])
    open_catalogue([*SIGNS, later], sources={2: "evening.mp4", 3: "evening.mp4"})
    point = locate_points(page)[1]
    assert search_signs(page, "evening") == [2, 3] and get_selected_id(page) == 2
    wait_for_frame(page)
    click_point(page, point)
    assert get_selected_id(page) == 3


def test_map_pans_zooms_and_resets_by_keyboard_and_touch(page, open_catalogue):
    nearby = make_sign(3, degrees=(60.0005, 180)), make_sign(4, degrees=(60.0006, 180))
    open_catalogue([*SIGNS, *nearby])
    start = locate_points(page)
    page.focus("#filters [name=order]")
    stops = []
    for _ in range(3):
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.name ?? document.activeElement.role"))
    assert stops[:2] == ["application", "tiles"]
    assert page.evaluate("!document.activeElement.closest('#map')")

    def assert_view(shift, zoom):
        points = locate_points(page)
        assert points[3] - start[3] == pytest.approx(shift, abs=2)
        assert (points[4] - points[3]) / (start[4] - start[3]) == pytest.approx(zoom, rel=0.02)

    page.focus("#map .viewport")
    press_keys(page, "+ ArrowLeft ArrowDown")
    assert_view(80 - 80j, 2)
    press_keys(page, "0")
    assert_view(0, 1)
    session = page.context.new_cdp_session(page)
    for name, offsets in [("Start", (-30, 30)), ("Move", (-60 + 40j, 120 + 40j)), ("End", ())]:
        touches = [{"x": (start[3] + x).real, "y": (start[3] + x).imag} for x in offsets]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{name}", "touchPoints": touches})
    assert_view(30 + 40j, 3)
    page.tap("#map [name=reset]")
    assert_view(0, 1)


def test_match_is_labelled_and_signs_on_one_pole_are_distinct(page, open_catalogue):
    signs = [make_sign(i, f"Exit {i}", degrees=(50 + i / 3e4, 7 + i / 1e4)) for i in range(1, 298)]
    texts = {298: "Ulm north", 299: "Ulm south", 300: "Ulm east"}
    open_catalogue(signs + [make_sign(i, x, degrees=(50.005, 7.015)) for i, x in texts.items()])
    search_signs(page, "exit 151")
    assert list_labels(page) == ["#151 Exit 151"]
    search_signs(page, "ulm")
    assert sorted(list_labels(page)) == [f"#{i} {text}" for i, text in texts.items()]
    boxes = [label.bounding_box() for label in page.locator("#map .labels span").all()]
    for a, b in combinations(boxes, 2):
        left, right = sorted((a, b), key=lambda box: box["x"])
        assert abs(a["y"] - b["y"]) >= a["height"] or left["x"] + left["width"] <= right["x"]
    selected_ids = set()
    for _ in texts:
        click_point(page, locate_points(page)[298])
        selected_ids.add(get_selected_id(page))
    assert selected_ids == set(texts)
    page.locator("#map .labels span", has_text="south").click()
    assert get_selected_id(page) == 299


def test_tiles_are_requested_only_after_the_click_and_align_with_the_points(page, open_catalogue):
    urls, tile = [], cv2.imencode(".png", np.zeros((256, 256), np.uint8))[1].tobytes()

    def serve_tile(route):
        urls.append(route.request.url)
        route.fulfill(body=tile, content_type="image/png")

    page.route(re.compile("^(?!file:)"), serve_tile)
    open_catalogue(SIGNS)
    page.wait_for_timeout(300)
    assert urls == [] and not page.is_visible(".attribution")
    page.click("[name=tiles]")
    page.wait_for_function("() => document.querySelector('.tiles img:last-child')?.naturalWidth")
    assert "© OpenStreetMap contributors" in page.inner_text(".attribution")
    assert 0 < len(urls) <= 20 and all(
        x.startswith("https://tile.openstreetmap.org/") for x in urls
    )
    zoom = int(urls[0].split("/")[3])
    for point, (latitude, longitude) in zip(
        locate_points(page).values(), (FIRST, SECOND), strict=True
    ):
        x = (longitude + 180) / 360 * 2**zoom
        y = (1 - math.asinh(math.tan(math.radians(latitude))) / math.pi) / 2 * 2**zoom
        box = page.locator(f"img[src$='/{zoom}/{int(x)}/{int(y)}.png']").bounding_box()
        expected = complex(box["x"], box["y"]) + box["width"] * complex(x % 1, y % 1)
        assert point == pytest.approx(expected, abs=1.5)
