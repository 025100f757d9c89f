"""Positions from bags and videos, in each output of `road-text detect`."""

import csv
import json
import math
import re
import shutil
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from datetime import datetime, timezone

import av
import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.location_bags import (
    GPS_TOPIC,
    IMAGE_TOPIC,
    INFO_TOPIC,
    KITTI_DEGREES,
    KITTI_POINT,
    convert_to_odometry,
    list_route_entries,
    read_entries,
    write_entries,
)
from support.recordings import read_rows
from support.requirements import get_shared_path, require_dependency
from support.routes import (
    FRAME_RATE,
    GEOD,
    START_NS,
    Route,
    Sensors,
    convert_to_degrees,
    measure_geo_error,
)
from support.scenes import get_error_lines, run_cli

from road_text_detector import Config, InputError
from road_text_detector.batch.location_inputs import LocationInputs
from road_text_detector.batch.outputs.group import OutputGroup
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.synthetic.drive import TEXELS_PER_METRE, Drive, SignLayout, render_texture

SENSORS = Sensors(has_gps=True, gps_std=0)
DRIVE, FIRST_FRAME, SECONDS = Drive(640, 360), 95, 3
"""At one metre a frame, these frames approach and pass the demo's overhead sign `Exit 17`."""


@pytest.fixture(scope="module")
def route():
    """The demo's drive as a `Route`, whose only sign is the one that is passed."""
    route = Route(0, SECONDS, 15.0, has_bends=False, camera=DRIVE.camera)
    route.mount_position, route.mount_rotation = (
        (0, 0, 1.4),
        Rotation.from_quat([0.5, -0.5, 0.5, -0.5]),
    )
    route.add_sign(135 - FIRST_FRAME + 0.15, left=0.5, elevation=6.02)
    return route


@pytest.fixture(scope="module")
def frames():
    return [DRIVE.render_frame(FIRST_FRAME + index)[0] for index in range(SECONDS * FRAME_RATE)]


@pytest.fixture(scope="module")
def entries(route, frames):
    return list_route_entries(route, SENSORS, [cv2.imencode(".jpg", x)[1] for x in frames])


def detect_signs(path, settings=None, **options):
    """Return the located records, the GeoJSON features and the summary."""
    directory = path.parent
    outputs = Outputs(directory / "f", signs=directory / "s", geojson=directory / "g")
    summary = run_batch([path], Config().updated(settings or {}), outputs, **options)
    records = [record for record in read_rows(outputs.signs) if "position" in record]
    return records, json.loads(outputs.geojson.read_text())["features"], summary


def measure_local_error(record, point):
    return math.dist([record["position"][axis] for axis in "xyz"], point)


def count_matches(records, route, max_error):
    """How many records are near the route's sign, by latitude and longitude."""
    centre = route.signs[0].centre
    return sum(
        measure_geo_error(r["latitude"], r["longitude"], centre) < max_error for r in records
    )


def make_outputs(directory):
    names = {
        "results": "f",
        "bag": "bag",
        "catalogue": "c.html",
        "signs": "s",
        "geojson": "g.geojson",
    }
    return Outputs(**{field: directory / name for field, name in names.items()})


@pytest.fixture(scope="module")
def looping_bag(entries, tmp_path_factory):
    """Three passes, as recorded from a looping playback. They make two tasks."""
    passes = [
        entry._replace(log_time_ns=entry.log_time_ns + index * (SECONDS + 1) * 10**9)
        for index in range(3)
        for entry in entries
    ]
    return write_entries(tmp_path_factory.mktemp("input") / "bag", passes)


@pytest.fixture(scope="module")
def outputs(looping_bag, tmp_path_factory):
    outputs = make_outputs(tmp_path_factory.mktemp("outputs"))
    summary = run_batch([looping_bag], Config(), outputs)
    assert not summary.errors + summary.notices
    return outputs


