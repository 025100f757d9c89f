"""`--signs`, the catalogue and `--bag-out`, and what they keep of number plates."""

import base64
import csv
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from support.location_bags import read_entries
from support.recordings import read_rows
from support.records import convert_to_record
from support.requirements import require_dependency
from support.scenes import CLI_COMMAND
from support.streams import render_approach, render_panel
from support.videos import encode_video

from road_text_detector import Config, Pipeline
from road_text_detector.batch.outputs.group import OutputGroup
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.observer import FrameObserver
from road_text_detector.synthetic.drive import Drive


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Three signs in 130 frames. The third spans the boundary between two tasks."""
    frames = [
        frame
        for rows, side, count in (
            (["Lindau", "Isny 12"], 1, 40),
            (["Wangen"], -1, 40),
            (["Exit 7"], 1, 50),
        )
        for frame in render_approach(render_panel(rows), count, side=side)
    ]
    path = tmp_path_factory.mktemp("video") / "drive.mp4"
    encode_video(path, range(len(frames)), render=frames.__getitem__)
    return path


def make_outputs(directory):
    return Outputs(
        directory / "frames.jsonl",
        bag=directory / "bag",
        catalogue=directory / "signs.html",
        signs=directory / "signs.jsonl",
    )


@pytest.fixture(scope="module")
def outputs(video, tmp_path_factory):
    outputs = make_outputs(tmp_path_factory.mktemp("outputs"))
    assert run_batch([video], Config(), outputs).sign_count == 3
    return outputs


def test_each_sign_is_one_record_and_one_catalogue_entry(video, outputs):
    records, rows = read_rows(outputs.signs), read_rows(outputs.results)
    assert [
        (r["source"], r["id"], r["first_frame"], r["last_frame"], [x["text"] for x in r["lines"]])
        for r in records
    ] == [
        (str(video), 1, 0, 39, ["Lindau", "Isny 12"]),
        (str(video), 2, 40, 79, ["Wangen"]),
        (str(video), 3, 80, 129, ["Exit 7"]),
    ]
    for record in records:
        assert record["last_stamp_ns"] == rows[record["last_frame"]]["stamp_ns"]
        assert [(x["polygon"], "sign", record["id"]) for x in record["lines"]] == [
            (x["polygon"], x["category"], x["sign"]) for x in rows[record["frame"]]["detections"]
        ]
    with outputs.catalogue.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [
            "Lindau | Isny 12",
            "Wangen",
            "Exit 7",
        ]
    assert outputs.catalogue.read_text("utf-8").count("data:image/jpeg") == 6


def test_bag_holds_the_signs_of_each_frame_and_the_events(outputs):
    messages = {}
    with AnyReader([outputs.bag]) as reader:
        connections = [x for x in reader.connections if x.msgtype.startswith("vision_msgs")]
        for connection, _, data in reader.messages(connections):
            array = reader.deserialize(data, connection.msgtype)
            messages.setdefault(connection.topic.removeprefix("/road_text_detector/"), []).append(
                [(d.id, *(r.hypothesis.class_id for r in d.results)) for d in array.detections]
            )
    assert len(messages["detections"]) == len(messages["signs"]) == 130
    assert messages["signs"][39] == [("1", "sign", "Lindau", "Isny 12")]
    events = [event for array in messages["sign_events"] for event in array]
    assert all(messages["sign_events"]) and len(events) == 6
    assert [e for e in events if e[0] == "3"] == [
        ("3", "confirmed", "Exit 7"),
        ("3", "ended", "Exit 7"),
    ]


def test_bag_holds_the_records_and_the_limit(outputs):
    messages = {}
    for topic, _, message in read_entries(outputs.bag):
        messages.setdefault(topic.removeprefix("/road_text_detector/"), []).append(message)
    assert len(messages["road_signs"]) == 130
    ended = [convert_to_record(x.sign) for x in messages["road_sign_events"] if x.kind == "ended"]
    for actual, record in zip(ended, read_rows(outputs.signs), strict=True):
        keys = set(record) - {"source", "text", "lines", "polygon"}
        assert {key: actual[key] for key in keys} == {key: record[key] for key in keys}
    assert [limit.is_known for limit in messages["speed_limit"]] == [False]


def test_bag_has_each_change_of_the_limit_and_ends_without_one(tmp_path):
    drive, outputs = Drive(640, 360), Outputs(tmp_path / "frames.jsonl", bag=tmp_path / "bag")
    encode_video(tmp_path / "drive.mp4", range(60), render=lambda i: drive.render_frame(10 + i)[0])
    run_batch([tmp_path / "drive.mp4"], Config(), outputs)
    rows = read_rows(outputs.results)
    first_known = next(row for row in rows if "speed_limit" in row)
    limits = [entry for entry in read_entries(outputs.bag) if entry.topic.endswith("/speed_limit")]
    assert [(time_ns, limit.is_known) for _, time_ns, limit in limits] == [
        (0, False), (first_known["stamp_ns"], True), (rows[-1]["stamp_ns"], False)
    ]  # fmt: skip
    assert limits[1].message.value == 80


def test_workers_and_a_resumed_run_give_the_same_files(video, outputs, tmp_path):
    inputs, repeated = [video, tmp_path / "absent"], make_outputs(tmp_path)  # keeps the checkpoint
    for jobs, resumed_count in ((2, 0), (1, 130)):
        assert run_batch(inputs, Config(), repeated, jobs=jobs).resumed_frame_count == resumed_count
        run_files = (OutputGroup(selection).run_files for selection in (repeated, outputs))
        for path, expected in zip(*run_files, strict=True):
            assert path.read_bytes() == expected.read_bytes()


@pytest.fixture(scope="module")
def plate_scene():
    image, lines = Drive(1920, 1080).render_frame(45)
    return image, lines[-1].polygon


def test_plate_is_not_read_listed_or_stored_by_default(plate_scene, tmp_path):
    image, polygon = plate_scene
    cv2.imwrite(str(tmp_path / "scene.png"), image)
    config = Config().updated({"signs.include_other": True})
    outputs = Outputs(
        tmp_path / "frames.jsonl", catalogue=tmp_path / "signs.html", signs=tmp_path / "signs.jsonl"
    )
    run_batch([tmp_path / "scene.png"], config, outputs)
    (plate,) = (d for d in read_rows(outputs.results)[0]["detections"] if d["category"] == "plate")
    assert set(plate) == {"polygon", "score", "category"}
    assert all(
        line["polygon"] != plate["polygon"] for r in read_rows(outputs.signs) for line in r["lines"]
    )
    observation = FrameObserver(config).observe_frame(image)
    assert [x.crop for x in observation.lines if x.line.centre[1] > polygon[0, 1]] == [None]

    jpeg = base64.b64decode(re.findall(r"base64,(\S+)", outputs.catalogue.read_text("utf-8"))[1])
    context = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    original = cv2.resize(image[..., 1], context.shape[::-1], interpolation=cv2.INTER_AREA)
    left, top, width, height = cv2.boundingRect(polygon * np.float32(context.shape[1] / 1920))
    window = np.s_[top - 1 : top + height + 1, left : left + width]
    assert context[window].std() < original[window].std() / 3


def test_plate_is_read_on_request_but_is_never_a_sign(plate_scene):
    config = Config().updated({"reading.plates": True, "signs.include_other": True})
    lines = Pipeline(config).process_image(plate_scene[0]).lines
    assert [(x.text.replace(" ", ""), x.sign) for x in lines if x.category == "plate"] == [
        ("XY4821", None)
    ]


def test_reading_opens_no_connection(sign_file, tmp_path):
    require_dependency(shutil.which("strace"), "strace")
    trace = tmp_path / "trace"
    strace = ["strace", "--seccomp-bpf", "-f", "-o", trace, "-e", "trace=socket,connect,execve"]
    command = [*strace, *CLI_COMMAND, "detect", sign_file, "--read"]
    assert "Madrid" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "execve(" in trace.read_text() and "AF_INET" not in trace.read_text()
