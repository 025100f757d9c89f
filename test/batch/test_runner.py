import os
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from support.recordings import START_NS, STEP_NS, get_storage_path, read_rows, write_bag
from support.scenes import render_sign
from support.videos import encode_video, get_packet_offsets, probe_video, replace_bytes

from road_text_detector import Config, InputError, Pipeline
from road_text_detector.batch import planning
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.io.outputs.atomic import lock_outputs
from road_text_detector.io.video.decoder import SegmentDecoder
from road_text_detector.observer import FrameObserver


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def run_detection(tmp_path, input_directory):
    def run_detection(overlay=None, **options):
        outputs = Outputs(tmp_path / "out.jsonl", overlay)
        summary = run_batch([input_directory], Config(), outputs, **options)
        rows = read_rows(outputs.results) if outputs.results.exists() else []
        return rows, [error.removeprefix(str(input_directory)) for error in summary.errors]

    return run_detection


def list_frames(rows):
    return [(os.path.basename(row["source"]), row["frame"]) for row in rows]


def test_lost_frames_are_named_and_keep_their_numbers(input_directory, run_detection):
    path = encode_video(input_directory / "a.mp4", range(8), options={"g": "1"})
    for offset in np.take(get_packet_offsets(path), [2, 3, 6]):
        replace_bytes(path, offset, offset + 4, b"\xff" * 4)
    rows, errors = run_detection()
    assert [row["frame"] for row in rows] == [0, 1, 4, 5, 7]
    assert errors == ["/a.mp4: missing or undecodable (3 frames: 2-3, 6)"]


def test_overlay_decodes_a_video_once_more(tmp_path, input_directory, run_detection, monkeypatch):
    encode_video(input_directory / "a.mp4", range(320), options={"g": "1000", "bf": "0"})
    packets, decode_packet = [], SegmentDecoder._decode_packet
    monkeypatch.setattr(
        SegmentDecoder,
        "_decode_packet",
        lambda self, packet: packets.append(packet) or decode_packet(self, packet),
    )
    run_detection(tmp_path / "overlay.mp4")
    assert len(probe_video(tmp_path / "overlay.mp4")[2]) == 320
    assert sum(packet is not None for packet in packets) == 2 * 320


@pytest.mark.parametrize("field", ["results", "overlay", "bag", "catalogue", "stages"])
def test_locked_output_is_refused_under_any_name(tmp_path, sign_file, field):
    (tmp_path / "link").symlink_to(tmp_path / "output")
    with lock_outputs([tmp_path / "output"]), pytest.raises(InputError, match="another run"):
        run_batch([sign_file], Config(), Outputs(**{field: tmp_path / "link"}))
    assert sorted(os.listdir(tmp_path)) == ["link", "sign.png"]


def exhaust_numpy_memory():
    np.empty(2**55, np.uint8)


def exhaust_opencv_memory():
    cv2.resize(np.zeros((1, 1, 4)), (2**25, 2**25))


@pytest.mark.parametrize("exhaust_memory", [exhaust_numpy_memory, exhaust_opencv_memory])
@pytest.mark.parametrize(
    ("owner", "method_name"), [(FrameObserver, "observe_frame"), (Pipeline, "process_observation")]
)
def test_out_of_memory_costs_only_that_input(
    input_directory, run_detection, monkeypatch, exhaust_memory, owner, method_name
):
    for name, height in (("a.png", 40), ("b.png", 41), ("c.png", 40)):
        cv2.imwrite(str(input_directory / name), np.zeros((height, 60), np.uint8))
    method = getattr(owner, method_name)

    def call_method(self, frame, *arguments, **options):
        if (len(frame) if isinstance(frame, np.ndarray) else frame.height) == 41:
            exhaust_memory()
        return method(self, frame, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(owner, method_name, call_method)
        rows, errors = run_detection()
    assert (list_frames(rows), errors) == ([("a.png", 0), ("c.png", 0)], ["/b.png: out of memory"])
    rows, errors = run_detection()
    assert (len(rows), errors) == (3, [])


@pytest.mark.parametrize(
    ("has_metadata", "missing_parts", "expected_names"),
    [
        (True, [1], ["in_1.mcap"]),
        (True, [3], ["in_3.mcap"]),
        (True, range(4), [f"in_{part}.mcap" for part in range(4)]),
        (False, [0], ["in_0.mcap"]),
        (False, [1, 2], ["in_1.mcap to in_2.mcap"]),
    ],
)
def test_split_bag_names_its_missing_parts(
    tmp_path, input_directory, run_detection, has_metadata, missing_parts, expected_names
):
    present_parts = [part for part in range(4) if part not in missing_parts]
    for part in present_parts:
        path = get_storage_path(write_bag(tmp_path / str(part), [part]))
        path.rename(input_directory / f"in_{part}.mcap")
    if has_metadata:
        names = [f"in_{part}.mcap" for part in range(4)]
        metadata = f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}"
        (input_directory / "metadata.yaml").write_text(metadata)
    rows, errors = run_detection()
    assert [row["stamp_ns"] for row in rows] == [START_NS + n * STEP_NS for n in present_parts]
    assert errors == [f": the part {name} is missing" for name in expected_names]


def test_each_page_gets_a_row_and_an_overlay(tmp_path, input_directory, run_detection):
    pages = [Image.fromarray(render_sign(words)[0]) for words in (["Madrid"], ["Soria", "Lugo"])]
    for name in ("a.gif", "b.tif"):
        pages[0].save(input_directory / name, save_all=True, append_images=pages[1:])
    (input_directory / "c.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    rows, errors = run_detection(tmp_path / "overlay")
    assert list_frames(rows) == [("a.gif", 0), ("a.gif", 1), ("b.tif", 0), ("b.tif", 1)]
    assert [len(row["detections"]) for row in rows] == [1, 2, 1, 2]
    assert [error.split(":")[0] for error in errors] == ["/c.heic"]
    expected_names = ["a.gif.jpg", "a.gif.page1.jpg", "b.page1.tif", "b.tif"]
    assert sorted(os.listdir(tmp_path / "overlay")) == expected_names


def test_page_overlay_does_not_overwrite_an_input(tmp_path, input_directory, run_detection):
    page = Image.new("L", (40, 40))
    page.save(input_directory / "a.tif", save_all=True, append_images=[page])
    page.save(input_directory / "a.page1.tif")
    assert "would overwrite" in run_detection(tmp_path / "overlay")[1][0]


def test_sequence_tracks_numbered_images(
    tmp_path, input_directory, run_detection, sign_file, monkeypatch
):
    monkeypatch.setattr(planning, "FRAMES_PER_RANGE", 2)
    names = ["f8.png", "f9.png", "F10.png", "f11.png", "f100.png"]
    for name in [*names, "map.png"]:
        shutil.copy(sign_file, input_directory / name)
    (input_directory / "f11.png").write_bytes(b"")
    rows, errors = run_detection(tmp_path / "overlay", as_sequences=True)
    assert list_frames(rows) == [*((names[n], n) for n in (0, 1, 2, 4)), ("map.png", 0)]
    assert {row["stamp_ns"] for row in rows} == {None}
    tracks = [{detection.get("track") for detection in row["detections"]} for row in rows]
    assert tracks == [{1, 2}] * 4 + [{None}]
    assert len(errors) == 1 and errors[0].startswith("/f11.png: ")
    assert len(probe_video(tmp_path / "overlay/in.mp4")[2]) == 4

    rows, _ = run_detection()
    assert {row["frame"] for row in rows} == {0}
    assert not any("track" in detection for row in rows for detection in row["detections"])
