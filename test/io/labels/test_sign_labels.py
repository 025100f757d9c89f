import json

import pytest

from road_text_detector import InputError
from road_text_detector.io.labels import find_labelled_images
from road_text_detector.io.labels.signs import find_sign_labels

BOX = [[10, 20], [110, 20], [110, 50], [10, 50]]
PANELS = "image,left,top,right,bottom,arrows\n"
LINES = "image,x1,y1,x2,y2,x3,y3,x4,y4,category,text\na,10,20,110,20,110,50,10,50,"
LIMITS = "image,left,top,right,bottom,value\n"


def read_labels(directory, files):
    for name, content in ({"a.jpg": "", "b.jpg": "", "drive.mp4": ""} | files).items():
        (directory / name).write_bytes(content.encode())
    return find_sign_labels(directory)


def test_every_kind_is_found_and_is_not_a_line_label(tmp_path):
    files = {
        "Lines.CSV": LINES + 'Sign,"7,5 t"',
        "panels.csv": PANELS + "a,10,20,110,50,?",
        "speed_limits.csv": LIMITS + "a,10,20,110,50,50.0",
        "drive.json": json.dumps({"signs": [{"frames": [3, 9], "lines": ["Bonn", 30]}]}),
    }
    labels, image = read_labels(tmp_path, files), tmp_path / "a.jpg"
    assert labels.paths == [image, tmp_path / "drive.mp4"]
    assert labels.lines[image][0][1:] == ("sign", "7,5 t", "", "", "")
    assert labels.panels[image][0].arrows is None
    assert labels.speed_limits[image][0].value == "50"
    assert labels.clips[tmp_path / "drive.mp4"] == [(3, 9, ["Bonn", "30"], [], "", None, ())]
    assert find_labelled_images(tmp_path) == []


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + PANELS.upper() + "\r\nA.JPG, 10, 20, 110, 50, UP up-left,,\r\n,,,\r\n",
        "sep=;\nPanels\n\n" + PANELS.replace(",", ";") + "a;10,0;20;110;50;up, up_left",
        "arrows\tnote\tbottom\tright\ttop\tleft\timage\nup_left up\tx\t50\t110\t20\t10\told\\a.jpg",
    ],
)
def test_spreadsheet_exports_give_the_same_labels(tmp_path, content):
    (panel,) = read_labels(tmp_path, {"panels.csv": content}).panels[tmp_path / "a.jpg"]
    assert (panel.polygon.tolist(), panel.arrows) == (BOX, {"up", "up_left"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("panels.csv", "a,10,20,110,50,up", "expected a header row"),
        ("panels.csv", PANELS + "\nc,10,20,110,50,up", ":3: there is no image 'c'"),
        ("panels.csv", PANELS + "a,10,20,110,50,north", ":2: arrows: .*north"),
        ("panels.csv", PANELS + "a,10,20", ":2: .*expected a number"),
        ("panels.csv", PANELS + 'a,10,20,"1,100",50,up', ":2: 1,100 .*thousands"),
        ("lines.csv", LINES.replace("110", "1.100") + "sign,", ":2: 1.100 .*thousands"),
        ("drive.json", "", "invalid JSON"),
        ("lines.csv", LINES + "sign,7,5 t", ":2: expected 11 fields, got 12"),
        ("lines.csv", LINES + 'sign,"Bonn\na', "invalid CSV"),
        ("lines.csv", LINES + "shop,Bonn", ":2: category: .*shop"),
        ("speed_limits.csv", LIMITS + "a,10,20,110,50,fifty", ":2: .*fifty"),
        ("drive.json", '{"signs": [{"frames": [9, 3], "lines": []}]}', "sign 1: frames"),
        ("drive.json", '{"signs": [{"frames": [3, 9]}]}', "sign 1: the field 'lines'"),
        ("drive.json", '{"signs": [', "invalid JSON"),
    ],
)
def test_error_names_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_labels(tmp_path, {name: content})
