from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.routes import CAMERA, project_points

from road_text_detector import InputError
from road_text_detector.io.bags.writer import get_message_types, make_header
from road_text_detector.io.messages.sensors import make_camera_info
from road_text_detector.io.sensors.calibration import (
    make_camera_model,
    parse_camera_info,
    read_calibration,
)

ROS_TEXT = """\
image_width: 1280
image_height: 720
camera_name: front
camera_matrix:
  rows: 3
  cols: 3
  data: [1050.,    0.,  648.,
            0., 1052.,  352.,
            0.,    0.,    1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.3, 0.1, 1e-3, -1e-3, -0.01]
"""
INI_TEXT = """\
# oST version 5.0 parameters
[image]
width
1280

height ; in pixels
720

[narrow_stereo]
camera matrix
1050.0 0.0 648.0
0.0 1052.0 352.0
0.0 0.0 1.0

distortion
-0.3 0.1 1e-3 -1e-3 -0.01
"""
KALIBR_TEXT = """\
cam0:
  camera_model: pinhole
  intrinsics: [1050, 1052, 648, 352]
  distortion_model: radtan
  distortion_coeffs: [-0.3, 0.1, 0.001, -0.001]
  resolution: [1280, 720]
"""
RAYS = np.array([(0.4, -0.2, 1), (-0.1, 0.15, 1)]) / np.sqrt([[1.2], [1.0325]])
PROJECTION = np.array([(900, 0, 630, -90), (0, 900, 370, 0), (0, 0, 1, 0)], float)
RECTIFICATION = Rotation.from_rotvec((0.01, -0.03, 0.02)).as_matrix()


def read_model(path):
    return make_camera_model(read_calibration(path), is_rectified=False)


def make_stereo_info():
    info = make_camera_info(get_message_types(), make_header(0, "").stamp, CAMERA)
    info.p, info.r = PROJECTION.ravel(), RECTIFICATION.ravel()
    return info


def rectify_pixels(pixels):
    """With OpenCV, which counts from the centre of the first pixel."""
    matrix, distortion = np.reshape(CAMERA.matrix, (3, 3)), np.array(CAMERA.distortion)
    sources = np.array(pixels, float)[:, None]
    return cv2.undistortPoints(sources, matrix, distortion, R=RECTIFICATION, P=PROJECTION[:, :3])[
        :, 0
    ]


@pytest.mark.parametrize(
    "text", [ROS_TEXT, "\ufeff" + ROS_TEXT.replace("\n", "\r\n\r\n"), ROS_TEXT.upper()]
)
def test_ros_calibration_file(tmp_path, text):
    (tmp_path / "a.yaml").write_bytes(text.encode())
    assert read_model(tmp_path / "a.yaml") == CAMERA


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (INI_TEXT, {}),
        ("\ufeff" + INI_TEXT.upper().replace("\n", "\r\n"), {}),
        (KALIBR_TEXT, {"distortion": CAMERA.distortion[:4]}),
        (
            KALIBR_TEXT.replace("radtan", "equidistant"),
            {"distortion": CAMERA.distortion[:4], "distortion_model": "equidistant"},
        ),
    ],
)
def test_ini_and_kalibr_calibration_files(tmp_path, text, fields):
    (tmp_path / "a").write_bytes(text.encode())
    assert read_model(tmp_path / "a") == replace(CAMERA, **fields)


def test_opencv_calibration_file(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "a.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 1280)
    storage.write("image_height", 720)
    storage.write("camera_matrix", np.reshape(CAMERA.matrix, (3, 3)))
    storage.write("distortion_coefficients", np.array([CAMERA.distortion]))
    storage.release()
    assert read_model(tmp_path / "a.yml") == CAMERA


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("distortion_coefficients", "dist", "distortion_coefficients is missing"),
        ("1280", "wide", "image_width: expected a whole number"),
        ("1050.", "1050,5", "10 values, expected 9"),
        ("648.", "[648]", "camera_matrix: expected"),
        ("plumb_bob", "omni", "'omni'"),
        ("  rows: 3", "\trows: 3", ":5: invalid YAML"),
        (ROS_TEXT, INI_TEXT * 2, "occurs twice"),
        (ROS_TEXT, INI_TEXT.replace("distortion", "d"), "distortion is missing"),
        (ROS_TEXT, KALIBR_TEXT + KALIBR_TEXT.replace("cam0", "cam1"), "cameras cam0, cam1"),
        (ROS_TEXT, KALIBR_TEXT.replace("pinhole", "omni"), "camera_model is 'omni'"),
        (ROS_TEXT, KALIBR_TEXT.replace("1050, ", ""), "intrinsics: expected a list of 4"),
        (ROS_TEXT, "[]", "image_width is missing"),
    ],
)
def test_invalid_file_is_named(tmp_path, old, new, message):
    (tmp_path / "a.yaml").write_text(ROS_TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        read_calibration(tmp_path / "a.yaml")


def test_raw_and_rectified_pixels_give_the_same_rays():
    calibration, pixels = parse_camera_info(make_stereo_info()), project_points(RAYS)
    for is_rectified, points in ((False, pixels), (True, rectify_pixels(pixels - 0.5) + 0.5)):
        rays = make_camera_model(calibration, is_rectified).compute_rays(points, (1280, 720))
        assert rays == pytest.approx(RAYS, abs=2e-4)


def test_roi_of_a_rectified_image_is_rectified_too():
    info = make_stereo_info()
    info.binning_x = info.binning_y = 2
    info.roi = SimpleNamespace(x_offset=300, y_offset=200, width=600, height=300, do_rectify=True)
    corners = rectify_pixels([(300, 200), (900, 200), (900, 500), (300, 500)])
    expected = *corners.min(axis=0), *np.ptp(corners, axis=0)
    camera = make_camera_model(parse_camera_info(info), is_rectified=True)
    assert camera.roi == pytest.approx(expected, abs=1) and camera.binning == (2, 2)