def list_passes(outputs, route):
    records = [record for record in read_rows(outputs.signs) if "position" in record]
    return [r for r in records if measure_local_error(r, route.signs[0].centre) < 0.6]


def test_each_pass_is_a_record_and_all_are_one_point(outputs, route):
    passes = list_passes(outputs, route)
    assert len(passes) == 3 == count_matches(passes, route, 0.6)
    assert {(r["position"]["frame_id"], r["map_point"]) for r in passes} == {
        ("odom", passes[0]["id"])
    }
    features = json.loads(outputs.geojson.read_text())["features"]
    (feature,) = (feature for feature in features if feature["id"] == passes[0]["id"])
    longitude, latitude = feature["geometry"]["coordinates"]
    assert measure_geo_error(latitude, longitude, route.signs[0].centre) < 0.6
    assert {feature["properties"]["pass_count"] for feature in features} == {3}
    with outputs.catalogue.with_suffix(".csv").open(newline="") as file:
        (row,) = (row for row in csv.DictReader(file) if row["id"] == str(passes[0]["id"]))
    expected = passes[0] | passes[0]["position"]
    for key in ("x", "y", "z", "std", "latitude", "longitude", "geo_std", "map_point"):
        assert float(row[key]) == expected[key]


def test_gdal_reads_the_geojson(outputs):
    require_dependency(shutil.which("ogrinfo"), "GDAL's ogrinfo")
    output = subprocess.check_output(["ogrinfo", "-al", outputs.geojson], text=True)
    features = json.loads(outputs.geojson.read_text())["features"]
    assert "Geometry: Point" in output and f"Feature Count: {len(features)}" in output
    assert "POINT ({} {})".format(*features[0]["geometry"]["coordinates"]) in output


def test_output_bag_holds_poses_and_ends_with_one_marker_for_each_point(outputs, route):
    record, markers, detections = list_passes(outputs, route)[0], {}, {}
    for topic, _, message in read_entries(outputs.bag):
        if topic.endswith("/markers"):
            markers |= {(marker.ns, marker.id): marker for marker in message.markers}
        elif topic.endswith("/sign_events"):
            detections |= {int(detection.id): detection for detection in message.detections}
    header, pose = detections[record["id"]].header, detections[record["id"]].results[0].pose
    point, position = pose.pose.position, record["position"]
    assert header.frame_id == "odom"
    assert (point.x, point.y, point.z, pose.covariance[0] ** 0.5) == pytest.approx(
        [position[key] for key in ("x", "y", "z", "std")], abs=0.01
    )
    point_ids = {r["map_point"] for r in read_rows(outputs.signs) if "map_point" in r}
    shown_keys = {key for key, marker in markers.items() if marker.action == 0}
    assert shown_keys == {(name, i) for name in ("signs", "text", "uncertainty") for i in point_ids}
    assert markers["signs", record["id"]].pose.position.x == pytest.approx(point.x, abs=0.1)
    panel = markers["signs", record["id"]]
    texture, _ = render_texture(SignLayout(0, 0, 0, ("Exit 17", "Harbour Road"), (0, 0, 0)))
    size = np.divide(texture.shape[:2], TEXELS_PER_METRE)
    assert (panel.scale.z, panel.scale.y) == pytest.approx(size, rel=0.1)
    yaw = 2 * math.atan2(panel.pose.orientation.z, panel.pose.orientation.w)
    assert math.cos(yaw - route.signs[0].yaw) < -0.99  # it faces the oncoming traffic


def test_workers_and_a_resumed_run_give_the_same_positions(looping_bag, outputs, tmp_path):
    inputs, repeated = [looping_bag, tmp_path / "absent"], make_outputs(tmp_path)
    for jobs, resumed_count in ((2, 0), (1, 135)):  # the absent input keeps the checkpoint
        assert run_batch(inputs, Config(), repeated, jobs=jobs).resumed_frame_count == resumed_count
        run_files = (OutputGroup(selection).run_files for selection in (repeated, outputs))
        for path, expected in zip(*run_files, strict=True):
            assert path.read_bytes() == expected.read_bytes()


