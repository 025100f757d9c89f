"""The node's outputs, parameters, lifecycle and process."""

import signal

import cv2
import numpy as np
import psutil
import pytest
from support.encode import ENCODINGS
from support.requirements import ROOT, require_module
from support.scenes import compute_f_score, render_sign, rotate_scene

require_module("rclpy")

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from sensor_msgs.msg import CompressedImage, Image
from support.ros_nodes import get_box_corners, make_raw_message

IMAGE, BOXES = render_sign()


def test_detections_copy_the_header_and_have_rotated_boxes(node):
    camera = node.create_camera()
    image, boxes = rotate_scene(IMAGE, BOXES, 15)
    result = node.request_detections(camera, message := make_raw_message(image))
    assert compute_f_score(boxes, get_box_corners(result)) == 1
    for detection in result.detections:
        text_class = detection.results[0]
        assert detection.header == message.header and detection.id
        assert text_class.hypothesis.class_id == "text" and 0.4 <= text_class.hypothesis.score <= 1
        assert np.degrees(detection.bbox.center.theta) == pytest.approx(15, abs=3)
    assert node.request_detections(camera, make_raw_message(IMAGE * 0, 2)).detections == []


def test_every_raw_encoding_is_decoded(node):
    camera = node.create_camera()
    for index, encoding in enumerate(ENCODINGS):
        layout = {"padding": 8, "big_endian": index % 4 == 1, "bits": 12}
        result = node.request_detections(camera, make_raw_message(IMAGE, index, encoding, **layout))
        assert compute_f_score(BOXES, get_box_corners(result)) == 1, encoding


def test_invalid_frames_are_counted_and_their_errors_throttled(node):
    node.set_parameter("node.queue", 20)
    camera = node.create_camera()
    node.request_detections(camera, make_raw_message(IMAGE))
    initial_count = node.wait_for_diagnostics()["bad frames"]
    node.request_detections(camera, make_raw_message(IMAGE, 2))
    for encoding in ("16UC1", "h265", "rgba16"):
        message = make_raw_message(IMAGE)
        message.encoding = encoding
        for _ in range(5):
            camera.publish(message)
    assert len(node.request_detections(camera, make_raw_message(IMAGE, 3)).detections) == 2
    errors = [line for line in node.read_log().splitlines() if "[ERROR]" in line]
    assert len(errors) == 3 and "depth" in errors[0] and "h265" in errors[1] and "step" in errors[2]
    node.wait_for_diagnostics(lambda status: status["bad frames"] == initial_count + 15)


def test_track_ids_persist_until_time_jumps_back(node):
    node.set_parameter("use_sim_time", True)
    node.wait_for_diagnostics()  # the timers run although nothing publishes /clock
    camera = node.create_camera()
    results = [node.request_detections(camera, make_raw_message(IMAGE, s)) for s in (5, 6, 0, 1)]
    ids = [{detection.id for detection in result.detections} for result in results]
    assert ids[0] == ids[1] and ids[2] == ids[3] and len(ids[0] | ids[2]) == 4


def test_overlay_is_published_raw_and_compressed(node):
    camera, message = node.create_camera(), make_raw_message(IMAGE)
    raw_overlays = node.subscribe(Image, "road_text_detector/overlay")
    jpeg_overlays = node.subscribe(CompressedImage, "road_text_detector/overlay/compressed")
    node.wait_until(
        lambda: node.request_detections(camera, message) and raw_overlays and jpeg_overlays
    )
    assert raw_overlays[0].header == jpeg_overlays[0].header == message.header
    overlay = np.frombuffer(raw_overlays[0].data, np.uint8).reshape(IMAGE.shape)
    assert (overlay == (60, 230, 60)).all(axis=2).sum() > 500
    decoded_jpeg = cv2.imdecode(np.asarray(jpeg_overlays[0].data), cv2.IMREAD_COLOR)
    assert cv2.norm(overlay, decoded_jpeg, cv2.NORM_L1) < 5 * overlay.size


def test_memory_is_constant_over_frames(node):
    camera, message = node.create_camera(), make_raw_message(IMAGE)
    process, resident_sizes = psutil.Process(node.process.pid), []
    for message.header.stamp.sec in range(300):
        node.request_detections(camera, message)
        resident_sizes.append(process.memory_info().rss)
    assert resident_sizes[-1] - resident_sizes[100] < 10 * IMAGE.nbytes


def test_parameters_change_at_run_time_and_invalid_values_are_rejected(node):
    camera = node.create_camera()
    assert node.set_parameter("roi.bottom", 0.5).successful
    assert node.set_parameter("grouping.max_distance", 3).successful
    result = node.request_detections(camera, make_raw_message(IMAGE))
    assert compute_f_score(BOXES[:1], get_box_corners(result)) == 1
    for name, value, expected_reason in [
        ("mser.delta", 0, "range"),
        ("mser.delta", "wide", "from 1 to 100"),
        ("roi.top", 0.7, "roi.bottom"),
        ("model.path", "/no/such.npz", "such.npz"),
    ]:
        previous_value, response = node.get_parameter(name), node.set_parameter(name, value)
        assert not response.successful and expected_reason in response.reason
        assert node.get_parameter(name) == previous_value
    assert len(node.request_detections(camera, make_raw_message(IMAGE, 2)).detections) == 1

    response = node.call_service(DescribeParameters, "describe_parameters", names=["mser.delta"])
    (descriptor,) = response.descriptors
    assert "stable" in descriptor.description and descriptor.integer_range[0].to_value == 100
    assert node.set_parameter("preset", "hsw").successful
    node.wait_until(lambda: node.get_parameter("mser.delta") == 10)
    assert node.get_parameter("grouping.max_distance") == 3.0


