import cv2
import pytest
from support.scenes import render_sign

from road_text_detector import Detector


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture
def sign_file(tmp_path):
    path = tmp_path / "sign.png"
    cv2.imwrite(str(path), render_sign()[0])
    return path