def write_ros1_bag(path, entries):
    source = write_entries(path.with_name("source"), entries)
    command = [sys.executable, "-m", "rosbags.convert", "--src", source, "--dst", f"{path}.bag"]
    subprocess.run(command, check=True)
    return path.with_suffix(".bag")


def write_split_bag(path, entries):
    """`/tf_static` is only in the first part."""
    path.mkdir()
    for index, part in enumerate((entries[:150], entries[150:])):
        source = write_entries(path.with_name(f"part{index}"), part)
        next(source.glob("*.mcap")).rename(path / f"bag_{index}.mcap")
    return path


def write_topic_by_topic(path, entries):
    return write_entries(path, sorted(entries, key=lambda entry: entry.topic), "sqlite3")


def write_odometry_bag(path, entries):
    return write_entries(path, [convert_to_odometry(x) if x.topic == "/tf" else x for x in entries])


@pytest.mark.parametrize(
    "write_bag", [write_ros1_bag, write_split_bag, write_topic_by_topic, write_odometry_bag]
)
def test_bag_layout_does_not_change_the_position(write_bag, entries, outputs, route, tmp_path):
    records, _, summary = detect_signs(write_bag(tmp_path / "bag", entries))
    assert not summary.errors + summary.notices
    assert list_passes(outputs, route)[0]["position"] in [record["position"] for record in records]


