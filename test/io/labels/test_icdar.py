import numpy as np
import pytest

from road_text_detector import InputError
from road_text_detector.io.labels.formats.icdar import read_icdar

BOX = [[10, 20], [110, 20], [110, 50], [10, 50]]
QUAD = "10,20,110,20,110,50,10,50"
TEXTS = ["Bonn", "80", "2,5", "7,5 t", "2,5,km", "1,000,000", "###", ""]


def read_row(tmp_path, content):
    (tmp_path / "gt.txt").write_bytes(content.encode())
    (label,) = read_icdar(tmp_path / "gt.txt")
    return label


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"\ufeff\r\n{QUAD},Köln\r\n\r\n,,,\r\n", "Köln"),
        (f"{QUAD},1,5 km, Bonn", "1,5 km, Bonn"),
        (f'{QUAD},"say ""A, B"""', 'say "A, B"'),
        (f'{QUAD},"12,35,Bonn"', "12,35,Bonn"),
        (f"sep=,\n# a comment\n{QUAD},Ko\u0308ln", "Köln"),
        (QUAD, ""),
        (QUAD.replace(",", ";") + ";a, b", "a, b"),
        (QUAD.replace(",", ",0;") + ",0;Bonn", "Bonn"),
        (QUAD.replace(",", "\t") + "\tBad Honnef", "Bad Honnef"),
        (QUAD.replace(",", " ") + " 30 50", "30 50"),
        ('"' + QUAD.replace(",", '","') + '","Bonn"', "Bonn"),
        ('10, 20, 110, 50, "Bonn"', "Bonn"),
        ('10 20 110 50 "Bad Honnef"', "Bad Honnef"),
        ("10,20,110,50,80", "80"),
        ("10,20,110,50,2,5", "2,5"),
        ("10,20,110,50,7,5 t", "7,5 t"),
        ('10,20,110,50,"2,5"', "2,5"),
        ("10 20 110 50 2,5", "2,5"),
    ],
)
def test_separators_quotes_and_line_endings(tmp_path, content, text):
    label = read_row(tmp_path, content)
    assert (label.polygon.tolist(), label.text) == (BOX, text)


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("offset", [0, 400])
@pytest.mark.parametrize("points_per_side", [2, 3, 7])
def test_vertices_are_distinguished_from_numeric_text(tmp_path, points_per_side, offset, text):
    x = np.linspace(10, 110, points_per_side).round()
    points = np.array([*((v, 20) for v in x), *((v, 50) for v in x[::-1])], int) + offset
    label = read_row(tmp_path, ",".join([*map(str, points.ravel()), text]))
    assert label.text == text
    np.testing.assert_allclose(label.polygon, np.add(BOX, offset), atol=0.01)


@pytest.mark.parametrize(
    "row",
    ["10,50,60,20,110,50,110,70,60,40,10,70,Bonn", "10,20,60,20,110,20,110,70,10,70,Bonn"],
    ids=["arc", "five vertices"],
)
def test_polygon_becomes_its_bounding_rectangle(tmp_path, row):
    label = read_row(tmp_path, row)
    assert label.text == "Bonn"
    np.testing.assert_allclose(label.polygon, [[10, 20], [110, 20], [110, 70], [10, 70]], atol=0.01)


@pytest.mark.parametrize(
    "row",
    ["10,20,110,20,110,50,10,Bonn", "Bonn", "nan,20,110,20,110,50,10,50,x", "10,20,110,50,box"],
)
def test_invalid_row_is_reported_with_its_line_number(tmp_path, row):
    (tmp_path / "gt.txt").write_text(f"{QUAD},ok\n\n{row}\n")
    with pytest.raises(InputError, match="gt.txt:3: "):
        read_icdar(tmp_path / "gt.txt")


def test_normalized_coordinates_are_rejected(tmp_path):
    with pytest.raises(InputError, match="gt.txt:1: .*pixels"):
        read_row(tmp_path, "0.1,0.2,0.5,0.3,Bonn")
