import cv2
import pytest
from support.scenes import render_sign

from road_text_detector import Detector


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One xdist worker runs a whole file, for its fixtures, or a directory that shares state.

    The ROS tests share /tf, and the tests of pages share a browser.
    """
    config.addinivalue_line("markers", "xdist_group")
    for item in items:
        directory_name = item.path.parent.name
        group = directory_name if directory_name in ("ros", "visualization") else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture
def sign_file(tmp_path):
    path = tmp_path / "sign.png"
    cv2.imwrite(str(path), render_sign()[0])
    return path
