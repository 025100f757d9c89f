"""`road-text label`, run in this process."""

import json
import signal
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image
from support.encode import encode_video_packets, read_image_number, render_numbered_image
from support.recordings import COMPRESSED_VIDEO, write_bag
from support.scenes import compute_f_score, render_sign, rotate_scene
from support.videos import encode_video

from road_text_detector import Pipeline
from road_text_detector.batch.sampling import FrameSampler
from road_text_detector.cli.main import main
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.synthetic.drive import Drive


def run_main(*arguments):
    handler = signal.getsignal(signal.SIGTERM)
    try:
        return main(list(map(str, arguments)))
    finally:
        signal.signal(signal.SIGTERM, handler)


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def sample_frames(inputs, frame_count):
    """Return the number that each sampled frame shows, by its stem."""
    with closing(FrameSampler()) as sampler:
        samples = sampler.select_samples(inputs, None, frame_count)
        numbers = {s: read_image_number(x) for y in samples for s, x in sampler.read_images(y)}
    assert not sampler.errors
    return numbers


def write_numbered_video(path, frame_count):
    encode_video(path, range(frame_count), render=render_numbered_image)
    return path


def write_numbered_bag(path, indices, storage):
    def encode_frame(index):
        return cv2.imencode(".png", render_numbered_image(index))[1].tobytes()

    return write_bag(path, indices, storage, get_frame_data=encode_frame, image_format="png")


def test_output_is_read_back_as_the_detections(tmp_path, capsys):
    image, boxes = rotate_scene(*render_sign(), 15)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(image[..., ::-1])).save(tmp_path / "표지판 1.png", exif=exif)
    cv2.imwrite(str(tmp_path / "blank.png"), np.zeros((60, 80), np.uint16))
    assert run_main("label", tmp_path, "-o", tmp_path / "out") == 0

    (frame,) = read_labelled_directory(tmp_path / "out")
    assert {path.name for path in frame.path.parent.iterdir()} == {"blank.jpg", "표지판_1.jpg"}
    with Image.open(frame.path) as written:
        assert written.size == image.shape[1::-1] and not written.getexif()
    polygons = [label.polygon for label in frame.labels]
    assert compute_f_score(boxes, polygons) == 1
    expected = Pipeline().process_image(cv2.imread(str(frame.path))).lines
    np.testing.assert_allclose(polygons, [line.polygon for line in expected], atol=0.02)
    assert len(json.loads((tmp_path / "out/label_studio.json").read_bytes())) == 2
    capsys.readouterr()
    assert run_main("evaluate", tmp_path / "out") == 0
    assert "no corrected labels" in capsys.readouterr().err


@pytest.mark.parametrize("reads_plates", [False, True])
def test_plate_text_is_written_only_on_request(tmp_path, reads_plates):
    image, (*sign_lines, plate) = Drive(1920, 1080).render_frame(45)
    cv2.imwrite(str(tmp_path / "a.png"), image)
    options = "--read", "--set", f"reading.plates={reads_plates}"
    assert run_main("label", tmp_path / "a.png", "-o", tmp_path / "out", *options) == 0
    for name in ("cvat.json", "label_studio.json"):
        content = (tmp_path / "out" / name).read_text("utf-8").replace(" ", "")
        assert any(f'"{line.text}"' in content for line in sign_lines)
        assert (plate.text.replace(" ", "") in content) == reads_plates


def test_second_run_changes_nothing(tmp_path, sign_file, capsys):
    assert run_main("label", sign_file, "-o", tmp_path / "out") == 0
    (tmp_path / "out/cvat.json").write_text("corrected")
    expected = read_tree(tmp_path)
    for output in (tmp_path / "out", tmp_path, sign_file):
        assert run_main("label", sign_file, "-o", output) == 2
        assert "expected a new or empty directory" in capsys.readouterr().err
    assert read_tree(tmp_path) == expected


def test_interrupted_run_leaves_no_file_and_can_be_repeated(tmp_path, sign_file, monkeypatch):
    def interrupt_run(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "process_image", interrupt_run)
        assert run_main("label", sign_file, "-o", tmp_path / "out") == 130
    assert set(read_tree(tmp_path)) == {sign_file, tmp_path / "out"}
    assert run_main("label", sign_file, "-o", tmp_path / "out") == 0


def test_each_bad_input_gives_one_error_and_others_are_written(tmp_path, sign_file, capsys):
    for name in ("bad.jpg", "bad.mp4"):
        (tmp_path / name).write_text("hello")
    assert run_main("label", tmp_path / "absent", tmp_path, "-o", tmp_path / "out") == 1
    names = [row.split(": ")[1].split("/")[-1] for row in capsys.readouterr().err.splitlines()]
    assert names == ["absent", "bad.mp4", "bad.jpg"]
    assert [path.name for path in (tmp_path / "out/images").iterdir()] == ["sign.jpg"]
    assert run_main("label", tmp_path / "bad.jpg", "-o", tmp_path / "none") == 2
    assert not read_tree(tmp_path / "none")


@pytest.mark.parametrize("kind", ["video", "ros1 bag", "split bag", "video topic"])
def test_recording_is_sampled_evenly(tmp_path, kind):
    path = tmp_path / "drive"
    if kind == "video":
        path = write_numbered_video(tmp_path / "drive.mp4", 240)
    elif kind == "ros1 bag":
        path = write_numbered_bag(tmp_path / "drive.bag", range(240), "ros1")
    elif kind == "split bag":
        path.mkdir()
        write_numbered_bag(path / "drive_0.mcap", range(50), "indexed")
        write_numbered_bag(path / "drive_1.mcap", range(50, 240), "indexed")
    else:
        packets = encode_video_packets(list(map(render_numbered_image, range(240))))
        options = {"message_type": COMPRESSED_VIDEO, "image_format": "h264"}
        write_bag(path, range(240), get_frame_data=lambda index: packets[index][1], **options)
    assert sample_frames([path], 12) == {f"drive_{i:06d}": i for i in range(10, 240, 20)}


def test_short_recordings_and_all_images_are_included(tmp_path):
    write_numbered_video(tmp_path / "long.mp4", 80)
    write_numbered_video(tmp_path / "short.mp4", 2)
    cv2.imwrite(str(tmp_path / "still.png"), render_numbered_image(7))
    assert list(sample_frames([tmp_path], 6).values()) == [10, 30, 50, 70, 0, 1, 7]


def test_equal_names_become_unique(tmp_path):
    names = ["a/x y.png", "a/X_Y.bmp", "a/x.y.png", "b/x y.png"]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / name), render_numbered_image(number))
    inputs = [tmp_path / name for name in [*names, f"b/../{names[0]}"]]
    assert sample_frames(inputs, 1) == {"a_x_y": 0, "a_X_Y.2": 1, "a_x_y.3": 2, "b_x_y": 3}
