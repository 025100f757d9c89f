import numba
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from road_text_detector.detection.regions.bilinear import sample_ray
from road_text_detector.detection.regions.pyramid import GREY, build_pyramid
from road_text_detector.nn.jit import BufferPool


@numba.njit
def sample_plane(pixels, planes, octave, x, y, dx, dy, out):
    sample_ray(pixels, planes[GREY, octave], x, y, dx, dy, out)


@pytest.mark.parametrize("seed", range(30))
def test_samples_match_scipy_inside_and_outside_the_image(seed):
    random = np.random.default_rng(seed)
    shape = (*random.choice([1, 2, 17, 40, 71], 2), 1)
    pyramid = build_pyramid(random.integers(0, 256, shape, np.uint8), False, BufferPool())
    octave, out = pyramid.planes.shape[1] - 1, np.empty(random.integers(16, 50), np.float32)
    (x, y), (dx, dy) = random.uniform(-5, 40, 2), random.uniform(-1, 2, 2)
    sample_plane(*pyramid, octave, x, y, dx, dy, out)
    points = (np.outer((dy, dx), range(len(out))) + [[y], [x]]) / (1 << octave) - 0.5
    plane = pyramid.get_plane(GREY, octave).astype(float)
    assert out == pytest.approx(map_coordinates(plane, points, order=1, mode="nearest"), abs=0.01)


@pytest.mark.parametrize("position", [np.nan, np.inf, -np.inf, 1e30])
def test_invalid_position_samples_the_border(position):
    pyramid = build_pyramid(np.full((9, 9, 1), 77, np.uint8), False, BufferPool())
    out = np.empty(16, np.float32)
    sample_plane(*pyramid, 0, position, position, 1.0, 1.0, out)
    assert (out == 77).all()
