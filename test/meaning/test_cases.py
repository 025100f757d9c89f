"""Recordings on which a subscriber to the text alone takes a wrong speed limit."""

from support.recordings import read_rows
from support.requirements import get_shared_path

from road_text_detector.cli.main import main


def detect_signs(directory, output_directory, *arguments):
    path = output_directory / "signs.jsonl"
    assert main(["detect", *map(str, [directory / "drive.mp4", "--signs", path, *arguments])]) == 0
    return read_rows(path)


def test_struck_through_limit_is_its_end(tmp_path):
    records = detect_signs(get_shared_path("cases/end-of-limit"), tmp_path)
    assert [record.get("kind") for record in records] == ["speed_limit_end"]
    assert not any("text" in line for line in records[0]["lines"])


def test_stickers_on_an_overtaken_lorry_are_no_signs(tmp_path):
    directory = get_shared_path("cases/lorry-stickers")
    arguments = "--gpx", directory / "track.gpx", "--gpx-offset", 10
    arguments += "--calibration", directory / "camera.yaml"
    assert detect_signs(directory, tmp_path, *arguments) == []
