"""Several cameras in one process."""

import signal

import pytest
from support.requirements import require_module
from support.scenes import compute_f_score, render_sign

from road_text_detector import InputError
from road_text_detector.ros.cameras import list_node_arguments

require_module("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from support.ros_nodes import get_box_corners, make_patched_node_command, make_raw_message
from vision_msgs.msg import Detection2DArray

LOG_MODEL_FILES = (
    "sys.addaudithook(lambda event, arguments: event == 'open' "
    "and str(arguments[0]).endswith('.npz') and print(arguments[0], file=sys.stderr))"
)


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        ("/front/image_raw", "expected NAMESPACE=TOPIC"),
        ("front=/a,", "got ''"),
        ("front-left=/a", "got 'front-left=/a'"),
        ("front=/0", "valid ROS names"),
        ("front=/a,/front=/b", "front is used twice"),
    ],
)
def test_invalid_camera_topics_are_rejected(text, expected_cause):
    with pytest.raises(InputError, match=f"camera_topics: .*{expected_cause}"):
        list_node_arguments(["node", "--camera-topics", text], "detector")


def test_each_camera_has_its_own_parameters_tracks_and_diagnostics_but_not_models(
    harness, tmp_path
):
    namespace, (image, boxes) = harness.namespace, render_sign()
    user_file, launch_file = tmp_path / "user.yaml", tmp_path / "launch.yaml"
    user_file.write_text(
        "/**: {ros__parameters: {roi.top: 0.0}}\n"
        f"{namespace}/rear/road_text_detector:\n"
        "  ros__parameters: {roi.bottom: 0.5, reading.enabled: false}\n"
    )
    launch_file.write_text("/**: {ros__parameters: {reading.enabled: true}}\n")
    command = [
        *make_patched_node_command(LOG_MODEL_FILES),
        "--camera-topics",
        f"front={namespace}/cam0, rear=image_raw",
    ]
    arguments = ["--params-file", user_file, "--params-file", launch_file]
    harness.start_node(command=command, arguments=arguments, wait=False)
    front, rear = (
        harness.subscribe(Detection2DArray, f"{name}/road_text_detector/detections")
        for name in ("front", "rear")
    )
    diagnostics = harness.subscribe(DiagnosticArray, "/diagnostics")
    cameras = [harness.create_camera(topic) for topic in ("cam0", "rear/image_raw")]

    def list_statuses(name):
        statuses = (status for message in diagnostics for status in message.status)
        return [s for s in statuses if s.name == f"{namespace}/{name}/road_text_detector: detector"]

    harness.wait_until(lambda: list_statuses("front") and list_statuses("rear"))
    # In one stream, the rear camera's earlier stamps would end the tracks of the front camera.
    for camera, results, stamp in [(0, front, 100), (1, rear, 1), (0, front, 100.03)]:
        expected_count = len(results) + 1
        cameras[camera].publish(make_raw_message(image, stamp))
        harness.wait_until(lambda r=results, count=expected_count: len(r) == count)
    assert compute_f_score(boxes, get_box_corners(front[1])) == 1
    assert [x.id for x in front[0].detections] == [x.id for x in front[1].detections]
    assert compute_f_score(boxes[:1], get_box_corners(rear[0])) == 1
    assert rear[0].detections[0].results[1].hypothesis.class_id == "Madrid"
    for name, count in [("front", "2"), ("rear", "1")]:
        harness.wait_until(
            lambda n=name, c=count: (
                ("received frames", c)
                in [(item.key, item.value) for item in list_statuses(n)[-1].values]
            )
        )
    harness.process.send_signal(signal.SIGTERM)
    assert harness.process.wait(60) == 0 and "Traceback" not in harness.read_log()
    model_paths = [line for line in harness.read_log().splitlines() if line.endswith(".npz")]
    assert len(model_paths) == len(set(model_paths)) > 0
