import json
import os
import resource
import subprocess
import sys

import cv2
import pytest
from support.recordings import read_rows, write_bag, write_video
from support.scenes import (
    CLI_COMMAND,
    call_cli,
    compute_f_score,
    get_error_lines,
    render_sign,
    run_cli,
)


def test_image_gives_a_row_an_overlay_and_stage_images(tmp_path, sign_file):
    run = run_cli("detect", sign_file, "--overlay", tmp_path / "o.png", "--stages", tmp_path / "s")
    row = json.loads(run.stdout)
    detections = row.pop("detections")
    assert row == {
        "source": str(sign_file),
        "frame": 0,
        "stamp_ns": None,
        "width": 480,
        "height": 320,
    }
    assert compute_f_score(render_sign()[1], [d["polygon"] for d in detections]) == 1
    assert (cv2.imread(str(tmp_path / "o.png")) == (60, 230, 60)).all(axis=2).sum() > 500
    names = sorted(path.stem.split("-")[-1] for path in (tmp_path / "s").rglob("0*.png"))
    assert names == ["characters", "grouping", "regions", "result", "verifier"]


def test_each_bad_file_gives_one_error_and_other_inputs_are_processed(tmp_path, sign_file):
    bad_files = {"empty.jpg": b"", "text.png": b"hello", "cut.png": sign_file.read_bytes()[:2000]}
    bad_files |= {"x.mp4": b"hello", "x.mcap": b"hello", "x.bag": b"#ROSBAG V2.0\n", "x.db3": b""}
    for name, data in bad_files.items():
        (tmp_path / name).write_bytes(data)
    run = run_cli("detect", tmp_path / "absent.jpg", tmp_path, "-o", tmp_path / "out.jsonl")
    assert run.returncode == 1 and len(read_rows(tmp_path / "out.jsonl")) == 1
    reported_names = sorted(row.split(": ")[1].split("/")[-1] for row in get_error_lines(run))
    assert reported_names == sorted([*bad_files, "absent.jpg"])


def test_run_without_frames_keeps_existing_results(tmp_path):
    (tmp_path / "out.jsonl").write_text("old")
    assert call_cli("detect", tmp_path / "typo", "-o", tmp_path / "out.jsonl").returncode == 1
    assert (tmp_path / "out.jsonl").read_text() == "old"


def test_no_input_is_overwritten(tmp_path, sign_file):
    bag = write_bag(tmp_path / "bag", range(2))
    os.link(sign_file, tmp_path / "link.png")
    (tmp_path / "c.yaml").write_text("mser.delta: 1")
    original_contents = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for arguments in [
        (sign_file, "-o", sign_file),
        (sign_file, "--overlay", tmp_path / "link.png"),
        (sign_file, "--overlay", tmp_path),
        (tmp_path, "--overlay", tmp_path),
        (sign_file, "--config", tmp_path / "c.yaml", "-o", tmp_path / "c.yaml"),
        (sign_file, "-o", bag),
        (sign_file, "--catalogue", tmp_path / "signs.csv"),
        (bag, "--bag-out", bag),
        (bag, "-o", bag / "metadata.yaml"),
        (bag / "bag.mcap", "--bag-out", tmp_path),
    ]:
        run = call_cli("detect", *arguments)
        assert (run.returncode, len(get_error_lines(run))) == (2, 1), arguments
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == original_contents


def test_overlay_directory_is_excluded_from_the_inputs(tmp_path, sign_file):
    write_video(tmp_path / "drive.avi", 5)
    first, second = (call_cli("detect", tmp_path, "--overlay", tmp_path / "overlays") for _ in "12")
    assert first.stdout == second.stdout and len(first.stdout.splitlines()) == 6
    assert cv2.VideoCapture(str(tmp_path / "overlays/drive.avi")).get(cv2.CAP_PROP_FRAME_COUNT) == 5


@pytest.mark.parametrize(
    "output",
    [("-o", "o.jsonl"), ("--overlay", "o.mp4"), ("--catalogue", "o.html"), ("--bag-out", "o")],
)
def test_full_disk_leaves_no_partial_output(detector, tmp_path, output):
    video = write_video(tmp_path / "drive.avi", 40)
    run = run_cli(
        "detect", video, output[0], tmp_path / output[1],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )  # fmt: skip
    assert (run.returncode, len(get_error_lines(run))) == (1, 1)
    assert [p.name for p in tmp_path.iterdir() if not p.name.endswith(".progress")] == ["drive.avi"]


def test_full_or_closed_standard_output_gives_its_exit_code(sign_file):
    with open("/dev/full", "w") as full_device:
        run = run_cli("detect", sign_file, stdout=full_device)
    assert (
        run.returncode == 1 and run.stderr == "road-text: cannot write: No space left on device\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*CLI_COMMAND, "detect", sign_file], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_set_overrides_the_settings_file(tmp_path, sign_file):
    (tmp_path / "c.yaml").write_text("text:\n  min_height: 200\n")
    counts = [
        len(
            json.loads(
                call_cli("detect", sign_file, "--config", tmp_path / "c.yaml", *options).stdout
            )["detections"]
        )
        for options in ([], ["--set", "text.min_height=5"])
    ]
    assert counts == [0, 2]
    run = run_cli("detect", sign_file, "--set", "mser.delta=0")
    assert (run.returncode, run.stderr.count("\n")) == (2, 1) and "mser.delta" in run.stderr


def test_run_over_images_does_not_import_pyav(tmp_path, sign_file):
    script = (
        "import sys; from road_text_detector.cli.main import main\n"
        "sys.exit(main(sys.argv[1:]) or 'av' in sys.modules)"
    )
    arguments = ["detect", sign_file, "--overlay", tmp_path / "o.png"]
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == 0


def test_demo_writes_its_outputs(tmp_path):
    assert call_cli("demo", tmp_path).returncode == 0
    assert cv2.VideoCapture(str(tmp_path / "overlay.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 180
    assert cv2.imread(str(tmp_path / "picture.jpg")).shape == (720, 1280, 3)
    assert 13 <= (tmp_path / "signs.html").read_text().count("data:image/jpeg") <= 30
    features = json.loads((tmp_path / "signs.geojson").read_text())["features"]
    assert (tmp_path / "signs.html").read_text().count('"type":"Feature"') == len(features) >= 6
