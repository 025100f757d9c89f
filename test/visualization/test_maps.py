import html
import io
import json
import re

import numpy as np
import pytest
from support.browser import dump_dom
from support.records import IMAGES

from road_text_detector import GeoPosition, MapPoint, Position, Sign, TextLine
from road_text_detector.results import RoutePoint
from road_text_detector.visualization.catalogue import CatalogueWriter

MARKUP = '</svg><img src="missing.png">'
POLYGON = np.float32([(10, 10), (90, 10), (90, 40), (10, 40)])
BROWSER_SCRIPT = """<script>
const violations = [];
addEventListener("securitypolicyviolation", event => violations.push(event.blockedURI));
onload = () => {
  const find = selector => document.querySelector(selector), form = document.forms[0];
  const getCentre = selector => {
    const box = find(selector).getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const results = {
    captions: [...document.querySelectorAll("figcaption > :last-child")]
      .map(x => x.textContent.split(".")[0]),
    markers: [...document.querySelectorAll("figure a")].map(x => x.getAttribute("href")),
    title: find("#point-1 title").textContent,
    routeCount: find("figure").querySelectorAll("polyline").length,
    isMapFirst: getCentre("figure")[1] < getCentre("table")[1],
    first: getCentre("#point-1 circle"), second: getCentre("#point-2 circle"),
  };
  find("#sign-3 a").click();
  Object.assign(results, {selected: find("a.selected").id,
    centre: getCentre("figure svg"), target: getCentre("a.selected circle")});
  form.query.value = "local";
  form.query.dispatchEvent(new Event("input", {bubbles: true}));
  results.unfiltered = [...document.querySelectorAll("figure a:not(.filtered)")].map(x => x.id);
  results.requests = [...violations, ...performance.getEntriesByType("resource").map(x => x.name)];
  document.title = JSON.stringify(results);
}</script>"""


def write_page(signs):
    """`signs` has each sign's source, its point's id, and its latitude and longitude, if any."""
    writer = CatalogueWriter(page := io.StringIO(), io.StringIO())
    for second in (0, 1, 2, 60, 61):
        writer.add_route_point("a", RoutePoint(second * 10**9, None, (60, 179.999 + second / 1e5)))
    for sign_id, (source, point_id, degrees) in enumerate(signs, 1):
        position = Position("odom", 5e5, 6e6, 2, 0.5) if point_id else None
        geo_position = degrees and GeoPosition(*degrees, 3)
        first_pass = Sign(point_id, POLYGON, 0.9, [TextLine(POLYGON, 0.9, text=MARKUP)], [])
        point = point_id and MapPoint(point_id, first_pass, position, geo_position)
        location = {"position": position, "geo_position": geo_position, "map_point": point}
        writer.add_sign(source, Sign(sign_id, POLYGON, 0.9, [], [], images=IMAGES, **location))
    writer.finish_page()
    return page.getvalue()


def test_page_without_positions_has_no_map():
    assert "<figure" not in write_page([("a", None, None)])


def test_map_is_linked_to_the_entries_and_requests_nothing_in_chromium(tmp_path):
    first, second = (60, 179.999), (60.001, -179.999)  # 111 m north, and as far east
    page = write_page([("a", 1, first), ("a", 2, second), ("a", 1, first), ("local", 4, None)])
    (tmp_path / "signs.html").write_text(page + BROWSER_SCRIPT, "utf-8")
    output = dump_dom(tmp_path / "signs.html", tmp_path / "profile")
    results = json.loads(html.unescape(re.search(r"<title>(.*)</title>", output)[1]))
    right, down = np.subtract(results.pop("second"), results.pop("first"))
    assert right > 100 and down == pytest.approx(-right, rel=0.01)
    assert results.pop("target") == pytest.approx(results.pop("centre"), abs=1)
    assert results == {
        "captions": ["North is up", "local, in odom: y is up"],
        "markers": ["#sign-1", "#sign-2", "#sign-4"],
        "title": MARKUP, "routeCount": 2, "isMapFirst": True,
        "selected": "point-1", "unfiltered": ["point-4"], "requests": [],
    }  # fmt: skip
