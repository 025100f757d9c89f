from dataclasses import replace

import numpy as np
import pytest
from support.routes import CAMERA, project_points

from road_text_detector import CameraModel, InputError

SIZE = CAMERA.width, CAMERA.height
LENSES = {
    "plumb_bob": CAMERA.distortion,
    "rational_polynomial": [0.6, -0.1, 0.001, -0.002, 0.01, 0.95, 0.02, -0.01],
    "equidistant": [-0.04, 0.01, -0.003, 0.0005],
}


def make_rays(seed, count=200):
    points = np.random.default_rng(seed).uniform((-0.6, -0.33, 1), (0.6, 0.33, 1), (count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("model", LENSES)
def test_rays_invert_the_projection(model):
    camera, rays = replace(CAMERA, distortion_model=model, distortion=LENSES[model]), make_rays(0)
    assert camera.compute_rays(project_points(rays, camera), SIZE) == pytest.approx(rays, abs=1e-4)


@pytest.mark.parametrize("binning", [(1, 1), (2, 2), (4, 2)])
def test_binning_and_roi_give_the_rays_of_the_full_image(binning):
    camera, rays = replace(CAMERA, roi=(200, 100, 800, 400), binning=binning), make_rays(1)
    size = 800 // binning[0], 400 // binning[1]
    pixels = (project_points(rays) - (200, 100)) / binning
    assert camera.fits_image(size) and not camera.fits_image((400, 300))
    assert camera.compute_rays(pixels, size) == pytest.approx(rays, abs=1e-4)


def test_pixel_beyond_the_lens_model_has_no_ray():
    camera = replace(CAMERA, distortion=[-0.6, 0, 0, 0])  # its radius peaks at 0.5
    rays = camera.compute_rays(np.array([(700.0, 360), (1279, 719)]), SIZE)
    assert np.isfinite(rays[:, 0]).tolist() == [True, False]


def test_principal_point_may_be_off_centre_where_the_sky_is_cropped():
    assert replace(CAMERA, matrix=[1050, 0, 648, 0, 1052, 120, 0, 0, 1]).fits_image(SIZE)


@pytest.mark.parametrize("degrees", [60, 140])
def test_field_of_view_spans_the_width(degrees):
    camera = CameraModel.from_field_of_view(*SIZE, degrees)
    left, right = camera.compute_rays(np.array([(0.0, 360), (1280, 360)]), SIZE)
    assert np.degrees(np.arccos(left @ right)) == pytest.approx(degrees, abs=0.01)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"matrix": [0] * 9}, "not calibrated"),
        ({"matrix": [np.nan] * 9}, "not finite"),
        ({"matrix": [1, 2, 3]}, "3 values, expected 9"),
        ({"matrix": np.reshape(CAMERA.matrix, (3, 3)).T}, "transposed"),
        ({"width": 5120, "height": 2880, "binning": (4, 4)}, "another image size"),
        ({"width": 1920, "height": 1080}, "another image size"),
        ({"width": 640, "height": 360}, "another image size"),
        ({"distortion_model": "omni"}, "'omni'"),
        ({"distortion": [0.1, 0.2]}, "2 distortion coefficients"),
    ],
)
def test_invalid_calibration_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        replace(CAMERA, **fields)