def test_each_pass_uses_its_own_poses_where_the_log_time_rewinds_too(entries, route, tmp_path):
    shifted = deepcopy(entries)
    for entry in shifted:
        if entry.topic == "/tf":
            entry.message.transforms[0].transform.translation.y += 50
    records, _, _ = detect_signs(write_entries(tmp_path / "bag", entries + shifted + entries))
    centres = [route.signs[0].centre + (0, shift, 0) for shift in (0, 50)]
    assert [
        (record["first_frame"] // (SECONDS * FRAME_RATE), index)
        for record in records
        for index, centre in enumerate(centres)
        if measure_local_error(record, centre) < 0.6
    ] == [(0, 0), (1, 1), (2, 0)]


def test_invalid_fixes_and_a_damaged_transform_are_skipped(entries, route, tmp_path):
    edited = []
    for entry in entries:
        if entry.topic == GPS_TOPIC:
            no_fix, undefined = deepcopy(entry.message), replace(entry.message, latitude=math.nan)
            no_fix.status.status, no_fix.latitude = -1, 47.0
            edited += [entry._replace(message=message) for message in (no_fix, undefined)]
        edited.append(entry)
    edited.append(entries[-1]._replace(topic="/tf", message=b"\0\1\0\0\xff"))
    records, _, summary = detect_signs(write_entries(tmp_path / "bag", edited))
    assert count_matches(records, route, 0.6) == 1
    assert summary.errors == [f"{tmp_path / 'bag'}: /tf has messages that cannot be read"]


def test_one_of_two_gps_topics_has_to_be_selected(entries, route, tmp_path):
    copies = [x._replace(topic="/Rover/fix") for x in entries if x.topic == GPS_TOPIC]
    bag = write_entries(tmp_path / "bag", entries + copies)
    records, features, summary = detect_signs(bag)
    assert records and not features and not summary.errors
    assert summary.notices == [
        f"{bag}: GPS is not used: set location.gps_topic to one of: /Rover/fix, /gps/fix"
    ]
    records, _, summary = detect_signs(bag, {"location.gps_topic": "/Rover/fix"})
    assert count_matches(records, route, 0.6) == 1 and not summary.notices


def delay_stamp(message, seconds=100):
    for item in getattr(message, "transforms", [message]):
        item.header.stamp.sec += seconds


def edit_entries(entries, topics, edit_message):
    entries = deepcopy(entries)
    for entry in entries:
        if entry.topic in topics:
            edit_message(entry.message)
    return entries


@pytest.mark.parametrize("seconds", [18, -37, 1])
def test_clock_of_the_fixes_is_corrected_or_adds_to_the_std(entries, route, tmp_path, seconds):
    edited = edit_entries(entries, [GPS_TOPIC], lambda message: delay_stamp(message, seconds))
    records, _, summary = detect_signs(write_entries(tmp_path / "bag", edited))
    assert "the stamps of GPS" in summary.notices[0]
    if abs(seconds) > 1:
        assert count_matches(records, route, 0.6) == 1
    else:  # this offset could also be latency
        assert count_matches(records, route, 16) and min(r["geo_std"] for r in records) > 7.5


@pytest.mark.parametrize("camera", ["calibration", "fov", "empty frame_id"])
def test_mount_is_found_by_the_frame_of_the_images(
    entries, route, dashcam_directory, tmp_path, camera
):
    edited = edit_entries(entries, [INFO_TOPIC], lambda m: setattr(m.header, "frame_id", ""))
    inputs = LocationInputs(
        calibration_path=dashcam_directory / "camera.yaml" if camera == "calibration" else None,
        field_of_view_degrees=55.5 if camera == "fov" else None,
    )
    records, _, _ = detect_signs(write_entries(tmp_path / "bag", edited), location_inputs=inputs)
    # Without the mount, the sign would be 1.4 m too low.
    assert min(measure_local_error(record, route.signs[0].centre) for record in records) < 0.7


def test_setting_declares_images_as_rectified(entries, outputs, route, tmp_path):
    edited = edit_entries(entries, [INFO_TOPIC], lambda m: setattr(m, "d", np.r_[-0.5, [0] * 4]))
    bag, expected = write_entries(tmp_path / "bag", edited), list_passes(outputs, route)[0]
    for geometry in ("auto", "rectified"):
        records, _, _ = detect_signs(bag, {"location.image_geometry": geometry})
        is_equal = expected["position"] in [record["position"] for record in records]
        assert is_equal == (geometry == "rectified")


def test_frame_with_two_parents_is_named(entries, tmp_path):
    edited = [deepcopy(entry) for entry in entries if entry.topic != GPS_TOPIC]
    for entry in [entry for entry in edited if entry.topic == "/tf"][::2]:
        entry.message.transforms[0].header.frame_id = "map"
    bag = write_entries(tmp_path / "bag", edited)
    _, _, summary = detect_signs(bag)
    assert summary.notices == [
        f"{bag}: no positions: the TF frame base_link has two parents, map and odom"
    ]
    assert f"(a TF frame has two parents: {summary.sign_count})" in summary.format_counts()


@pytest.mark.parametrize(
    ("topics", "edit_message", "expected"),
    [
        ([INFO_TOPIC], None, "no positions: the image topic has no camera info"),
        (["/tf", GPS_TOPIC], None, "no positions: there is no TF from odom or map"),
        ([GPS_TOPIC], None, "no latitudes and longitudes"),
        ([INFO_TOPIC], lambda m: m.k.fill(0), "no positions: the camera info is invalid"),
        ([INFO_TOPIC], lambda m: setattr(m, "height", 480), "no positions: the calibration is"),
        (["/tf"], delay_stamp, "no positions: the stamps of TF do not cover"),
        ([IMAGE_TOPIC], delay_stamp, "the stamps of GPS are 100 s behind those of the images"),
    ],
)
def test_missing_input_is_named_once(entries, tmp_path, topics, edit_message, expected):
    skipped_topics = [GPS_TOPIC] * (topics == ["/tf"]) if edit_message else topics
    edited = [entry for entry in entries[:40] if entry.topic not in skipped_topics]
    edited = edit_entries(edited, topics, edit_message)
    bags = [write_entries(tmp_path / name, edited) for name in "ab"]
    summary = run_batch(bags, Config(), Outputs(tmp_path / "f", geojson=tmp_path / "g"))
    (notice,) = summary.notices
    assert notice.startswith(f"{bags[0]} and 1 more: {expected}") and not summary.errors
    assert summary.frame_count == 2 * sum(entry.topic == IMAGE_TOPIC for entry in edited)


@pytest.fixture(scope="module")
def dashcam_directory(route, frames, tmp_path_factory):
    """A video, and a track that starts 10 s before it."""
    directory = tmp_path_factory.mktemp("dashcam")
    codec = cv2.VideoWriter_fourcc(*"MJPG")
    writer = cv2.VideoWriter(str(directory / "drive.avi"), codec, FRAME_RATE, (640, 360))
    for frame in frames:
        writer.write(frame)
    writer.release()
    rows, velocity = [], route.positions[100] - route.positions[0]
    for second in range(-10, 10):
        latitude, longitude = convert_to_degrees(route.positions[0] + second * velocity)
        time = datetime.fromtimestamp(START_NS // 10**9 + second, timezone.utc).isoformat()
        rows.append(f'<trkpt lat="{latitude}" lon="{longitude}"><time>{time}</time></trkpt>')
    (directory / "track.gpx").write_text(f"<gpx><trk><trkseg>{''.join(rows)}</trkseg></trk></gpx>")
    (directory / "camera.yaml").write_text(
        f"image_width: 640\nimage_height: 360\ncamera_matrix: {list(DRIVE.camera.matrix)}\n"
        "distortion_coefficients: [0, 0, 0, 0, 0]"
    )
    return directory


@pytest.mark.parametrize("camera", [("--calibration", "camera.yaml"), ("--fov", 55.5)])
def test_video_is_located_by_a_gpx_track(dashcam_directory, route, tmp_path, camera):
    options = "--gpx", "track.gpx", "--gpx-offset", 10, "--signs", tmp_path / "s", *camera
    run = run_cli("detect", "drive.avi", *options, cwd=dashcam_directory)
    assert (run.returncode, get_error_lines(run)) == (0, [])
    records = [record for record in read_rows(tmp_path / "s") if "latitude" in record]
    assert count_matches(records, route, 1.5) == 1
    summary_pattern = rf"Summary: frames 45, signs {len(records)}, read \d+, without a position 0"
    assert re.fullmatch(summary_pattern, run.stderr.splitlines()[-1])


def write_track(path, dashcam_directory, edit_points):
    """Write the dashcam's track, after `edit_points` has changed its list of `trkpt` elements."""
    points = re.findall("<trkpt.*?</trkpt>", (dashcam_directory / "track.gpx").read_text())
    path.write_text(f"<gpx><trk><trkseg>{''.join(edit_points(points))}</trkseg></trk></gpx>")
    return path


def add_element(points, element):
    return [point.replace("</trkpt>", f"{element}</trkpt>") for point in points]


@pytest.mark.parametrize(
    "edit_points",
    [
        lambda points: add_element(points[:8], "<fix>none</fix>") + points[8:],
        lambda points: add_element(points, "<hdop>12</hdop>"),
        lambda points: points[::8],
    ],
    ids=["no fix at the start", "high hdop", "sparse"],
)
def test_poor_track_locates_the_sign(dashcam_directory, route, tmp_path, edit_points):
    track = write_track(tmp_path / "a.gpx", dashcam_directory, edit_points)
    inputs = LocationInputs(track, 10, dashcam_directory / "camera.yaml")
    records, _, _ = detect_signs(dashcam_directory / "drive.avi", location_inputs=inputs)
    assert count_matches(records, route, 2) == 1


def test_cut_off_track_and_useless_hdop_are_named(dashcam_directory, tmp_path):
    track = write_track(
        tmp_path / "a.gpx", dashcam_directory, lambda points: add_element(points, "<hdop>99</hdop>")
    )
    track.write_text(track.read_text()[:-40])
    inputs = LocationInputs(track, 10, None, 55.5)
    records, _, summary = detect_signs(dashcam_directory / "drive.avi", location_inputs=inputs)
    assert not records and summary.errors == [f"{track}: cut off; its complete points are used"]
    assert "hdop" in summary.notices[0] and "hdop" in summary.format_counts()


@pytest.mark.parametrize("has_creation_time", [False, True])
def test_track_that_starts_late_without_an_offset(
    dashcam_directory, route, tmp_path, has_creation_time
):
    track = write_track(tmp_path / "a.gpx", dashcam_directory, lambda points: points[11:16])
    with (
        av.open(str(dashcam_directory / "drive.avi")) as source,
        av.open(str(tmp_path / "a.mov"), "w") as target,
    ):
        if has_creation_time:
            target.metadata["creation_time"] = "2023-11-14T22:13:20Z"
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            target.mux(packet)
    inputs = LocationInputs(track, None, dashcam_directory / "camera.yaml")
    records, _, summary = detect_signs(tmp_path / "a.mov", location_inputs=inputs)
    assert "without --gpx-offset" in summary.notices[0]
    max_error = 2 if has_creation_time else 2 * min(record["geo_std"] for record in records)
    assert count_matches(records, route, max_error)


def test_offset_beyond_the_track_is_reported(dashcam_directory):
    inputs = LocationInputs(dashcam_directory / "track.gpx", -3600, None, 55.5)
    records, _, summary = detect_signs(dashcam_directory / "drive.avi", location_inputs=inputs)
    assert not records and summary.notices[0].endswith("check --gpx-offset")


def test_gpx_track_replaces_the_fixes_of_a_bag(dashcam_directory, entries, route, tmp_path):
    bag = write_entries(tmp_path / "bag", [x for x in entries if x.topic != GPS_TOPIC])
    records, _, _ = detect_signs(
        bag, location_inputs=LocationInputs(dashcam_directory / "track.gpx")
    )
    assert count_matches(records, route, 0.6) == 1


@pytest.mark.parametrize(
    ("offset", "degrees", "message"), [(None, 60, "set --gpx-offset"), (10, None, "or --fov")]
)
def test_video_needs_an_offset_and_a_camera(dashcam_directory, offset, degrees, message):
    inputs = LocationInputs(dashcam_directory / "track.gpx", offset, None, degrees)
    with pytest.raises(InputError, match=message):
        detect_signs(dashcam_directory / "drive.avi", location_inputs=inputs)


@pytest.mark.parametrize(("variant", "max_error"), [("tf", 1), ("no_tf", 1.5), ("turned", 1)])
def test_reference_sign_of_a_real_drive(tmp_path, variant, max_error):
    entries = read_entries(get_shared_path("data/posed/kitti-0001"))
    turn, shift, point = Rotation.from_euler("z", 2.2), (300, -120, 5), KITTI_POINT
    if variant == "no_tf":
        entries = [entry for entry in entries if entry.topic != "/tf"]
    elif variant == "turned":
        point = turn.apply(point) + shift
        for (item,) in (entry.message.transforms for entry in entries if entry.topic == "/tf"):
            p, q = item.transform.translation, item.transform.rotation
            p.x, p.y, p.z = turn.apply((p.x, p.y, p.z)) + shift
            q.x, q.y, q.z, q.w = (turn * Rotation.from_quat((q.x, q.y, q.z, q.w))).as_quat()
    bag = write_entries(tmp_path / "bag", entries)
    records, _, _ = detect_signs(bag, {"signs.include_other": True})
    errors = [GEOD.inv(r["longitude"], r["latitude"], *KITTI_DEGREES[::-1])[2] for r in records]
    assert min(errors) < max_error
    if variant != "no_tf":
        assert measure_local_error(records[np.argmin(errors)], point) < max_error
