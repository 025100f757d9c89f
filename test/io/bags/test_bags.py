"""Bags through the batch runner. The storage formats are covered by test_bag_reader.py."""

import pytest
from support.recordings import START_NS, STEP_NS, TOPIC, get_storage_path, read_rows, write_bag
from support.requirements import get_shared_path

from road_text_detector import Config
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch

FRAME_COUNT = 8


@pytest.fixture
def run_detection(tmp_path):
    def run_detection(path, topic=None):
        """Return the result rows without their `source`, and the errors."""
        output_path = tmp_path / "out.jsonl"
        output_path.unlink(missing_ok=True)
        summary = run_batch([path], Config(), Outputs(output_path), topic)
        rows = read_rows(output_path) if output_path.exists() else []
        rows = [{key: value for key, value in row.items() if key != "source"} for row in rows]
        return rows, list(summary.errors)

    return run_detection


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_split_bag_without_metadata_equals_a_single_file(tmp_path, run_detection, storage):
    expected, errors = run_detection(write_bag(tmp_path / "single", range(FRAME_COUNT)))
    assert [(row["frame"], row["stamp_ns"], row["topic"]) for row in expected] == [
        (index, START_NS + index * STEP_NS, TOPIC) for index in range(FRAME_COUNT)
    ]
    assert expected[-1]["detections"][0]["track"] and not errors

    directory = tmp_path / "drive #1? [東]"
    directory.mkdir()
    for number, frames in ((9, range(3)), (10, range(3, FRAME_COUNT))):
        path = get_storage_path(write_bag(tmp_path / str(number), frames, storage))
        path.rename(directory / f"drive_{number}{path.suffix}")
    assert run_detection(directory)[0] == expected
    assert run_detection(next(directory.glob("drive_9.*"))) == (expected[:3], [])


def test_truncated_bag_gives_its_frames_and_an_error(tmp_path, run_detection):
    path = get_storage_path(write_bag(tmp_path / "a", range(4)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 5 // 8])
    rows, (error,) = run_detection(path)
    assert len(rows) == 2 and str(path) in error and "cut off" in error


def test_bag_without_frames_is_an_error(tmp_path, run_detection):
    rows, (error,) = run_detection(write_bag(tmp_path / "a.mcap", [], "indexed"))
    assert not rows and "no image topic" in error


def test_topic_must_be_selected_among_several(tmp_path, run_detection):
    bag = write_bag(tmp_path / "a", range(2), topics=["/left/compressed", "/right/compressed"])
    rows, (error,) = run_detection(bag)
    assert not rows and "--topic: /left/compressed, /right/compressed" in error
    assert [row["topic"] for row in run_detection(bag, "right")[0]] == ["/right/compressed"] * 2
    assert "no image topic /rear" in run_detection(bag, "/rear")[1][0]


@pytest.mark.parametrize(("case", "frame_count"), [("h264-bag", 10), ("nv24", 1)])
def test_shared_case_has_two_lines_in_each_frame(run_detection, case, frame_count):
    rows, errors = run_detection(get_shared_path("cases") / case)
    assert ([len(row["detections"]) for row in rows], errors) == ([2] * frame_count, [])
    stamps = [row["stamp_ns"] for row in rows]
    assert stamps == sorted(set(stamps))


@pytest.mark.parametrize("name", ["raw.bag", "compressed.bag"])
def test_real_ros1_bag(run_detection, name):
    path = get_shared_path("data/bags/ros1") / name
    (row,), errors = run_detection(path, "/spot/camera/hand_color/image")
    assert (row["width"], row["height"], errors) == (640, 480, [])
    rows, (error,) = run_detection(path, "/spot/depth/frontleft/image")
    assert not rows and "depth image" in error


def test_real_ros2_bag_in_a_directory_with_the_ros1_suffix(run_detection):
    rows, errors = run_detection(get_shared_path("data/bags/ros2/images.bag"))
    assert ([(row["width"], row["topic"]) for row in rows], errors) == ([(2, "/image")] * 3, [])
