"""The package as colcon installs it."""

import subprocess
import sys
from contextlib import closing
from itertools import islice

import av
import numpy as np
import pytest
from support.recordings import read_rows, write_bag
from support.requirements import get_shared_path, require_module
from support.scenes import compute_f_score, render_sign

from road_text_detector.io.video.reader import VideoReader

require_module("rclpy")

from support.ros_nodes import START_TIMEOUT, get_box_corners, make_raw_message
from vision_msgs.msg import Detection2DArray

INSTALL_DIRECTORY = "install/road_text_detector"
EXECUTABLE_DIRECTORY = f"{INSTALL_DIRECTORY}/lib/road_text_detector"
LAUNCH_COMMAND = ["ros2", "launch", "road_text_detector"]
CLIP_FRAMES = range(180, 270)  # one GOP, with two signs


def copy_clip_part(output_path):
    with (
        av.open(get_shared_path("data/clips/de-autobahn-exit.mp4")) as source,
        av.open(output_path, "w") as output,
    ):
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(video=0), CLIP_FRAMES.start, CLIP_FRAMES.stop):
            packet.stream = stream
            output.mux(packet)
    return output_path


def test_installed_node_and_command_line_give_equal_tracks(harness, build_workspace, tmp_path):
    clip_path, result_path = copy_clip_part(tmp_path / "clip.mp4"), tmp_path / "result.jsonl"
    command = [f"{EXECUTABLE_DIRECTORY}/road-text", "detect", clip_path, "-o", result_path]
    subprocess.run([*build_workspace(), *command], check=True)
    rows = read_rows(result_path)
    assert len(rows) == len(CLIP_FRAMES)
    tracks = [detection["track"] for row in rows for detection in row["detections"]]
    assert len(set(tracks)) >= 3 and max(map(tracks.count, tracks)) >= 10

    harness.start_node(command=[*build_workspace(), f"{EXECUTABLE_DIRECTORY}/detector_node"])
    camera = harness.create_camera()
    harness.request_detections(camera, make_raw_message(np.zeros((8, 8, 3), np.uint8), 1000))
    with closing(VideoReader(clip_path)) as reader:
        frames = (f for part in reader.split_ranges("") for f in reader.read_frames("", part))
        for frame, row in zip(frames, rows, strict=True):
            message = make_raw_message(frame.image)
            stamp = message.header.stamp
            stamp.sec, stamp.nanosec = divmod(frame.stamp_ns, 10**9)
            camera.publish(message)
            result = harness.wait_until(lambda m=message: harness.find_detections(m.header))
            for detection, corners, expected in zip(
                result.detections, get_box_corners(result), row["detections"], strict=True
            ):
                assert detection.id == str(expected["track"])
                assert round(detection.results[0].hypothesis.score, 4) == expected["score"]
                expected_corners = np.sort(expected["polygon"], axis=0)
                assert np.sort(corners, axis=0) == pytest.approx(expected_corners, abs=0.06)


def test_symlink_install_starts_and_both_installs_have_the_data_files(harness, build_workspace):
    prefix = build_workspace("--symlink-install")
    # Configuring the node would compile the kernels again for this path, so load the model instead.
    command = [*prefix, f"{EXECUTABLE_DIRECTORY}/detector_node"]
    harness.start_node("node.autostart:=false", command=command)
    program = "from road_text_detector.nn.model import load_model; load_model('', 'road')"
    subprocess.run([*prefix, sys.executable, "-c", program], check=True)
    for workspace in (prefix[-1], build_workspace()[-1]):
        share_directory = workspace / INSTALL_DIRECTORY / "share/road_text_detector"
        assert (share_directory / "launch/detector.launch.py").exists()
        assert (share_directory / "config/detector.rviz").exists()
    assert len(list((build_workspace()[-1] / INSTALL_DIRECTORY).rglob("fastdds*.xml"))) == 4


def test_colcon_test_runs_pytest(build_workspace):
    command = [sys.executable, "-m", "colcon", "test", "--return-code-on-test-failure"]
    test_path = "test/ros/test_rviz_config.py"
    subprocess.run([*build_workspace(), *command, "--pytest-args", test_path], check=True)
    report_path = build_workspace()[-1] / "build/road_text_detector/pytest.xml"
    assert "test_rviz_config_has_tools_and_a_window_state" in report_path.read_text()


def test_launch_arguments_and_parameter_file_reach_the_node(harness, build_workspace, tmp_path):
    pytest.importorskip("launch_ros")
    parameter_file = tmp_path / "parameters.yaml"
    parameter_file.write_text(
        "road_text_detector:\n  ros__parameters:\n    mser.delta: 3\n    roi.bottom: 0.95\n"
    )
    arguments = [f"namespace:={harness.namespace}", f"params_file:={parameter_file}"]
    arguments += ["image_topic:=front", "mser.delta:=2", "verifier.enabled:=on"]
    harness.start_process([*build_workspace(), *LAUNCH_COMMAND, "detector.launch.py", *arguments])
    image, boxes = render_sign()
    result = harness.request_detections(harness.create_camera("front"), make_raw_message(image))
    assert compute_f_score(boxes, get_box_corners(result)) == 1
    assert (harness.get_parameter("mser.delta"), harness.get_parameter("roi.bottom")) == (2, 0.95)


def test_launch_arguments_reach_each_of_several_cameras(harness, build_workspace):
    pytest.importorskip("launch_ros")
    arguments = [f"namespace:={harness.namespace}", "camera_topics:=front=image,rear=image"]
    arguments += ["roi.bottom:=0.5"]
    harness.start_process([*build_workspace(), *LAUNCH_COMMAND, "detector.launch.py", *arguments])
    image, boxes = render_sign()
    for name in ("front", "rear"):
        topic = f"{name}/road_text_detector/detections"
        harness.detections = harness.subscribe(Detection2DArray, topic)
        camera = harness.create_camera(f"{name}/image")
        result = harness.request_detections(camera, make_raw_message(image))
        assert compute_f_score(boxes[:1], get_box_corners(result)) == 1


def test_demo_launch_needs_no_data(harness, build_workspace):
    pytest.importorskip("launch_ros")
    arguments = [f"namespace:={harness.namespace}", "preset:=road"]
    harness.start_process([*build_workspace(), *LAUNCH_COMMAND, "demo.launch.py", *arguments])
    harness.wait_until(
        lambda: any(len(result.detections) >= 2 for result in harness.detections), START_TIMEOUT
    )


@pytest.mark.parametrize("file_name", ["detector.launch.py", "demo.launch.py"])
def test_show_args_lists_the_settings(build_workspace, file_name):
    pytest.importorskip("launch_ros")
    command = [*build_workspace(), *LAUNCH_COMMAND, file_name, "--show-args"]
    assert "'location.gps_topic'" in subprocess.check_output(command, text=True)


def test_launch_plays_a_bag(harness, build_workspace, tmp_path):
    pytest.importorskip("ros2bag")
    bag_path = write_bag(tmp_path / "bag", range(30), "sqlite3")
    arguments = [f"namespace:={harness.namespace}", "image_topic:=/cam", f"bag:={bag_path}"]
    harness.start_process([*build_workspace(), *LAUNCH_COMMAND, "detector.launch.py", *arguments])
    harness.wait_until(lambda: len(harness.detections) >= 25, START_TIMEOUT)
