"""Pre-annotations, and the exports that come back from CVAT and Label Studio."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from road_text_detector import InputError, TextLine
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.io.labels.polygons import make_box
from road_text_detector.io.labels.preannotations import PreannotatedImage, format_preannotations

SIZE = 200, 100
LINES = [
    TextLine(make_box(10, 20, 110, 50), 1.0, text='서울 "Москва" <b> & شارع'),
    TextLine(make_box(60, 40, 180, 60, 20), 1.0, text="30"),
    TextLine(make_box(-15, -4, 70, 16, -12), 1.0),
    TextLine(make_box(150, 85, 210, 105, -3), 1.0),
]
IMAGE_LINES = {"a.jpg": LINES, "길.2.jpg": LINES[:1], "blank.jpg": []}
CVAT_XML = """<annotations><version>1.1</version><meta/>
<image id="0" name="a.jpg" width="200" height="100">
<box label="text" xtl="10" ytl="20" xbr="90" ybr="50"><attribute name="text">Bonn</attribute></box>
</image><image id="1" name="길.2.jpg" width="200" height="100"/></annotations>"""
RECTANGLE = {"x": 5, "y": 20, "width": 40, "height": 30}
ANNOTATION = {
    "was_cancelled": False,
    "result": [{"id": "r", "from_name": "box", "type": "rectanglelabels", "value": RECTANGLE}],
}


def make_coco_export(file_name):
    images = [{"id": 1, "file_name": file_name}, {"id": 2, "file_name": "길.2.jpg"}]
    annotations = [{"image_id": 1, "bbox": [10, 20, 80, 30]}]
    return json.dumps({"images": images, "annotations": annotations})


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "images").mkdir()
    images = [PreannotatedImage(name, SIZE, lines) for name, lines in IMAGE_LINES.items()]
    for image in images:
        Image.new("L", SIZE).save(tmp_path / "images" / image.name)
    for name, content in format_preannotations(images).items():
        (tmp_path / name).write_text(content, "utf-8")
    return tmp_path


def assert_labels_match(directory, expected_names):
    frames = read_labelled_directory(directory)
    assert [frame.path.name for frame in frames] == expected_names
    for frame in frames:
        for label, line in zip(frame.labels, IMAGE_LINES[frame.path.name], strict=True):
            np.testing.assert_allclose(label.polygon, line.polygon, atol=0.02)
            assert label.text == (line.text or "-")


def test_uncorrected_directory_gives_the_detections_and_a_warning(directory, capsys):
    assert_labels_match(directory, ["a.jpg", "길.2.jpg"])
    assert "no corrected labels" in capsys.readouterr().err


def test_accepted_predictions_give_the_detections(directory, capsys):
    tasks = json.loads((directory / "label_studio.json").read_bytes())
    for task in tasks:
        task["annotations"] = task["predictions"] or [{"result": []}]
    (directory / "export.json").write_text(json.dumps(tasks))
    assert_labels_match(directory, ["a.jpg", "blank.jpg", "길.2.jpg"])
    assert not capsys.readouterr().err


def test_values_are_within_the_limits_of_the_tools():
    lines = [*LINES, TextLine(make_box(-10, -5, 210, 105), 1.0)]
    files = format_preannotations([PreannotatedImage("a.jpg", SIZE, lines)])
    rotations = [x["attributes"]["rotation"] for x in json.loads(files["cvat.json"])["annotations"]]
    assert rotations == [0, 20, 348, 357, 0]
    (prediction,) = json.loads(files["label_studio.json"])[0]["predictions"]
    value = prediction["result"][-1]["value"]
    assert [value[key] for key in ("x", "y", "width", "height")] == [0, 0, 100, 100]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("annotations/instances_default.json", make_coco_export("a.jpg")),
        ("cvat.json", make_coco_export("a.jpg")),
        ("result.json", make_coco_export("images/0f3a9c1e__a.jpg")),
        ("annotations.xml", CVAT_XML),
        ("labels/0f3a9c1e-a.txt", "0 0.25 0.35 0.4 0.3"),
        ("project.json", json.dumps([{"data": {"image": "a.jpg"}, "annotations": [ANNOTATION]}])),
    ],
)
def test_export_replaces_all_preannotations(directory, name, content):
    """The second image had only a false positive, which the user deleted."""
    shutil.copy(directory / "cvat.json", directory / "backup.json")
    (directory / name).parent.mkdir(exist_ok=True)
    (directory / name).write_text(content, "utf-8")
    (frame,) = read_labelled_directory(directory)
    assert frame.path == directory / "images/a.jpg"
    np.testing.assert_allclose([x.polygon for x in frame.labels], [make_box(10, 20, 90, 50)])


def test_export_with_its_own_images_replaces_the_preannotations(directory):
    shutil.copytree(directory / "images", directory / "export/images")
    (directory / "export/annotations.xml").write_text(CVAT_XML, "utf-8")
    (frame,) = read_labelled_directory(directory)
    assert (frame.path, len(frame.labels)) == (directory / "export/images/a.jpg", 1)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("task.ZIP", "PK", "extract it"),
        ("json_min.json", json.dumps([{"image": "a.jpg", "box": [RECTANGLE]}]), "export"),
        ("project.csv", "image,box", "export"),
        ("annotations.xml", '<annotations><track id="0"/></annotations>', "export"),
    ],
)
def test_unread_export_is_an_error(directory, name, content, advice):
    (directory / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: no labels were read from this file; {advice}"):
        read_labelled_directory(directory)