def test_text_is_the_second_hypothesis_from_the_first_frame_unless_reading_is_disabled(node):
    camera, message = node.create_camera(), make_raw_message(IMAGE, 0)
    results = node.request_detections(camera, message).detections[0].results
    assert [result.hypothesis.class_id for result in results] == ["text", "Madrid"]
    assert node.set_parameter("reading.enabled", False).successful
    message.header.stamp.sec += 1
    assert len(node.request_detections(camera, message).detections[0].results) == 1


def test_parameter_files_apply_under_a_namespace_and_to_that_node_only(harness, node, tmp_path):
    shipped_text = (ROOT / "config/detector.yaml").read_text()
    wildcard_file, named_file = tmp_path / "wildcard.yaml", tmp_path / "named.yaml"
    wildcard_file.write_text(shipped_text.replace("# mser.delta: 1", "mser.delta: 3"))
    named_file.write_text(
        "road_text_detector:\n  ros__parameters:\n    roi: {bottom: 0.9, top: 0.1}\n"
    )
    arguments = ["--params-file", wildcard_file, "--params-file", named_file, "-p", "roi.top:=0"]
    harness.start_node(arguments=arguments)
    values = [harness.get_parameter(name) for name in ("mser.delta", "roi.bottom", "roi.top")]
    assert repr(values) == "[3, 0.9, 0.0]"
    assert harness.request_detections(harness.create_camera(), make_raw_message(IMAGE)).detections
    assert node.get_parameter("mser.delta") == 1 and node.detections == []


@pytest.mark.parametrize(
    ("setting", "expected_cause"),
    [
        ("mser.detla:=2", "did you mean mser.delta"),
        ("mser.delta:=0", "1 to 100"),
        ("model.path:=/no.npz", "no.npz"),
    ],
)
def test_invalid_start_parameter_gives_one_error_line(harness, setting, expected_cause):
    assert harness.start_node(setting, wait=False).process.wait(60) == 1
    assert expected_cause in harness.read_log() and harness.read_log().count("\n") == 1


def test_valid_lifecycle_transitions_apply_and_invalid_ones_are_rejected(harness):
    def change_state(**transition_fields):
        transition = Transition(**transition_fields)
        response = harness.call_service(ChangeState, "change_state", transition=transition)
        return response.success, harness.call_service(GetState, "get_state").current_state.label

    def assert_rejects_others(state, *valid_ids):
        for transition_id in {*range(9), 10, 30, 255} - set(valid_ids):
            assert change_state(id=transition_id) == (False, state)
        assert change_state(label="no_such_label") == (False, state)

    configure, cleanup, activate, deactivate = 1, 2, 3, 4
    harness.start_node("node.autostart:=false", "model.path:=/no.npz")
    camera = harness.create_camera(wait=False)
    assert_rejects_others("unconfigured", configure, Transition.TRANSITION_UNCONFIGURED_SHUTDOWN)
    assert change_state(id=configure) == (False, "unconfigured")
    assert "Cannot configure: /no.npz" in harness.read_log()
    harness.set_parameter("model.path", "")
    assert change_state(id=configure) == (True, "inactive") and not camera.get_subscription_count()
    assert_rejects_others("inactive", cleanup, activate, Transition.TRANSITION_INACTIVE_SHUTDOWN)
    for stamp_seconds in (1, 2):
        assert change_state(id=activate) == (True, "active")
        assert_rejects_others("active", deactivate, Transition.TRANSITION_ACTIVE_SHUTDOWN)
        result = harness.request_detections(camera, make_raw_message(IMAGE, stamp_seconds))
        assert len(result.detections) == 2
        assert change_state(id=deactivate) == (True, "inactive")
        harness.wait_until(lambda: not camera.get_subscription_count())
    assert change_state(id=cleanup) == (True, "unconfigured")
    assert change_state(label="shutdown") == (True, "finalized")
    assert_rejects_others("finalized")
    assert "Traceback" not in harness.read_log()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("phase", ["starting", "processing"])
def test_signal_exits_with_code_0_and_no_traceback(harness, signal_number, phase):
    harness.start_node(wait=False)
    if phase == "processing":
        camera, message = harness.create_camera(), make_raw_message(np.tile(IMAGE, (2, 2, 1)))
        harness.request_detections(camera, message)
        camera.publish(message)
    else:
        process = psutil.Process(harness.process.pid)
        harness.wait_until(lambda: any("numpy" in m.path for m in process.memory_maps()))
    harness.process.send_signal(signal_number)
    assert harness.process.wait(60) == 0 and "Traceback" not in harness.read_log()
