import csv
import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from support.browser import dump_dom
from support.records import IMAGES

from road_text_detector import Sign, TextLine
from road_text_detector.visualization.catalogue import CatalogueWriter

MARKUP = '=1+1<img src=x onerror="document.title=1"></td></script>'
POLYGON = np.float32([(10, 10), (90, 10), (90, 40), (10, 40)])
SIGNS = [
    ("b.mp4", ["León", "25"], ["up"], 0.9, 1_700_000_000 * 10**9),
    (MARKUP, [MARKUP], [], 0.6, 3 * 10**9),
    ("a.mp4", [None], ["up_right", "up"], 0.75, 20 * 10**9),
]
MEANINGS = {
    1: {"kind": "speed_limit_end", "value": 25},
    2: {"kind": "stop", "conditions": [MARKUP]},
}
BROWSER_SCRIPT = """<script>onload = async () => {
  const form = document.forms[0], rows = () => [...document.querySelectorAll("tbody tr")];
  const getIds = () => rows().filter(row => row.offsetHeight)
    .map(row => row.cells[0].textContent).join("");
  const filter = (name, value) => {
    form[name].value = value;
    form[name].dispatchEvent(new Event("input", {bubbles: true}));
    const ids = getIds();
    form.reset();
    form.dispatchEvent(new Event("input"));
    return ids;
  };
  const sort = key => (document.querySelector(`th[data-key=${key}] button`).click(), getIds());
  const results = {
    title: document.title, count: form.count.value, markup: rows()[1].cells[4].textContent.trim(),
    meanings: rows().map(row => row.cells[3].textContent), byMeaning: filter("query", "end of"),
    decorations: rows().map(row => getComputedStyle(row.cells[4]).textDecorationLine),
    search: filter("query", "25 LEON"), date: filter("query", "2023-11-14"),
    unread: filter("text", "false"), arrow: filter("arrow", "up"), score: filter("score", "0.8"),
    byTime: sort("time"), byTimeDescending: sort("time"), byScore: sort("score"),
    imageWidths: [...document.images].map(image => image.getBoundingClientRect().width > 50),
  };
  document.title = JSON.stringify(results);
}</script>"""


@pytest.fixture
def page_path(tmp_path):
    paths = tmp_path / "signs.html", tmp_path / "signs.csv"
    with (
        paths[0].open("w", encoding="utf-8") as page,
        paths[1].open("w", encoding="utf-8", newline="") as table,
    ):
        writer = CatalogueWriter(page, table)
        for sign_id, (source, texts, arrows, score, stamp_ns) in enumerate(SIGNS, 1):
            lines = [TextLine(POLYGON, 0.9, text=text, text_score=0.8) for text in texts]
            sign = Sign(sign_id, POLYGON, score, lines, arrows, 5, 2, 7, stamp_ns, stamp_ns, IMAGES)
            writer.add_sign(source, replace(sign, **MEANINGS.get(sign_id, {})))
        writer.finish_page()
    return paths[0]


def test_table_has_one_row_for_each_sign_and_no_formula(page_path):
    with page_path.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = [
            (r["source"], r["text"], r["text_score"], r["arrows"]) for r in csv.DictReader(file)
        ]
    assert rows == [
        ("b.mp4", "León | 25", "0.80", "up"),
        (f"'{MARKUP}", f"'{MARKUP}", "0.80", ""),
        ("a.mp4", "", "", "up_right up"),
    ]


def test_page_searches_filters_and_sorts_in_chromium(page_path, tmp_path):
    page = page_path.read_text("utf-8").replace(' loading="lazy"', "")
    page_path.write_text(page + BROWSER_SCRIPT, "utf-8")
    output = dump_dom(page_path, tmp_path / "profile")
    assert json.loads(html.unescape(re.search(r"<title>(.*)</title>", output)[1])) == {
        "title": "Sign catalogue", "count": "3 of 3 signs", "markup": MARKUP,
        "meanings": ["end of speed limit 25", f"stop ({MARKUP})", "unknown"], "byMeaning": "1",
        "decorations": ["line-through", "none", "none"],
        "search": "1", "date": "1", "unread": "3", "arrow": "13", "score": "1",
        "byTime": "231", "byTimeDescending": "132", "byScore": "231", "imageWidths": [True] * 6,
    }  # fmt: skip
