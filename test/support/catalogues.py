"""Catalogues of made-up signs, and what a user sees of them in a browser."""

from contextlib import closing
from dataclasses import replace

from road_text_detector import GeoPosition, MapPoint, Position, Sign, TextLine
from road_text_detector.io.labels.polygons import make_box
from road_text_detector.visualization.catalogue import CatalogueWriter
from support.records import IMAGES

MARKUP = '=1+1<img src=x onerror="document.title=1"></td></script><!--'


def make_sign(sign_id, *texts, text_score=0.8, degrees=None, first_pass=None, **attributes):
    """With `degrees`, it has a map point, which is that of `first_pass` if that is given."""
    polygons = [make_box(20, 12 + 20 * i, 80, 28 + 20 * i) for i in range(len(texts))]
    lines = [
        TextLine(polygon, 0.9, text=text, text_score=text_score if text else 0)
        for polygon, text in zip(polygons, texts, strict=True)
    ]
    outline = make_box(10, 10, 90, 80)
    images = replace(IMAGES, frame=sign_id, outline=outline, line_polygons=polygons)
    sign = replace(Sign(sign_id, outline, 0.9, lines, [], sign_id, images=images), **attributes)
    if degrees:
        position, geo_position = Position("odom", 5e5, 6e6, 2, 0.5), GeoPosition(*degrees, 3)
        best = first_pass or sign
        point = MapPoint(best.id, best, position, geo_position, 2 if first_pass else 1)
        sign = replace(sign, position=position, geo_position=geo_position, map_point=point)
    return sign


def write_catalogue(path, signs, sources=None, route=()):
    """`sources` has the source of some signs, by their id."""
    with (
        path.open("w", encoding="utf-8") as page,
        path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as table,
        closing(CatalogueWriter(page, table)) as writer,
    ):
        for point in route:
            writer.add_route_point("drive.mp4", point)
        for sign in signs:
            writer.add_sign((sources or {}).get(sign.id, "drive.mp4"), sign)
        writer.finish_page()
    return path


def list_ids(page, selector="#entries article"):
    return page.locator(selector).evaluate_all("cards => cards.map(x => Number(x.dataset.id))")


def get_selected_id(page):
    (sign_id,) = list_ids(page, "#entries [aria-current=true]")
    return sign_id


def search_signs(page, query):
    page.fill("[name=query]", query)
    return list_ids(page)


def press_keys(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def download_file(page, name, directory):
    page.click("#downloads summary")
    with page.expect_download() as download:
        page.click(f"#downloads [name={name}]")
    download.value.save_as(path := directory / download.value.suggested_filename)
    return path
