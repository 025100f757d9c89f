import json

import cv2
import numpy as np
import pytest
from PIL import Image

from road_text_detector import InputError
from road_text_detector.io.labels import read_labelled_directory

BOX = [[10, 20], [110, 20], [110, 50], [10, 50]]
QUAD = "10,20,110,20,110,50,10,50"
YOLO_ROW = "0 0.3 0.35 0.5 0.3"
VOC_BOX = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>110.0</xmax><ymax>50</ymax></bndbox>"
VOC_ROTATED = (
    "<bndbox><xmin>45</xmin><ymin>-15</ymin><xmax>75</xmax><ymax>85</ymax></bndbox><attributes>"
    "<attribute><name>rotation</name><value>90.0</value></attribute>"
    "<attribute><name>text</name><value>A &amp; B</value></attribute></attributes>"
)


def write_files(directory, files, orientation=1):
    """Write a 200x100 image for None, and otherwise text or JSON with a BOM and CRLF."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    for name, content in files.items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("L", (200, 100)).save(path, exif=exif)
        else:
            text = content if isinstance(content, str) else json.dumps(content, indent=1)
            path.write_text(text, "utf-8-sig", newline="\r\n")
    return directory


def make_coco(*annotations, **image_fields):
    return {
        "images": [{"id": 7, "file_name": "a.jpg"} | image_fields],
        "annotations": [{"image_id": 7, "bbox": [10, 20, 100, 30]} | x for x in annotations],
    }


def make_voc(*objects, size=(200, 100)):
    return (
        "<annotation><filename>a.jpg</filename>"
        "<size><width>{}</width><height>{}</height></size>".format(*size)
        + "".join(f"<object><name>text</name>{x}</object>" for x in objects)
        + "</annotation>"
    )


def make_labelme(**shape):
    shapes = [{"label": "Bonn", "points": BOX} | shape]
    return {"imagePath": "..\\old.jpg", "imageWidth": 200, "imageHeight": 100, "shapes": shapes}


def make_paddle(**entry):
    return "old/a.jpg\t" + json.dumps([{"transcription": "Bonn", "points": BOX} | entry])


def make_cvat(shape):
    image = f'<image name="a.jpg" width="200" height="100"><tag label="day"/>{shape}</image>'
    return f"<annotations>{image}</annotations>"


def make_result(result_type="rectanglelabels", **value):
    value = {"x": 5, "y": 20, "width": 50, "height": 30} | value
    size = {"original_width": 200, "original_height": 100}
    return {"id": "r", "from_name": "box", "type": result_type, "value": value} | size


def make_label_studio(
    *results, url="/data/upload/1/0f3a9c1e-a.jpg", other_annotations=(), **fields
):
    annotation = {"result": results, "was_cancelled": False, "updated_at": "2024-02-01T10:00:00Z"}
    annotations = [*other_annotations, annotation | fields]
    return [{"data": {"ocr": url, "note": "day"}, "annotations": annotations}]


def encode_mask(mask):
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=0))
    return {"size": mask.shape, "counts": np.diff([0, *changes, mask.size]).tolist()}


MASK = encode_mask(cv2.rectangle(np.zeros((100, 200), np.uint8), (10, 20), (109, 49), 1, -1))
# The counts 1020, 30, 70, 30, 70, ..., 30, 9050.
COMPRESSED_MASK = {"size": [100, 200], "counts": "lo0n0V2" + "0" * 197 + "dh8"}
LABEL_FILES = {
    "icdar": ("GT_A.TXT", f"{QUAD},Bonn", "Bonn"),
    "coco box": ("x.json", make_coco({"segmentation": [], "attributes": {"Text": 30}}), "30"),
    "coco polygon": (
        "x.json",
        make_coco({"segmentation": [[60, 20, *np.ravel(BOX).tolist()]]}),
        "-",
    ),
    "coco rotated": (
        "x.json",
        make_coco({"bbox": ["45", "-15", "30", "100"], "attributes": {"rotation": "90"}}),
        "-",
    ),
    "coco crowd": ("x.json", make_coco({"iscrowd": 1}), "###"),
    "coco string flags": ("x.json", make_coco({"iscrowd": "0", "ignore": "false"}, id="7"), "-"),
    "coco mask": ("x.json", make_coco({"iscrowd": 1, "segmentation": MASK, "bbox": []}), "-"),
    "coco compressed": ("x.json", make_coco({"segmentation": COMPRESSED_MASK, "bbox": []}), "-"),
    "coco ignored mask": ("x.json", make_coco({"ignore": 1, "segmentation": MASK}), "###"),
    "coco windows path": ("x.json", make_coco({}, file_name="C:\\old\\A.JPG"), "-"),
    "cvat rotated": (
        "x.xml",
        make_cvat(
            '<box xtl="45" ytl="-15" xbr="75" ybr="85" rotation="90.00">'
            '<attribute name="text">A &amp; B</attribute></box>'
        ),
        "A & B",
    ),
    "cvat polygon": ("x.xml", make_cvat('<polygon points="10,20;110,20;110,50;10,50.0"/>'), "-"),
    "cvat ignored ellipse": (
        "x.xml",
        make_cvat(
            '<ellipse cx="60" cy="35" rx="50" ry="15"><attribute name="ignore">true</attribute>'
            "</ellipse>"
        ),
        "###",
    ),
    "cvat mask": (
        "x.xml",
        make_cvat('<mask rle="100, 3000" left="10" top="19" width="100" height="31"/>'),
        "-",
    ),
    "label studio ocr template": (
        "x.json",
        make_label_studio(
            make_result("rectangle"),
            make_result("labels"),
            make_result("textarea", text=["A", "7"]),
        ),
        "A 7",
    ),
    "label studio rotated": (
        "x.json",
        make_label_studio(make_result(x=55, width=15, height=100, rotation=90)),
        "-",
    ),
    "label studio polygon": (
        "x.json",
        make_label_studio(make_result("polygonlabels", points=(np.array(BOX) / (2, 1)).tolist())),
        "-",
    ),
    "label studio latest annotation": (
        "x.json",
        make_label_studio(
            make_result(), other_annotations=[{"result": [], "updated_at": "2024-01-01T10:00:00Z"}]
        ),
        "-",
    ),
    "yolo": ("labels/a.txt", YOLO_ROW, "-"),
    "yolo track id": ("labels/a.txt", f"{YOLO_ROW} 12", "-"),
    "yolo decimal comma": ("labels/a.txt", YOLO_ROW.replace(".", ","), "-"),
    "yolo commas": ("labels/a.txt", YOLO_ROW.replace(" ", ","), "-"),
    "yolo obb": ("labels/a.txt", "3 0.55 0.5 0.55 0.2 5e-2 0.2 0.05 0.5", "-"),
    "yolo polygon": ("labels/a.txt", "0 .05 .2 .3 .2 .55 .2 .55 .5 .05 .5 0.93", "-"),
    "voc": ("Annotations/a.xml", make_voc(VOC_BOX), "-"),
    "voc other stem": ("1.xml", make_voc(VOC_BOX, size=(0, 0)), "-"),
    "voc difficult": ("a.xml", make_voc(f"{VOC_BOX}<difficult>1</difficult>"), "###"),
    "voc rotated": ("a.xml", make_voc(VOC_ROTATED), "A & B"),
    "labelme": ("a.json", make_labelme(), "Bonn"),
    "labelme rectangle": (
        "a.json",
        make_labelme(shape_type="rectangle", points=[[110, 20], [10, 50]]),
        "Bonn",
    ),
    "labelme description": ("a.json", make_labelme(label="text", description="A 7"), "A 7"),
    "labelme flag": ("a.json", make_labelme(flags={"ignore": True}), "###"),
    "paddle": ("Label.txt", make_paddle(difficult=False), "Bonn"),
    "paddle spaces": ("train.txt", make_paddle().replace("\t", "    "), "Bonn"),
    "paddle ignored": ("Label.txt", make_paddle(transcription="*"), "###"),
}
UNRELATED_FILES = {
    "classes.txt": "text",
    "fileState.txt": "/data/a.jpg\t1",
    "results.json": '{"source": "a.jpg"}\n{"source": "b.jpg"}',
    "drive.json": {"signs": [{"frames": [0, 1], "lines": ["30"]}]},
    "lines.csv": "image,x1\na,1",
    "package.xml": "<package>",
    "images/unlabelled.jpg": None,
}


@pytest.mark.parametrize("case", LABEL_FILES)
def test_every_format_gives_the_same_box(tmp_path, case):
    name, content, text = LABEL_FILES[case]
    write_files(tmp_path, UNRELATED_FILES | {"images/a.jpg": None, name: content})
    (frame,) = read_labelled_directory(tmp_path)
    (label,) = frame.labels
    assert (frame.path.name, label.text) == ("a.jpg", text)
    assert sorted(label.polygon.round(2).tolist()) == sorted(BOX)


@pytest.mark.parametrize("box", [((100, 50), (120, 24), 20), ((100, 50), (40, 300), 0)])
def test_mask_becomes_its_minimum_area_rectangle(tmp_path, box):
    corners = cv2.boxPoints(box).clip((0, 0), (200, 100))
    mask = cv2.fillConvexPoly(np.zeros((100, 200), np.uint8), corners.round().astype(np.int32), 1)
    write_files(tmp_path, {"a.jpg": None, "x.json": make_coco({"segmentation": encode_mask(mask)})})
    (label,) = read_labelled_directory(tmp_path)[0].labels
    assert np.abs(label.polygon[:, None] - (corners + 0.5)).max(axis=2).min(axis=0).max() < 2


@pytest.mark.parametrize(
    ("files", "is_included"),
    [
        ({"x.json": make_coco()}, False),
        ({"x.json": make_coco(file_name="not downloaded.jpg")}, False),
        ({"a.xml": make_voc()}, False),
        ({"x.xml": make_cvat("")}, False),
        ({"x.json": make_label_studio(make_result(), was_cancelled=True)}, False),
        ({"x.json": make_label_studio()}, True),
        ({"labels/a.txt": "", "classes.txt": "text", "notes.json": {}}, False),
        ({"obj_train_data/a.txt": "", "obj.data": "classes = 1"}, False),
        ({"labels/a.txt": "", "data.yaml": "names: [text]"}, True),
        ({"x.json": make_coco(), "gt_a.txt": ""}, True),
        ({"a.xml": make_voc().replace("<annotation", '<annotation verified="yes"')}, True),
        ({"a.json": {"shapes": []}}, True),
        ({"Label.txt": "a.jpg\t[]"}, True),
    ],
)
def test_image_without_annotations_is_a_negative_only_if_marked(tmp_path, files, is_included):
    write_files(tmp_path, files | {"a.jpg": None, "b.jpg": None, "gt_b.txt": QUAD})
    label_counts = [len(frame.labels) for frame in read_labelled_directory(tmp_path)]
    assert label_counts == ([0, 1] if is_included else [1])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "x.json",
            make_coco({}, width=200, height=100),
            [[50, 10], [80, 10], [80, 110], [50, 110]],
        ),
        ("a.xml", make_voc(VOC_BOX), [[50, 10], [80, 10], [80, 110], [50, 110]]),
        ("a.json", make_labelme(), [[50, 10], [80, 10], [80, 110], [50, 110]]),
        ("x.json", make_label_studio(make_result()), [[50, 10], [80, 10], [80, 110], [50, 110]]),
        ("x.json", make_coco({}, width=100, height=200), BOX),
        ("a.txt", YOLO_ROW, [[5, 40], [55, 40], [55, 100], [5, 100]]),
    ],
)
def test_labels_follow_the_exif_rotation(tmp_path, name, content, expected):
    write_files(tmp_path, {"a.jpg": None, name: content}, orientation=6)
    assert read_labelled_directory(tmp_path)[0].labels[0].polygon.round(2).tolist() == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt_a.txt", "120,20,190,50,Bonn"),
        ("x.json", make_coco({"bbox": [10, 150, 80, 20]}, width=200, height=100)),
        (
            "x.json",
            make_coco({}, width=200, height=100) | {"info": {"contributor": "Label Studio"}},
        ),
    ],
)
def test_ambiguous_exif_rotation_is_reported(tmp_path, name, content):
    write_files(tmp_path, {"a.jpg": None, name: content}, orientation=6)
    with pytest.raises(InputError, match="200x100, but a.jpg is 100x200 after its EXIF rotation"):
        read_labelled_directory(tmp_path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"gt_b.txt": ""}, "gt_b.txt: there is no image b"),
        ({"gt_a.txt": QUAD, "a.txt": "1,2,30,40"}, "a.jpg: has different labels"),
        ({"x.json": make_coco({}, width=400, height=200)}, "400x200, but a.jpg is 200x100$"),
        ({"x.json": make_coco({}, {"bbox": None})}, "annotation 2: "),
        ({"x.json": make_coco({"image_id": 8})}, "annotation 1: no image has the id 8"),
        ({"x.json": make_coco({"segmentation": MASK | {"size": [2, 2]}})}, "run lengths"),
        ({"x.json": json.dumps(make_coco({}))[:-9]}, "x.json:1: invalid JSON"),
        ({"a.txt": f"{YOLO_ROW}\n0 0.5 0.5"}, "a.txt:2: expected a class index"),
        ({"a.txt": f"{YOLO_ROW}\n0 60 35 100 30"}, "a.txt:2: expected fractions"),
        ({"a.xml": make_voc("")}, "object 1: the field 'bndbox/xmin' is missing"),
        ({"a.xml": make_voc(VOC_BOX)[:-4]}, "a.xml: invalid XML"),
        ({"a.xml": '<!DOCTYPE annotation [<!ENTITY a "b">]>' + make_voc()}, "entity declarations"),
        ({"a.json": make_labelme(shape_type="linestrip")}, "shape 1: .*linestrip"),
        ({"Label.txt": make_paddle() + "\n" + make_paddle()[:-2]}, "Label.txt:2: invalid JSON"),
        ({"x.xml": make_cvat("<polyline/>")}, "image 1: .*polyline"),
        ({"x.xml": make_cvat('<box xtl="1"/>')}, "image 1: the field 'ytl' is missing"),
        ({"x.json": make_label_studio(make_result("brushlabels"))}, "task 1: .*brushlabels"),
        ({"x.json": make_label_studio(make_result(), url="")}, "task 1: data: expected the URL"),
        ({"x.json": make_label_studio(make_result(), url="b.jpg")}, "there is no image b.jpg"),
        ({}, "no images with labels"),
    ],
)
def test_error_names_the_file_and_the_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_labelled_directory(write_files(tmp_path, files | {"a.jpg": None}))


@pytest.mark.parametrize(
    ("pattern", "content"),
    [("annotations/instances_{}.json", make_coco({})), ("labels/{}/a.txt", YOLO_ROW)],
)
def test_equal_image_names_are_resolved_by_subset(tmp_path, pattern, content):
    for subset in ("train", "val"):
        files = {f"images/{subset}/a.jpg": None, f"images/{subset}/a.dng": "raw"}
        write_files(tmp_path, files | {pattern.format(subset): content})
    paths = [frame.path.parts[-2:] for frame in read_labelled_directory(tmp_path)]
    assert paths == [("train", "a.jpg"), ("val", "a.jpg")]


@pytest.mark.parametrize(
    "url",
    [
        "/data/upload/3/0f3a9c1e-Straße_1.jpg",
        "/storage-data/uploaded/?filepath=upload/3/0f3a9c1e-Stra%C3%9Fe_1.jpg",
        "/data/local-files/?d=images/Stra%C3%9Fe%20%281%29.jpg",
        "s3://bucket/Stra%C3%9Fe%20(1).jpg?signature=1",
    ],
)
def test_label_studio_url_finds_the_original_file(tmp_path, url):
    files = {"Straße (1).jpg": None, "x.json": make_label_studio(make_result(), url=url)}
    (frame,) = read_labelled_directory(write_files(tmp_path, files))
    assert frame.path.name == "Straße (1).jpg"


def test_label_file_may_have_the_encoded_name_of_an_upload(tmp_path):
    files = {"Äb.jpg": None, "labels/0f3a9c1e-%C3%84b.txt": YOLO_ROW}
    (frame,) = read_labelled_directory(write_files(tmp_path, files))
    assert frame.path.name == "Äb.jpg"


def test_image_with_labels_in_several_formats_is_listed_once(tmp_path):
    files = {"a.jpg": None, "a.json": make_labelme(), "labels/a.txt": YOLO_ROW, "gt_a.txt": ""}
    (frame,) = read_labelled_directory(write_files(tmp_path, files))
    assert [label.text for label in frame.labels] == ["Bonn"]
